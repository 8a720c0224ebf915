//! The blocks of rows that several training sets have in common.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use rayon::prelude::*;

use super::Scatter;
use crate::data::rows::gather;
use crate::{Features, Moments, Split};

/// With more blocks than this, merging and storing them costs more than it saves.
const MOST_BLOCKS: usize = 32;

/// A partition of rows, with the sums of each part once they are known.
#[derive(Clone)]
pub(crate) struct Blocks {
    block_of: Arc<[u8]>,
    pub(super) blocks: Vec<Arc<Block>>,
    /// The moments of all the blocks together.
    pub(super) merged: Arc<OnceLock<Moments>>,
}

#[derive(Default)]
pub(super) struct Block {
    pub(super) len: usize,
    members: OnceLock<Members>,
    pub(super) moments: Shared<Moments>,
    pub(super) scatter: Shared<Scatter>,
}

/// The rows of a block, before any scaling and in the order of their source.
pub(super) struct Members {
    pub(super) features: Features,
    /// Their targets, if those are numeric.
    pub(super) values: Option<Vec<f64>>,
}

impl Members {
    pub(super) fn new(features: &Features, values: Option<&[f64]>, rows: &[usize]) -> Self {
        let values = values.map(|values| gather(values, rows));
        Self { features: features.unscaled_subset(rows), values }
    }
}

/// A value that is worked out by the first thread to need it.
pub(super) struct Shared<T> {
    claimed: AtomicBool,
    working: Mutex<()>,
    value: OnceLock<T>,
}

impl<T> Default for Shared<T> {
    fn default() -> Self {
        Self { claimed: AtomicBool::new(false), working: Mutex::new(()), value: OnceLock::new() }
    }
}

impl<T> Shared<T> {
    /// If `compute` fails, the next thread to ask tries again.
    fn get<E>(&self, compute: impl FnOnce() -> Result<T, E>) -> Result<&T, E> {
        let _turn = self.working.lock();
        match self.value.get() {
            Some(value) => Ok(value),
            None => compute().map(|value| self.value.get_or_init(|| value)),
        }
    }
}

/// How many threads it is worth to read a table.
pub(super) fn threads_to_read(rows: usize, columns: usize) -> usize {
    (rows.saturating_mul(columns) >> 21).clamp(1, MOST_BLOCKS / 2)
}

/// How many threads its cross-products are worth.
pub(super) fn threads_to_multiply(rows: usize, columns: usize) -> usize {
    threads_to_read(rows, columns * (columns / 512).max(1))
}

impl Blocks {
    pub(crate) fn single(rows: usize) -> Self {
        Self::new(vec![0; rows], &[rows])
    }

    fn new(block_of: Vec<u8>, sizes: &[usize]) -> Self {
        let blocks = sizes.iter().map(|&len| Arc::new(Block { len, ..Block::default() })).collect();
        Self { block_of: block_of.into(), blocks, merged: Arc::default() }
    }

    /// A coarse partition in which every split's training rows are whole blocks.
    pub(crate) fn for_splits(features: &Features, splits: &[Split]) -> Self {
        let rows = features.nrows();
        if let [split] = splits {
            return Self::for_lone_split(features, split);
        }
        if splits.len() > MOST_BLOCKS {
            return Self::single(rows);
        }
        let mut trains_in = vec![0_u32; rows];
        for (index, split) in splits.iter().enumerate() {
            for &row in &split.train {
                trains_in[row] |= 1 << index;
            }
        }
        let mut patterns = Vec::new();
        let mut block_of = Vec::with_capacity(rows);
        for pattern in trains_in {
            let block = patterns.iter().position(|&known| known == pattern).unwrap_or_else(|| {
                patterns.push(pattern);
                patterns.len() - 1
            });
            if block == MOST_BLOCKS {
                return Self::single(rows);
            }
            block_of.push(block as u8);
        }
        let sizes = sizes(&block_of, patterns.len());
        Self::new(block_of, &sizes)
    }

    /// A lone fold has no others to work beside it, so its rows are cut up for threads. Rows that lie
    /// together in memory stay together.
    fn for_lone_split(features: &Features, split: &Split) -> Self {
        let (rows, columns) = (features.nrows(), features.ncols());
        // A piece must be much larger than its sums. A wide table has only moments.
        let fewest_rows = if columns > rows { 64 } else { 8 * columns };
        let pieces = threads_to_multiply(rows, columns).min(rows / fewest_rows).max(1);
        let pieces_a_row = pieces as f64 / features.source_rows() as f64;
        let piece = |row| (features.source_row(row) as f64 * pieces_a_row) as u8;
        let mut block_of: Vec<u8> = (0..rows).map(|row| 2 * piece(row)).collect();
        for &row in &split.train {
            block_of[row] |= 1;
        }
        let sizes = sizes(&block_of, 2 * pieces);
        let all = Self::new(block_of, &sizes);
        all.keeping(&all.block_of, &sizes)
    }

    /// Keeps the blocks that `rows` consists of, or starts afresh if it cuts through one.
    pub(crate) fn subset(&self, rows: &[usize]) -> Self {
        if self.blocks.len() == 1 && rows.len() != self.block_of.len() {
            return Self::single(rows.len());
        }
        let old = gather(&self.block_of, rows);
        let taken = sizes(&old, self.blocks.len());
        let whole = taken.iter().zip(&self.blocks).all(|(&n, block)| n == 0 || n == block.len);
        let mut seen = vec![false; self.block_of.len()];
        if !whole || rows.iter().any(|&row| std::mem::replace(&mut seen[row], true)) {
            return Self::single(rows.len());
        }
        self.keeping(&old, &taken)
    }

    /// The blocks from which any rows are `taken`, given the `old` block of each of those rows.
    fn keeping(&self, old: &[u8], taken: &[usize]) -> Self {
        let mut blocks = Vec::new();
        let mut renumbered = Vec::new();
        for (block, &taken) in self.blocks.iter().zip(taken) {
            renumbered.push(blocks.len() as u8);
            if taken > 0 {
                blocks.push(block.clone());
            }
        }
        let block_of = old.iter().map(|&b| renumbered[usize::from(b)]).collect();
        Self { block_of, blocks, merged: Arc::default() }
    }

    /// The rows of a block, given the `features` and `values` of all the blocks.
    pub(super) fn members(
        &self,
        block: usize,
        features: &Features,
        values: Option<&[f64]>,
    ) -> &Members {
        self.blocks[block].members.get_or_init(|| {
            // Writing always and counting sometimes avoids branches that cannot be predicted.
            let (mut rows, mut found) = (vec![0; self.blocks[block].len + 1], 0);
            for (row, &own) in self.block_of.iter().enumerate() {
                rows[found] = row;
                found += usize::from(usize::from(own) == block);
            }
            rows.truncate(found);
            Members::new(features, values, &features.in_source_order(rows))
        })
    }

    /// One sum for each block, calling `compute` on up to so many `threads` for those not yet known.
    pub(super) fn each<T: Send + Sync, E: Send>(
        &self,
        sum: fn(&Block) -> &Shared<T>,
        threads: usize,
        compute: impl Fn(usize) -> Result<T, E> + Sync,
    ) -> Result<Vec<&T>, E> {
        let sums = self.blocks.iter().map(|block| sum(block)).enumerate();
        // Take the blocks that no other thread has started before waiting for the rest.
        let take_unclaimed = || {
            for (block, sum) in sums.clone() {
                if !sum.claimed.swap(true, Ordering::Relaxed) {
                    sum.get(|| compute(block))?;
                }
            }
            Ok(())
        };
        match threads.min(self.blocks.len()) {
            0 | 1 => take_unclaimed()?,
            threads => (0..threads).into_par_iter().try_for_each(|_| take_unclaimed())?,
        }
        sums.map(|(block, sum)| sum.get(|| compute(block))).collect()
    }
}

fn sizes(block_of: &[u8], count: usize) -> Vec<usize> {
    let mut sizes = vec![0; count];
    for &block in block_of {
        sizes[usize::from(block)] += 1;
    }
    sizes
}
