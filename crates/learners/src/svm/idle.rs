//! Lets a solver hand work to idle threads, as when a hold-out split leaves it alone.
//!
//! A thread that waits for others takes on new tasks meanwhile, and each new solver has tables of
//! its own. So solvers share their work only while they are few. No result depends on that.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::points::grain;

static SOLVERS: AtomicUsize = AtomicUsize::new(0);

/// Counts as a solver for as long as it lives.
pub(super) struct AtWork(());

impl AtWork {
    pub(super) fn new() -> Self {
        SOLVERS.fetch_add(1, Ordering::Relaxed);
        Self(())
    }
}

impl Drop for AtWork {
    fn drop(&mut self) {
        SOLVERS.fetch_sub(1, Ordering::Relaxed);
    }
}

/// The [`grain`] for a solver's tasks. It keeps them all together unless half the threads are free.
pub(super) fn grain_if_idle(work: usize) -> usize {
    let are_few = 2 * SOLVERS.load(Ordering::Relaxed) <= rayon::current_num_threads();
    if are_few { grain(work) } else { usize::MAX }
}
