use nestcv_numeric::sparse::SparseVector;
use nestcv_numeric::vectorized;

use crate::Scaling;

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
    pub(crate) fn of<'a>(rows: usize, cells: impl Fn(usize) -> &'a [f64], columns: usize) -> Self {
        let first = |j: usize| (0..rows).map(|row| cells(row)[j]).find(|cell| !cell.is_nan());
        let mut origins = if rows > 0 { cells(0).to_vec() } else { vec![0.0; columns] };
        for (j, origin) in origins.iter_mut().enumerate().filter(|(_, origin)| origin.is_nan()) {
            *origin = first(j).unwrap_or(0.0);
        }
        let Self { mut count, mean: mut sums, mut squares } = Self::zeros(columns);
        // Four rows at a time, so that their cache misses overlap.
        let in_fours = rows - rows % 4;
        vectorized(
            #[inline(always)]
            || {
                for row in (0..in_fours).step_by(4) {
                    let four = [cells(row), cells(row + 1), cells(row + 2), cells(row + 3)];
                    accumulate(four, &origins, &mut count, &mut sums, &mut squares);
                }
                for row in in_fours..rows {
                    accumulate([cells(row)], &origins, &mut count, &mut sums, &mut squares);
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

    /// The same for rows that leave out their zeros.
    pub(crate) fn of_sparse<'a>(
        rows: usize,
        cells: impl Fn(usize) -> SparseVector<'a>,
        columns: usize,
    ) -> Self {
        #[derive(Clone, Copy, Default)]
        struct Stored {
            origin: f64,
            count: f64,
            sum: f64,
            squares: f64,
        }
        let mut all = Self { count: vec![rows as f64; columns], ..Self::zeros(columns) };
        let mut sums = vec![Stored::default(); columns];
        for row in 0..rows {
            for (j, cell) in cells(row).iter() {
                if cell.is_nan() {
                    all.count[j] -= 1.0;
                    continue;
                }
                let stored = &mut sums[j];
                if stored.count == 0.0 {
                    stored.origin = cell;
                }
                let distance = cell - stored.origin;
                stored.count += 1.0;
                stored.sum += distance;
                stored.squares += distance * distance;
            }
        }
        // The stored cells and the zeros are merged as any two parts are.
        for (j, Stored { origin, count, sum, squares }) in sums.into_iter().enumerate() {
            let (shift, share) = (sum / count.max(1.0), count / all.count[j].max(1.0));
            let (mean, zeros) = (origin + shift, all.count[j] - count);
            all.mean[j] = mean * share;
            all.squares[j] = (squares - shift * sum).max(0.0) + mean * mean * zeros * share;
        }
        all
    }

    /// The moments of all the parts' rows together (Chan, Golub and LeVeque, 1983).
    pub(crate) fn merged(parts: &[&Self], columns: usize) -> Self {
        let Some((&first, others)) = parts.split_first() else { return Self::zeros(columns) };
        let mut all = first.clone();
        vectorized(
            #[inline(always)]
            || {
                for part in others {
                    merge(part, &mut all.count, &mut all.mean, &mut all.squares);
                }
            },
        );
        all
    }

    pub(crate) fn scaled(mut self, scaling: Option<&Scaling>) -> Self {
        let Some(scaling) = scaling else { return self };
        let columns = self.mean.iter_mut().zip(&mut self.squares).zip(&self.count);
        for (((mean, squares), &count), (center, factor)) in
            columns.zip(scaling.center.iter().zip(&scaling.factor))
        {
            *mean = if count > 0.0 { (*mean - center) * factor } else { 0.0 };
            *squares = *squares * factor * factor;
        }
        self
    }
}

#[inline(always)]
fn accumulate<const N: usize>(
    rows: [&[f64]; N],
    origin: &[f64],
    count: &mut [f64],
    sum: &mut [f64],
    square: &mut [f64],
) {
    let rows = rows.map(|row| &row[..origin.len()]);
    for (j, (origin, ((count, sum), square))) in
        origin.iter().zip(count.iter_mut().zip(sum).zip(square)).enumerate()
    {
        for row in rows {
            let (seen, distance) =
                if row[j].is_nan() { (0.0, 0.0) } else { (1.0, row[j] - origin) };
            *count += seen;
            *sum += distance;
            *square += distance * distance;
        }
    }
}

#[inline(always)]
fn merge(part: &Moments, count: &mut [f64], mean: &mut [f64], squares: &mut [f64]) {
    let totals = count.iter_mut().zip(mean).zip(squares);
    let added = part.count.iter().zip(&part.mean).zip(&part.squares);
    for (((count, mean), squares), ((more, their_mean), their_squares)) in totals.zip(added) {
        let share = more / (*count + more).max(1.0);
        let shift = their_mean - *mean;
        *squares += their_squares + shift * shift * *count * share;
        *mean += shift * share;
        *count += more;
    }
}
