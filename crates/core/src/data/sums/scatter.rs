use ndarray::{Array1, Array2, ArrayView2};
use nestcv_numeric::linalg::{add_gram, mirror};
use nestcv_numeric::slices::pieces;
use nestcv_numeric::sparse::SparseMatrix;
use nestcv_numeric::vectorized;

use super::blocks::Members;
use crate::{Context, Moments, Result, Scaling};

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
    /// The lower triangle for some rows, which have these `moments`.
    pub(super) fn of(members: &Members, moments: &Moments, cx: &Context) -> Result<Self> {
        let (features, values) = (&members.features, members.values.as_deref());
        let (rows, columns) = (features.nrows(), features.ncols());
        let mut mean = moments.mean.clone();
        if let Some(values) = values {
            // Distances from the first, so that no offset costs digits.
            let first = values.first().copied().unwrap_or(0.0);
            let distances: f64 = values.iter().map(|value| value - first).sum();
            mean.push(first + distances / rows.max(1) as f64);
        }
        let width = mean.len();
        let centred_value = |row: usize| values.map(|values| values[row] - mean[columns]);
        let mut products = Array2::zeros((width, width));
        if let Some(table) = features.centred_sparse(moments) {
            let values: Vec<f64> = (0..rows).filter_map(centred_value).collect();
            write_sparse(&mut products, table, &values, cx)?;
            return Ok(Self { mean: mean.into(), products });
        }
        let height = (TILE_CELLS / width).max(256).min(rows.max(1));
        let mut tile = vec![0.0; height * width];
        for rows in pieces(0..rows, height) {
            cx.check()?;
            vectorized(
                #[inline(always)]
                || {
                    for (centred, row) in tile.chunks_exact_mut(width).zip(rows.clone()) {
                        features.write_centred(row, &mean, &mut centred[..columns]);
                        if let Some(value) = centred_value(row) {
                            centred[columns] = value;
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

/// Writes the lower triangle for a centred `table`, followed by any centred `values`.
fn write_sparse(
    products: &mut Array2<f64>,
    table: SparseMatrix,
    values: &[f64],
    cx: &Context,
) -> Result<()> {
    if !values.is_empty() {
        let mut last = table.weighted_sum(values);
        last.push(values.iter().map(|value| value * value).sum());
        products.row_mut(last.len() - 1).assign(&Array1::from(last));
    }
    let (table, offsets) = table.into_parts();
    for row in table.rows() {
        cx.check()?;
        for (at, (j, cell)) in row.iter().enumerate() {
            row.iter().take(at + 1).for_each(|(k, other)| products[[j, k]] += cell * other);
        }
    }
    // Each column sums to 0, so its stored cells sum to minus the rows times its offset.
    for (j, offset) in offsets.iter().enumerate() {
        for (product, other) in products.row_mut(j).iter_mut().zip(&offsets[..=j]) {
            *product -= table.nrows() as f64 * offset * other;
        }
    }
    Ok(())
}
