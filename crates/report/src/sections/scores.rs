//! The outer folds' scores: by family, and against the flat score.

use maud::{Markup, html};
use nestcv_nested::text::{p_value, percent, rounded};
use nestcv_nested::{Comparison, Findings, ModelScores, PROCEDURE};
use plotters::style::{Color, RGBColor};

use crate::draw::{Axis, BLUE, GREY, INK, ORANGE, extent, figure, plot, table, thinned};
use crate::words::{self, NOTHING, interval, model_name, prose};

const MOST_FAMILIES: usize = 12;
const MOST_DOTS: usize = 100;

/// One line of a plot of scores.
struct Strip<'a> {
    name: String,
    scores: &'a [f64],
    mean: f64,
    interval: Option<[f64; 2]>,
    color: RGBColor,
}

impl<'a> Strip<'a> {
    fn of(
        ModelScores { model, scores, mean, interval, .. }: &'a ModelScores,
        color: RGBColor,
    ) -> Self {
        Self { name: words::name(model), scores, mean: *mean, interval: *interval, color }
    }

    fn estimate(name: String, Findings { estimate, .. }: &'a Findings) -> Self {
        let (mean, interval) = (estimate.mean, estimate.interval);
        Self { name, scores: &estimate.scores, mean, interval, color: BLUE }
    }

    fn values(&self) -> impl Iterator<Item = f64> {
        self.scores.iter().chain(self.interval.iter().flatten()).chain([&self.mean]).copied()
    }
}

pub(crate) fn families(findings: &Findings) -> Markup {
    let families = if findings.families.len() > 1 { &findings.families[..] } else { &[] };
    let baselines = findings.baseline.iter().chain(&findings.no_change);
    let mut strips: Vec<Strip> = [Strip::estimate(model_name(PROCEDURE), findings)]
        .into_iter()
        .chain(families.iter().take(MOST_FAMILIES).map(|family| Strip::of(family, INK)))
        .collect();
    let [low, high] = extent(strips.iter().flat_map(Strip::values));
    let baselines = baselines.map(|baseline| Strip::of(baseline, GREY));
    // A distant baseline would squeeze the families together, so only the table has it.
    let reach = low - 2.0 * (high - low)..=high + 2.0 * (high - low);
    let (near, far): (Vec<_>, Vec<_>) =
        baselines.partition(|baseline| families.is_empty() || reach.contains(&baseline.mean));
    strips.extend(near);
    let drawing = strip_plot(
        &words::scores(
            &findings.estimate.title(),
            findings.estimate.direction,
            findings.estimate.positive.as_deref(),
        ),
        &strips,
    );
    let caption = html! {
        (key(findings))
        @for baseline in &far { " The baseline (" (baseline.name) ") is off the scale." }
    };
    strips.extend(far);

    let bounded = strips.iter().any(|strip| strip.interval.is_some());
    let level = format!("{} interval", percent(findings.design.level));
    let rows = strips.iter().map(|strip| {
        html! {
            td.name { (strip.name) }
            td { (rounded(strip.mean)) }
            @if bounded { td { (interval(strip.interval)) } }
        }
    });
    let means = table(&["", "Score", &level][..2 + usize::from(bounded)], usize::MAX, rows);
    let warning = html! {
        "All are graded on the same outer folds."
        @if !families.is_empty() {
            " Each family is tuned alone. Picking the best of them afterwards would flatter it, so "
            "report the whole search, which chose a family inside each fold."
        }
        @if families.len() > MOST_FAMILIES {
            " These are the first " (MOST_FAMILIES) " of " (families.len()) " families."
        }
    };
    html! {
        section {
            h2 { "Scores on held-out rows" }
            .columns {
                (figure("Fold scores", drawing, caption))
                (figure("Mean scores", means, warning))
            }
            @if !findings.comparisons.is_empty() { (comparisons(&findings.comparisons, &level)) }
        }
    }
}

fn comparisons(pairs: &[Comparison], level: &str) -> Markup {
    let tested = pairs.iter().any(|pair| pair.p_value.is_some());
    let rows = pairs.iter().map(|pair| {
        html! {
            td.name { (model_name(&pair.first)) " − " (model_name(&pair.second)) }
            td { (rounded(pair.difference)) }
            @if tested {
                td.name { (interval(pair.interval)) }
                td { (pair.adjusted_p_value.map_or(NOTHING.into(), p_value)) }
            }
        }
    });
    let caption = if tested {
        "The p-values have Holm's adjustment for the number of pairs; the intervals do not. \
             A large p-value does not show that two are equally good."
    } else {
        "These folds allow no test of the differences."
    };
    let headings = &["Pair", "Difference", level, "Test"][..if tested { 4 } else { 2 }];
    figure("Paired comparisons", table(headings, 30, rows), caption)
}

pub(crate) fn flat_against_nested(findings: &Findings) -> Markup {
    let winners = findings.folds.iter().filter_map(|fold| fold.trials[fold.candidate].mean());
    let winners: Vec<f64> = winners.collect();
    let mean = |scores: &[f64]| scores.iter().sum::<f64>() / scores.len() as f64;
    let flattering = |name: &str, scores, mean| Strip {
        name: name.into(),
        scores,
        mean,
        interval: None,
        color: ORANGE,
    };
    // All three are by the tuned metric, which need not be that of the estimate.
    let mut strips = Vec::new();
    if findings.design.tuned.is_none() {
        strips.push(Strip::estimate("nested".into(), findings));
    } else if let Some(scores) = &findings.flat.nested_scores {
        let name = "nested".into();
        strips.push(Strip { name, scores, mean: mean(scores), interval: None, color: BLUE });
    }
    strips.push(flattering("flat", &[], findings.flat.score));
    strips.push(flattering("inner", &winners, mean(&winners)));
    let tuned = findings.tuned_metric();
    let axis = words::scores(&tuned.title, tuned.direction, tuned.positive.as_deref());
    let caption = html! {
        "“Inner” is the score by which each outer fold's winner won; “nested” is what it then got "
        "on held-out rows."
    };
    html! {
        section {
            h2 { "Flat against nested" }
            .columns {
                div {
                    p {
                        "Flat cross-validation chooses a winner and grades it on the same folds. "
                        "Nested cross-validation grades it on rows that had no part in the choice."
                    }
                    p { "The flat score is " (prose(&findings.flat_line())) }
                }
                (figure("The winners' scores", strip_plot(&axis, &strips), caption))
            }
        }
    }
}

fn key(findings: &Findings) -> Markup {
    html! {
        @match findings.folds.len() {
            1 => "Dots are scores on the test set",
            ..=MOST_DOTS => "Small dots are outer folds and large dots their means",
            _ => "Small dots are a sample of the outer folds and large dots the means of all",
        }
        @if findings.estimate.interval.is_some() {
            ", with " (percent(findings.design.level)) " intervals"
        }
        "."
    }
}

fn strip_plot(axis: &str, strips: &[Strip]) -> Markup {
    let x = Axis::linear(axis, strips.iter().flat_map(Strip::values));
    let names: Vec<String> = strips.iter().map(|strip| strip.name.clone()).collect();
    let y = Axis::named("", &names, names.len(), 14).reversed();
    plot(&x, &y, 30.0 * strips.len() as f64, |canvas| {
        for (place, strip) in strips.iter().enumerate() {
            let place = place as f64;
            // Folds run from the top of the strip to its foot, so that equal scores stay apart.
            let dots = thinned(strip.scores, MOST_DOTS);
            let count = dots.len() as f64;
            for (index, &score) in dots.enumerate() {
                let offset = 0.6 * ((index as f64 + 0.5) / count - 0.5);
                canvas.dot((score, place + offset), 2.0, strip.color.mix(0.35));
            }
            if let Some(bounds) = strip.interval {
                canvas.line(bounds.map(|bound| (bound, place)), 2.0, strip.color);
            }
            if strip.mean.is_finite() {
                canvas.dot((strip.mean, place), 4.0, strip.color);
            }
        }
    })
}
