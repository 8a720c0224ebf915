//! The rows that have each value of one column.

use std::collections::HashSet;

use ndarray::ArrayView1;
use xxhash_rust::xxh3::xxh3_64;

/// A column is judged on about this many rows.
pub(super) const SAMPLE_ROWS: usize = 4096;

const FEW_ROWS: usize = 24;

/// Some rows in the order of a column's values. Rows with equal values keep the order given.
pub(super) struct ByValue {
    /// The rows that have a value.
    pub(super) rows: Vec<usize>,
    /// Where each value starts in `rows`, and where the last one ends.
    starts: Vec<usize>,
    /// The rows that have none.
    pub(super) missing: Vec<usize>,
}

impl ByValue {
    pub(super) fn new(cells: ArrayView1<f64>, rows: &[usize]) -> Self {
        let (mut sorted, mut missing) = (Vec::with_capacity(rows.len()), Vec::new());
        for &row in rows {
            if cells[row].is_nan() {
                missing.push(row);
            } else {
                sorted.push((cells[row], row));
            }
        }
        if sorted.len() <= FEW_ROWS {
            sort_few(&mut sorted);
        } else {
            sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
        }
        let mut starts = Vec::with_capacity(sorted.len() + 1);
        starts.push(0);
        for equal in sorted.chunk_by(|a, b| a.0 == b.0) {
            starts.push(starts[starts.len() - 1] + equal.len());
        }
        Self { rows: sorted.into_iter().map(|(_, row)| row).collect(), starts, missing }
    }

    /// A sample of the `shuffled` rows that shows whether values repeat.
    pub(super) fn sampled(cells: ArrayView1<f64>, shuffled: &[usize]) -> Self {
        let by_row = Self::new(cells, &shuffled[..shuffled.len().min(SAMPLE_ROWS)]);
        if shuffled.len() <= SAMPLE_ROWS || by_row.values() < SAMPLE_ROWS / 8 {
            return by_row;
        }
        // Among many values, a sample of rows would part the few rows of each. So sample values.
        let one_in = (shuffled.len() / SAMPLE_ROWS) as u64;
        let is_taken: Vec<bool> =
            cells.iter().map(|cell| xxh3_64(&cell.to_le_bytes()).is_multiple_of(one_in)).collect();
        let rows: Vec<usize> = shuffled.iter().copied().filter(|&row| is_taken[row]).collect();
        Self::new(cells, &rows)
    }

    /// The same, with one row of each unit for each value. `units` has a number for every row.
    pub(super) fn without_repeats(&self, cells: ArrayView1<f64>, units: &[usize]) -> Self {
        let mut seen = HashSet::new();
        let mut rows = [self.rows.as_slice(), &self.missing].concat();
        rows.retain(|&row| seen.insert((cells[row].to_bits(), units[row])));
        Self::new(cells, &rows)
    }

    /// The number of different values.
    pub(super) fn values(&self) -> usize {
        self.starts.len() - 1
    }

    /// The rows of each value, in ascending order of value.
    pub(super) fn sets(&self) -> impl Iterator<Item = &[usize]> {
        self.starts.windows(2).map(|ends| &self.rows[ends[0]..ends[1]])
    }

    /// One row of each value.
    pub(super) fn firsts(&self) -> Vec<usize> {
        self.sets().map(|set| set[0]).collect()
    }

    /// Whether the values tell nearly all rows apart, as names and reference numbers do.
    pub(super) fn is_nearly_unique(&self) -> bool {
        self.rows.len() > self.missing.len() && self.values() as f64 >= 0.9 * self.rows.len() as f64
    }
}

/// A stable sort that counts the cells before each one. It has no branches to mispredict, and every
/// column of a wide table is sorted so.
fn sort_few(cells: &mut [(f64, usize)]) {
    let mut given = [(0.0, 0); FEW_ROWS];
    given[..cells.len()].copy_from_slice(cells);
    let mut values = [f64::INFINITY; FEW_ROWS];
    values.iter_mut().zip(&*cells).for_each(|(value, cell)| *value = cell.0);
    let mut equal_before = [0; FEW_ROWS];
    for &cell in &given[..cells.len()] {
        let below = values.iter().filter(|&&value| value < cell.0).count();
        cells[below + equal_before[below]] = cell;
        equal_before[below] += 1;
    }
}

/// Whether the cells of `rows` are whole numbers, where they are not missing.
pub(super) fn are_whole(cells: ArrayView1<f64>, rows: &[usize]) -> bool {
    rows.iter().all(|&row| cells[row].is_nan() || cells[row].fract() == 0.0)
}
