//! A dataset's means and cross-products, cached so that overlapping training sets share them.
//!
//! The training sets of a K-fold split are unions of the same K blocks of rows. Each block's sums
//! are worked out once, from its own rows, and a training set merges those of its own blocks. No
//! sum is ever subtracted, so a held-out row cannot touch a bit of the result.

mod blocks;
mod scatter;

use std::convert::Infallible;

use rayon::prelude::*;

pub(super) use self::blocks::Blocks;
use self::blocks::threads_worth;
pub use self::scatter::Scatter;
use crate::{Context, Features, Moments, Result};

/// The moments of the cells before any scaling.
pub(super) fn unscaled_moments<'a>(blocks: &'a Blocks, features: &Features) -> &'a Moments {
    blocks
        .merged
        .get_or_init(|| Moments::merged(&block_moments(blocks, features), features.ncols()))
}

fn block_moments<'a>(blocks: &'a Blocks, features: &Features) -> Vec<&'a Moments> {
    let of_block = |block| {
        let rows = features.in_source_order(blocks.members(block));
        Ok::<_, Infallible>(features.unscaled_moments(&rows))
    };
    let Ok(moments) = blocks.each(|block| &block.moments, of_block);
    moments
}

/// The lower triangle of the scatter before any scaling, with the `values` as a last column.
pub(super) fn unscaled_scatter(
    blocks: &Blocks,
    features: &Features,
    values: Option<&[f64]>,
    cx: &Context,
) -> Result<Scatter> {
    // A block with fewer rows than columns would take more memory as a matrix than as rows.
    if features.nrows() < blocks.blocks.len() * features.ncols() {
        let rows: Vec<usize> = (0..features.nrows()).collect();
        return Scatter::of(features, values, &rows, unscaled_moments(blocks, features), cx);
    }
    let moments = block_moments(blocks, features);
    let of_block = |block| {
        let rows = features.in_source_order(blocks.members(block));
        Scatter::of(features, values, &rows, moments[block], cx)
    };
    let parts = || blocks.each(|block| &block.scatter, of_block);
    // Each call takes the blocks that no other has started.
    let threads = threads_worth(features.nrows(), features.ncols()).min(moments.len());
    if threads > 1 {
        (0..threads).into_par_iter().try_for_each(|_| parts().map(drop))?;
    }
    let sizes = blocks.blocks.iter().map(|block| block.len as f64);
    Ok(Scatter::merged(sizes.zip(parts()?)))
}
