//! Solves `(A + alpha I) x = b` for many alphas and any `b`, where `A` is symmetric and positive semidefinite.
//!
//! Once `A` is reduced to tridiagonal form, each alpha costs almost nothing (Eldén, 1977). But the
//! reduction blurs whatever is small beside the largest eigenvalue, so an alpha that leaves the
//! system ill-conditioned gets a Cholesky factorisation of its own, which does not.

use faer::linalg::cholesky::llt_pivoting::factor as cholesky;
use faer::linalg::{evd::tridiag, householder, temp_mat_scratch};
use faer::{Col, ColRef, Conj, Mat, MatMut, Par};
use ndarray::{Array2, ArrayView1};
use nestcv_core::{Context, Error, Result};
use nestcv_numeric::linalg::{WORST_CONDITION, as_faer_mut, with_faer, with_stack};

/// A column is redundant if the others explain all but this share of its sum of squares.
const REDUNDANT: f64 = 1e-12;

pub(crate) struct System {
    matrix: Array2<f64>,
    reduced: Option<Tridiagonal>,
}

impl System {
    /// Prepares for so many `solutions`. The matrix must have both its triangles.
    pub(crate) fn new(matrix: Array2<f64>, solutions: usize) -> Self {
        // The reduction costs as much as a few factorisations, and more once it leaves the cache.
        let pays = matrix.nrows() > 1 && solutions > 3 + matrix.nrows() / 1000;
        let reduced = pays.then(|| Tridiagonal::new(&matrix));
        Self { matrix, reduced }
    }

    /// A row for each alpha. A singular system gets its shortest least-squares solution.
    pub(crate) fn solve(
        &self,
        right: ArrayView1<f64>,
        alphas: &[f64],
        cx: &Context,
    ) -> Result<Array2<f64>> {
        cx.check()?;
        let (mut solutions, unsolved) = match &self.reduced {
            Some(reduced) => reduced.solve(right, alphas),
            None => (Array2::zeros((alphas.len(), right.len())), (0..alphas.len()).collect()),
        };
        for index in unsolved {
            cx.check()?;
            let solution = self.solve_by_cholesky(right, alphas[index])?;
            as_faer_mut(&mut solutions).row_mut(index).copy_from(solution.transpose());
        }
        Ok(solutions)
    }

    /// Scales the matrix to a unit diagonal, so that the rank does not depend on the columns'
    /// units, and factorises it with pivoting, which leaves the redundant columns for last.
    fn solve_by_cholesky(&self, right: ArrayView1<f64>, alpha: f64) -> Result<Col<f64>> {
        let n = right.len();
        let inverse_root = |sum: f64| if sum > 0.0 { sum.sqrt().recip() } else { 1.0 };
        let scale = self.matrix.diag().mapv(|sum| inverse_root(sum + alpha));
        let mut scaled = &self.matrix * &scale;
        for (mut row, &scale) in scaled.rows_mut().into_iter().zip(&scale) {
            row *= scale;
        }
        scaled.diag_mut().fill(1.0);

        let mut factor = as_faer_mut(&mut scaled).transpose_mut();
        let (mut order, mut place) = (vec![0_usize; n], vec![0; n]);
        let scratch = cholesky::cholesky_in_place_scratch::<usize, f64>;
        let pivots = with_stack(scratch(n, Par::Seq, Default::default()), |stack| {
            let (factor, settings) = (factor.as_mut(), Default::default());
            cholesky::cholesky_in_place(factor, &mut order, &mut place, Par::Seq, stack, settings)
                .map(|(found, _)| found.rank)
        })
        .map_err(|_| Error::fit("the ridge equations overflowed", "standardise the features"))?;
        let cut_off = REDUNDANT.max(16.0 * n as f64 * f64::EPSILON);
        let rank = (0..pivots).take_while(|&i| factor[(i, i)].powi(2) > cut_off).count();
        let lower = factor.as_ref().get(..rank, ..rank);

        // Each redundant column, as a mix of the others, is a direction that changes no fit.
        let mut mixes = factor.as_ref().get(rank.., ..rank).transpose().to_owned();
        lower.transpose().solve_upper_triangular_in_place(&mut mixes);
        let null_space = Mat::from_fn(n, n - rank, |i, j| match place[i] {
            at if at == rank + j => scale[i],
            // Unscaled, the rounding noise on a small column could outweigh the true mix.
            at if at < rank && mixes[(at, j)].abs() > cut_off => -mixes[(at, j)] * scale[i],
            _ => 0.0,
        });
        let null_space = (rank < n).then(|| null_space.qr().compute_thin_Q());
        let without_null_space = |vector: Col<f64>| match &null_space {
            Some(null_space) => &vector - null_space * (null_space.transpose() * &vector),
            None => vector,
        };

        let right = without_null_space(Col::from_fn(n, |i| right[i]));
        let mut kept = Col::from_fn(rank, |at| right[order[at]] * scale[order[at]]);
        lower.solve_lower_triangular_in_place(kept.as_mat_mut());
        lower.transpose().solve_upper_triangular_in_place(kept.as_mat_mut());
        let unscaled = |i: usize| if place[i] < rank { kept[place[i]] * scale[i] } else { 0.0 };
        Ok(without_null_space(Col::from_fn(n, unscaled)))
    }
}

/// `A = Q T Qᵀ`, with `T` tridiagonal and `Q` a product of reflections.
struct Tridiagonal {
    /// `T` on and just below the diagonal, and the reflections' vectors below that.
    packed: Mat<f64>,
    reflection_factors: Mat<f64>,
    diagonal: Vec<f64>,
    /// The entry of `T` to the left of each diagonal one; 0 for the first.
    beside: Vec<f64>,
}

impl Tridiagonal {
    fn new(matrix: &Array2<f64>) -> Self {
        let n = matrix.nrows();
        let mut packed = with_faer(matrix.t(), |matrix| matrix.to_owned());
        let mut reflection_factors = Mat::zeros(16.min(n - 1), n - 1);
        let scratch = tridiag::tridiag_in_place_scratch::<f64>(n, Par::Seq, Default::default());
        with_stack(scratch, |stack| {
            let (packed, factors) = (packed.as_mut(), reflection_factors.as_mut());
            tridiag::tridiag_in_place(packed, factors, Par::Seq, stack, Default::default());
        });
        let diagonal = (0..n).map(|i| packed[(i, i)]).collect();
        let beside = (0..n).map(|i| if i == 0 { 0.0 } else { packed[(i, i - 1)] }).collect();
        Self { packed, reflection_factors, diagonal, beside }
    }

    /// A row for each alpha, and the rows left unsolved because their systems are ill-conditioned.
    fn solve(&self, right: ArrayView1<f64>, alphas: &[f64]) -> (Array2<f64>, Vec<usize>) {
        let right = self.reflected_back(right);
        let largest = self.diagonal.iter().copied().fold(0.0, f64::max);
        let mut solutions = Array2::zeros((alphas.len(), self.diagonal.len()));
        let mut columns = as_faer_mut(&mut solutions).transpose_mut();
        let mut unsolved = Vec::new();
        for (index, &alpha) in alphas.iter().enumerate() {
            // The pivots of a shifted matrix are all positive only if its eigenvalues are.
            if self.pivots(alpha - largest / WORST_CONDITION).all(|pivot| pivot > 0.0) {
                columns
                    .as_mut()
                    .col_mut(index)
                    .copy_from(ColRef::from_slice(&self.shifted(&right, alpha)));
            } else {
                unsolved.push(index);
            }
        }
        self.reflect(columns);
        (solutions, unsolved)
    }

    /// The pivots of Gaussian elimination on `T + shift I`.
    fn pivots(&self, shift: f64) -> impl Iterator<Item = f64> {
        self.diagonal.iter().zip(&self.beside).scan(1.0, move |pivot, (diagonal, beside)| {
            *pivot = diagonal + shift - beside / *pivot * beside;
            Some(*pivot)
        })
    }

    /// Solves `(T + alpha I) z = right`.
    fn shifted(&self, right: &Col<f64>, alpha: f64) -> Vec<f64> {
        let inverses: Vec<f64> = self.pivots(alpha).map(f64::recip).collect();
        let mut z = Vec::with_capacity(inverses.len());
        for (i, inverse) in inverses.iter().enumerate() {
            z.push((right[i] - self.beside[i] * z.last().unwrap_or(&0.0)) * inverse);
        }
        for i in (1..z.len()).rev() {
            z[i - 1] -= self.beside[i] * inverses[i - 1] * z[i];
        }
        z
    }

    /// `Qᵀ` times a vector.
    fn reflected_back(&self, vector: ArrayView1<f64>) -> Col<f64> {
        let (n, block) = (self.diagonal.len(), self.reflection_factors.nrows());
        let mut vector = Col::from_fn(n, |i| vector[i]);
        with_stack(temp_mat_scratch::<f64>(block, 1), |stack| {
            householder::apply_block_householder_sequence_transpose_on_the_left_in_place_with_conj(
                self.packed.get(1.., ..n - 1),
                self.reflection_factors.as_ref(),
                Conj::No,
                vector.as_mat_mut().get_mut(1.., ..),
                Par::Seq,
                stack,
            );
        });
        vector
    }

    /// Multiplies by `Q`.
    fn reflect(&self, columns: MatMut<f64>) {
        let (n, block) = (self.diagonal.len(), self.reflection_factors.nrows());
        with_stack(temp_mat_scratch::<f64>(block, columns.ncols()), |stack| {
            householder::apply_block_householder_sequence_on_the_left_in_place_with_conj(
                self.packed.get(1.., ..n - 1),
                self.reflection_factors.as_ref(),
                Conj::No,
                columns.get_mut(1.., ..),
                Par::Seq,
                stack,
            );
        });
    }
}
