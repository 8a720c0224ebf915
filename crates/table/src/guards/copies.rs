//! Features that are the target under another name, in other units or with other labels.

use std::borrow::Cow;

use foldhash::HashMap;
use ndarray::ArrayView1;
use nestcv_core::{Error, Features, Result, RunSetting, Target, limits};

use crate::message::quoted;
use crate::raw::Stored;

/// A match is believed if chance would give one in fewer than this share of tables.
const CHANCE: f64 = 0.01;

/// How far a converted copy may stray from its line by rounding, as a share of its spread.
const ROUNDING: f64 = 1e-3;

/// A categorical feature may split each class this many ways and still be a relabelling.
const LEVELS_PER_CLASS: usize = 4;

/// Refuses the first feature that gives the target away and is not kept.
pub(crate) fn check(
    features: &Features,
    target: &Target,
    is_kept: impl Fn(usize) -> bool,
) -> Result<()> {
    let outcomes = Outcomes::of(target);
    let x = features.view();
    for (index, column) in features.columns().iter().enumerate() {
        let cells = x.column(index);
        let is_copy = || match column.levels {
            Some(_) => outcomes.follow_from(cells, LEVELS_PER_CLASS, x.ncols()),
            None => {
                outcomes.follow_from(cells, 1, x.ncols())
                    || match target {
                        Target::Values(_) => outcomes.are_rescaled_in(cells),
                        Target::Classes { .. } => false,
                    }
            }
        };
        if !is_kept(index) && is_copy() {
            let name = quoted(&column.name);
            return Err(Error::design(
                format!("column {name} gives the target away: it is a copy or a relabelling of it"),
                "leave it out",
            )
            .about(RunSetting::Drop)
            .or("use it if it is known before the target")
            .about(RunSetting::Keep));
        }
    }
    Ok(())
}

/// The target as numbers.
struct Outcomes<'a> {
    values: Cow<'a, [f64]>,
    /// The number of rows with each value, unless the values are too many to be classes.
    counts: Option<HashMap<Stored, usize>>,
    /// Rows from all over the table that have different values, in ascending order of value.
    ladder: Vec<usize>,
}

impl<'a> Outcomes<'a> {
    fn of(target: &'a Target) -> Self {
        let values = super::target_values(target);
        let most = limits::CLASSES.most.min(values.len() / 2);
        let mut counts = HashMap::default();
        let are_few = values.iter().all(|&value| {
            *counts.entry(Stored::number(value)).or_default() += 1;
            counts.len() <= most
        });
        let mut ladder: Vec<_> = (0..values.len()).step_by(1 + values.len() / 10_000).collect();
        ladder.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
        ladder.dedup_by_key(|row| values[*row]);
        Self { values, counts: are_few.then_some(counts), ladder }
    }

    /// Whether each of a few different cells always comes with the same outcome, and that is no
    /// coincidence among so many `columns`.
    fn follow_from(
        &self,
        cells: ArrayView1<f64>,
        cells_per_outcome: usize,
        columns: usize,
    ) -> bool {
        let rows = self.values.len();
        let Some(counts) = &self.counts else { return false };
        let mut outcome_of = HashMap::default();
        let (mut chance, mut present) = (columns as f64, 0);
        for (&cell, &outcome) in cells.iter().zip(&*self.values).filter(|(cell, _)| !cell.is_nan())
        {
            present += 1;
            match outcome_of.insert(Stored::number(cell), outcome) {
                Some(earlier) if earlier != outcome => return false,
                Some(_) => chance *= counts[&Stored::number(outcome)] as f64 / rows as f64,
                None if outcome_of.len() > cells_per_outcome * counts.len() => return false,
                None => {}
            }
        }
        let varies = outcome_of.values().any(|outcome| Some(outcome) != outcome_of.values().next());
        varies && 2 * present > rows && chance < CHANCE
    }

    /// Whether the cells are the outcomes in other units, or either is the other's logarithm.
    fn are_rescaled_in(&self, cells: ArrayView1<f64>) -> bool {
        // The line is drawn through inner values, so that one outlier cannot widen the tolerance.
        let margin = self.ladder.len() / 10;
        let inner = self.ladder[margin..self.ladder.len() - margin].iter().copied();
        let mut inner = inner.filter(|&row| !cells[row].is_nan());
        let (Some(low), Some(high), Some(_)) = (inner.next(), inner.next_back(), inner.nth(2))
        else {
            return false;
        };
        let is_line = |(of_cell, of_outcome): (Scale, Scale)| {
            let point = |row: usize| (of_cell(cells[row]), of_outcome(self.values[row]));
            let (start, end) = (point(low), point(high));
            (0..cells.len()).filter(|&row| !cells[row].is_nan()).map(point).all(|(x, y)| {
                let along_x = (x - start.0) / (end.0 - start.0);
                let along_y = (y - start.1) / (end.1 - start.1);
                (along_x - along_y).abs() <= ROUNDING * along_y.abs().max(1.0)
            })
        };
        let (same, log, log1p): (Scale, Scale, Scale) = (|value| value, f64::ln, f64::ln_1p);
        [(same, same), (same, log), (log, same), (same, log1p), (log1p, same)]
            .into_iter()
            .any(is_line)
    }
}

type Scale = fn(f64) -> f64;
