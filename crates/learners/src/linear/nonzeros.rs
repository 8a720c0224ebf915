//! Products with a table in which nearly every cell has its column's usual value, as after one-hot
//! encoding a column of many levels. They take time in proportion to the other cells.

use nestcv_core::Features;
use nestcv_numeric::vectors::dot;

use crate::origin::central_origin;

/// The centred features, as each row's distances from the usual values, less their means.
pub(crate) struct Nonzeros {
    /// The column and size of each distance that is not 0, row after row.
    entries: Vec<(usize, f64)>,
    /// Where each row's entries start, and where the last ones end.
    starts: Vec<usize>,
    means: Vec<f64>,
}

impl Nonzeros {
    /// Gives up as soon as the rows so far have over their share of the `most` entries, or over
    /// one cell in twenty.
    pub(crate) fn of(features: &Features, most: f64) -> Option<Self> {
        let (rows, width) = (features.nrows(), features.ncols());
        let per_row = (most / rows as f64).min(width as f64 / 20.0);
        if per_row < 1.0 {
            return None;
        }
        let usual = central_origin(features);
        let (mut entries, mut starts, mut buffer) = (Vec::new(), vec![0], Vec::new());
        for row in 0..rows {
            let cells = features.tile(row..row + 1, 0..width, &mut buffer).iter().zip(&usual);
            let distances = cells.map(|(cell, usual)| cell - usual).enumerate();
            entries.extend(distances.filter(|&(_, distance)| distance != 0.0));
            starts.push(entries.len());
            if entries.len() as f64 > per_row * (row + 2) as f64 {
                return None;
            }
        }
        let mut means = vec![0.0; width];
        entries.iter().for_each(|&(j, distance)| means[j] += distance / rows as f64);
        Some(Self { entries, starts, means })
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    fn rows(&self) -> impl Iterator<Item = &[(usize, f64)]> {
        self.starts.windows(2).map(|pair| &self.entries[pair[0]..pair[1]])
    }

    /// The product of each row with the `coefficients`.
    pub(crate) fn times(&self, coefficients: &[f64]) -> impl Iterator<Item = f64> {
        let shift = dot(&self.means, coefficients);
        let term = |&(j, distance): &(usize, f64)| distance * coefficients[j];
        self.rows().map(move |row| row.iter().map(term).sum::<f64>() - shift)
    }

    /// The sum of the rows, each times its weight.
    pub(crate) fn weighted_sum(&self, weights: impl Iterator<Item = f64>) -> Vec<f64> {
        let (mut sums, mut total) = (vec![0.0; self.means.len()], 0.0);
        for (row, weight) in self.rows().zip(weights) {
            row.iter().for_each(|&(j, distance)| sums[j] += distance * weight);
            total += weight;
        }
        sums.iter_mut().zip(&self.means).for_each(|(sum, mean)| *sum -= mean * total);
        sums
    }
}
