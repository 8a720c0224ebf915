//! Shares the rows of a large table among threads. How they are cut up depends on the table alone,
//! so the bits of a sum do not depend on the number of threads.

use rayon::prelude::*;

use super::loss::TILE;

/// The multiplications in one thread's share of a pass. Smaller tables are left to one thread.
pub(super) const SLAB_WORK: usize = 1 << 21;

/// An exponential takes about as long as this many multiplications in a pass.
pub(super) const EXPONENTIAL: usize = 32;

/// The rows in a slab, if each takes so much `work`.
pub(super) fn slab_rows(work: usize) -> usize {
    SLAB_WORK.div_ceil(work.max(1)).next_multiple_of(TILE)
}

/// Works on several slabs in parallel, and on a single one without waking another thread.
pub(super) fn each<S: Send, T: Send>(slabs: Vec<S>, work: impl Fn(S) -> T + Send + Sync) -> Vec<T> {
    match slabs.len() {
        1 => slabs.into_iter().map(work).collect(),
        _ => slabs.into_par_iter().map(work).collect(),
    }
}
