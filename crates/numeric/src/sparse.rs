//! Products with a sparse matrix whose columns are centred. The means are subtracted from the
//! products and never from the cells, so the time is in proportion to the cells that are not 0.

use crate::vectors::dot;

/// A matrix in compressed sparse rows, less the mean of each column.
#[derive(Debug)]
pub struct SparseRows {
    entries: Vec<(usize, f64)>,
    starts: Vec<usize>,
    means: Vec<f64>,
}

impl SparseRows {
    /// `entries` are the column and value of each cell that is not 0, row after row. `starts` say
    /// where each row's entries start, and where the last ones end.
    pub fn centred(entries: Vec<(usize, f64)>, starts: Vec<usize>, columns: usize) -> Self {
        let rows = starts.len() - 1;
        let mut means = vec![0.0; columns];
        for &(column, value) in &entries {
            means[column] += value / rows as f64;
        }
        Self { entries, starts, means }
    }

    /// The number of cells that are stored.
    pub fn nonzeros(&self) -> usize {
        self.entries.len()
    }

    #[inline]
    fn rows(&self) -> impl Iterator<Item = &[(usize, f64)]> {
        self.starts.windows(2).map(|pair| &self.entries[pair[0]..pair[1]])
    }

    /// The product of each row with the `coefficients`.
    #[inline]
    pub fn times(&self, coefficients: &[f64]) -> impl Iterator<Item = f64> {
        let shift = dot(&self.means, coefficients);
        let term = |&(column, value): &(usize, f64)| value * coefficients[column];
        self.rows().map(move |row| row.iter().map(term).sum::<f64>() - shift)
    }

    /// The sum of the rows, each times its weight.
    pub fn weighted_sum(&self, weights: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut sums = vec![0.0; self.means.len()];
        let mut total_weight = 0.0;
        for (row, weight) in self.rows().zip(weights) {
            for &(column, value) in row {
                sums[column] += value * weight;
            }
            total_weight += weight;
        }
        for (sum, mean) in sums.iter_mut().zip(&self.means) {
            *sum -= mean * total_weight;
        }
        sums
    }
}
