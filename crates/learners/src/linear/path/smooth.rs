//! Minimises `loss + l2 |w|² / 2`, for one `l2 >= 0` after another.
//!
//! The steps are L-BFGS (Liu and Nocedal, 1989) on top of a [`Preconditioner`]. Each penalty starts
//! from a guess extrapolated from the last solutions, so it takes a few passes over the data.
//! Those read the features in single precision for as long as its rounding cannot be noticed.

use std::collections::VecDeque;

use nestcv_core::{ErrorKind, Result};
use nestcv_numeric::sparse::SparseMatrix;
use nestcv_numeric::vectors::{add_columns, add_scaled, dot};

use super::design_matrix::Precision;
use super::loss::Point;
use super::penalty::Penalty;
use super::preconditioner::Preconditioner;
use super::problem::Problem;
use super::solution::{Solution, Variable};
use super::stop::Stop;

/// The steps that L-BFGS remembers.
const SECANTS: usize = 20;

/// On a wide sparse design, remembering them all takes as long as a pass. So it keeps this few,
/// until a penalty has taken so many steps that it is plainly hard.
const FEW_SECANTS: usize = 7;
const EASY_STEPS: usize = 30;

/// The solutions that a guess is extrapolated from.
const SOLUTIONS: usize = 4;

/// Steps without progress after which single precision is taken to be in the way.
const PATIENCE: usize = 8;

/// Curvature below this share of the rows' weight may underflow in single precision.
const FAINT: f64 = 1e-9;

/// A resumed path has as much use for a Hessian as a path of this many penalties.
const RESUMED_PENALTIES: usize = 20;

/// A solution that moves from penalty to penalty.
pub(crate) struct SmoothPath<'a> {
    problem: &'a Problem<'a>,
    /// Every variable: output by output, each with its intercept last.
    variables: Vec<Variable>,
    values: Vec<f64>,
    point: Point,
    preconditioner: Preconditioner,
    /// Recent solutions, each with the logarithm of its penalty.
    solved: VecDeque<(f64, Vec<f64>)>,
    /// With less curvature than this left, the classes are separable and no optimum is in reach.
    least_curvature: f64,
}

/// A step that was taken, the change that it made to the gradient, and their dot product.
struct Secant {
    step: Vec<f64>,
    change: Vec<f64>,
    curvature: f64,
}

impl<'a> SmoothPath<'a> {
    /// Starts with every penalised coefficient at 0, on a path of so many `penalties` from the `first` on.
    pub(crate) fn new(problem: &'a Problem<'a>, penalties: usize, first: (Penalty, Stop)) -> Self {
        let each = problem.design.width() + 1;
        let mut values = vec![0.0; problem.loss.outputs() * each];
        for &(Variable { output, column }, value) in &problem.start {
            values[output * each + column] = value;
        }
        Self::at(problem, values, penalties, precision_for(problem, first.0, first.1))
    }

    /// Starts from the `values` at which a similar problem was left.
    pub(super) fn resume(problem: &'a Problem<'a>, values: Vec<f64>) -> Self {
        Self::at(problem, values, RESUMED_PENALTIES, Precision::Double)
    }

    /// The values that the last step was taken from, and the loss there.
    pub(super) fn into_position(self) -> (Vec<f64>, Point) {
        (self.values, self.point)
    }

    fn at(
        problem: &'a Problem<'a>,
        values: Vec<f64>,
        penalties: usize,
        precision: Precision,
    ) -> Self {
        let mut variables = Vec::new();
        for output in 0..problem.loss.outputs() {
            variables
                .extend((0..=problem.design.width()).map(|column| Variable { output, column }));
        }
        let point = problem.evaluate(&variables, &values, precision);
        Self {
            problem,
            variables,
            values,
            preconditioner: Preconditioner::new(penalties),
            solved: VecDeque::new(),
            least_curvature: 1e-24 * point.curvature,
            point,
        }
    }

    /// Solves until the next step would move the margins by less than `tol / 4`, and takes that
    /// too.
    pub(crate) fn solve(&mut self, penalty: Penalty, stop: Stop) -> Result<Solution> {
        let (problem, l2) = (self.problem, penalty.l2);
        let mut secants = VecDeque::new();
        let precision = self.point.precision.max(precision_for(problem, penalty, stop));
        let guess = self.extrapolate(l2.ln());
        if guess.is_some() || precision != self.point.precision {
            self.move_to(guess.unwrap_or_else(|| self.values.clone()), precision);
        }
        // What the last step to make clear progress promised, and which step that was.
        let mut least_decrement = (f64::INFINITY, 0);
        for steps in 0..=stop.max_iter {
            let is_faint = self.point.curvature < FAINT * problem.loss.total_weight();
            if is_faint && self.point.precision == Precision::Single {
                self.move_to(self.values.clone(), Precision::Double);
            }
            match self.preconditioner.update(problem, &self.variables, &self.point, l2, steps) {
                Ok(true) => secants.clear(),
                Ok(false) => {}
                // On the way to no optimum, the Hessian fades until it is mere rounding error.
                Err(error) if l2 == 0.0 && error.kind() == ErrorKind::FitFailed => break,
                Err(error) => return Err(error),
            }
            let mut slope = self.point.gradient.clone();
            self.add_penalty(&mut slope, &self.values, l2);
            let step = self.precondition(slope.clone(), &secants);
            let mut goal = self.values.clone();
            add_scaled(&mut goal, -1.0, &step);

            let is_single = self.point.precision == Precision::Single;
            if self.is_near(&slope, &step, 0.25 * stop.tol / self.preconditioner.doubt(steps)) {
                // A step that is mere rounding would spoil a start that was exact.
                if is_single && self.is_near(&slope, &step, f32::EPSILON.into()) {
                    goal.clone_from(&self.values);
                }
                self.remember(l2.ln(), &goal);
                return Ok(problem.solution(&self.variables, &goal, true));
            }
            if steps == stop.max_iter {
                break;
            }
            let decrement = dot(&slope, &step);
            if decrement < 0.8 * least_decrement.0 {
                least_decrement = (decrement, steps);
            }
            let is_stuck = self.point.curvature < self.least_curvature
                || (is_single && steps > least_decrement.1 + PATIENCE);
            let from = (&self.values[..], &self.point);
            let reached = if is_stuck {
                None
            } else {
                problem.search_line(&self.variables, from, goal, penalty)?
            };
            let (values, point) = match reached {
                Some(reached) => reached,
                // Rounding may be all that is in the way.
                None if is_single => {
                    self.move_to(self.values.clone(), Precision::Double);
                    secants.clear();
                    continue;
                }
                None => break,
            };
            let minus =
                |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a - b).collect::<Vec<_>>();
            let step = minus(&values, &self.values);
            let mut change = minus(&point.gradient, &self.point.gradient);
            self.add_penalty(&mut change, &step, l2);
            let curvature = dot(&step, &change);
            if curvature > 0.0 {
                let is_wide = problem.design.sparse.as_ref().is_some_and(SparseMatrix::is_wide);
                secants.truncate(
                    if is_wide && steps < EASY_STEPS { FEW_SECANTS } else { SECANTS } - 1,
                );
                secants.push_front(Secant { step, change, curvature });
            }
            (self.values, self.point) = (values, point);
        }
        self.solved.clear();
        Ok(problem.solution(&self.variables, &self.values, false))
    }

    fn move_to(&mut self, values: Vec<f64>, precision: Precision) {
        self.point = self.problem.evaluate(&self.variables, &values, precision);
        self.values = values;
    }

    /// Whether `step` moves the margins by less than `allowed`, as a root mean square.
    fn is_near(&self, slope: &[f64], step: &[f64], allowed: f64) -> bool {
        // Newton's decrement measures the training rows that are near a boundary.
        let seen = (dot(slope, step).abs() / self.point.curvature).sqrt();
        if seen > allowed.max(1e-11) {
            return false;
        }
        // New rows may be near one where no training row is, so take the features as independent.
        let design = self.problem.design;
        let moves = step.iter().zip(design.norms.iter().cycle()).map(|(step, norm)| step * norm);
        let cells = design.rows() * self.problem.loss.outputs();
        let unseen = (moves.map(|length| length * length).sum::<f64>() / cells as f64).sqrt();
        // Collinear features never meet that, as rounding moves their coefficients for nothing.
        seen <= (1e-3 * allowed).max(1e-11) || seen.max(unseen / 2.0) <= allowed
    }

    /// Adds the gradient of the penalty at `values` to `gradient`.
    fn add_penalty(&self, gradient: &mut [f64], values: &[f64], l2: f64) {
        let design = self.problem.design;
        let (each, penalized) = (design.width() + 1, design.penalized_columns());
        for (gradient, values) in gradient.chunks_mut(each).zip(values.chunks(each)) {
            let mut start = 0;
            for &free in design.free.axis_places() {
                add_scaled(&mut gradient[start..free], l2, &values[start..]);
                gradient[free] += self.problem.free_l2 * values[free];
                start = free + 1;
            }
            add_scaled(&mut gradient[start..penalized], l2, &values[start..]);
        }
    }

    /// The estimated inverse Hessian times `vector`, by the two-loop recursion.
    fn precondition(&self, mut vector: Vec<f64>, secants: &VecDeque<Secant>) -> Vec<f64> {
        let mut shares = Vec::with_capacity(secants.len());
        for Secant { step, change, curvature } in secants {
            let share = dot(step, &vector) / curvature;
            add_scaled(&mut vector, -share, change);
            shares.push(share);
        }
        self.preconditioner.apply(self.problem, &mut vector);
        if let Some(latest) = secants.front().filter(|_| self.preconditioner.is_diagonal()) {
            // A diagonal knows the features' units, but not how their correlations add up.
            let mut expected = latest.change.clone();
            self.preconditioner.apply(self.problem, &mut expected);
            let factor = latest.curvature / dot(&latest.change, &expected);
            vector.iter_mut().for_each(|cell| *cell *= factor);
        }
        for (Secant { step, change, curvature }, share) in secants.iter().zip(shares).rev() {
            let correction = share - dot(change, &vector) / curvature;
            add_scaled(&mut vector, correction, step);
        }
        vector
    }

    fn remember(&mut self, position: f64, solution: &[f64]) {
        // Solutions that are close together would magnify their own errors.
        self.solved.retain(|(earlier, _)| (earlier - position).abs() > 0.05);
        self.solved.truncate(SOLUTIONS - 1);
        self.solved.push_front((position, solution.to_vec()));
    }

    /// The polynomial through the recent solutions at `position`, if that is near enough to trust.
    fn extrapolate(&self, position: f64) -> Option<Vec<f64>> {
        let near: Vec<_> = self.solved.iter().take_while(|(at, _)| at - position < 5.0).collect();
        let lagrange = |own: f64| -> f64 {
            let others = near.iter().filter(|(at, _)| *at != own);
            others.map(|(at, _)| (position - at) / (own - at)).product()
        };
        let terms: Vec<_> =
            near.iter().map(|(at, values)| (&values[..], [lagrange(*at)])).collect();
        (terms.len() > 1 && terms.iter().all(|(_, [weight])| weight.abs() < 25.0)).then(|| {
            let mut guess = vec![0.0; self.values.len()];
            add_columns([&mut guess], 0, &terms);
            guess
        })
    }
}

/// Single precision, if its range holds the features and its rounding stays within the tolerance.
///
/// Rounding adds about `ε weight |column|` to a slope. At worst, where the features are collinear,
/// only the penalty opposes that, and the margins of new rows move by a tenth of `shift`.
fn precision_for(problem: &Problem, penalty: Penalty, stop: Stop) -> Precision {
    let (design, weight) =
        (problem.design, problem.loss.total_weight() / problem.design.rows() as f64);
    let (norms, root) =
        (&design.norms[..design.penalized_columns()], (design.rows() as f64).sqrt());
    let longest = norms.iter().copied().fold(0.0, f64::max);
    let shift = f64::from(f32::EPSILON) * weight * longest * longest / root / penalty.l2;
    let in_range = |size: f64| (1e-4..1e4).contains(&size);
    let suits = design.sparse.is_none()
        && stop.tol >= Stop::DEFAULT.tol
        && shift <= 10.0 * stop.tol
        && in_range(weight)
        && in_range(longest / root);
    if suits { Precision::Single } else { Precision::Double }
}
