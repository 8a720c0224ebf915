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

/// A column, and its weight in each of `N` sums.
pub(crate) type Term<'a, const N: usize> = (&'a [f64], [f64; N]);

/// Adds each column, from row `start` on and times its weights, to the `sums`.
pub(crate) fn add_columns<const N: usize>(
    mut sums: [&mut [f64]; N],
    start: usize,
    terms: &[Term<N>],
) {
    struct Add<'a, const N: usize>([&'a mut [f64]; N], usize, &'a [Term<'a, N>]);

    impl<const N: usize> WithSimd for Add<'_, N> {
        type Output = ();

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) {
            let Self(mut sums, start, terms) = self;
            let (fours, rest) = terms.as_chunks::<4>();
            for four in fours {
                add_block(simd, &mut sums, start, four);
            }
            for term in rest {
                add_block(simd, &mut sums, start, std::array::from_ref(term));
            }
        }
    }
    Arch::new().dispatch(Add(sums.each_mut().map(|sum| &mut **sum), start, terms));
}

/// Adds `M` columns to `N` sums, with the weights in registers.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "these loops unroll, and their checks vanish")]
fn add_block<S: Simd, const M: usize, const N: usize>(
    simd: S,
    sums: &mut [&mut [f64]; N],
    start: usize,
    terms: &[Term<N>; M],
) {
    let (rows, whole) = (sums[0].len(), sums[0].len() / S::F64_LANES);
    let (mut columns, mut weights) = ([&[][..]; M], [[simd.splat_f64s(0.0); N]; M]);
    for i in 0..M {
        columns[i] = &S::as_simd_f64s(&terms[i].0[start..]).0[..whole];
        for j in 0..N {
            weights[i][j] = simd.splat_f64s(terms[i].1[j]);
        }
    }
    let vectors = sums.each_mut().map(|sum| &mut S::as_mut_simd_f64s(sum).0[..whole]);
    for at in 0..whole {
        let cells: [_; M] = std::array::from_fn(|i| columns[i][at]);
        for j in 0..N {
            let mut sum = vectors[j][at];
            for i in 0..M {
                sum = simd.mul_add_e_f64s(cells[i], weights[i][j], sum);
            }
            vectors[j][at] = sum;
        }
    }
    for at in whole * S::F64_LANES..rows {
        for (column, weights) in terms {
            for j in 0..N {
                sums[j][at] += column[start + at] * weights[j];
            }
        }
    }
}

/// Adds `weight` times `vector` to `sum`.
pub(crate) fn add_scaled(sum: &mut [f64], weight: f64, vector: &[f64]) {
    add_columns([sum], 0, &[(vector, [weight])]);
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
