//! Where a path starts: at the fit of the intercepts and the always-kept columns alone.
//!
//! Those columns may separate the classes, as a rare level does whose rows are all of one class.
//! The loss then falls for ever as their coefficients grow, whatever the penalty on the others
//! (Albert and Anderson, 1984). Only in that case do they get a weak ridge penalty of their own.

use nestcv_core::{Context, Result};
use nestcv_numeric::cholesky::Cholesky;

use super::design_matrix::{DesignMatrix, Precision};
use super::hinge::Hinge;
use super::intercept::Intercept;
use super::loss::Loss;
use super::penalty::Penalty;
use super::problem::{Problem, breakdown, centre_across_outputs};
use super::solution::Variable;

/// Newton's method finds a finite optimum in about half this many steps. Under separation, every
/// step adds about 1 to some margins.
const MOST_STEPS: usize = 16;

/// The step after which there is only rounding error left, for axes with a mean square of 1.
const LAST_STEP: f64 = 1e-6;

impl<'a> Problem<'a> {
    /// The `loss` on a `design`, whose always-kept columns are fitted here.
    pub(crate) fn new(design: &'a DesignMatrix<'a>, loss: Loss, cx: &'a Context) -> Result<Self> {
        if let Loss::Squares(targets) = &loss {
            let fitted = design.free.least_squares(targets);
            let start =
                fitted.map(|(column, value)| (Variable { output: 0, column }, value)).collect();
            return Ok(Self { design, loss, cx, start, free_l2: 0.0 });
        }
        let intercepts = match design.intercept {
            Intercept::Free => loss.intercepts(),
            Intercept::Penalized { .. } => vec![0.0; loss.outputs()],
        };
        let mut start = Vec::new();
        for (output, intercept) in intercepts.into_iter().enumerate() {
            for &column in design.free.axis_places() {
                start.push((Variable { output, column }, 0.0));
            }
            start.push((Variable { output, column: design.width() }, intercept));
        }
        let mut problem = Self { design, loss, cx, start, free_l2: 0.0 };
        if design.free.axis_places().is_empty() {
            return Ok(problem);
        }

        let mut fitted = None;
        let is_separated = match &problem.loss {
            // A hinge reaches 0, so it has many optima where the log loss has none.
            Loss::Hinge(hinge) => Problem::new(design, log_loss(hinge), cx)?.free_l2 > 0.0,
            _ => !fitted.insert(problem.fit_free(MOST_STEPS)?).has_converged,
        };
        if is_separated {
            // A standard normal prior on each axis, against rows of average weight.
            problem.free_l2 = problem.loss.total_weight() / design.rows() as f64;
        }
        problem.start = match fitted.filter(|_| !is_separated) {
            Some(fitted) => fitted.values,
            None => problem.fit_free(4 * MOST_STEPS)?.values,
        };
        Ok(problem)
    }

    /// Takes Newton steps from the start, in the variables that the path's penalty spares.
    fn fit_free(&self, most_steps: usize) -> Result<FreeFit> {
        let is_free = |&(variable, _): &(Variable, f64)| {
            variable.column < self.design.width() || self.design.intercept == Intercept::Free
        };
        let (free, held): (Vec<_>, Vec<_>) = self.start.iter().copied().partition(is_free);
        let (variables, mut values): (Vec<_>, Vec<_>) = free.into_iter().unzip();
        let mut point = self.evaluate(&variables, &values, Precision::Double);
        let mut has_converged = false;
        for _ in 0..most_steps {
            let mut hessian = self.hessian(&point, &variables, 0)?;
            let mut step = point.gradient.clone();
            for (i, &variable) in variables.iter().enumerate() {
                let l2 = self.penalty_on(variable, Penalty::NONE).l2;
                hessian[[i, i]] += l2;
                step[i] += l2 * values[i];
            }
            let mut factor = Cholesky::default();
            factor.extend(hessian.view()).map_err(breakdown)?;
            factor.solve(&mut step);
            centre_across_outputs(&mut step, self.loss.outputs());

            let goal: Vec<f64> = values.iter().zip(&step).map(|(from, by)| from - by).collect();
            if step.iter().all(|by| by.abs() < LAST_STEP) {
                (values, has_converged) = (goal, true);
                break;
            }
            match self.search_line(&variables, (&values, &point), goal, Penalty::NONE)? {
                Some(reached) => (values, point) = reached,
                None => break,
            }
        }
        let values = variables.into_iter().zip(values).chain(held).collect();
        Ok(FreeFit { values, has_converged })
    }
}

/// The log loss of the same rows on the same sides.
fn log_loss(hinge: &Hinge) -> Loss {
    let labels: Vec<f64> = hinge.signs.iter().map(|sign| sign.max(0.0)).collect();
    // The totals only give the first intercept, which must be finite even if a side has no rows.
    let mut totals = vec![f64::MIN_POSITIVE.sqrt(); 2];
    for (&label, weight) in labels.iter().zip(&hinge.weights) {
        totals[label as usize] += weight;
    }
    Loss::Log { labels, weights: hinge.weights.clone(), totals }
}

struct FreeFit {
    values: Vec<(Variable, f64)>,
    has_converged: bool,
}
