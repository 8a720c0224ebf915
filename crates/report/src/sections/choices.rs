//! How often each setting and each feature was chosen.

use maud::{Markup, html};
use nestcv_nested::text::count;
use nestcv_nested::text::risks::two_decimals;
use nestcv_nested::{FeatureStability, Findings};

use crate::page::{Section, table};
use crate::words::name;

const MOST_ROWS: usize = 15;

pub(crate) fn choices(findings: &Findings) -> Section {
    let mut section = Section::new("What the folds chose");
    let caption = html! {
        @if findings.stability.settings.len() > 1 {
            "Winners differ when several candidates score alike. "
        }
        "The final model comes from one more search on all rows, not from a vote."
    };
    section.table("Settings", winners(findings), caption);
    if let Some(features) = &findings.stability.features {
        let folds = findings.folds.len();
        let rows = features.used.iter().map(|it| row(html! { (name(&it.name)) }, it.folds, folds));
        let list = table(&["Feature", "Folds"], MOST_ROWS, rows);
        section.table("Features", list, on_features(features));
    }
    section
}

/// The final model comes first, whether or not any fold chose it.
fn winners(findings: &Findings) -> Markup {
    let (tallies, folds) = (&findings.stability.settings, findings.folds.len());
    let label = findings.label(findings.flat.candidate);
    let wins = findings.folds.iter().filter(|fold| fold.candidate == findings.flat.candidate);
    let final_model = html! { (name(&label)) " " strong.whole { "(final model)" } };
    let mut rows = vec![row(final_model, wins.count(), folds)];
    for tally in tallies.iter().filter(|tally| tally.name != label) {
        rows.push(row(html! { (name(&tally.name)) }, tally.folds, folds));
    }
    table(&["Winner", "Folds"], MOST_ROWS, rows.into_iter())
}

fn on_features(features: &FeatureStability) -> Markup {
    html! {
        "Chosen from " (count(features.offered, "feature")) "."
        @if features.folds_using_all > 0 {
            " In " (count(features.folds_using_all, "fold")) " the model used them all, which "
            "counts towards each; those listed were also picked out in another fold."
        }
        @if let Some(index) = features.index {
            " Stability is " (two_decimals(index)) ", where 1 is full agreement between folds "
            "and 0 is chance. Training sets overlap, so this describes the run and is no test."
        }
    }
}

fn row(name: Markup, chosen_in: usize, folds: usize) -> Markup {
    let length = format!("--s:{:.0}%", 100.0 * chosen_in as f64 / folds as f64);
    html! { td.name { (name) } td.bar { div style=(length) { (chosen_in) " of " (folds) } } }
}
