//! Rows with equal features, where chance does not explain that.

use nestcv_folds::Shuffler;
use statrs::distribution::{DiscreteCDF, Poisson};

use super::close_rows::{Clusters, LEAST_EFFECT, LEAST_LOSS};
use super::evidence::Evidence;
use super::outcomes::consecutive;
use super::points::{Points, nearest};
use super::values::SAMPLE_ROWS;

/// With fewer different rows than this, the table is a design with replicates.
const FEWEST_ORIGINALS: usize = 10;

/// How many times more equal pairs there must be than independent columns would give. Real columns
/// are correlated, so the margin is wide, unless the target shows that the equal rows are special.
const WIDE_MARGIN: f64 = 100.0;
const NARROW_MARGIN: f64 = 2.0;

/// The rows of a table that are equal in some columns.
pub(super) struct EqualRows<'a> {
    evidence: &'a Evidence<'a>,
    columns: &'a [usize],
    /// Each set of two or more, in random order.
    sets: Vec<Vec<usize>>,
    /// The rows that equal no earlier row, in random order.
    pub(super) originals: Vec<usize>,
}

impl<'a> EqualRows<'a> {
    pub(super) fn in_columns(evidence: &'a Evidence, columns: &'a [usize]) -> Self {
        let contents = evidence.data.contents();
        let mut sets = if columns.len() == contents.ncols() {
            contents.equal_rows()
        } else {
            contents.select_columns(columns).equal_rows()
        };
        let mut is_original = vec![true; evidence.x().nrows()];
        for &row in sets.iter().flat_map(|set| &set[1..]) {
            is_original[row] = false;
        }
        // Rows with nothing recorded are alike without being copies.
        let is_blank = |cell: f64| cell == 0.0 || cell.is_nan();
        sets.retain(|set| !columns.iter().all(|&j| is_blank(evidence.x()[[set[0], j]])));
        let originals = evidence.shuffled.iter().copied().filter(|&row| is_original[row]).collect();
        let mut shuffler = Shuffler::new(0);
        for set in &mut sets {
            shuffler.shuffle(set);
        }
        Self { evidence, columns, sets, originals }
    }

    /// The pairs that are copies, and not merely what coarse columns give.
    pub(super) fn copies(&self) -> Vec<(usize, usize)> {
        if self.sets.is_empty() || self.originals.len() < FEWEST_ORIGINALS {
            return Vec::new();
        }
        let outcomes = &self.evidence.outcomes;
        let pairs = self.pairs();
        let found = self.sets.iter().map(|set| set.len() * (set.len() - 1) / 2).sum();
        let expected = self.pairs_by_chance();
        let likeness = outcomes.likeness(pairs.iter().copied()).value();

        let nearest = self.nearest_others();
        let differences = |&(one, other): &(usize, usize)| {
            let differs = |&&j: &&usize| {
                let cells = self.evidence.cells(j);
                cells[one].to_bits() != cells[other].to_bits()
            };
            self.columns.iter().filter(differs).take(2).count()
        };
        // Where chance makes rows equal, it makes more of them equal but for one cell.
        let near_misses = nearest.iter().filter(|pair| differences(pair) == 1).count();
        let are_isolated = self.columns.len() == 1 || 2 * near_misses < nearest.len();
        let are_surprising = are_isolated && is_beyond(found, WIDE_MARGIN * expected);
        let agreeing: Vec<_> =
            pairs.iter().copied().filter(|&(a, b)| outcomes.agree(a, b)).collect();

        if self.columns.len() < self.evidence.x().ncols() {
            // They differ in a reference number or a label, so the target must vouch for them.
            let is_vouched = likeness >= 0.95 && 20 * agreeing.len() >= 19 * pairs.len();
            return if are_surprising && is_vouched { pairs } else { Vec::new() };
        }
        let advantage = likeness - outcomes.likeness(nearest).value().max(0.0);
        if (are_surprising && likeness >= 0.5)
            || (advantage >= 0.4 && is_beyond(found, NARROW_MARGIN * expected))
        {
            return pairs;
        }
        // What is left is whole rows that were entered twice: a handful, or with rare outcomes.
        let shares: f64 = pairs.iter().map(|&(row, _)| outcomes.share(row)).sum();
        let agrees_by_chance = shares / pairs.len() as f64;
        let are_twice = (pairs.len() <= 5 || agrees_by_chance < 0.02)
            && is_beyond(agreeing.len(), WIDE_MARGIN * expected * agrees_by_chance);
        if are_twice { agreeing } else { Vec::new() }
    }

    /// The sets as clusters, if chance cannot have made them and they give away much of the target.
    pub(super) fn clusters(&self) -> Option<Clusters> {
        let pairs = self.pairs();
        if pairs.is_empty() || !is_beyond(pairs.len(), WIDE_MARGIN * self.pairs_by_chance()) {
            return None;
        }
        let outcomes = &self.evidence.outcomes;
        let inside = outcomes.likeness(pairs.iter().copied());
        let outside = outcomes.likeness(self.nearest_others()).value().max(0.0);
        let share = (pairs.len() + self.sets.len()) as f64 / self.evidence.x().nrows() as f64;
        let matters = inside.exceeds(outside + LEAST_LOSS)
            && share * (inside.value() - outside) >= LEAST_EFFECT;
        matters.then(|| Clusters {
            share,
            inside: inside.value(),
            outside,
            are_copies: false,
            pairs,
        })
    }

    /// Each row of a set with the next.
    fn pairs(&self) -> Vec<(usize, usize)> {
        self.sets.iter().flat_map(|set| consecutive(set)).collect()
    }

    /// The number of equal pairs that independent columns would give.
    fn pairs_by_chance(&self) -> f64 {
        let sample = &self.originals[..self.originals.len().min(SAMPLE_ROWS)];
        let mut expected = (self.evidence.x().nrows() as f64).powi(2) / 2.0;
        for &j in self.columns {
            let cells = self.evidence.cells(j);
            expected *= chance_of_equal_cells(sample.iter().map(|&row| cells[row]));
            if expected < 1e-9 {
                break;
            }
        }
        expected
    }

    /// Some repeated rows, each with the nearest row that differs from it.
    fn nearest_others(&self) -> Vec<(usize, usize)> {
        const QUERIES: usize = 200;
        let repeated: Vec<usize> = self.sets.iter().flatten().copied().collect();
        let step = repeated.len().div_ceil(QUERIES);
        let mut rows: Vec<usize> = repeated.into_iter().step_by(step).collect();
        let queries = rows.len();
        rows.extend(self.originals.iter().take(SAMPLE_ROWS));
        let points = Points::new(self.evidence, &rows, self.columns);
        let with_nearest = |at: usize| {
            let mut distances = points.distances_from(at);
            distances.retain(|&(distance, other)| distance > 0.0 && other >= queries);
            Some((rows[at], rows[nearest(distances, 1).first()?.1]))
        };
        (0..queries).filter_map(with_nearest).collect()
    }
}

/// Whether a count with this mean would reach `found` less than once in a hundred times.
fn is_beyond(found: usize, mean: f64) -> bool {
    match Poisson::new(mean) {
        _ if found == 0 => false,
        Ok(by_chance) => by_chance.sf(found as u64 - 1) < 0.01,
        Err(_) => mean == 0.0,
    }
}

/// The chance that two independent draws from a column are equal.
fn chance_of_equal_cells(cells: impl Iterator<Item = f64>) -> f64 {
    let mut cells: Vec<f64> = cells.collect();
    cells.sort_unstable_by(f64::total_cmp);
    let count = cells.len() as f64;
    let runs = cells.chunk_by(|a, b| a.total_cmp(b).is_eq());
    let equal_pairs: f64 = runs.map(|run| (run.len() * (run.len() - 1)) as f64).sum();
    if equal_pairs > 0.0 {
        return equal_pairs / (count * (count - 1.0));
    }
    if cells.iter().any(|cell| cell.to_string().len() > 12) {
        // Numbers that were never rounded are never equal by chance.
        return 0.0;
    }
    // With no two cells alike, their finest step shows how many values there could have been.
    let steps = || cells.windows(2).map(|pair| pair[1] - pair[0]).filter(|&step| step > 0.0);
    (steps().fold(f64::INFINITY, f64::min) / steps().sum::<f64>()).min(1.0)
}
