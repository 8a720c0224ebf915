//! Runs of successive rows that are alike: the visits of subjects whom no column names, or a series
//! in time.

use ndarray::Array1;

use super::evidence::Evidence;
use super::finding::{Finding, Kind};
use super::probe::{self, Use};
use super::values::{ByValue, SAMPLE_ROWS};

/// The table is cut into this many stretches, which the probe treats as the values of a column.
const STRETCHES: usize = 40;
const SHORTEST_STRETCH: usize = 3;
/// Holding out a stretch costs a table that is merely sorted a little too, so the bar is high.
const FALL: f64 = 0.12;

/// `columns` are those by which rows are compared. Rows with the same unit are never parted.
pub(super) fn judge(evidence: &Evidence, columns: &[usize], units: &[usize]) -> Option<Finding> {
    let successive = (1..units.len()).map(|row| (row - 1, row));
    let successive = successive.filter(|&(one, other)| units[one] != units[other]);
    if !evidence.outcomes.likeness(successive).exceeds(0.3) || is_sorted_by_a_feature(evidence) {
        return None;
    }
    let rows: Vec<usize> = (0..units.len()).collect();
    let length = (rows.len() / STRETCHES).max(SHORTEST_STRETCH);
    let stretches = Array1::from_shape_fn(rows.len(), |row| (row / length) as f64);
    let by_stretch = ByValue::new(stretches.view(), &rows);
    let probe = probe::run(evidence, &by_stretch, Use::Position, columns, units);
    (probe.parted - probe.whole >= FALL)
        .then_some(Finding { kind: Kind::Runs(probe), is_clear: false })
}

/// Whether some feature mostly rises, mostly falls or hardly ever changes down the table. That
/// explains why successive rows are alike.
fn is_sorted_by_a_feature(evidence: &Evidence) -> bool {
    let steps = (evidence.x().nrows() - 1).min(SAMPLE_ROWS);
    evidence.x().columns().into_iter().any(|cells| {
        let rises = (0..steps).filter(|&row| cells[row + 1] > cells[row]).count();
        let falls = (0..steps).filter(|&row| cells[row + 1] < cells[row]).count();
        let changes = rises + falls;
        changes > 0 && (changes <= 5 || 2 * rises.abs_diff(falls) > changes)
    })
}
