//! Minimises `loss + l2 |w|² / 2`, for one `l2 >= 0` after another.
//!
//! The steps are L-BFGS (Liu and Nocedal, 1989) on top of a [`Preconditioner`]. Each penalty starts
//! from a guess extrapolated from the last solutions, so it takes a few passes over the data.
//! Those read the features in single precision for as long as its rounding cannot be noticed.

use std::collections::VecDeque;

use nestcv_core::{ErrorKind, Result};
use nestcv_numeric::sparse::SparseMatrix;
use nestcv_numeric::vectors::{add_scaled, dot};

use super::design_matrix::Precision;
use super::dual;
use super::extrapolation::Trail;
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
    preconditioner: Preconditioner<'a>,
    solved: Trail,
    /// The latest first. They hold for the penalty `l2`, and pass from one penalty to the next.
    secants: VecDeque<Secant>,
    l2: f64,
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
    /// Gives `found` the position and the solution of each of the `steps`, strongest first. It
    /// starts where [`dual`] ascent leaves off.
    pub(crate) fn walk(
        problem: &'a Problem<'a>,
        steps: &[(Penalty, Stop)],
        mut found: impl FnMut(usize, Solution),
    ) -> Result<()> {
        let variables = problem.all_variables();
        let (mut solved, mut latest) = (0, None);
        dual::walk(problem, steps, |values| {
            found(solved, problem.solution(&variables, &values, true));
            (solved, latest) = (solved + 1, Some(values));
        })?;
        let mut path = match latest {
            _ if solved == steps.len() => return Ok(()),
            Some(values) => Self::at(problem, values, steps.len() - solved, Precision::Double),
            None => Self::new(problem, steps.len(), steps[0]),
        };
        for (at, &(penalty, stop)) in steps.iter().enumerate().skip(solved) {
            found(at, path.solve(penalty, stop)?);
        }
        Ok(())
    }

    /// Starts with every penalised coefficient at 0, on a path of so many `penalties` from the `first` on.
    pub(crate) fn new(problem: &'a Problem<'a>, penalties: usize, first: (Penalty, Stop)) -> Self {
        let each = problem.design.width() + 1;
        let mut values = vec![0.0; problem.loss.outputs() * each];
        for &(Variable { output, column }, value) in &problem.start {
            values[output * each + column] = value;
        }
        Self::at(problem, values, penalties, precision_for(problem, first.0.l2, first.1))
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
        let variables = problem.all_variables();
        let point = problem.evaluate(&variables, &values, precision);
        Self {
            problem,
            variables,
            values,
            preconditioner: Preconditioner::new(penalties),
            solved: Trail::default(),
            secants: VecDeque::new(),
            l2: 0.0,
            least_curvature: 1e-24 * point.curvature,
            point,
        }
    }

    /// Solves until the next step would move the margins by less than `tol / 4`, and takes that
    /// too.
    pub(crate) fn solve(&mut self, penalty: Penalty, stop: Stop) -> Result<Solution> {
        let (problem, l2) = (self.problem, penalty.l2);
        self.start_at(l2, stop);
        // What the last step to make clear progress promised, and which step that was.
        let mut least_decrement = (f64::INFINITY, 0);
        for steps in 0..=stop.max_iter {
            let is_faint = self.point.curvature < FAINT * problem.loss.total_weight();
            if is_faint && self.point.precision == Precision::Single {
                self.move_to(self.values.clone(), Precision::Double);
            }
            match self.preconditioner.update(problem, &self.variables, &self.point, l2, steps) {
                Ok(true) => self.secants.clear(),
                Ok(false) => {}
                // On the way to no optimum, the Hessian fades until it is mere rounding error.
                Err(error) if l2 == 0.0 && error.kind() == ErrorKind::FitFailed => break,
                Err(error) => return Err(error),
            }
            let mut slope = self.point.gradient.clone();
            add_penalty(problem, &mut slope, &self.values, l2, problem.free_l2);
            let step = self.precondition(slope.clone());
            let mut goal = self.values.clone();
            add_scaled(&mut goal, -1.0, &step);

            let is_single = self.point.precision == Precision::Single;
            if self.is_near(&slope, &step, 0.25 * stop.tol / self.preconditioner.doubt(steps)) {
                // A step that is mere rounding would spoil a start that was exact.
                if is_single && self.is_near(&slope, &step, f32::EPSILON.into()) {
                    goal.clone_from(&self.values);
                }
                self.solved.remember(l2, &goal);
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
                    continue;
                }
                None => break,
            };
            let is_wide = problem.design.sparse.as_ref().is_some_and(SparseMatrix::is_wide);
            let most = if is_wide && steps < EASY_STEPS { FEW_SECANTS } else { SECANTS };
            self.step_to(values, point);
            self.secants.truncate(most);
        }
        self.solved = Trail::default();
        self.secants.clear();
        Ok(problem.solution(&self.variables, &self.values, false))
    }

    /// Changes the penalty to `l2`, and moves to a guess of its solution.
    fn start_at(&mut self, l2: f64, stop: Stop) {
        let problem = self.problem;
        for Secant { step, change, curvature } in &mut self.secants {
            add_penalty(problem, change, step, l2 - self.l2, 0.0);
            *curvature = dot(step, change);
        }
        self.secants.retain(|secant| secant.curvature > 0.0);
        self.l2 = l2;

        // The loss's own curvature takes time to find, so it is asked for only if it could matter.
        let needs_double =
            |least_curvature| precision_for(problem, least_curvature, stop) == Precision::Double;
        let guess = self.solved.extrapolate(l2);
        if self.point.precision == Precision::Single
            && needs_double(l2)
            && needs_double(l2 + self.preconditioner.least_curvature() / 10.0)
        {
            return self.move_to(guess.unwrap_or_else(|| self.values.clone()), Precision::Double);
        }
        let Some(guess) = guess else { return self.secants.clear() };
        let point = problem.evaluate(&self.variables, &guess, self.point.precision);
        let is_alike = (point.curvature / self.point.curvature).ln().abs() < 0.5;
        self.step_to(guess, point);
        if !is_alike {
            self.secants.clear();
        }
    }

    /// Moves to another point, and remembers what the way there shows of the Hessian.
    fn step_to(&mut self, values: Vec<f64>, point: Point) {
        let minus = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a - b).collect::<Vec<_>>();
        let step = minus(&values, &self.values);
        let mut change = minus(&point.gradient, &self.point.gradient);
        add_penalty(self.problem, &mut change, &step, self.l2, self.problem.free_l2);
        let curvature = dot(&step, &change);
        if curvature > 0.0 {
            self.secants.truncate(SECANTS - 1);
            self.secants.push_front(Secant { step, change, curvature });
        }
        (self.values, self.point) = (values, point);
    }

    /// Starts afresh in another `precision`, without the rounding that the secants hold.
    fn move_to(&mut self, values: Vec<f64>, precision: Precision) {
        self.point = self.problem.evaluate(&self.variables, &values, precision);
        self.values = values;
        self.secants.clear();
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

    /// The estimated inverse Hessian times `vector`, by the two-loop recursion.
    fn precondition(&self, mut vector: Vec<f64>) -> Vec<f64> {
        let secants = &self.secants;
        let mut shares = Vec::with_capacity(secants.len());
        for Secant { step, change, curvature } in secants {
            let share = dot(step, &vector) / curvature;
            add_scaled(&mut vector, -share, change);
            shares.push(share);
        }
        self.preconditioner.apply(self.problem, &mut vector);
        if let Some(latest) = secants.front().filter(|_| self.preconditioner.is_rough()) {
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
}

/// Adds the gradient of the penalty at `values` to `gradient`.
fn add_penalty(problem: &Problem, gradient: &mut [f64], values: &[f64], l2: f64, free_l2: f64) {
    let design = problem.design;
    let (each, penalized) = (design.width() + 1, design.penalized_columns());
    for (gradient, values) in gradient.chunks_mut(each).zip(values.chunks(each)) {
        let mut start = 0;
        for &free in design.free.axis_places() {
            add_scaled(&mut gradient[start..free], l2, &values[start..]);
            gradient[free] += free_l2 * values[free];
            start = free + 1;
        }
        add_scaled(&mut gradient[start..penalized], l2, &values[start..]);
    }
}

/// Single precision, if its range holds the features and its rounding stays within the tolerance.
///
/// Rounding adds about `ε weight |column|` to a slope. At worst only the `least_curvature` opposes
/// that, which for collinear features is the penalty's. The margins of new rows then move by a tenth
/// of `shift`.
fn precision_for(problem: &Problem, least_curvature: f64, stop: Stop) -> Precision {
    let (design, weight) =
        (problem.design, problem.loss.total_weight() / problem.design.rows() as f64);
    let (norms, root) =
        (&design.norms[..design.penalized_columns()], (design.rows() as f64).sqrt());
    let longest = norms.iter().copied().fold(0.0, f64::max);
    let shift = f64::from(f32::EPSILON) * weight * longest * longest / root / least_curvature;
    let in_range = |size: f64| (1e-4..1e4).contains(&size);
    let suits = design.sparse.is_none()
        && stop.tol >= Stop::DEFAULT.tol
        && shift <= 10.0 * stop.tol
        && in_range(weight)
        && in_range(longest / root);
    if suits { Precision::Single } else { Precision::Double }
}
