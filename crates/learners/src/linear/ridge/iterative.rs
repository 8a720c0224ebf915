//! Minimises `Σ weight (y - x·w - b)² + alpha |w|²` for a table that is mostly zeros, without
//! forming `XᵀX`, by conjugate gradients (Hestenes and Stiefel, 1952). They go on until only
//! rounding error is left. For one category of many levels, an [`Arrow`] makes that a few steps, even
//! under a weak penalty.

use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayView2, Axis, aview1};
use nestcv_core::{ColumnRole, Context, Dataset, Result};
use nestcv_numeric::cholesky::LARGEST_FACTOR;
use nestcv_numeric::conjugate::{self, Stopping};
use nestcv_numeric::sparse::{SparseMatrix, sum};
use nestcv_numeric::vectors::{add_scaled, dot, multiply};
use rayon::prelude::*;

use super::always::AlwaysColumns;
use crate::linear::nonzeros::centred_sparse;
use crate::linear::path::{Arrow, Intercept, Levels, LossArrow};

/// With a smaller share of a column's squares for an alpha, the rank has to be found.
const LEAST_ALPHA: f64 = 1e-10;

/// The steps that an alpha can be expected to take, without an arrow and with one.
const USUAL_STEPS: f64 = 50.0;
const USUAL_ARROW_STEPS: f64 = 6.0;

/// The steps after which an alpha is left to the direct way, however slow that is.
const MOST_STEPS: f64 = 20_000.0;

/// The least squares of one training set, with a weight for each row.
pub(super) struct SparseEquations {
    table: SparseMatrix,
    weights: Vec<f64>,
    always: AlwaysColumns,
    /// If the equations are an arrow.
    levels: Option<Levels>,
    /// The diagonal of the equations, without the penalty.
    diagonal: Vec<f64>,
    /// The weighted mean of each feature.
    pub(super) feature_means: Array1<f64>,
    /// A penalty up to this is as good as none.
    least_alpha: f64,
    most_steps: usize,
}

impl SparseEquations {
    /// For so many `targets` and these `alphas`, unless the direct way is likely to be faster or closer.
    pub(super) fn new(
        train: &Dataset,
        weights: impl Iterator<Item = f64>,
        targets: usize,
        alphas: &[f64],
    ) -> Option<Self> {
        let (rows, width) = (train.nrows() as f64, train.ncols() as f64);
        let side = rows.min(width);
        let weights: Vec<f64> = weights.collect();
        let is_sparse = train.features().is_mostly_zeros();
        let has_always = train.features().has(ColumnRole::Always);
        if has_always && !is_sparse {
            return None;
        }
        let has_sparse_sums = is_sparse && !has_always && train.values().is_ok();
        let summing = if has_sparse_sums && width <= rows { 0.0 } else { rows.max(width) / 30.0 };
        // The cells that steps can visit for each solution, in the time that the direct way takes.
        let visits = side * side * (summing + side / 10.0) / (targets * alphas.len()).max(1) as f64;
        if visits < USUAL_ARROW_STEPS * 4.0 * (rows + width) {
            return None;
        }
        let moments = train.moments();
        let table = centred_sparse(train.features(), &moments)?;
        let mut diagonal = table.weighted_squares(&weights);
        let most_steps = visits / (table.stored() as f64 + 4.0 * (rows + width));
        let least_alpha = LEAST_ALPHA * diagonal.iter().copied().fold(0.0, f64::max);
        let has_direct_way = side <= 2.0 * LARGEST_FACTOR as f64;
        if has_direct_way && alphas.iter().any(|&it| it <= least_alpha) {
            return None;
        }
        let may_use_arrow = !has_always && most_steps >= USUAL_ARROW_STEPS;
        let levels = may_use_arrow.then(|| Levels::of(&table, (train.nrows(), train.ncols())));
        let levels = levels.flatten();
        if levels.is_none() && most_steps < USUAL_STEPS {
            return None;
        }
        if table.is_wide() {
            table.level_rare_columns(&mut diagonal);
        }
        let shifts = Array1::from(table.weighted_sum(&weights)) / sum(&weights);
        let feature_means = shifts + aview1(&moments.mean);
        let most_steps = most_steps.min(MOST_STEPS) as usize;
        let always = AlwaysColumns::of(train, &weights);
        Some(Self {
            table,
            weights,
            always,
            levels,
            diagonal,
            feature_means,
            least_alpha,
            most_steps,
        })
    }

    /// Coefficients for each alpha, with a row for each row of `targets`, unless some would take
    /// too many steps.
    pub(super) fn solve(
        &self,
        targets: ArrayView2<f64>,
        alphas: &[f64],
        cx: &Context,
    ) -> Result<Option<Vec<Array2<f64>>>> {
        let effort = Stopping { reduction: 1e-26, most_steps: self.most_steps };
        let slopes: Vec<_> =
            targets.rows().into_iter().map(|it| self.slope((-&it).to_vec())).collect();
        let loss_arrow = |levels| Arc::new(LossArrow::new(&self.table, levels, &self.weights));
        let arrow = self.levels.as_ref().map(loss_arrow);
        let solve = |&alpha: &f64| {
            let precondition = self.preconditioner(arrow.clone(), alpha);
            let times = |direction: &[f64]| {
                let mut product = self.slope(self.table.times(direction));
                add_scaled(&mut product, alpha, direction);
                product
            };
            let mut solutions = Array2::zeros((0, self.diagonal.len()));
            for slope in &slopes {
                let (solution, is_exact) =
                    conjugate::minimize(slope.clone(), &precondition, times, effort, || cx.check())
                        .ok()?;
                solutions.push(Axis(0), is_exact.then_some(aview1(&solution))?).ok()?;
            }
            self.complete(&mut solutions, targets);
            Some(solutions)
        };
        let solutions = alphas.par_iter().map(solve).collect();
        cx.check()?;
        Ok(solutions)
    }

    /// What multiplies by the inverse of the `arrow` with this penalty, or else of the diagonal.
    fn preconditioner(&self, arrow: Option<Arc<LossArrow>>, alpha: f64) -> impl Fn(&mut [f64]) {
        let penalties = vec![alpha; self.diagonal.len() + 1];
        // With no penalty there are many solutions, and the arrow's is not the shortest.
        let arrow = arrow.filter(|_| alpha > self.least_alpha);
        let arrow = arrow.and_then(|loss| Arrow::new(loss, &penalties, Intercept::Free).ok());
        let scale = |cell: &f64| if cell + alpha > 0.0 { 1.0 / (cell + alpha) } else { 0.0 };
        let mut scales: Vec<f64> = self.diagonal.iter().map(scale).collect();
        self.always.places.iter().for_each(|&place| scales[place] = 0.0);
        move |vector| {
            let Some(arrow) = &arrow else { return multiply(vector, &scales) };
            // The intercept is fitted already, so its slope is 0.
            let mut with_intercept = [vector, &[0.0][..]].concat();
            arrow.solve(&mut with_intercept);
            vector.copy_from_slice(&with_intercept[..vector.len()]);
        }
    }

    /// Fills in the coefficients of any always-kept columns, which the steps leave at 0.
    fn complete(&self, solutions: &mut Array2<f64>, targets: ArrayView2<f64>) {
        if self.always.places.is_empty() {
            return;
        }
        for (solution, target) in solutions.rows_mut().into_iter().zip(targets.rows()) {
            let mut residuals = target.to_vec();
            add_scaled(&mut residuals, -1.0, &self.table.times(&solution.to_vec()));
            self.always.complete(solution, residuals, &self.weights);
        }
    }

    /// The slope of the loss by each coefficient at these `residuals`, once the intercept and the
    /// always-kept columns are fitted.
    fn slope(&self, mut residuals: Vec<f64>) -> Vec<f64> {
        self.always.remove_from(&mut residuals, &self.weights);
        let mean = dot(&residuals, &self.weights) / sum(&self.weights);
        for (residual, weight) in residuals.iter_mut().zip(&self.weights) {
            *residual = (*residual - mean) * weight;
        }
        self.table.weighted_sum(&residuals)
    }
}

#[test]
fn one_category_of_many_levels_takes_a_few_steps_under_a_weak_penalty() {
    use nestcv_core::{Column, Features, Target};

    let (rows, width) = (3000, 1001);
    let level = |row: usize| 1 + row * row % 997;
    let cells = |row: usize| [(row, 0, (row as f64).sin()), (row, level(row), 1.0)];
    let columns: Vec<_> = (0..width).map(|j| Column::numeric(format!("x{j}"))).collect();
    let x = Features::from_entries(rows, columns, (0..rows).flat_map(cells)).unwrap();
    let values = Array1::from_shape_fn(rows, |row| (row as f64 * 0.7).cos());
    let train = Dataset::new(x, Target::from_values(values.to_vec()).unwrap()).unwrap();

    let mut equations = SparseEquations::new(&train, (0..rows).map(|_| 1.0), 1, &[1e-4]).unwrap();
    equations.most_steps = USUAL_ARROW_STEPS as usize;
    let solve = |equations: &SparseEquations| {
        equations.solve(values.view().insert_axis(Axis(0)), &[1e-4], &Context::new()).unwrap()
    };
    assert!(solve(&equations).is_some());
    equations.levels = None;
    assert!(solve(&equations).is_none());
}
