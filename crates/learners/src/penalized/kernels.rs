//! Vector loops over columns that lie anywhere in memory, as those of a working set do.

use nestcv_core::vectorized;
use pulp::{Arch, Simd, WithSimd};

/// Columns that are read side by side, so that the other operand is loaded once for all of them.
const ABREAST: usize = 4;

pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    let mut sum = 0.0;
    dots(&[a], [b], |_, [product]| sum = product);
    sum
}

/// Reports each column's index, and its dot products with the `vectors`.
pub(crate) fn dots<const N: usize>(
    columns: &[&[f64]],
    vectors: [&[f64]; N],
    report: impl FnMut(usize, [f64; N]),
) {
    struct Dots<'a, const N: usize, F>(&'a [&'a [f64]], [&'a [f64]; N], F);

    impl<const N: usize, F: FnMut(usize, [f64; N])> WithSimd for Dots<'_, N, F> {
        type Output = ();

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) {
            let Self(columns, vectors, mut report) = self;
            let (groups, rest) = columns.as_chunks::<ABREAST>();
            for (index, &group) in groups.iter().enumerate() {
                for (offset, sums) in block(simd, group, vectors).into_iter().enumerate() {
                    report(index * ABREAST + offset, sums);
                }
            }
            for (offset, &column) in rest.iter().enumerate() {
                report(groups.len() * ABREAST + offset, block(simd, [column], vectors)[0]);
            }
        }
    }
    Arch::new().dispatch(Dots(columns, vectors, report));
}

/// All `M` by `N` dot products, summed in registers.
#[inline(always)]
fn block<S: Simd, const M: usize, const N: usize>(
    simd: S,
    left: [&[f64]; M],
    right: [&[f64]; N],
) -> [[f64; N]; M] {
    let (whole, rest) = S::as_simd_f64s(right[0]);
    let (mut lefts, mut rights) = ([whole; M], [whole; N]);
    for (vectors, cells) in lefts.iter_mut().zip(left).chain(rights.iter_mut().zip(right)) {
        *vectors = S::as_simd_f64s(cells).0;
    }
    // One check here saves one for each load.
    for vectors in lefts.iter().chain(&rights) {
        assert!(vectors.len() == whole.len());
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
                totals[i][j] += left[i][at] * right[j][at];
            }
        }
    }
    totals
}

/// Adds each column times its weight to `sum`.
pub(crate) fn add_columns(sum: &mut [f64], terms: &[(&[f64], f64)]) {
    vectorized(
        #[inline(always)]
        || {
            let (groups, rest) = terms.as_chunks::<ABREAST>();
            for &[(a, wa), (b, wb), (c, wc), (d, wd)] in groups {
                for ((((sum, a), b), c), d) in sum.iter_mut().zip(a).zip(b).zip(c).zip(d) {
                    *sum += (wa * a + wb * b) + (wc * c + wd * d);
                }
            }
            for &(column, weight) in rest {
                sum.iter_mut().zip(column).for_each(|(sum, cell)| *sum += weight * cell);
            }
        },
    );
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
