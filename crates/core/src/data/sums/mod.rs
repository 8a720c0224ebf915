//! A dataset's means and cross-products, cached so that overlapping training sets share them.
//!
//! The training sets of a K-fold split are unions of the same K blocks of rows. Each block's sums
//! are worked out once, from its own rows, and a training set merges those of its own blocks. No
//! sum is ever subtracted, so a held-out row cannot touch a bit of the result.

mod blocks;
mod scatter;

use std::convert::Infallible;

pub(super) use self::blocks::Blocks;
use self::blocks::{Members, threads_to_multiply, threads_to_read};
pub use self::scatter::Scatter;
use crate::{Context, Features, Moments, Result};

/// The moments of the cells before any scaling. `values` are the targets, if those are numeric.
pub(super) fn unscaled_moments<'a>(
    blocks: &'a Blocks,
    features: &Features,
    values: Option<&[f64]>,
) -> &'a Moments {
    // Outside the lock, since a thread that waits for others takes on other tasks meanwhile.
    let parts = block_moments(blocks, features, values);
    blocks.merged.get_or_init(|| Moments::merged(&parts, features.ncols()))
}

fn block_moments<'a>(
    blocks: &'a Blocks,
    features: &Features,
    values: Option<&[f64]>,
) -> Vec<&'a Moments> {
    let of_block = |block| {
        Ok::<_, Infallible>(blocks.members(block, features, values).features.unscaled_moments())
    };
    let threads = threads_to_read(features.nrows(), features.ncols());
    let Ok(moments) = blocks.each(|block| &block.moments, threads, of_block);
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
        let all = Members::new(features, values, &Vec::from_iter(0..features.nrows()));
        return Scatter::of(&all, unscaled_moments(blocks, features, values), cx);
    }
    let moments = block_moments(blocks, features, values);
    let of_block = |block| Scatter::of(blocks.members(block, features, values), moments[block], cx);
    let threads = threads_to_multiply(features.nrows(), features.ncols());
    let parts = blocks.each(|block| &block.scatter, threads, of_block)?;
    let sizes = blocks.blocks.iter().map(|block| block.len as f64);
    Ok(Scatter::merged(sizes.zip(parts)))
}
