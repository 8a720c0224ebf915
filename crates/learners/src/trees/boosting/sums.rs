//! Gradients, hessians and row counts as whole numbers, packed so that one addition sums all three.
//!
//! Whole numbers add up exactly. So a histogram is the same in whatever order and on whatever
//! threads it is summed, a sibling's follows by subtraction with no loss, and equal splits tie.
//! Each tree has a scale of its own, so the size of the target does not matter. The rounded numbers
//! only choose the splits; the leaves' values come from the exact ones (Shi and others, 2022).

use std::ops::{Add, AddAssign, Sub};

use nestcv_numeric::vectorized;
use pulp::bytemuck;

/// The most rows whose count shares a word with both other sums. That leaves 24 bits for each.
pub(super) const MOST_ROWS_IN_ONE_WORD: usize = u16::MAX as usize;

/// The sums over some rows, in the units of a [`Scale`].
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sums {
    pub(super) gradient: i32,
    pub(super) hessian: i32,
    pub(super) rows: i32,
}

impl Add for Sums {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self {
            gradient: self.gradient.wrapping_add(other.gradient),
            hessian: self.hessian.wrapping_add(other.hessian),
            rows: self.rows.wrapping_add(other.rows),
        }
    }
}

impl Sub for Sums {
    type Output = Self;

    #[inline(always)]
    fn sub(self, part: Self) -> Self {
        Self {
            gradient: self.gradient.wrapping_sub(part.gradient),
            hessian: self.hessian.wrapping_sub(part.hessian),
            rows: self.rows.wrapping_sub(part.rows),
        }
    }
}

/// [`Sums`] in one word or two, as a [`Layout`] arranges them.
#[derive(Clone, Copy)]
pub(super) struct Packed<const WORDS: usize>(pub(super) [u64; WORDS]);

impl<const WORDS: usize> Packed<WORDS> {
    pub(super) const ZERO: Self = Self([0; WORDS]);
}

impl<const WORDS: usize> AddAssign for Packed<WORDS> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.0 = std::array::from_fn(|word| self.0[word].wrapping_add(other.0[word]));
    }
}

/// The whole units in a gradient of 1, and in a hessian of 1.
#[derive(Clone, Copy)]
pub(super) struct Scale {
    gradient: f64,
    pub(super) hessian: f64,
}

/// Where the sums lie. The gradient is at the top of the first word, with the hessian below it, and
/// the count is at the bottom of the last word. If every hessian is 1, the count serves as both.
#[derive(Clone, Copy)]
pub(super) struct Layout<const WORDS: usize> {
    gradient_shift: u32,
    hessian_shift: u32,
    hessian_mask: u32,
    rows_mask: u32,
    has_unit_hessians: bool,
}

impl<const WORDS: usize> Layout<WORDS> {
    pub(super) fn new(rows: usize, has_unit_hessians: bool) -> Self {
        let shares_word = WORDS == 1 && !has_unit_hessians;
        let hessian_shift = if shares_word { rows.ilog2() + 1 } else { 0 };
        let hessian_bits = ((64 - hessian_shift) / 2).min(31);
        Self {
            gradient_shift: (hessian_shift + hessian_bits).max(32),
            hessian_shift,
            hessian_mask: (1 << hessian_bits) - 1,
            rows_mask: (1 << if shares_word { hessian_shift } else { 31 }) - 1,
            has_unit_hessians,
        }
    }

    /// Reads the words in halves, which lets a loop over them fill its vectors with 32-bit numbers.
    #[inline(always)]
    pub(super) fn unpack(self, words: &[u64; WORDS]) -> Sums {
        let halves = |word: usize| {
            let &[first, second]: &[u32; 2] = bytemuck::cast_ref(&words[word]);
            if cfg!(target_endian = "little") { (first, second) } else { (second, first) }
        };
        let (low, high) = halves(0);
        let hessian = (low >> self.hessian_shift) | (high << (31 - self.hessian_shift) << 1);
        Sums {
            gradient: high as i32 >> (self.gradient_shift - 32),
            hessian: (hessian & self.hessian_mask) as i32,
            rows: (halves(WORDS - 1).0 & self.rows_mask) as i32,
        }
    }

    /// Rounds and packs each row, on the finest scale at which no sum of rows can overflow.
    pub(super) fn pack(
        self,
        gradients: &[f64],
        hessians: &[f64],
        packed: &mut [Packed<WORDS>],
    ) -> Scale {
        vectorized(
            #[inline(always)]
            || {
                let scale = self.scale(gradients, hessians);
                let count = u64::from(!self.has_unit_hessians);
                for (packed, (gradient, hessian)) in
                    packed.iter_mut().zip(gradients.iter().zip(hessians))
                {
                    let mut words = [0; WORDS];
                    words[0] = (round(gradient * scale.gradient) << self.gradient_shift)
                        | (round(hessian * scale.hessian) << self.hessian_shift);
                    words[WORDS - 1] |= count;
                    *packed = Packed(words);
                }
                scale
            },
        )
    }

    #[inline(always)]
    fn scale(self, gradients: &[f64], hessians: &[f64]) -> Scale {
        // Rounding adds less than 1 for each row. The floor keeps the scale finite.
        let fit =
            |most: u32, sum: f64| (f64::from(most) - gradients.len() as f64) / sum.max(1e-290);
        let rising = sum_of(gradients, |gradient| gradient.max(0.0));
        let falling = sum_of(gradients, |gradient| (-gradient).max(0.0));
        let gradient = fit((1 << (63 - self.gradient_shift)) - 1, rising.max(falling));
        if self.has_unit_hessians {
            return Scale { gradient, hessian: 1.0 };
        }
        Scale { gradient, hessian: fit(self.hessian_mask, sum_of(hessians, |hessian| hessian)) }
    }
}

/// The nearest whole number, in the low 32 bits. Unlike a cast, this becomes vector code.
#[inline(always)]
fn round(number: f64) -> u64 {
    const ROUNDER: f64 = (3_u64 << 51) as f64;
    (number + ROUNDER).to_bits() & u64::from(u32::MAX)
}

#[inline(always)]
fn sum_of(numbers: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    let (chunks, rest) = numbers.as_chunks::<16>();
    let mut sums = [0.0; 16];
    for chunk in chunks {
        for (sum, &number) in sums.iter_mut().zip(chunk) {
            *sum += term(number);
        }
    }
    sums.into_iter().chain(rest.iter().map(|&number| term(number))).sum()
}
