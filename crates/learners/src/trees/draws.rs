//! Random draws that depend on a seed and a path, and on nothing that was drawn elsewhere.
//!
//! The generator is SplitMix64 (Steele, Lea and Flood, 2014), which costs nothing to start. Every
//! node of every tree starts its own.

/// The odd number nearest to 2^64 over the golden ratio.
const STEP: u64 = 0x9e37_79b9_7f4a_7c15;

/// A stream of random numbers, from which independent streams branch.
#[derive(Clone, Copy, Debug)]
pub(super) struct Draws(u64);

impl Draws {
    pub(super) fn new(seed: u64) -> Self {
        Self(mix(seed))
    }

    /// The stream for one part of the work, such as a tree or a child of a node.
    #[inline(always)]
    pub(super) fn branch(self, part: usize) -> Self {
        Self(mix(self.0.rotate_left(32) ^ STEP.wrapping_mul(part as u64 + 1)))
    }

    #[inline(always)]
    pub(super) fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(STEP);
        mix(self.0)
    }

    /// A whole number from 0 up to, but not including, `bound`.
    #[inline(always)]
    pub(super) fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.bits()) * bound as u128) >> 64) as usize
    }

    /// A number from 0 up to, but not including, 1.
    #[inline(always)]
    pub(super) fn share(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1_u64 << 53) as f64
    }
}

#[inline(always)]
fn mix(mut bits: u64) -> u64 {
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// Draws features without replacement, in time that does not depend on how many there are.
pub(super) struct FeatureDraw {
    /// A Fisher-Yates shuffle in progress.
    features: Vec<u32>,
    /// The place that each drawn feature was swapped in from.
    swaps: Vec<u32>,
}

impl FeatureDraw {
    pub(super) fn new(features: usize) -> Self {
        Self { features: (0..features as u32).collect(), swaps: Vec::new() }
    }

    /// Puts every feature back in its place, so that earlier draws have no bearing on the next.
    #[inline(always)]
    pub(super) fn restart(&mut self) {
        for (place, other) in self.swaps.drain(..).enumerate() {
            self.features[place] = place as u32;
            self.features[other as usize] = other;
        }
    }

    /// A feature that has not been drawn since the restart, if any is left.
    #[inline(always)]
    pub(super) fn next(&mut self, draws: &mut Draws) -> Option<usize> {
        let place = self.swaps.len();
        if place == self.features.len() {
            return None;
        }
        let other = place + draws.below(self.features.len() - place);
        self.features.swap(place, other);
        self.swaps.push(other as u32);
        Some(self.features[place] as usize)
    }
}
