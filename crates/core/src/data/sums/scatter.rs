use ndarray::{Array1, Array2, ArrayView2};
use nestcv_numeric::linalg::{add_gram, mirror};
use nestcv_numeric::vectorized;

use crate::{Context, Features, Moments, Result, Scaling};

/// Cells centred at a time: few enough to stay in the cache while they are multiplied.
const TILE_CELLS: usize = 1 << 16;

/// The centred cross-products of a dataset's columns.
///
/// The columns are the features, followed by the target if it is numeric.
#[derive(Clone, Debug, PartialEq)]
pub struct Scatter {
    /// The mean of each column.
    pub mean: Array1<f64>,
    /// The symmetric matrix of sums of products of distances from those means.
    pub products: Array2<f64>,
}

impl Scatter {
    /// The lower triangle for the unscaled cells of `rows`, which have these `moments`.
    pub(super) fn of(
        features: &Features,
        values: Option<&[f64]>,
        rows: &[usize],
        moments: &Moments,
        cx: &Context,
    ) -> Result<Self> {
        let mut mean = moments.mean.clone();
        if let Some(values) = values {
            mean.extend(Moments::of(rows, |row| &values[row..=row], 1).mean);
        }
        let width = mean.len();
        let mut products = Array2::zeros((width, width));
        let height = (TILE_CELLS / width).max(256).min(rows.len().max(1));
        let mut tile = vec![0.0; height * width];
        for rows in rows.chunks(height) {
            cx.check()?;
            vectorized(
                #[inline(always)]
                || {
                    for (centred, &row) in tile.chunks_exact_mut(width).zip(rows) {
                        let cells = features.unscaled_row(row).iter().zip(&mean);
                        for (centred, (cell, mean)) in centred.iter_mut().zip(cells) {
                            *centred = cell - mean;
                        }
                        if let Some(values) = values {
                            centred[width - 1] = values[row] - mean[width - 1];
                        }
                    }
                },
            );
            let tile = ArrayView2::from_shape((rows.len(), width), &tile).expect("whole rows");
            add_gram(&mut products, tile.t());
        }
        Ok(Self { mean: mean.into(), products })
    }

    /// Adds up the parts, each given with its number of rows, and for each the spread between its
    /// mean and that of the parts before it.
    pub(super) fn merged<'a>(mut parts: impl Iterator<Item = (f64, &'a Self)>) -> Self {
        let (mut rows, first) = parts.next().expect("a dataset has a block");
        let mut all = first.clone();
        for (more, part) in parts {
            let share = more / (rows + more);
            let shift = &part.mean - &all.mean;
            all.products += &part.products;
            for (mut row, own) in all.products.rows_mut().into_iter().zip(&shift) {
                row.scaled_add(own * rows * share, &shift);
            }
            all.mean.scaled_add(share, &shift);
            rows += more;
        }
        all
    }

    /// Applies the features' scaling, and fills in the upper triangle.
    pub(crate) fn finished(mut self, scaling: Option<&Scaling>) -> Self {
        if let Some(scaling) = scaling {
            let mut factor = Array1::ones(self.mean.len());
            for (j, center) in scaling.center.iter().enumerate() {
                factor[j] = scaling.factor[j];
                self.mean[j] = (self.mean[j] - center) * factor[j];
            }
            for (mut row, own) in self.products.rows_mut().into_iter().zip(&factor) {
                row.zip_mut_with(&factor, |product, other| *product = *product * own * other);
            }
        }
        mirror(&mut self.products);
        self
    }
}
