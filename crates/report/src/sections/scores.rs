//! The outer folds' scores: by family, and against the flat score.

use maud::html;
use nestcv_nested::text::{p_value, percent, rounded, rounded_beside};
use nestcv_nested::{Estimate, Findings, ModelScores, PROCEDURE};

use crate::draw::{Axis, Color, GREY, INK, ORANGE, Plot, Row, Symbol, extent};
use crate::page::{Figure, Section, table};
use crate::words::{self, NOTHING, interval, model_name, name, prose};

const MOST_FAMILIES: usize = 12;

pub(super) fn model_row(
    ModelScores { model, scores, mean, interval, .. }: &ModelScores,
    color: Color,
) -> Row {
    Row { interval: *interval, repeats: scores.clone(), color, ..Row::new(model, *mean) }
}

/// A constant has an AUC of 0.5 on any rows, so an interval around that would only puzzle.
fn baseline_row(baseline: &ModelScores) -> Row {
    let [low, high] = extent(baseline.scores.iter().copied());
    let is_fixed = baseline.scores.len() > 1 && low == high;
    let row = model_row(baseline, GREY);
    Row {
        name: format!("{} (baseline)", row.name),
        interval: row.interval.filter(|_| !is_fixed),
        ..row
    }
}

pub(super) fn estimate_row(name: &str, Estimate { mean, interval, scores, .. }: &Estimate) -> Row {
    Row { interval: *interval, repeats: scores.clone(), ..Row::new(name, *mean) }
}

pub(crate) fn families(findings: &Findings) -> Section {
    let estimate = &findings.estimate;
    let families = if findings.families.len() > 1 { &findings.families[..] } else { &[] };
    let mut rows = vec![estimate_row(&model_name(PROCEDURE), estimate)];
    rows.extend(families.iter().take(MOST_FAMILIES).map(|family| model_row(family, INK)));
    let [low, high] = extent(rows.iter().flat_map(|row| {
        row.repeats.iter().chain(row.interval.iter().flatten()).chain([&row.value]).copied()
    }));
    let baselines = findings.baseline.iter().chain(&findings.no_change);
    let baselines = baselines.map(baseline_row);
    // A distant baseline would squeeze the families together, so only the table has it.
    let reach = low - 2.0 * (high - low)..=high + 2.0 * (high - low);
    let (near, far): (Vec<_>, Vec<_>) =
        baselines.partition(|baseline| families.is_empty() || reach.contains(&baseline.value));
    rows.extend(near);

    let mut section = Section::new("Scores on held-out rows");
    let axis = words::scores_of(estimate);
    let mut figure = fold_scores(findings, ("scores", "Fold scores"), &axis, &rows);
    for Row { name, value, .. } in &far {
        figure.caption(format!("Off the scale: {name}, at {}.", rounded(*value)));
    }
    section.figure(figure);
    rows.extend(far);

    let bounded = rows.iter().any(|row| row.interval.is_some());
    let level = format!("{} interval", percent(findings.design.level));
    let cells = rows.iter().map(|row| {
        html! {
            td.name { (name(&row.name)) }
            td { (rounded(row.value)) }
            @if bounded { td { (interval(row.interval)) } }
        }
    });
    let headings = ["Model", &words::metric(estimate), &level];
    let means = table(&headings[..2 + usize::from(bounded)], usize::MAX, cells);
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
    section.table("Mean scores", means, warning);
    if !findings.comparisons.is_empty() {
        add_comparisons(&mut section, findings, &level);
    }
    section
}

fn add_comparisons(section: &mut Section, findings: &Findings, level: &str) {
    let pairs = &findings.comparisons;
    let tested = pairs.iter().any(|pair| pair.p_value.is_some());
    let [_, size] = extent(findings.estimate.scores.iter().map(|score| score.abs()));
    let shown = |difference: f64| rounded_beside(difference, size);
    let rows = pairs.iter().map(|pair| {
        html! {
            td.name { (model_name(&pair.first)) " − " (model_name(&pair.second)) }
            td { (shown(pair.difference)) }
            @if tested {
                td.name { (pair.interval.map_or(NOTHING.into(), |bounds| bounds.map(shown).join(" to "))) }
                td { (pair.adjusted_p_value.map_or(NOTHING.into(), p_value)) }
            }
        }
    });
    let caption = if tested && findings.verdict.is_some() && findings.families.len() < 2 {
        "A large p-value does not show that the two are equally good."
    } else if tested && findings.verdict.is_some() {
        "The test of the whole search against a baseline was planned in advance. For families, the \
         p-values and the intervals have Holm's adjustment for the number of pairs. A large p-value \
         does not show that two are equally good."
    } else if tested {
        "The p-values have Holm's adjustment for the number of pairs; the intervals do not. \
             A large p-value does not show that two are equally good."
    } else {
        "These folds allow no test of the differences."
    };
    let headings = &["Pair", "Difference", level, "Test"][..if tested { 4 } else { 2 }];
    section.wide_table("Paired comparisons", table(headings, 30, rows), caption);
}

pub(crate) fn flat_against_nested(findings: &Findings) -> Section {
    let mean_of = |name, scores: Vec<f64>| {
        let mean = scores.iter().sum::<f64>() / scores.len() as f64;
        Row { repeats: scores, ..Row::new(name, mean) }
    };
    // All three are by the tuned metric, which need not be that of the estimate.
    let mut rows = Vec::new();
    if findings.design.tuned.is_none() {
        rows.push(estimate_row("nested", &findings.estimate));
    } else if let Some(scores) = &findings.flat.nested_scores {
        rows.push(mean_of("nested", scores.clone()));
    }
    let winners = findings.folds.iter().filter_map(|fold| fold.trials[fold.candidate].mean());
    rows.push(Row { color: ORANGE, ..Row::new("flat", findings.flat.score) });
    rows.push(Row { color: ORANGE, ..mean_of("inner", winners.collect()) });

    let mut section = Section::new("Flat against nested");
    section.column(html! {
        p {
            "Flat cross-validation chooses a winner and grades it on the same folds. "
            "Nested cross-validation grades it on rows that had no part in the choice."
        }
        p { "The flat score is " (prose(&findings.flat_line())) }
    });
    let tuned = findings.tuned_metric();
    let axis = words::scores(&tuned.title, tuned.direction, tuned.positive.as_deref());
    let figure =
        fold_scores(findings, ("flat-against-nested", "The winners' scores"), &axis, &rows);
    section.figure(figure.with_caption(
        "“Inner” is the score by which each outer fold's winner won; “nested” is what it then got \
         on held-out rows.",
    ));
    section
}

pub(super) fn fold_scores(
    findings: &Findings,
    (file, title): (&str, &str),
    axis: &str,
    rows: &[Row],
) -> Figure {
    let mut plot = Plot::of_intervals(Axis::new(axis), rows);
    let score = if findings.folds.len() > 1 { "mean" } else { "score" };
    if rows.iter().any(|row| row.interval.is_some()) {
        let label = format!("{score}, with {} interval", percent(findings.design.level));
        plot.key(Symbol::Interval(INK), &label);
    } else {
        plot.key(Symbol::Dot(4.0, INK), score);
    }
    if findings.folds.len() > 1 {
        plot.key(Symbol::Dot(2.0, INK.faded(0.35)), "outer folds");
    }
    Figure::new(file, title, plot.draw(), &format!("{axis}. {}", Row::read_out(rows)))
}
