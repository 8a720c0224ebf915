//! Regions of a table, made by halving it again and again across random columns.
//!
//! Rows are given in random order and keep it, so the first of any region are a sample of it.

use nestcv_folds::Shuffler;
use rayon::prelude::*;

use super::evidence::Evidence;

/// Rows are compared only within regions of this many, which keeps the work near n log n.
pub(super) const REGION_ROWS: usize = 1024;

/// The rows that a cut is chosen by, and the most columns that are tried for it.
const SAMPLE: usize = 64;

/// The rows of a long table on which its first cuts are found.
const FIRST_ROWS: usize = 16 * REGION_ROWS;

struct Cut {
    column: usize,
    at: f64,
}

impl Cut {
    /// A cut at about the median of a random one of the `columns`.
    fn across(
        evidence: &Evidence,
        rows: &[usize],
        columns: &[usize],
        shuffler: &mut Shuffler,
    ) -> Option<Self> {
        let mut positions = shuffler.permutation(columns.len()).into_iter().take(SAMPLE);
        positions.find_map(|position| {
            let (column, cells) = (columns[position], evidence.cells(columns[position]));
            let mut sample: Vec<f64> = rows[..SAMPLE].iter().map(|&row| cells[row]).collect();
            sample.sort_unstable_by(f64::total_cmp);
            // Cut between two values, since a copy may be a little off the value of its original.
            let is_step = |&at: &usize| sample[at - 1] < sample[at];
            let steps = (SAMPLE / 4..3 * SAMPLE / 4).filter(is_step);
            let step = steps.min_by_key(|at| at.abs_diff(SAMPLE / 2))?;
            let at = sample[step - 1].midpoint(sample[step]);
            sample.iter().any(|&cell| cell < at).then_some(Self { column, at })
        })
    }

    fn is_low(&self, row: &[f64]) -> bool {
        row[self.column] < self.at
    }

    /// The rows below it, and the others.
    fn part(&self, evidence: &Evidence, rows: &[usize]) -> [Vec<usize>; 2] {
        // With no branch on them, the cells can wait for memory side by side.
        let are_low: Vec<bool> = rows.iter().map(|&row| self.is_low(evidence.row(row))).collect();
        let (mut low, mut high, mut lows) = (rows.to_vec(), rows.to_vec(), 0);
        for (at, (&row, is_low)) in rows.iter().zip(are_low).enumerate() {
            (low[lows], high[at - lows]) = (row, row);
            lows += usize::from(is_low);
        }
        low.truncate(lows);
        high.truncate(rows.len() - lows);
        [low, high]
    }
}

/// Cuts the rows at about the median of a random column, or else anywhere.
pub(super) fn halves(
    evidence: &Evidence,
    rows: &[usize],
    columns: &[usize],
    shuffler: &mut Shuffler,
) -> [Vec<usize>; 2] {
    match Cut::across(evidence, rows, columns, shuffler) {
        Some(cut) => cut.part(evidence, rows),
        None => <[_; 2]>::from(rows.split_at(rows.len() / 2)).map(<[_]>::to_vec),
    }
}

/// The region of each of up to eight `anchors`.
///
/// A long table is slow to read in random order. So the first cuts are found on its first rows, and
/// made in one pass from top to bottom.
pub(super) fn around(
    evidence: &Evidence,
    rows: &[usize],
    columns: &[usize],
    anchors: &[usize],
) -> Vec<Vec<usize>> {
    let first_rows = if rows.len() > 2 * FIRST_ROWS { &rows[..FIRST_ROWS] } else { &[] };
    let begin = |(seed, &anchor)| Bounds::new(evidence, first_rows, columns, anchor, seed as u32);
    let all_bounds: Vec<Bounds> = anchors.par_iter().enumerate().map(begin).collect();

    let bits_of = |row: usize| {
        let cells = evidence.row(row);
        let bit = |(at, bounds): (u8, &Bounds)| u8::from(bounds.holds(cells)) << at;
        (0..).zip(&all_bounds).map(bit).sum()
    };
    let all_rows = (0..evidence.x().nrows()).into_par_iter().with_min_len(FIRST_ROWS);
    let bits: Vec<u8> = all_rows.map(bits_of).collect();

    let finish = |(at, Bounds { anchor, mut shuffler, .. }): (usize, Bounds)| {
        let mut rows: Vec<_> =
            rows.iter().copied().filter(|&row| bits[row] >> at & 1 == 1).collect();
        while rows.len() > REGION_ROWS {
            let [low, high] = halves(evidence, &rows, columns, &mut shuffler);
            rows = if low.contains(&anchor) { low } else { high };
        }
        rows
    };
    all_bounds.into_par_iter().enumerate().map(finish).collect()
}

/// The first cuts of the region around one row.
struct Bounds {
    anchor: usize,
    /// Each, and whether the anchor is below it.
    cuts: Vec<(Cut, bool)>,
    /// What draws the next.
    shuffler: Shuffler,
}

impl Bounds {
    fn new(
        evidence: &Evidence,
        rows: &[usize],
        columns: &[usize],
        anchor: usize,
        seed: u32,
    ) -> Self {
        let mut bounds = Self { anchor, cuts: Vec::new(), shuffler: Shuffler::new(seed) };
        let mut rows = rows.to_vec();
        while rows.len() > REGION_ROWS {
            let mut shuffler = bounds.shuffler.clone();
            let Some(cut) = Cut::across(evidence, &rows, columns, &mut shuffler) else { break };
            let is_low = cut.is_low(evidence.row(anchor));
            let [low, high] = cut.part(evidence, &rows);
            rows = if is_low { low } else { high };
            bounds.cuts.push((cut, is_low));
            bounds.shuffler = shuffler;
        }
        bounds
    }

    /// With no early exit, there is no branch to mispredict.
    fn holds(&self, row: &[f64]) -> bool {
        self.cuts.iter().fold(true, |all, (cut, side)| all & (cut.is_low(row) == *side))
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;
    use nestcv_core::Dataset;

    use super::*;

    #[test]
    fn the_regions_of_a_long_table_are_those_that_halving_all_its_rows_gives() {
        let rows = 3 * FIRST_ROWS;
        // The first column has no cut, and the second has only one.
        let cell = |(i, j): (usize, usize)| [0.0, (i % 2) as f64, ((i * i) as f64).sin()][j];
        let data = Dataset::regression(Array2::from_shape_fn((rows, 3), cell), vec![0.0; rows]);
        let data = data.unwrap();
        let evidence = Evidence::new(&data);
        for columns in [&[0, 1][..], &[0, 1, 2]] {
            let anchors = [7, 20_000, 48_001];
            let regions = around(&evidence, &evidence.shuffled, columns, &anchors);
            for ((seed, anchor), region) in (0..).zip(anchors).zip(regions) {
                let (mut rows, mut shuffler) = (evidence.shuffled.clone(), Shuffler::new(seed));
                while rows.len() > REGION_ROWS {
                    let halves = halves(&evidence, &rows, columns, &mut shuffler);
                    rows = halves.into_iter().find(|half| half.contains(&anchor)).unwrap();
                }
                assert_eq!(region, rows);
            }
        }
    }
}
