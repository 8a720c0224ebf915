//! The blocks of rows that several training sets have in common.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use super::Scatter;
use crate::data::rows::gather;
use crate::{Moments, Split};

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
    pub(super) moments: Shared<Moments>,
    pub(super) scatter: Shared<Scatter>,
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

/// How many threads the cross-products of a table are worth.
pub(super) fn threads_worth(rows: usize, columns: usize) -> usize {
    (rows.saturating_mul(columns * columns) >> 30).clamp(1, MOST_BLOCKS / 2)
}

impl Blocks {
    pub(crate) fn single(rows: usize) -> Self {
        Self::new(vec![0; rows], 1)
    }

    fn new(block_of: Vec<u8>, count: usize) -> Self {
        let block = |len| Arc::new(Block { len, ..Block::default() });
        let blocks = sizes(&block_of, count).into_iter().map(block).collect();
        Self { block_of: block_of.into(), blocks, merged: Arc::default() }
    }

    /// A coarse partition in which every split's training rows are whole blocks.
    pub(crate) fn for_splits(rows: usize, columns: usize, splits: &[Split]) -> Self {
        if splits.len() > MOST_BLOCKS {
            return Self::single(rows);
        }
        let mut trains_in = vec![0_u64; rows];
        if splits.len() == 1 {
            // A lone fold has no others to work beside it, so its rows are cut up for threads.
            let length = rows.div_ceil(threads_worth(rows, columns)).max(8 * columns);
            for (piece, rows) in (0..).zip(trains_in.chunks_mut(length)) {
                rows.fill(piece << 1);
            }
        }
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
        Self::new(block_of, patterns.len())
    }

    /// Keeps the blocks that `rows` consists of, or starts afresh if it cuts through one.
    pub(crate) fn subset(&self, rows: &[usize]) -> Self {
        let old = gather(&self.block_of, rows);
        let taken = sizes(&old, self.blocks.len());
        let whole = taken.iter().zip(&self.blocks).all(|(&n, block)| n == 0 || n == block.len);
        let mut seen = vec![false; self.block_of.len()];
        if !whole || rows.iter().any(|&row| std::mem::replace(&mut seen[row], true)) {
            return Self::single(rows.len());
        }
        let mut blocks = Vec::new();
        let mut renumbered = Vec::new();
        for (block, &taken) in self.blocks.iter().zip(&taken) {
            renumbered.push(blocks.len() as u8);
            if taken > 0 {
                blocks.push(block.clone());
            }
        }
        let block_of = old.iter().map(|&b| renumbered[usize::from(b)]).collect();
        Self { block_of, blocks, merged: Arc::default() }
    }

    pub(super) fn members(&self, block: usize) -> Vec<usize> {
        (0..self.block_of.len()).filter(|&row| usize::from(self.block_of[row]) == block).collect()
    }

    /// One sum for each block, calling `compute` for those not yet known.
    pub(super) fn each<T, E>(
        &self,
        sum: fn(&Block) -> &Shared<T>,
        compute: impl Fn(usize) -> Result<T, E>,
    ) -> Result<Vec<&T>, E> {
        let sums = self.blocks.iter().map(|block| sum(block)).enumerate();
        // Take the blocks that no other thread has started before waiting for the rest.
        for (block, sum) in sums.clone() {
            if !sum.claimed.swap(true, Ordering::Relaxed) {
                sum.get(|| compute(block))?;
            }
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
