//! The two floating-point types, for vector code that is written once for both.

use std::ops::AddAssign;

use num_traits::Float;
use pulp::Simd;

use crate::exp;

/// `f32` or `f64`.
pub trait Real: Float + AddAssign + Default + Into<f64> + Send + Sync + 'static {
    /// As many of them as one register holds.
    type Vector<S: Simd>: Copy;

    /// The nearest value, or 0 where products of it could be slow denormal numbers.
    fn nearest(value: f64) -> Self;

    /// `e^x` with no branch or call, so that a loop over it can be vector code.
    fn inline_exp(self) -> Self;

    /// Whole vectors, and the cells left over.
    fn vectors<S: Simd>(cells: &[Self]) -> (&[Self::Vector<S>], &[Self]);

    /// The whole vectors alone.
    fn vectors_mut<S: Simd>(cells: &mut [Self]) -> &mut [Self::Vector<S>];

    /// A vector with this in every lane.
    fn splat<S: Simd>(self, simd: S) -> Self::Vector<S>;

    /// `a b + sum`.
    fn add_product<S: Simd>(simd: S, terms: [Self::Vector<S>; 3]) -> Self::Vector<S>;

    /// The sum of the lanes.
    fn total<S: Simd>(simd: S, vector: Self::Vector<S>) -> Self;
}

macro_rules! real {
    ($float:ty, $least:expr, $exp:path,
     $vector:ident, $split:ident, $split_mut:ident, $splat:ident, $mul_add:ident, $total:ident) => {
        impl Real for $float {
            type Vector<S: Simd> = S::$vector;

            #[inline(always)]
            fn nearest(value: f64) -> Self {
                (if value.abs() < $least { 0.0 } else { value }) as Self
            }

            #[inline(always)]
            fn inline_exp(self) -> Self {
                $exp(self)
            }

            #[inline(always)]
            fn vectors<S: Simd>(cells: &[Self]) -> (&[S::$vector], &[Self]) {
                S::$split(cells)
            }

            #[inline(always)]
            fn vectors_mut<S: Simd>(cells: &mut [Self]) -> &mut [S::$vector] {
                S::$split_mut(cells).0
            }

            #[inline(always)]
            fn splat<S: Simd>(self, simd: S) -> S::$vector {
                simd.$splat(self)
            }

            #[inline(always)]
            fn add_product<S: Simd>(simd: S, [a, b, sum]: [S::$vector; 3]) -> S::$vector {
                simd.$mul_add(a, b, sum)
            }

            #[inline(always)]
            fn total<S: Simd>(simd: S, vector: S::$vector) -> Self {
                simd.$total(vector)
            }
        }
    };
}

real! {
    f32, 1e-18, exp::exp_single,
    f32s, as_simd_f32s, as_mut_simd_f32s, splat_f32s, mul_add_e_f32s, reduce_sum_f32s
}
real! {
    f64, 0.0, exp::exp,
    f64s, as_simd_f64s, as_mut_simd_f64s, splat_f64s, mul_add_e_f64s, reduce_sum_f64s
}
