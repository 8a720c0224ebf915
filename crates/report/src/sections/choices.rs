//! How often each setting and each feature was chosen.

use maud::{Markup, html};
use nestcv_nested::text::count;
use nestcv_nested::{FeatureStability, Findings, Tally};

use crate::draw::{figure, table};
use crate::words::name;

pub(crate) fn choices(findings: &Findings) -> Markup {
    let (stability, folds) = (&findings.stability, findings.folds.len());
    let caption = html! {
        @if stability.settings.len() > 1 { "Winners differ when several candidates score alike. " }
        "The final model comes from one more search on all rows, not from a vote."
    };
    html! {
        section {
            h2 { "What the folds chose" }
            .columns {
                (figure("Settings", bars("Winner", &stability.settings, folds), caption))
                @if let Some(features) = &stability.features { (used(features, folds)) }
            }
        }
    }
}

fn used(features: &FeatureStability, folds: usize) -> Markup {
    let caption = html! {
        "Chosen from " (count(features.offered, "feature")) "."
        @if features.folds_using_all > 0 {
            " In " (count(features.folds_using_all, "fold")) " the model used them all, which "
            "counts towards each; those listed were also picked out in another fold."
        }
        @if let Some(index) = features.index {
            " Stability is " (format!("{index:.2}").replace("-0.00", "0.00")) ", where 1 is full agreement between folds "
            "and 0 is chance. Training sets overlap, so this describes the run and is no test."
        }
    };
    figure("Features", bars("Feature", &features.used, folds), caption)
}

fn bars(heading: &str, tallies: &[Tally], folds: usize) -> Markup {
    let rows = tallies.iter().map(|tally| {
        let length = format!("--s:{:.0}%", 100.0 * tally.folds as f64 / folds as f64);
        html! {
            td.name { (name(&tally.name)) }
            td.bar { div style=(length) { (tally.folds) " of " (folds) } }
        }
    });
    table(&[heading, "Folds"], 15, rows)
}
