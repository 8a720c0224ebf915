use ndarray::{Array1, Array2, ArrayView2};
use rayon::prelude::*;

use crate::blocks::threads_worth;
use crate::linalg::{add_gram, mirror};
use crate::{Context, Dataset, Moments, Result, vectorized};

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

impl Dataset {
    /// The centred cross-products of the columns, which must have no missing cells.
    ///
    /// The inner folds of one search share most of this work, through scaling too. It fails only
    /// when cancelled.
    pub fn scatter(&self, cx: &Context) -> Result<Scatter> {
        let features = self.features();
        let blocks = &features.blocks;
        let moments = features.block_moments();
        // A block with fewer rows than columns would take more memory as a matrix than as rows.
        let mut scatter = if features.nrows() >= blocks.blocks.len() * features.ncols() {
            let of_block = |block| self.scatter_of(&features.block_rows(block), moments[block], cx);
            let parts = || blocks.each(|block| &block.scatter, of_block);
            // Each call takes the blocks that no other has started.
            let threads = threads_worth(features.nrows(), features.ncols()).min(moments.len());
            if threads > 1 {
                (0..threads).into_par_iter().try_for_each(|_| parts().map(drop))?;
            }
            merged(blocks.blocks.iter().map(|block| block.len as f64).zip(parts()?))
        } else {
            let rows: Vec<usize> = (0..features.nrows()).collect();
            self.scatter_of(&rows, features.unscaled_moments(), cx)?
        };
        if let Some(scaling) = &features.scaling {
            let mut factor = Array1::ones(scatter.mean.len());
            for (j, center) in scaling.center.iter().enumerate() {
                factor[j] = scaling.factor[j];
                scatter.mean[j] = (scatter.mean[j] - center) * factor[j];
            }
            for (mut row, own) in scatter.products.rows_mut().into_iter().zip(&factor) {
                row.zip_mut_with(&factor, |product, other| *product = *product * own * other);
            }
        }
        mirror(&mut scatter.products);
        Ok(scatter)
    }

    /// Fills the lower triangle only.
    fn scatter_of(&self, rows: &[usize], moments: &Moments, cx: &Context) -> Result<Scatter> {
        let values = self.target().values();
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
                        let cells = self.features().unscaled_row(row).iter().zip(&mean);
                        centred
                            .iter_mut()
                            .zip(cells)
                            .for_each(|(to, (cell, mean))| *to = cell - mean);
                        if let Some(values) = values {
                            centred[width - 1] = values[row] - mean[width - 1];
                        }
                    }
                },
            );
            let tile = ArrayView2::from_shape((rows.len(), width), &tile).expect("whole rows");
            add_gram(&mut products, tile.t());
        }
        Ok(Scatter { mean: mean.into(), products })
    }
}

/// Adds up the parts, and for each the spread between its mean and that of the parts before it.
fn merged<'a>(mut parts: impl Iterator<Item = (f64, &'a Scatter)>) -> Scatter {
    let (mut rows, first) = parts.next().expect("a dataset has a block");
    let mut all = first.clone();
    for (more, part) in parts {
        let share = more / (rows + more);
        let gap = &part.mean - &all.mean;
        all.products += &part.products;
        for (mut row, own) in all.products.rows_mut().into_iter().zip(&gap) {
            row.scaled_add(own * rows * share, &gap);
        }
        all.mean.scaled_add(share, &gap);
        rows += more;
    }
    all
}
