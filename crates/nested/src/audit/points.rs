//! Distances between some rows, on standardised columns.

use super::evidence::Evidence;

/// Rows that are close in all columns are close in any few of them, so no more are used.
const MOST_COLUMNS: usize = 64;

/// Some rows of the table. They are named by their position among those rows.
pub(super) struct Points {
    len: usize,
    numeric: Vec<Vec<f32>>,
    /// Numeric columns with missing cells.
    incomplete: Vec<Vec<f32>>,
    categorical: Vec<Vec<f32>>,
}

impl Points {
    pub(super) fn new(evidence: &Evidence, rows: &[usize], columns: &[usize]) -> Self {
        let mut points = Self {
            len: rows.len(),
            numeric: Vec::new(),
            incomplete: Vec::new(),
            categorical: Vec::new(),
        };
        for &j in columns.iter().step_by(columns.len().div_ceil(MOST_COLUMNS).max(1)) {
            let column = evidence.cells(j);
            let cells: Vec<f64> = rows.iter().map(|&row| column[row]).collect();
            if evidence.column(j).levels.is_some() {
                let level = |&cell: &f64| if cell.is_nan() { -1.0 } else { cell as f32 };
                points.categorical.push(cells.iter().map(level).collect());
            } else if cells.iter().any(|cell| cell.is_nan()) {
                points.incomplete.push(standardized(&cells));
            } else {
                points.numeric.push(standardized(&cells));
            }
        }
        points
    }

    /// The squared distance of every other point from `point`, each with its position.
    pub(super) fn distances_from(&self, point: usize) -> Vec<(f32, usize)> {
        let mut sums = vec![0.0_f32; self.len];
        // Four columns at a time, to load and store the sums less often.
        let (fours, rest) = self.numeric.as_chunks::<4>();
        for four in fours {
            let four = four.each_ref().map(|column| (&column[..self.len], column[point]));
            for (at, sum) in sums[..self.len].iter_mut().enumerate() {
                *sum =
                    four.iter().fold(*sum, |sum, (column, own)| sum + (column[at] - own).powi(2));
            }
        }
        for column in rest {
            let own = column[point];
            for (sum, cell) in sums.iter_mut().zip(column) {
                *sum += (cell - own) * (cell - own);
            }
        }
        for column in &self.categorical {
            let own = column[point];
            // Two standardised numbers are this far apart on average.
            for (sum, &cell) in sums.iter_mut().zip(column) {
                *sum += if cell == own { 0.0 } else { 2.0 };
            }
        }
        if !self.incomplete.is_empty() {
            self.add_incomplete(point, &mut sums);
        }
        let mut distances: Vec<(f32, usize)> = sums.into_iter().zip(0..).collect();
        distances.swap_remove(point);
        distances
    }

    /// A copy with a cell blanked is still a copy, so a column that either row lacks is taken to
    /// differ as the others do. If they share few columns, it differs as much as is usual.
    fn add_incomplete(&self, point: usize, sums: &mut [f32]) {
        let mut lacking = vec![0.0_f32; self.len];
        for column in &self.incomplete {
            for ((sum, lacking), cell) in sums.iter_mut().zip(&mut lacking).zip(column) {
                let square = (cell - column[point]).powi(2);
                *sum += if square.is_nan() { 0.0 } else { square };
                *lacking += f32::from(square.is_nan());
            }
        }
        let width = (self.numeric.len() + self.incomplete.len() + self.categorical.len()) as f32;
        for (sum, lacking) in sums.iter_mut().zip(lacking) {
            let shared = width - lacking;
            let each = if 3.0 * shared >= 2.0 * width { 1e-4 + *sum / shared } else { 2.0 };
            *sum += lacking * each;
        }
    }
}

/// The `count` nearest of some distances, nearest first.
pub(super) fn nearest(mut distances: Vec<(f32, usize)>, count: usize) -> Vec<(f32, usize)> {
    let by_distance = |a: &(f32, usize), b: &(f32, usize)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
    if count < distances.len() {
        distances.select_nth_unstable_by(count, by_distance);
        distances.truncate(count);
    }
    distances.sort_unstable_by(by_distance);
    distances
}

/// Missing cells stay so.
fn standardized(cells: &[f64]) -> Vec<f32> {
    let present = || cells.iter().filter(|cell| !cell.is_nan());
    let count = present().count().max(1) as f64;
    let mean = present().sum::<f64>() / count;
    let deviation = (present().map(|cell| (cell - mean).powi(2)).sum::<f64>() / count).sqrt();
    let scale = if deviation > 0.0 { 1.0 / deviation } else { 0.0 };
    cells.iter().map(|cell| ((cell - mean) * scale) as f32).collect()
}
