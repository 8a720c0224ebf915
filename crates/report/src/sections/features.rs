//! What the model uses: each column's importance, and the final model's coefficients.

use maud::html;
use nestcv_nested::Findings;
use nestcv_nested::explain::{CoefficientScale, Coefficients, Importance, Term};
use nestcv_nested::text::explain::{ratio, what_terms_add_to};
use nestcv_nested::text::{count, rounded};

use crate::draw::{Axis, BLUE, GREY, Plot, Row, Symbol};
use crate::page::{Figure, Section, table};
use crate::words::{NOTHING, name, prose};

const MOST_BARS: usize = 15;
const MOST_TERMS: usize = 30;

pub(crate) fn features(findings: &Findings) -> Section {
    let mut section = Section::new("What the model uses");
    if let Some(importance) = &findings.importance {
        section.figure(bars(importance, findings));
    }
    if let Some(coefficients) = &findings.coefficients {
        add_coefficients(&mut section, coefficients, !findings.data.confounds.is_empty());
    }
    section
}

fn bars(importance: &Importance, findings: &Findings) -> Figure {
    let mut rows = Vec::new();
    for column in importance.columns.iter().take(MOST_BARS) {
        let interval = column.sd.map(|sd| [column.mean - sd, column.mean + sd]);
        rows.push(Row { interval, ..Row::new(&column.name, column.mean) });
    }
    let metric = findings.estimate.title();
    let mut plot = Plot::of_bars(Axis::new(&format!("how much worse {metric} gets")), &rows);
    plot.vertical(0.0, GREY.pen(0.75));
    plot.key(Symbol::Block(BLUE.faded(0.35)), "mean");
    let between = if importance.folds > 1 { "folds" } else { "shuffles" };
    if rows.iter().any(|row| row.interval.is_some()) {
        plot.key(Symbol::Line(BLUE.pen(2.0)), &format!("one SD between {between} each way"));
    }

    let mut caption = format!(
        "Each column was shuffled among the test rows of {}, and the fold's model scored again. \
         Columns that say the same share their importance, so a short bar does not show that one \
         is unrelated to the outcome.",
        count(importance.folds, "outer fold")
    );
    if importance.columns.len() > rows.len() {
        caption += &format!(" These are the first {} of {}.", rows.len(), importance.columns.len());
    }
    let alternative = format!(
        "Bars of permutation importance, each with one SD either way. {}",
        Row::read_out(&rows)
    );
    Figure::new("importance", "Permutation importance", plot.draw(), &alternative)
        .with_caption(&caption)
}

fn add_coefficients(section: &mut Section, coefficients: &Coefficients, is_adjusted: bool) {
    let Coefficients { scale, classes, intercepts, in_table_units, .. } = coefficients;
    let is_single = intercepts.len() == 1;
    let has_odds_ratios = is_single && *scale == CoefficientScale::LogOdds;
    let has_hazard_ratios = *scale == CoefficientScale::LogHazard;
    let has_per_sd = is_single && *in_table_units;
    let mut headings = vec!["Term".to_string()];
    if is_single {
        headings.push("Coefficient".into());
    } else {
        headings.extend(classes.iter().map(|class| name(class)));
    }
    headings.extend(has_odds_ratios.then(|| "Odds ratio".into()));
    headings.extend(has_hazard_ratios.then(|| "Hazard ratio".into()));
    headings.extend(has_per_sd.then(|| "Per SD".into()));

    let mut rows = vec![html! {
        td.name { (if has_hazard_ratios { "Centring" } else { "Intercept" }) }
        @for &intercept in intercepts { td { (rounded(intercept)) } }
        @for _ in intercepts.len() + 1..headings.len() { td { (NOTHING) } }
    }];
    // A level with no coefficient of its own may still differ from the first level.
    let is_used = |term: &&Term| term.strength() > 0.0 || term.hazard_ratio.unwrap_or(1.0) != 1.0;
    let used: Vec<_> = coefficients.terms.iter().filter(is_used).collect();
    for term in &used {
        let first = term.coefficients[0];
        // Every level has a coefficient, so an odds ratio is between two of them.
        let odds_ratio = Some(first.exp()).filter(|it| term.level.is_none() && it.is_normal());
        rows.push(html! {
            td.name { (name(&term.name())) }
            @for &coefficient in &term.coefficients { td { (rounded(coefficient)) } }
            @if has_odds_ratios { td { (odds_ratio.map_or(NOTHING.into(), rounded)) } }
            @if has_hazard_ratios { td { (term.hazard_ratio.map_or(NOTHING.into(), ratio)) } }
            @if has_per_sd { td { (rounded(first * term.sd.unwrap_or(0.0))) } }
        });
    }

    let unused = coefficients.terms.len() - used.len();
    let caption = html! {
        "What a unit of each term adds to " (prose(&what_terms_add_to(coefficients))) ", "
        @if *in_table_units { "in the units of the table, with the strongest for each SD first." }
        @else if is_adjusted { "once the effect of the confounds is removed from it." }
        @else { "in the units that your own steps give." }
        @if used.iter().any(|term| term.level.is_some()) {
            @if has_hazard_ratios { " A level's hazard ratio is against its column's first level." }
            @else { " A category has no reference level: compare two levels by their difference." }
        }
        @if has_hazard_ratios { " The centring is added to every risk score, and changes no ratio." }
        @if unused > 0 { " The model leaves out " (count(unused, "other term")) "." }
        " They are for prediction: a penalty shrinks them, and they have no intervals."
        @if !is_adjusted { " To predict by hand, take them unrounded from features.csv or the JSON." }
    };
    let headings: Vec<&str> = headings.iter().map(String::as_str).collect();
    let list = table(&headings, MOST_TERMS + 1, rows.into_iter());
    if is_single {
        section.table("Coefficients of the final model", list, caption);
    } else {
        section.wide_table("Coefficients of the final model", list, caption);
    }
}
