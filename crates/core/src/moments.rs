use crate::{Scaling, vectorized};

/// The mean and spread of each column, over its cells that are not missing.
#[derive(Clone, Debug, PartialEq)]
pub struct Moments {
    /// The number of cells that are not missing.
    pub count: Vec<f64>,
    /// Their mean, or 0 if there are none.
    pub mean: Vec<f64>,
    /// The sum of their squared distances from the mean: exactly 0 for a constant column.
    pub squares: Vec<f64>,
}

impl Moments {
    fn zeros(columns: usize) -> Self {
        Self { count: vec![0.0; columns], mean: vec![0.0; columns], squares: vec![0.0; columns] }
    }

    /// One pass, summing distances from each column's first value so that no offset costs digits.
    pub(crate) fn of<'a>(rows: impl Iterator<Item = &'a [f64]> + Clone, columns: usize) -> Self {
        let origins: Vec<f64> = (0..columns)
            .map(|j| rows.clone().map(|row| row[j]).find(|cell| !cell.is_nan()).unwrap_or(0.0))
            .collect();
        let Self { mut count, mean: mut sums, mut squares } = Self::zeros(columns);
        vectorized(
            #[inline(always)]
            || {
                for row in rows {
                    accumulate(row, &origins, &mut count, &mut sums, &mut squares);
                }
            },
        );
        let mut mean = origins;
        for j in 0..columns {
            let shift = sums[j] / count[j].max(1.0);
            mean[j] += shift;
            squares[j] = (squares[j] - shift * sums[j]).max(0.0);
        }
        Self { count, mean, squares }
    }

    /// The moments of all the parts' rows together (Chan, Golub and LeVeque, 1983).
    pub(crate) fn merged<'a>(parts: impl Iterator<Item = &'a Self>, columns: usize) -> Self {
        let mut all = Self::zeros(columns);
        for part in parts {
            let totals = all.count.iter_mut().zip(&mut all.mean).zip(&mut all.squares);
            let added = part.count.iter().zip(&part.mean).zip(&part.squares);
            for (((count, mean), squares), ((more, their_mean), their_squares)) in totals.zip(added)
            {
                let share = more / (*count + more).max(1.0);
                let gap = their_mean - *mean;
                *squares += their_squares + gap * gap * *count * share;
                *mean += gap * share;
                *count += more;
            }
        }
        all
    }

    pub(crate) fn scaled(mut self, scaling: &Scaling) -> Self {
        for (j, factor) in scaling.factor.iter().enumerate() {
            if self.count[j] > 0.0 {
                self.mean[j] = (self.mean[j] - scaling.center[j]) * factor;
                self.squares[j] = self.squares[j] * factor * factor;
            }
        }
        self
    }
}

#[inline(always)]
fn accumulate(row: &[f64], origin: &[f64], count: &mut [f64], sum: &mut [f64], square: &mut [f64]) {
    let totals = count.iter_mut().zip(sum).zip(square);
    for ((cell, origin), ((count, sum), square)) in row.iter().zip(origin).zip(totals) {
        let (seen, distance) = if cell.is_nan() { (0.0, 0.0) } else { (1.0, cell - origin) };
        *count += seen;
        *sum += distance;
        *square += distance * distance;
    }
}
