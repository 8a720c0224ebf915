//! What was predicted, and from which rows.

use maud::{Markup, html};
use nestcv_core::Target;
use nestcv_nested::DataSummary;
use nestcv_nested::text::covariates::columns;
use nestcv_nested::text::{count, rounded};

use crate::draw::extent;
use crate::words::{name, shortened};

pub(crate) fn facts(data: &DataSummary) -> Markup {
    let provenance = &data.provenance;
    let column = |column: &Option<String>| {
        html! { @if let Some(column) = column { b { (name(column)) } ": " } }
    };
    html! {
        dl.facts {
            dt { "Outcome" }
            dd { (column(&provenance.outcome)) (outcome(&data.target)) }
            dt { "Data" }
            dd {
                (count(data.rows, "row")) " and " (count(data.features.len(), "feature"))
                @if let Some(missing) = data.missing {
                    "; missing cells in " (count(missing.rows, "row"))
                }
                @if provenance.rows_without_outcome > 0 {
                    "; " (count(provenance.rows_without_outcome, "more row"))
                    " left out for having no outcome"
                }
            }
            @if !data.always.is_empty() { dt { "Always kept" } dd { (name(&columns(&data.always))) } }
            @if !data.confounds.is_empty() { dt { "Confounds" } dd { (name(&columns(&data.confounds))) } }
            @if let Some(groups) = data.groups {
                dt { "Groups" }
                dd { (column(&provenance.group)) (count(groups, "group")) }
            }
            @if let Some(times) = data.times {
                dt { "Time" }
                dd { (column(&provenance.time)) (count(times, "distinct time")) }
            }
            @if let Some(folds) = &provenance.folds {
                dt { "Folds" }
                dd { "given by " b { (name(folds)) } }
            }
        }
    }
}

fn outcome(target: &Target) -> String {
    match target {
        Target::Classes { classes, .. } if classes.names.len() == 2 => {
            let (names, counts) = (shortened(&classes.names, 100), target.class_counts());
            let (positive, other) = (classes.positive, 1 - classes.positive);
            let share = 100.0 * counts[positive] as f64 / target.len().max(1) as f64;
            format!(
                "“{}” (the positive class) in {} ({share:.1}%), “{}” in {}",
                names[positive],
                count(counts[positive], "row"),
                names[other],
                counts[other],
            )
        }
        Target::Classes { classes, .. } => {
            let [least, most] = extent(target.class_counts().iter().map(|&rows| rows as f64));
            let sizes = if least == most { most.to_string() } else { format!("{least} to {most}") };
            format!("{} classes, of {sizes} rows each", classes.names.len())
        }
        Target::Values(values) => {
            let [low, high] = range_of(values);
            format!("a number, from {low} to {high}")
        }
        Target::Survival { times, .. } => {
            let [low, high] = range_of(times);
            let (events, rows) = (target.event_count(), target.len());
            let share = 100.0 * events as f64 / rows.max(1) as f64;
            format!(
                "a time to an event, from {low} to {high}; {} ({share:.1}%), and {} censored",
                count(events, "event"),
                count(rows - events, "row"),
            )
        }
    }
}

/// The least and the greatest. A whole number, such as a count of days, gets no decimals.
fn range_of(values: &[f64]) -> [String; 2] {
    let is_whole = |end: f64| end.fract() == 0.0 && end.abs() < 1e9;
    extent(values.iter().copied())
        .map(|end| if is_whole(end) { (end + 0.0).to_string() } else { rounded(end) })
}
