//! Minimises the loss's quadratic model plus `l1 |w|₁ + l2 |w|² / 2`, roughly, when too many
//! coefficients are away from 0 to factor their Hessian.
//!
//! A pass of coordinate descent (Friedman, Hastie and Tibshirani, 2010) on the quadratic model
//! finds which coefficients are 0. Conjugate gradients then move the others, which copes with
//! correlated columns in far fewer passes (after Moré and Toraldo, 1991).

use ndarray::Array2;
use nestcv_core::Result;
use nestcv_numeric::conjugate::{self, Stopping};
use nestcv_numeric::slices::row_mut;
use nestcv_numeric::vectors::{dot, multiply};

use super::coordinates::Coordinates;
use super::loss::Point;
use super::penalty::Penalty;
use super::problem::Problem;
use super::solution::Variable;
use super::working_set::{Moving, WorkingSet};

/// More conjugate gradients than this would be wasted while signs are still changing.
const ROUGHLY: Stopping = Stopping { reduction: 1e-3, most_steps: 50 };

/// The values of the working set after one step. Adds the passes that it took to `passes`.
pub(super) fn descend(
    problem: &Problem,
    set: &WorkingSet,
    moving: &Moving,
    penalty: Penalty,
    passes: &mut f64,
) -> Result<Vec<f64>> {
    let entering = moving.entering.iter().map(|&(place, _)| place);
    let places: Vec<_> = moving.free.iter().copied().chain(entering).collect();
    let variables: Vec<_> = places.iter().map(|&i| set.variables[i]).collect();
    let mut model = QuadraticModel {
        problem,
        point: &set.point,
        variables: &variables,
        penalties: variables.iter().map(|&v| problem.penalty_on(v, penalty)).collect(),
        curvatures: vec![0.0; places.len()],
        passes: 0.0,
    };
    let mut values: Vec<_> = places.iter().map(|&i| set.values[i]).collect();
    let residuals = model.sweep_coordinates(&mut values)?;
    let values = model.projected_step(values, &residuals)?;
    *passes += model.passes;

    let mut all = set.values.clone();
    places.iter().zip(values).for_each(|(&place, value)| all[place] = value);
    Ok(all)
}

/// The loss's quadratic expansion about a point, plus the penalty.
struct QuadraticModel<'a> {
    problem: &'a Problem<'a>,
    point: &'a Point,
    variables: &'a [Variable],
    penalties: Vec<Penalty>,
    /// The diagonal of the Hessian.
    curvatures: Vec<f64>,
    /// The work so far, in passes over the columns.
    passes: f64,
}

impl QuadraticModel<'_> {
    /// Minimises over each variable in turn. Returns the model's residuals at the new `values`.
    fn sweep_coordinates(&mut self, values: &mut [f64]) -> Result<Array2<f64>> {
        // One column at a time is slower than a pass over several at once.
        self.passes += 5.0;
        let mut residuals = self.point.residuals.clone();
        let mut shifts = Array2::zeros(residuals.dim());
        let outputs = residuals.nrows();
        for output in 0..outputs {
            let own = row_mut(&mut residuals, output);
            let mut coordinates = Coordinates::new(self.problem, self.point, output, own);
            let (mut moved, mut changes) = (Vec::new(), Vec::new());
            let is_own = |(_, variable): &(usize, &Variable)| variable.output == output;
            for (i, &variable) in self.variables.iter().enumerate().filter(is_own) {
                self.problem.cx.check()?;
                let (Penalty { l1, l2 }, from) = (self.penalties[i], values[i]);
                coordinates.step(variable.column, |slope, curvature| {
                    let curvature = curvature.max(f64::MIN_POSITIVE);
                    let pull = curvature * from - slope;
                    values[i] = (pull.abs() - l1).max(0.0).copysign(pull) / (curvature + l2);
                    self.curvatures[i] = curvature + l2;
                    values[i] - from
                });
                moved.push(variable);
                changes.push(values[i] - from);
            }
            // Classes compete, so the others' residuals move too.
            if outputs > 1 || !coordinates.is_settled() {
                self.problem.add_margins(&moved, &changes, &mut shifts);
                residuals =
                    self.problem.loss.bend(self.point, shifts.clone()) + &self.point.residuals;
            }
        }
        Ok(residuals)
    }

    /// The Hessian times `step`.
    fn times(&mut self, step: &[f64]) -> Vec<f64> {
        self.passes += 1.0;
        let bent = self.problem.loss.bend(self.point, self.problem.margins(self.variables, step));
        let mut product = self.problem.products(self.variables, &bent);
        for ((cell, step), penalty) in product.iter_mut().zip(step).zip(&self.penalties) {
            *cell += penalty.l2 * step;
        }
        product
    }

    /// Moves the variables that are not 0 downhill, stopping at 0 any that would change sign.
    fn projected_step(&mut self, start: Vec<f64>, residuals: &Array2<f64>) -> Result<Vec<f64>> {
        let mut slope = self.problem.products(self.variables, residuals);
        for ((slope, value), penalty) in slope.iter_mut().zip(&start).zip(&self.penalties) {
            *slope += penalty.l2 * value + penalty.l1.copysign(*value);
        }
        let direction = self.conjugate_gradients(&start, &slope)?;
        for halvings in 0..12 {
            self.problem.cx.check()?;
            let stopped = |((&from, toward), penalty): ((&f64, &f64), &Penalty)| {
                let step = toward / f64::from(1 << halvings);
                if penalty.l1 > 0.0 && (from + step > 0.0) != (from > 0.0) { -from } else { step }
            };
            let step: Vec<_> =
                start.iter().zip(&direction).zip(&self.penalties).map(stopped).collect();
            if dot(&slope, &step) + dot(&self.times(&step), &step) / 2.0 < 0.0 {
                return Ok(start.iter().zip(step).map(|(from, step)| from + step).collect());
            }
        }
        Ok(start)
    }

    /// A rough Newton step for the variables that are not held at 0.
    fn conjugate_gradients(&mut self, values: &[f64], slope: &[f64]) -> Result<Vec<f64>> {
        let is_held = |i: usize| values[i] == 0.0 && self.penalties[i].l1 > 0.0;
        let scale = |i| if is_held(i) { 0.0 } else { 1.0 / self.curvatures[i] };
        let scales: Vec<f64> = (0..values.len()).map(scale).collect();
        let cx = self.problem.cx;
        let times = |step: &[f64]| self.times(step);
        let precondition = |vector: &mut [f64]| multiply(vector, &scales);
        let (step, _) =
            conjugate::minimize(slope.to_vec(), precondition, times, ROUGHLY, || cx.check())?;
        Ok(step)
    }
}
