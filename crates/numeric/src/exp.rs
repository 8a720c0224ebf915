//! Exponentials in vector code. All split off a power of two and sum a Taylor series for the rest.

use std::{f32, f64};

use pulp::{Simd, WithSimd};

use crate::dispatch;
use crate::simd::LINE;

const SINGLE_ROUNDER: f32 = (3 << 22) as f32 + 127.0;

/// `e^x` to within a few units in the last place. Below -708 it is 0, never a slow denormal number,
/// and above 709 it stays at `e^709`.
///
/// It has no branch or call, so a loop over it in [`vectorized`](crate::vectorized) is vector
/// code.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    // Adding this rounds to a whole number and leaves it, as a biased exponent, in the low bits.
    const ROUNDER: f64 = (3_u64 << 51) as f64 + 1023.0;
    // ln 2 in two parts, the first so short that its multiples are exact.
    const LN_2_HEAD: f64 = 2_977_044_471.0 / (1_u64 << 32) as f64;
    const LN_2_TAIL: f64 = 1.908_214_929_270_587_7e-10;

    let bounded = x.clamp(-708.0, 709.0);
    let rounded = bounded * f64::consts::LOG2_E + ROUNDER;
    let whole = rounded - ROUNDER;
    let r = bounded - whole * LN_2_HEAD - whole * LN_2_TAIL;
    // Terms go in pairs, which keeps the chains of dependent operations short.
    let pair = |factorial: f64, next: f64| 1.0 / factorial + r * (1.0 / (factorial * next));
    let r2 = r * r;
    let low = pair(2.0, 3.0) + r2 * pair(24.0, 5.0);
    let middle = pair(720.0, 7.0) + r2 * pair(40_320.0, 9.0);
    let high = pair(3_628_800.0, 11.0) + r2 * (1.0 / 479_001_600.0);
    let series = 1.0 + (r + r2 * (low + r2 * r2 * (middle + r2 * r2 * high)));
    let power = if x < -708.0 { 0.0 } else { f64::from_bits(rounded.to_bits() << 52) };
    series * power
}

/// [`exp`] in single precision, for `x <= 0`. Below -40 it is 0, so that its products stay normal.
#[inline(always)]
pub fn exp_single(x: f32) -> f32 {
    const LN_2_HEAD: f32 = 355.0 / 512.0;
    const LN_2_TAIL: f32 = (f64::consts::LN_2 - LN_2_HEAD as f64) as f32;

    let rounded = x * f32::consts::LOG2_E + SINGLE_ROUNDER;
    let whole = rounded - SINGLE_ROUNDER;
    let r = x - whole * LN_2_HEAD - whole * LN_2_TAIL;
    let pair = |factorial: f32, next: f32| 1.0 / factorial + r * (1.0 / (factorial * next));
    let r2 = r * r;
    let series = 1.0 + (r + r2 * (pair(2.0, 3.0) + r2 * (pair(24.0, 5.0) + r2 * pair(720.0, 7.0))));
    if x < -40.0 { 0.0 } else { series * f32::from_bits(rounded.to_bits() << 23) }
}

/// Replaces each cell `x >= 0` by `1 - e^(-rate x)`, with full relative precision however small it
/// is.
///
/// # Panics
/// Unless the number of cells is a multiple of [`LINE`](crate::padded::LINE), as in a padded row.
pub fn saturate(cells: &mut [f32], rate: f32) {
    assert!(cells.len().is_multiple_of(LINE), "the cells are not whole vectors");
    dispatch(Saturate { cells, rate });
}

struct Saturate<'a> {
    cells: &'a mut [f32],
    rate: f32,
}

impl WithSimd for Saturate<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        // The series of (1 - 2^r) / r.
        let mut term = -1.0;
        let terms: [f32; 7] = std::array::from_fn(|i| {
            term *= f32::consts::LN_2 / (i + 1) as f32;
            term
        });
        let rate = simd.splat_f32s((-self.rate * f32::consts::LOG2_E).max(f32::MIN));
        let (one, rounder) = (simd.splat_f32s(1.0), simd.splat_f32s(SINGLE_ROUNDER));
        for cell in S::as_mut_simd_f32s(self.cells).0 {
            // Below -30 the result rounds to 1.
            let exponent = simd.max_f32s(simd.mul_f32s(*cell, rate), simd.splat_f32s(-30.0));
            let rounded = simd.add_f32s(exponent, rounder);
            let r = simd.sub_f32s(exponent, simd.sub_f32s(rounded, rounder));
            let r2 = simd.mul_f32s(r, r);
            let mut series = simd.splat_f32s(terms[6]);
            for i in [4, 2, 0] {
                let pair = simd.mul_add_e_f32s(
                    r,
                    simd.splat_f32s(terms[i + 1]),
                    simd.splat_f32s(terms[i]),
                );
                series = simd.mul_add_e_f32s(series, r2, pair);
            }
            let bits =
                simd.wrapping_dyn_shl_u32s(simd.transmute_u32s_f32s(rounded), simd.splat_u32s(23));
            let power = simd.transmute_f32s_u32s(bits);
            *cell = simd.mul_add_e_f32s(simd.mul_f32s(power, r), series, simd.sub_f32s(one, power));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::at_every_width;

    #[test]
    fn exp_matches_the_standard_library() {
        for x in (-70_800..=70_900).map(|step| f64::from(step) / 100.0) {
            assert!((exp(x) / x.exp() - 1.0).abs() < 1e-15, "{x}");
        }
        assert_eq!([exp(0.0), exp(-709.0), exp(f64::NEG_INFINITY)], [1.0, 0.0, 0.0]);
    }

    #[test]
    fn exp_single_matches_the_standard_library() {
        for x in (-40_000..=0).map(|step| step as f32 / 1000.0) {
            assert!((f64::from(exp_single(x)) / f64::from(x).exp() - 1.0).abs() < 2e-7, "{x}");
        }
        assert_eq!([0.0, -41.0, -1e30].map(exp_single), [1.0, 0.0, 0.0]);
    }

    #[test]
    fn saturate_keeps_its_relative_precision() {
        let powers = (-3000..398).map(|step| 10_f32.powf(step as f32 / 100.0));
        let inputs: Vec<f32> = powers.chain([0.0; 9]).chain([f32::INFINITY]).collect();
        at_every_width(|| {
            let mut outputs = inputs.clone();
            saturate(&mut outputs, 0.5);
            for (x, output) in inputs.iter().copied().zip(outputs) {
                let exact = -f64::from(-0.5 * x).exp_m1();
                assert!((f64::from(output) - exact).abs() <= 3e-7 * exact, "{x}");
            }
        });
    }

    #[test]
    #[should_panic(expected = "not whole vectors")]
    fn saturate_refuses_to_leave_a_remainder() {
        saturate(&mut [1.0; LINE + 1], 0.5);
    }
}
