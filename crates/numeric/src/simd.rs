//! Chooses vector instructions at run time.

/// Runs `work` compiled for the widest vector instructions that this CPU has.
///
/// Only inlined code gains, so mark the closure and all that it calls `#[inline(always)]`.
#[inline(always)]
pub fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}
