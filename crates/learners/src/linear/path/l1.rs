//! Minimises `loss + l1 |w|₁ + l2 |w|² / 2`, for one `l1 > 0` after another.
//!
//! Each penalty starts from the last solution, on a working set of variables chosen by the strong
//! rule (Tibshirani and others, 2012). Proximal Newton steps (Lee, Sun and Saunders, 2014) solve
//! the working set. One pass over all features then checks that no other variable should leave 0.

use std::collections::BTreeMap;

use nestcv_core::Result;
use nestcv_numeric::cholesky::LARGEST_FACTOR;
use nestcv_numeric::slices::row;

use super::active_set::ActiveSet;
use super::descent::descend;
use super::design_matrix::Precision;
use super::loss::Loss;
use super::penalty::Penalty;
use super::problem::Problem;
use super::solution::{Solution, Variable};
use super::stop::Stop;
use super::working_set::{Moving, WorkingSet, keep_largest};

/// How closely the intermediate penalties on the way to a distant one are solved.
const WAYPOINT: Stop = Stop { tol: 1.0, max_iter: 20 };

/// A solution that moves from penalty to penalty.
pub(crate) struct L1Path<'a> {
    problem: &'a Problem<'a>,
    set: WorkingSet,
    active_set: ActiveSet,
    /// An upper bound on the size of the gradient by every variable, output by output.
    bounds: Vec<f64>,
    /// Whether the values have changed since the bounds were taken.
    has_moved: bool,
    /// The L1 penalty that was solved last.
    l1: f64,
    /// The passes that descent has made for this penalty.
    passes: f64,
    /// The most that it has needed for any, or a first guess.
    descent_cost: f64,
}

impl<'a> L1Path<'a> {
    /// Starts with every penalised coefficient at 0.
    pub(crate) fn new(problem: &'a Problem<'a>) -> Self {
        let (variables, values): (Vec<_>, Vec<_>) = problem.start.iter().copied().unzip();
        let unpenalized = values.len();
        let point = problem.evaluate(&variables, &values, Precision::Double);
        let mut path = Self {
            problem,
            set: WorkingSet { variables, values, point },
            active_set: ActiveSet::new(),
            bounds: vec![0.0; problem.design.width() * problem.loss.outputs()],
            has_moved: true,
            l1: 0.0,
            passes: 0.0,
            descent_cost: 64.0,
        };
        // Bounds only point to the steepest variable. Its exact slope comes from the working set.
        while path.admit(path.l1) {
            let slopes = &path.set.point.gradient[unpenalized..];
            path.l1 = slopes.iter().fold(0.0, |most, slope| slope.abs().max(most));
        }
        path
    }

    /// The L1 penalty that was solved last: at first, the smallest that zeroes every coefficient
    /// but those of the free columns.
    pub(crate) fn l1(&self) -> f64 {
        self.l1
    }

    /// Solves for `penalty`. One that is far below the last is approached in steps, which keeps the
    /// working set small.
    pub(crate) fn solve(&mut self, penalty: Penalty, stop: Stop) -> Result<Solution> {
        let distance = (self.l1 / penalty.l1).min(f64::MAX);
        let steps = distance.log2().ceil().clamp(1.0, 30.0);
        for left in (1..steps as usize).rev() {
            let factor = distance.powf(left as f64 / steps);
            self.step_to(Penalty { l1: factor * penalty.l1, l2: factor * penalty.l2 }, WAYPOINT)?;
        }
        let (values, converged) = self.step_to(penalty, stop)?;
        if penalty.l2 == 0.0 && self.problem.loss.outputs().is_multiple_of(2) {
            let (variables, values) = self.with_lower_medians_at_zero(&values);
            return Ok(self.problem.solution(&variables, &values, converged));
        }
        Ok(self.problem.solution(&self.set.variables, &values, converged))
    }

    /// Adding the same to a feature's coefficient in every class changes no probability, nor the L1
    /// norm while 0 stays between the middle two. This picks one optimum, whatever the path was.
    fn with_lower_medians_at_zero(&self, values: &[f64]) -> (Vec<Variable>, Vec<f64>) {
        let outputs = self.problem.loss.outputs();
        let mut features = BTreeMap::new();
        for (variable, &value) in self.set.variables.iter().zip(values) {
            let by_output = features.entry(variable.column).or_insert_with(|| vec![0.0; outputs]);
            by_output[variable.output] = value;
        }
        let shifted = |(column, values): (usize, Vec<f64>)| {
            let median = *values.clone().select_nth_unstable_by(outputs / 2 - 1, f64::total_cmp).1;
            (0..outputs).map(move |output| (Variable { output, column }, values[output] - median))
        };
        features.into_iter().flat_map(shifted).unzip()
    }

    /// The values of the working set at `penalty`, and whether they have converged.
    fn step_to(&mut self, penalty: Penalty, stop: Stop) -> Result<(Vec<f64>, bool)> {
        self.drop_zeros();
        self.admit((2.0 * penalty.l1 - self.l1).clamp(0.7 * penalty.l1, penalty.l1));
        self.l1 = self.l1.min(penalty.l1);
        self.passes = 0.0;
        let mut steps = 0;
        loop {
            self.problem.cx.check()?;
            let Some(moving) = self.moving(penalty, stop.tol) else {
                if self.admit(penalty.l1) {
                    continue;
                }
                return Ok((self.set.values.clone(), true));
            };
            if steps == stop.max_iter {
                break;
            }
            let goal = self.goal(&moving, penalty, steps)?;
            if moving.entering.is_empty() && self.is_last_step(&goal, stop.tol) {
                if self.admit(penalty.l1) {
                    continue;
                }
                return Ok((goal, true));
            }
            let from = (&self.set.values[..], &self.set.point);
            match self.problem.search_line(&self.set.variables, from, goal, penalty)? {
                Some(reached) => (self.set.values, self.set.point) = reached,
                None => break,
            }
            self.has_moved = true;
            steps += 1;
        }
        Ok((self.set.values.clone(), false))
    }

    /// Whether a Newton step is so short that the loss need not be read at its `goal`. That saves
    /// most on Cox's loss, whose `tol` is about the margins and not about the slopes.
    fn is_last_step(&self, goal: &[f64], tol: f64) -> bool {
        if !matches!(self.problem.loss, Loss::Cox(_)) || self.active_set.is_empty() {
            return false;
        }
        let (design, set) = (self.problem.design, &self.set);
        let mut squares = 0.0;
        for ((variable, from), to) in set.variables.iter().zip(&set.values).zip(goal) {
            squares += ((to - from) * design.norms[variable.column]).powi(2);
        }
        // How far the step moves the margins, as a root mean square, if features are independent.
        (squares / design.rows() as f64).sqrt() <= tol / 2.0
    }

    /// Adds the steepest variables whose slope may exceed `threshold`, and returns whether there were
    /// any. They at most double the working set, unless they are levels, which cost next to nothing.
    fn admit(&mut self, threshold: f64) -> bool {
        let (set, width) = (&mut self.set, self.problem.design.width());
        let mut members = Vec::with_capacity(set.variables.len());
        let mut is_member = vec![false; self.bounds.len()];
        for (variable, slope) in set.variables.iter().zip(&set.point.gradient) {
            if variable.column < width {
                let at = variable.output * width + variable.column;
                members.push((at, slope.abs()));
                is_member[at] = true;
            }
        }
        if std::mem::take(&mut self.has_moved) {
            let outputs = self.bounds.chunks_mut(width).zip(is_member.chunks(width));
            for (output, (bounds, known)) in outputs.enumerate() {
                self.problem.design.bound_products(
                    row(&set.point.residuals, output),
                    known,
                    bounds,
                );
            }
            for &(at, steepness) in &members {
                self.bounds[at] = steepness;
            }
        }
        let mut steep = Vec::new();
        for (at, bounds) in (0..).step_by(16).zip(self.bounds.chunks(16)) {
            // Nearly all bounds are low, and this test of several vectorises.
            if bounds.iter().fold(false, |any, &bound| any | (bound > threshold)) {
                let high =
                    (at..).zip(bounds.iter().copied()).filter(|&(_, bound)| bound > threshold);
                steep.extend(high.filter(|&(at, _)| !is_member[at]));
            }
        }
        if self.problem.design.levels().is_none() {
            keep_largest(&mut steep, members.len().max(16));
        }
        let variable =
            |&(at, _): &(usize, f64)| Variable { output: at / width, column: at % width };
        let added: Vec<_> = steep.iter().map(variable).collect();
        set.point.gradient.extend(self.problem.products(&added, &set.point.residuals));
        set.variables.extend(&added);
        set.values.resize(set.variables.len(), 0.0);
        !added.is_empty()
    }

    fn drop_zeros(&mut self) {
        let WorkingSet { variables, values, point } = &mut self.set;
        // The variables that the path started with come first, and stay.
        let unpenalized = self.problem.start.len();
        let mut kept: Vec<_> =
            (0..values.len()).map(|i| values[i] != 0.0 || i < unpenalized).collect();
        self.active_set.renumber(&mut kept);
        keep(variables, &kept);
        keep(values, &kept);
        keep(&mut point.gradient, &kept);
    }

    /// The variables for the next step, unless the working set is optimal.
    ///
    /// It is optimal when each slope is within a small share of `l1` of where it should be. That
    /// bounds the duality gap by the same share of the loss at 0.
    fn moving(&self, penalty: Penalty, tol: f64) -> Option<Moving> {
        let WorkingSet { variables, values, point } = &self.set;
        let scale = self.problem.loss.residual_scale(point);
        let share = 0.01 * tol;
        let mut moving = Moving { free: Vec::new(), entering: Vec::new() };
        let mut is_optimal = true;
        for (i, (&variable, &value)) in variables.iter().zip(values).enumerate() {
            let Penalty { l1, l2 } = self.problem.penalty_on(variable, penalty);
            let norm = self.problem.design.norms[variable.column];
            // Against the most that the slope could be, ask neither too little nor for rounding
            // error.
            let most = norm * scale;
            let allowed = (share * penalty.l1.max(1e-4 * most).min(most)).max(1e-12 * most);
            let slope = point.gradient[i] + l2 * value;
            let miss =
                if value == 0.0 { slope.abs() - l1 } else { (slope + l1.copysign(value)).abs() };
            if value != 0.0 || l1 == 0.0 {
                moving.free.push(i);
            } else if miss > allowed {
                moving.entering.push((i, miss / norm));
            }
            is_optimal &= miss <= allowed;
        }
        (!is_optimal).then_some(moving)
    }

    /// Where a Newton step leads, by whichever method is cheaper, after `steps` at this penalty.
    fn goal(&mut self, moving: &Moving, penalty: Penalty, steps: usize) -> Result<Vec<f64>> {
        let (problem, set, size) = (self.problem, &self.set, moving.free.len());
        // The active set takes in a few variables a step, and descent any number of levels.
        let is_rush = moving.entering.len() > 16 + 2 * size && problem.design.levels().is_some();
        if !is_rush && size < LARGEST_FACTOR && problem.newton_cost(size) <= self.descent_cost {
            return self.active_set.minimize(problem, set, moving, penalty, steps);
        }
        self.active_set.clear();
        let goal = descend(problem, set, moving, penalty, &mut self.passes)?;
        self.descent_cost = self.descent_cost.max(self.passes);
        Ok(goal)
    }
}

fn keep<T>(items: &mut Vec<T>, kept: &[bool]) {
    let mut kept = kept.iter();
    items.retain(|_| kept.next() == Some(&true));
}
