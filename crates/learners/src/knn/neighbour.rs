//! What a search finds, and when distances are tied.

/// Distances within this ratio are tied. Scaling whole numbers parts equal distances by less.
pub(super) const TIE: f64 = 1.0 + 1e-12;

/// A training row, and how far it is from a query.
#[derive(Clone, Copy)]
pub(super) struct Neighbour {
    pub(super) distance: f64,
    pub(super) row: usize,
}

impl Neighbour {
    /// Distances are never negative, so their bits sort as they do, and faster.
    pub(super) fn key(&self) -> u64 {
        self.distance.to_bits()
    }
}

/// Drops all but the `k` nearest and whatever might tie with them. Returns the cut-off.
pub(super) fn keep_nearest(found: &mut Vec<Neighbour>, k: usize) -> f64 {
    let last = found.select_nth_unstable_by_key(k - 1, Neighbour::key).1.distance;
    let reach = last * TIE.powi(3);
    found.retain(|neighbour| neighbour.distance <= reach);
    reach
}

/// Unlike `f64::max`, which looks out for NaN, this is one instruction.
#[inline(always)]
pub(super) fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}
