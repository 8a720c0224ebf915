//! Importance and coefficients as one table.

use indexmap::IndexMap;

use super::{Builder, Cells, Columns};
use crate::explain::{CoefficientScale, ColumnImportance, Term};
use crate::results::Findings;

#[derive(Default)]
struct FeatureRow<'a> {
    name: &'a str,
    level: Option<&'a str>,
    importance: Option<&'a ColumnImportance>,
    coefficients: Option<&'a [f64]>,
    sd: Option<f64>,
    hazard_ratio: Option<f64>,
}

/// A row for each column of the table, the strongest first, with its importance and its coefficient
/// in the final model. A categorical column's coefficients follow it, in a row for each level. The
/// intercept comes last. With more than two classes, each has its own columns of coefficients. A Cox
/// model has hazard ratios too.
pub fn features(findings: &Findings) -> Columns {
    let rows = rows(findings);
    let mut table = Builder::new(&rows);
    table.add("feature", Cells::Text, |row| Some(row.name.into()));
    table.add("level", Cells::Text, |row| Some(row.level?.into()));
    table.add("importance", Cells::Numbers, |row| Some(row.importance?.mean));
    table.add("importance_sd", Cells::Numbers, |row| row.importance?.sd);
    let suffixes = match findings.coefficients.as_ref().map(|it| it.classes.as_slice()) {
        Some(classes @ [_, _, ..]) => classes.iter().map(|class| format!("_{class}")).collect(),
        _ => vec![String::new()],
    };
    for (equation, suffix) in suffixes.iter().enumerate() {
        let coefficient = |row: &FeatureRow| Some(row.coefficients?[equation]);
        table.add(format!("coefficient{suffix}"), Cells::Numbers, coefficient);
        table.add(format!("per_sd{suffix}"), Cells::Numbers, |row| {
            Some(coefficient(row)? * row.sd?)
        });
    }
    if findings.coefficients.as_ref().is_some_and(|it| it.scale == CoefficientScale::LogHazard) {
        table.add("hazard_ratio", Cells::Numbers, |row| row.hazard_ratio);
    }
    table.columns
}

fn rows(findings: &Findings) -> Vec<FeatureRow<'_>> {
    // Each column's own row, and then those of its levels.
    let mut by_column: IndexMap<&str, Vec<FeatureRow>> = IndexMap::new();
    let own_row = |name| vec![FeatureRow { name, ..FeatureRow::default() }];
    for column in findings.importance.iter().flat_map(|importance| &importance.columns) {
        let rows = by_column.entry(&column.name).or_insert_with(|| own_row(&column.name));
        rows[0].importance = Some(column);
    }
    let mut after_steps = Vec::new();
    if let Some(equation) = &findings.coefficients {
        for Term { column, level, coefficients, sd, hazard_ratio } in &equation.terms {
            let (name, level) = (column.as_str(), level.as_deref());
            let coefficients = Some(coefficients.as_slice());
            let (sd, hazard_ratio) = (*sd, *hazard_ratio);
            let term = FeatureRow { name, level, coefficients, sd, hazard_ratio, importance: None };
            if !equation.in_table_units {
                after_steps.push(FeatureRow { level: level.or(Some("(transformed)")), ..term });
                continue;
            }
            let rows = by_column.entry(name).or_insert_with(|| own_row(name));
            if level.is_some() {
                rows.push(term);
            } else {
                rows[0] = FeatureRow { importance: rows[0].importance, ..term };
            }
        }
        let coefficients = Some(equation.intercepts.as_slice());
        after_steps.push(FeatureRow { name: "(intercept)", coefficients, ..FeatureRow::default() });
    }
    for name in &findings.data.features {
        by_column.entry(name).or_insert_with(|| own_row(name));
    }
    by_column.into_values().flatten().chain(after_steps).collect()
}
