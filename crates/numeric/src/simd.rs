//! Chooses vector instructions at run time.
//!
//! All vector code goes through [`dispatch`], so that tests can run it at widths other than the
//! CPU's widest. A build without debug assertions has no such choice, and pays nothing for it.

use std::cell::Cell;

use pulp::{Arch, WithSimd};

thread_local! {
    /// The instructions that a test has chosen for this thread.
    static CHOSEN: Cell<Option<Arch>> = const { Cell::new(None) };
}

/// The single-precision numbers in a cache line, which is also the widest vector.
pub const LINE: usize = 16;

/// Runs `work` with the widest vector instructions that this CPU has.
#[inline(always)]
pub fn dispatch<Work: WithSimd>(work: Work) -> Work::Output {
    let chosen = if cfg!(debug_assertions) { CHOSEN.get() } else { None };
    chosen.unwrap_or_default().dispatch(work)
}

/// Runs `work` compiled for the widest vector instructions that this CPU has.
///
/// Only inlined code gains, so mark the closure and all that it calls `#[inline(always)]`.
#[inline(always)]
pub fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    dispatch(work)
}

/// How many single-precision numbers the widest vector of this CPU holds.
pub fn lanes() -> usize {
    struct Lanes;

    impl WithSimd for Lanes {
        type Output = usize;

        fn with_simd<S: pulp::Simd>(self, _: S) -> usize {
            S::F32_LANES
        }
    }
    dispatch(Lanes)
}

/// Runs a `test` once for each width of vector that this CPU has, from scalars up.
///
/// The width holds on the calling thread only, so parallel code must run in a pool of one thread.
/// It does not reach faer, which chooses for itself.
pub fn at_every_width(mut test: impl FnMut()) {
    for instructions in instruction_sets() {
        CHOSEN.set(Some(instructions));
        test();
    }
    CHOSEN.set(None);
}

/// Those that this CPU has, narrowest first.
fn instruction_sets() -> Vec<Arch> {
    let mut sets = vec![Arch::Scalar];
    #[cfg(target_arch = "x86_64")]
    sets.extend(pulp::x86::V3::try_new().map(Arch::V3));
    sets.push(Arch::new());
    sets.dedup_by_key(|set| std::mem::discriminant(set));
    sets
}

#[cfg(all(test, debug_assertions))]
mod tests {
    use super::*;

    #[test]
    fn a_test_runs_at_each_width_from_scalars_to_the_widest() {
        let mut widths = Vec::new();
        at_every_width(|| widths.push(lanes()));
        assert!(widths.is_sorted_by(|narrow, wide| narrow < wide), "{widths:?}");
        assert_eq!(widths[0], 1);
        assert_eq!(widths.last(), Some(&lanes()));
    }
}
