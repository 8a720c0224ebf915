//! Exponentials without branches or calls, so that a loop over them inside
//! [`vectorized`](nestcv_core::vectorized) compiles to vector code.
//!
//! Both split off a power of two and sum a Taylor series for the rest.

use std::{f32, f64};

/// `e^x` to within a few units in the last place. Below -708 it is 0, never a slow denormal number,
/// and above 709 it stays at `e^709`.
#[inline(always)]
pub(crate) fn exp(x: f64) -> f64 {
    // Adding this rounds to a whole number and leaves it, with the exponent's bias, in the low bits.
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

/// `1 - e^-x` for `x >= 0`, with full relative precision however small it is.
#[inline(always)]
pub(crate) fn one_minus_exp_neg(x: f32) -> f32 {
    const ROUNDER: f32 = (3 << 22) as f32 + 127.0;

    // Past 20 the result rounds to 1.
    let exponent = if x < 20.0 { x } else { 20.0 } * -f32::consts::LOG2_E;
    let rounded = exponent + ROUNDER;
    let r = (exponent - (rounded - ROUNDER)) * f32::consts::LN_2;
    let pair = |factorial: f32, next: f32| 1.0 / factorial + r * (1.0 / (factorial * next));
    let r2 = r * r;
    let series = r + r2 * (pair(2.0, 3.0) + r2 * (pair(24.0, 5.0) + r2 * pair(720.0, 7.0)));
    let power = f32::from_bits(rounded.to_bits() << 23);
    (1.0 - power) - power * series
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_matches_the_standard_library() {
        for x in (-70_800..=70_900).map(|step| f64::from(step) / 100.0) {
            assert!((exp(x) / x.exp() - 1.0).abs() < 1e-15, "{x}");
        }
        assert_eq!([exp(0.0), exp(-709.0), exp(f64::NEG_INFINITY)], [1.0, 0.0, 0.0]);
    }

    #[test]
    fn one_minus_exp_neg_keeps_its_relative_precision() {
        for x in (-3000..300).map(|step| 10_f32.powf(step as f32 / 100.0)) {
            let exact = -f64::from(-x).exp_m1();
            assert!((f64::from(one_minus_exp_neg(x)) / exact - 1.0).abs() < 3e-7, "{x}");
        }
        assert_eq!([0.0, f32::INFINITY].map(one_minus_exp_neg), [0.0, 1.0]);
    }
}
