//! Vector loops over columns that lie anywhere in memory, as those of a working set do.

use pulp::{Simd, WithSimd};

use crate::{Real, dispatch, vectorized};

/// The dot product.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    struct Dot<'a>(&'a [f64], &'a [f64]);

    impl WithSimd for Dot<'_> {
        type Output = f64;

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) -> f64 {
            let Self(a, b) = self;
            let [lefts, rights] = [a, b].map(|cells| S::as_simd_f64s(cells).0.as_chunks::<4>().0);
            // Four sums, so that no addition waits for the last.
            let mut sums = [simd.splat_f64s(0.0); 4];
            for (left, right) in lefts.iter().zip(rights) {
                for i in 0..4 {
                    sums[i] = simd.mul_add_e_f64s(left[i], right[i], sums[i]);
                }
            }
            let halves = [simd.add_f64s(sums[0], sums[1]), simd.add_f64s(sums[2], sums[3])];
            let done = 4 * S::F64_LANES * rights.len();
            let [[rest]] = block(simd, [a], done, [&b[done..]]);
            simd.reduce_sum_f64s(simd.add_f64s(halves[0], halves[1])) + rest
        }
    }
    dispatch(Dot(a, b))
}

/// Reports each column's index and its dot products, from row `start` on, with the `vectors`.
pub fn dots<T: Real, const N: usize>(
    columns: &[&[T]],
    start: usize,
    vectors: [&[T]; N],
    report: impl FnMut(usize, [f64; N]),
) {
    struct Dots<'a, T, const N: usize, F>(&'a [&'a [T]], usize, [&'a [T]; N], F);

    impl<T: Real, const N: usize, F: FnMut(usize, [f64; N])> WithSimd for Dots<'_, T, N, F> {
        type Output = ();

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) {
            let Self(columns, start, vectors, mut report) = self;
            let (fours, rest) = columns.as_chunks::<4>();
            for (index, &four) in fours.iter().enumerate() {
                let sums = block(simd, four, start, vectors);
                for (offset, sums) in sums.into_iter().enumerate() {
                    report(4 * index + offset, sums);
                }
            }
            for (offset, &column) in rest.iter().enumerate() {
                report(4 * fours.len() + offset, block(simd, [column], start, vectors)[0]);
            }
        }
    }
    dispatch(Dots(columns, start, vectors, report));
}

/// All `M` by `N` dot products, summed in registers.
#[inline(always)]
fn block<S: Simd, T: Real, const M: usize, const N: usize>(
    simd: S,
    left: [&[T]; M],
    start: usize,
    right: [&[T]; N],
) -> [[f64; N]; M] {
    let (whole, rest) = T::vectors::<S>(right[0]);
    let (mut lefts, mut rights) = ([whole; M], [whole; N]);
    for i in 0..M {
        lefts[i] = &T::vectors::<S>(&left[i][start..]).0[..whole.len()];
    }
    for j in 0..N {
        rights[j] = &T::vectors::<S>(right[j]).0[..whole.len()];
    }
    let mut sums = [[T::zero().splat(simd); N]; M];
    for at in 0..whole.len() {
        for i in 0..M {
            for j in 0..N {
                sums[i][j] = T::add_product(simd, [lefts[i][at], rights[j][at], sums[i][j]]);
            }
        }
    }
    let mut totals = [[0.0; N]; M];
    for i in 0..M {
        for j in 0..N {
            totals[i][j] = T::total(simd, sums[i][j]).into();
        }
    }
    for at in right[0].len() - rest.len()..right[0].len() {
        for i in 0..M {
            for j in 0..N {
                totals[i][j] += (left[i][start + at] * right[j][at]).into();
            }
        }
    }
    totals
}

/// A column, and its weight in each of `N` sums.
pub type Term<'a, T, const N: usize> = (&'a [T], [T; N]);

/// Adds each column, from row `start` on and times its weights, to the `sums`.
pub fn add_columns<T: Real, const N: usize>(
    mut sums: [&mut [T]; N],
    start: usize,
    terms: &[Term<T, N>],
) {
    struct Add<'a, T, const N: usize>([&'a mut [T]; N], usize, &'a [Term<'a, T, N>]);

    impl<T: Real, const N: usize> WithSimd for Add<'_, T, N> {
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
    dispatch(Add(sums.each_mut().map(|sum| &mut **sum), start, terms));
}

/// Adds `M` columns to `N` sums, with the weights in registers.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "these loops unroll, and their checks vanish")]
fn add_block<S: Simd, T: Real, const M: usize, const N: usize>(
    simd: S,
    sums: &mut [&mut [T]; N],
    start: usize,
    terms: &[Term<T, N>; M],
) {
    let (whole, rest) = T::vectors::<S>(sums[0]);
    let (whole, rest) = (whole.len(), sums[0].len() - rest.len()..sums[0].len());
    let (mut columns, mut weights) = ([&[][..]; M], [[T::zero().splat(simd); N]; M]);
    for i in 0..M {
        columns[i] = &T::vectors::<S>(&terms[i].0[start..]).0[..whole];
        for j in 0..N {
            weights[i][j] = terms[i].1[j].splat(simd);
        }
    }
    let vectors = sums.each_mut().map(|sum| &mut T::vectors_mut::<S>(sum)[..whole]);
    for at in 0..whole {
        let cells: [_; M] = std::array::from_fn(|i| columns[i][at]);
        for j in 0..N {
            let mut sum = vectors[j][at];
            for i in 0..M {
                sum = T::add_product(simd, [cells[i], weights[i][j], sum]);
            }
            vectors[j][at] = sum;
        }
    }
    for at in rest {
        for (column, weights) in terms {
            for j in 0..N {
                sums[j][at] += column[start + at] * weights[j];
            }
        }
    }
}

/// Adds `weight` times `vector` to `sum`.
pub fn add_scaled(sum: &mut [f64], weight: f64, vector: &[f64]) {
    add_columns([sum], 0, &[(vector, [weight])]);
}

/// Multiplies each of the `cells` by its own one of the `factors`.
pub fn multiply(cells: &mut [f64], factors: &[f64]) {
    cells.iter_mut().zip(factors).for_each(|(cell, factor)| *cell *= factor);
}

/// Calls `update` on each cell of `target` with the matching cells of `a` and `b`.
#[inline(always)]
pub fn zip_with<T: Copy>(target: &mut [T], a: &[T], b: &[T], update: impl Fn(&mut T, T, T)) {
    vectorized(
        #[inline(always)]
        || {
            for ((target, &a), &b) in target.iter_mut().zip(a).zip(b) {
                update(target, a, b);
            }
        },
    );
}

/// Copies `from` to the start of `to` in another precision, and returns the copy.
pub fn convert<'a, T: Real, U: Real>(from: &[T], to: &'a mut [U]) -> &'a [U] {
    let len = from.len().min(to.len());
    vectorized(
        #[inline(always)]
        || {
            for (to, &from) in to.iter_mut().zip(from) {
                *to = U::nearest(from.into());
            }
        },
    );
    &to[..len]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::at_every_width;

    /// Small whole numbers, whose products and sums are exact in any order.
    fn whole_numbers<T: Real>(seed: usize, len: usize) -> Vec<T> {
        (0..len).map(|i| T::nearest(((i * i + 7 * seed * i + seed) % 13) as f64 - 6.0)).collect()
    }

    /// Six columns are a block of four and two more. The lengths leave every remainder.
    fn check_kernels<T: Real>() {
        const START: usize = 3;
        for len in 0..50 {
            let table: Vec<Vec<T>> = (0..6).map(|j| whole_numbers(j, START + len)).collect();
            let columns: Vec<&[T]> = table.iter().map(Vec::as_slice).collect();
            let cell = |j: usize, i: usize| -> f64 { table[j][START + i].into() };
            let vector = whole_numbers::<T>(9, len);

            let mut products = [f64::NAN; 6];
            dots(&columns, START, [&vector], |j, [product]| products[j] = product);
            for (j, product) in products.into_iter().enumerate() {
                let expected: f64 = (0..len).map(|i| cell(j, i) * vector[i].into()).sum();
                assert_eq!(product, expected, "column {j} of length {len}");
            }

            let mut sums = vector.clone();
            let terms: Vec<_> = (0..6).map(|j| (columns[j], [T::nearest(j as f64)])).collect();
            add_columns([&mut sums], START, &terms);
            for i in 0..len {
                let added: f64 = (0..6).map(|j| j as f64 * cell(j, i)).sum();
                assert_eq!(sums[i].into(), vector[i].into() + added, "row {i} of {len}");
            }
        }
    }

    #[test]
    fn a_dot_product_equals_a_plain_loop_at_every_width_and_length() {
        at_every_width(|| {
            for len in 0..100 {
                let [a, b] = [1, 2].map(|seed| whole_numbers::<f64>(seed, len));
                assert_eq!(dot(&a, &b), (0..len).map(|i| a[i] * b[i]).sum::<f64>(), "{len}");
            }
        });
    }

    #[test]
    fn kernels_equal_plain_loops_at_every_width_and_length() {
        at_every_width(check_kernels::<f32>);
        at_every_width(check_kernels::<f64>);
    }
}
