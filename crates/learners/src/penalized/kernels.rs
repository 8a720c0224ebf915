//! Vector loops over columns that lie anywhere in memory, as those of a working set do.

use nestcv_core::vectorized;
use pulp::{Arch, Simd, WithSimd};

pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    let mut sum = 0.0;
    dots(&[a], 0, [b], |_, [product]| sum = product);
    sum
}

/// Reports each column's index and its dot products, from row `start` on, with the `vectors`.
pub(crate) fn dots<const N: usize>(
    columns: &[&[f64]],
    start: usize,
    vectors: [&[f64]; N],
    report: impl FnMut(usize, [f64; N]),
) {
    struct Dots<'a, const N: usize, F>(&'a [&'a [f64]], usize, [&'a [f64]; N], F);

    impl<const N: usize, F: FnMut(usize, [f64; N])> WithSimd for Dots<'_, N, F> {
        type Output = ();

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) {
            let Self(columns, start, vectors, mut report) = self;
            let (fours, rest) = columns.as_chunks::<4>();
            for (index, &four) in fours.iter().enumerate() {
                let sums = block(simd, four, start, vectors);
                (0..4).for_each(|offset| report(4 * index + offset, sums[offset]));
            }
            for (offset, &column) in rest.iter().enumerate() {
                report(4 * fours.len() + offset, block(simd, [column], start, vectors)[0]);
            }
        }
    }
    Arch::new().dispatch(Dots(columns, start, vectors, report));
}

/// All `M` by `N` dot products, summed in registers.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "these loops unroll, and their checks vanish")]
fn block<S: Simd, const M: usize, const N: usize>(
    simd: S,
    left: [&[f64]; M],
    start: usize,
    right: [&[f64]; N],
) -> [[f64; N]; M] {
    let (whole, rest) = S::as_simd_f64s(right[0]);
    let (mut lefts, mut rights) = ([whole; M], [whole; N]);
    for i in 0..M {
        lefts[i] = &S::as_simd_f64s(&left[i][start..]).0[..whole.len()];
    }
    for j in 0..N {
        rights[j] = &S::as_simd_f64s(right[j]).0[..whole.len()];
    }
    let mut sums = [[simd.splat_f64s(0.0); N]; M];
    for at in 0..whole.len() {
        for i in 0..M {
            for j in 0..N {
                sums[i][j] = simd.mul_add_e_f64s(lefts[i][at], rights[j][at], sums[i][j]);
            }
        }
    }
    let mut totals = [[0.0; N]; M];
    for i in 0..M {
        for j in 0..N {
            totals[i][j] = simd.reduce_sum_f64s(sums[i][j]);
        }
    }
    for at in right[0].len() - rest.len()..right[0].len() {
        for i in 0..M {
            for j in 0..N {
                totals[i][j] += left[i][start + at] * right[j][at];
            }
        }
    }
    totals
}

/// Adds each column, from row `start` on, times its weight to `sum`.
pub(crate) fn add_columns(sum: &mut [f64], start: usize, terms: &[(&[f64], f64)]) {
    vectorized(
        #[inline(always)]
        || {
            let (fours, rest) = terms.as_chunks::<4>();
            for &[(a, wa), (b, wb), (c, wc), (d, wd)] in fours {
                let cells = a[start..].iter().zip(&b[start..]).zip(&c[start..]).zip(&d[start..]);
                for (sum, (((a, b), c), d)) in sum.iter_mut().zip(cells) {
                    *sum += (wa * a + wb * b) + (wc * c + wd * d);
                }
            }
            for &(column, weight) in rest {
                sum.iter_mut().zip(&column[start..]).for_each(|(sum, cell)| *sum += weight * cell);
            }
        },
    );
}

/// Adds `weight` times `vector` to `sum`.
pub(crate) fn add_scaled(sum: &mut [f64], weight: f64, vector: &[f64]) {
    add_columns(sum, 0, &[(vector, weight)]);
}

/// Calls `update` on each cell of `target` with the matching cells of `a` and `b`.
#[inline(always)]
pub(crate) fn zip_with(
    target: &mut [f64],
    a: &[f64],
    b: &[f64],
    update: impl Fn(&mut f64, f64, f64),
) {
    vectorized(
        #[inline(always)]
        || {
            for ((target, &a), &b) in target.iter_mut().zip(a).zip(b) {
                update(target, a, b);
            }
        },
    );
}
