//! Importance and coefficients in words, for the summary and the report.

use nestcv_core::Value;

use super::{count, rounded, short};
use crate::explain::{CoefficientScale, Coefficients, ColumnImportance, Importance};
use crate::results::Findings;

const MOST_LISTED: usize = 3;

/// "the log odds of yes": what the coefficients add up to.
pub fn what_terms_add_to(coefficients: &Coefficients) -> String {
    let class = match coefficients.classes.as_slice() {
        [class] => class,
        _ => "each class",
    };
    match coefficients.scale {
        CoefficientScale::Value => "the prediction".into(),
        CoefficientScale::LogOdds => format!("the log odds of {class}"),
        CoefficientScale::Margin => format!("the margin towards {class}"),
        CoefficientScale::LogHazard => "the log hazard ratio".into(),
        CoefficientScale::RiskScore => "the risk score".into(),
    }
}

/// The strongest columns, with their spread.
pub(super) fn importance_lines(importance: &Importance, findings: &Findings) -> Vec<String> {
    let helpful: Vec<_> = importance.columns.iter().filter(|column| column.mean > 0.0).collect();
    let metric = &findings.estimate.metric;
    if helpful.is_empty() {
        return vec![format!("no column matters: {metric} is no worse with any one shuffled")];
    }
    let entry = |column: &&ColumnImportance| {
        let spread = column.sd.map(|sd| format!(" (SD {})", rounded(sd)));
        format!("{} {}{}", column.name, rounded(column.mean), spread.unwrap_or_default())
    };
    let mut heading = format!("how much worse {metric} is with a column shuffled");
    if importance.folds < findings.folds.len() {
        heading += &format!(", in {} of {}", importance.folds, count(findings.folds.len(), "fold"));
    }
    vec![format!("{heading}: {}", first_few(helpful.iter().map(entry)))]
}

/// The strongest terms. Several equations are too many for a summary.
pub(super) fn coefficient_lines(findings: &Findings) -> Vec<String> {
    let Some(coefficients) = &findings.coefficients else { return Vec::new() };
    if coefficients.scale == CoefficientScale::LogHazard {
        return hazard_ratio_lines(coefficients);
    }
    let [intercept] = coefficients.intercepts[..] else { return Vec::new() };
    let mut entries = Vec::new();
    for term in coefficients.terms.iter().filter(|term| term.coefficients[0] != 0.0) {
        let sign = if term.coefficients[0] > 0.0 { "+" } else { "" };
        entries.push(format!("{} {sign}{}", term.name(), rounded(term.coefficients[0])));
    }
    if entries.is_empty() {
        entries.push("every coefficient is 0".into());
    }
    let units = if coefficients.in_table_units {
        ""
    } else if findings.data.confounds.is_empty() {
        ", after the steps"
    } else {
        ", once adjusted"
    };
    let (sum, intercept) = (what_terms_add_to(coefficients), rounded(intercept));
    let heading = format!("what a unit adds to {sum}{units}; the intercept is {intercept}");
    vec![heading, first_few(entries.into_iter())]
}

fn hazard_ratio_lines(coefficients: &Coefficients) -> Vec<String> {
    let mut entries = Vec::new();
    for term in &coefficients.terms {
        if let Some(hazard_ratio) = term.hazard_ratio.filter(|&it| it != 1.0) {
            entries.push(format!("{} {}", term.name(), ratio(hazard_ratio)));
        }
    }
    if entries.is_empty() {
        entries.push("every one is 1".into());
    }
    let mut heading = String::from("hazard ratios for one more unit");
    if coefficients.terms.iter().any(|term| term.level.is_some()) {
        heading += ", or against a column's first level";
    }
    if !coefficients.in_table_units {
        heading += ", after the steps";
    }
    vec![heading, first_few(entries.into_iter())]
}

/// A ratio, with enough decimals to show how far it is from 1: that for a small unit is close.
pub fn ratio(ratio: f64) -> String {
    let distance = (ratio - 1.0).abs();
    if distance == 0.0 || distance >= 0.01 {
        return rounded(ratio);
    }
    let decimals = (1.0 - distance.log10().floor()).min(8.0) as usize;
    format!("{ratio:.decimals$}")
}

fn first_few(entries: impl ExactSizeIterator<Item = String>) -> String {
    let more = entries.len().saturating_sub(MOST_LISTED);
    let rest = (more > 0).then(|| format!("{more} more"));
    entries.take(MOST_LISTED).chain(rest).collect::<Vec<_>>().join(", ")
}

impl Findings {
    /// The final model in short, with the number that each relative setting came to:
    /// `logistic c=100*min (c is 0.4312)`.
    pub fn final_label(&self) -> String {
        let label = self.label(self.flat.candidate);
        let mut numbers = Vec::new();
        for (name, &number) in &self.flat.resolved {
            numbers.push(format!("{name} is {}", short(&Value::Number(number))));
        }
        if numbers.is_empty() { label } else { format!("{label} ({})", numbers.join(", ")) }
    }
}
