//! Columns that give the target away by their values or by their order.

use ndarray::ArrayView1;
use nestcv_core::{Target, names_an_identifier};

use super::evidence::Evidence;
use super::finding::{Finding, Kind};
use super::outcomes::{Likeness, consecutive};
use super::values::ByValue;

/// The best columns of ordinary tables stay below this: petal width in iris has about 0.92.
const NEARLY_PERFECT: f64 = 0.97;

/// How far a converted copy may stray from its line by rounding, as a share of its spread.
const ROUNDING: f64 = 1e-3;

/// How alike the outcomes of rows with equal or neighbouring values are.
pub(super) fn likeness(evidence: &Evidence, j: usize, by_value: &ByValue) -> Likeness {
    let missing = consecutive(&by_value.missing);
    if evidence.column(j).levels.is_some() {
        return evidence.outcomes.likeness(by_value.sets().flat_map(consecutive).chain(missing));
    }
    if by_value.missing.is_empty() {
        return evidence.outcomes.likeness_along(&by_value.rows);
    }
    evidence.outcomes.likeness_along(&[by_value.rows.as_slice(), &by_value.missing].concat())
}

/// What the values of column `j` say of the target.
pub(super) fn judge(evidence: &Evidence, j: usize, by_value: &ByValue) -> Option<Finding> {
    let (column, likeness) = (evidence.column(j), likeness(evidence, j, by_value));
    let name = column.name.clone();
    let is_number = column.levels.is_none();
    if is_number && likeness.value() >= 0.5 && is_rescaled_target(evidence, j, by_value) {
        return Some(Finding { kind: Kind::Copy { column: name }, is_clear: true });
    }
    if let Some(finding) = order(evidence, j, by_value) {
        return Some(finding);
    }
    let rows = by_value.rows.len() + by_value.missing.len();
    let is_found = likeness.exceeds(NEARLY_PERFECT) && 2 * likeness.pairs >= rows;
    let kind = Kind::NearlyPerfect { column: name, likeness: likeness.value() };
    is_found.then_some(Finding { kind, is_clear: false })
}

/// A column that numbers the rows, while the target follows the numbers.
fn order(evidence: &Evidence, j: usize, by_value: &ByValue) -> Option<Finding> {
    let column = evidence.column(j);
    let numbers_rows = column.levels.is_none()
        && !column.is_date
        && evidence.is_discrete(j)
        && by_value.is_nearly_unique();
    if !numbers_rows || evidence.data.rows().times().is_some() {
        return None;
    }
    let is_named = names_an_identifier(&column.name);
    if !is_named && !is_monotone(by_value.rows.iter().map(|&row| row as f64)) {
        return None;
    }
    let likeness = evidence.outcomes.likeness_along(&by_value.rows);
    if !likeness.exceeds(0.15) {
        return None;
    }
    // A table may well be sorted by a real predictor, which the target then follows loosely.
    let is_sorted_by_target = match evidence.outcomes.target {
        Target::Classes { .. } => likeness.value() >= 0.9,
        Target::Values(values) | Target::Survival { times: values, .. } => {
            is_monotone(by_value.rows.iter().map(|&row| values[row]))
        }
    };
    let cells = evidence.cells(j);
    let cell = |position: usize| cells[by_value.rows[position]];
    let are_years = (0..by_value.rows.len()).all(|at| (1500.0..2200.0).contains(&cell(at)));
    // Even steps of more than one are the settings of an experiment, such as doses.
    let step = cell(1) - cell(0);
    let are_doses =
        step > 1.0 && (1..by_value.rows.len()).all(|at| cell(at) - cell(at - 1) == step);
    let may_be_cause = (are_years || are_doses) && evidence.outcomes.classes().is_none();
    let kind = Kind::Order { column: column.name.clone(), likeness: likeness.value() };
    Some(Finding {
        kind,
        is_clear: (is_named && likeness.value() >= 0.3) || (is_sorted_by_target && !may_be_cause),
    })
}

/// Whether the numbers rise throughout or fall throughout, but for one step in fifty.
fn is_monotone(numbers: impl Iterator<Item = f64>) -> bool {
    let numbers: Vec<f64> = numbers.collect();
    let rises = numbers.windows(2).filter(|pair| pair[1] > pair[0]).count();
    let falls = numbers.windows(2).filter(|pair| pair[1] < pair[0]).count();
    rises.min(falls) <= numbers.len() / 50
}

/// Whether a column is the target in other units, or either is the other's logarithm.
fn is_rescaled_target(evidence: &Evidence, j: usize, by_value: &ByValue) -> bool {
    let values = match evidence.outcomes.target {
        Target::Classes { .. } | Target::Survival { .. } => return false,
        Target::Values(values) => values,
    };
    let firsts = by_value.firsts();
    if firsts.len() < 5 || by_value.missing.len() > by_value.rows.len() {
        return false;
    }
    // Seen from a far outlier, all other rows lie on any line. So they must be in order too.
    if !is_monotone(firsts.iter().map(|&row| values[row])) {
        return false;
    }
    let ends = [firsts[firsts.len() / 10], firsts[firsts.len() - 1 - firsts.len() / 10]];
    let (same, log, log1p): (Scale, Scale, Scale) = (|value| value, f64::ln, f64::ln_1p);
    let scales = [(same, same), (same, log), (log, same), (same, log1p), (log1p, same)];
    scales
        .into_iter()
        .any(|scales| is_line(evidence.cells(j), values, scales, ends, &by_value.rows))
}

type Scale = fn(f64) -> f64;

/// Whether `rows` all lie on the line through the rows at the two `ends`.
fn is_line(
    cells: ArrayView1<f64>,
    values: &[f64],
    (of_cell, of_value): (Scale, Scale),
    ends: [usize; 2],
    rows: &[usize],
) -> bool {
    let point = |row: usize| (of_cell(cells[row]), of_value(values[row]));
    let [start, end] = ends.map(point);
    rows.iter().map(|&row| point(row)).all(|(x, y)| {
        let along_x = (x - start.0) / (end.0 - start.0);
        let along_y = (y - start.1) / (end.1 - start.1);
        (along_x - along_y).abs() <= ROUNDING * along_y.abs().max(1.0)
    })
}
