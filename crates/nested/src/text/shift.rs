//! How a table differs from that of training, in words.

use nestcv_core::printable;
use nestcv_search::ColumnSummary;

use super::{count, rounded};
use crate::results::{ColumnShift, Shift};

/// Standardised differences below this are usually taken to be negligible (Austin, 2009).
pub const NEGLIGIBLE: f64 = 0.1;
const MOST_IN_SUMMARY: usize = 5;
const DAYS_IN_YEAR: f64 = 365.2425;

/// "37.5%".
pub fn share(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// The mean and the standard deviation of one side of a shift, with dates in years, or its share
/// of `level`. There is none if the column is empty there.
pub fn contents(shift: &ColumnShift, side: &ColumnSummary, level: Option<usize>) -> Option<String> {
    if side.missing() >= 1.0 {
        return None;
    }
    Some(match side {
        ColumnSummary::Numbers { mean, sd, .. } if shift.column.is_date => {
            format!("{:.1} (SD {:.1})", 1970.0 + mean / DAYS_IN_YEAR, sd / DAYS_IN_YEAR)
        }
        ColumnSummary::Numbers { mean, sd, .. } => {
            format!("{} (SD {})", rounded(*mean), rounded(*sd))
        }
        ColumnSummary::Levels { shares, .. } => share(*shares.get(level?)?),
    })
}

/// What a column holds here and held in training, as a clause.
pub(crate) fn clause(shift: &ColumnShift) -> String {
    let name = printable(&shift.column.name);
    let [new, training] = [&shift.new, &shift.training].map(|it| contents(shift, it, shift.level));
    let training = training.unwrap_or_else(|| "no values".into());
    let here = match (new, shift.level) {
        (None, _) => "is empty".into(),
        (Some(new), Some(level)) => format!("is {} in {new}", printable(shift.level_name(level))),
        (Some(new), None) => format!("has the mean {new}"),
    };
    format!("{name} {here}, against {training} in training")
}

/// The lines of the summary: the outcome, and the features that differ most.
pub(super) fn lines(shift: &Shift) -> Vec<String> {
    let shifted: Vec<_> = shift.features.iter().filter(|it| it.size() >= NEGLIGIBLE).collect();
    let mut lines = vec![clause(&shift.outcome)];
    lines.extend(shifted.iter().take(MOST_IN_SUMMARY).map(|it| clause(it)));
    let (some, all) = (shifted.len(), count(shift.features.len(), "feature"));
    lines.push(format!("standardised differences reach {NEGLIGIBLE} in {some} of {all}"));
    lines
}
