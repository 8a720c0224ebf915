//! Maximises `y·w - epsilon |w|₁ - w·Kw / 2` over weights `w` that sum to 0, each within its bounds.
//!
//! This is the dual of regression with bounds of `±C`, and of classification with `y = ±1`, no
//! epsilon, and bounds of 0 and `yC`. It is solved when the violation, the most that moving weight
//! from one row to another can gain per unit, is below the tolerance.
//!
//! The work goes in rounds (Joachims, "Making large-scale SVM learning practical", 1999). Each sets
//! aside the rows that are settled at a bound, lets `smo` improve the others in single precision,
//! and brings every residual up to date in double precision. Only those residuals end the work.

use nestcv_core::{Context, Result, vectorized};

use super::smo::{BLOCKED, Smo};
use super::table::Table;

/// A row's weight and its bounds.
#[derive(Clone, Copy, Default)]
pub(super) struct Weight {
    pub(super) value: f64,
    lower: f64,
    upper: f64,
}

impl Weight {
    /// How far it can rise before its slope changes.
    #[inline(always)]
    pub(super) fn ceiling(self) -> f64 {
        if self.value < 0.0 { 0.0 } else { self.upper }
    }

    /// How far it can fall before its slope changes.
    #[inline(always)]
    pub(super) fn floor(self) -> f64 {
        if self.value > 0.0 { 0.0 } else { self.lower }
    }

    /// What is taken off the residual to give the objective's slope above this weight.
    #[inline(always)]
    pub(super) fn rising_cost(self, epsilon: f64) -> f64 {
        let cost = if self.value < 0.0 { -epsilon } else { epsilon };
        if self.value < self.upper { cost } else { f64::INFINITY }
    }

    /// The same for the slope below it.
    #[inline(always)]
    pub(super) fn falling_cost(self, epsilon: f64) -> f64 {
        let cost = if self.value > 0.0 { epsilon } else { -epsilon };
        if self.value > self.lower { cost } else { f64::NEG_INFINITY }
    }

    /// Adds `change`, landing exactly on `limit` if only rounding would keep it away.
    #[inline(always)]
    pub(super) fn move_towards(&mut self, limit: f64, change: f64) {
        let arrives = (limit - self.value).abs() <= change.abs() * (1.0 + 1e-12);
        self.value = if arrives { limit } else { self.value + change };
    }

    fn is_free(self) -> bool {
        self.value != 0.0 && self.lower < self.value && self.value < self.upper
    }
}

/// When to stop.
#[derive(Clone, Copy)]
pub(super) struct Stop {
    pub(super) tol: f64,
    pub(super) steps: usize,
}

/// A problem and the present state of its solution.
#[derive(Default)]
pub(super) struct Dual {
    pub(super) weights: Vec<Weight>,
    /// `y - Kw`, give or take a constant.
    pub(super) residuals: Vec<f64>,
    epsilon: f64,
}

/// Memory that successive rounds reuse.
#[derive(Default)]
pub(super) struct Scratch {
    gaps: Table,
    slopes: Table,
}

impl Dual {
    /// Starts with no weight on any row, and no room for any.
    pub(super) fn new(targets: &[f64]) -> Self {
        let weights = vec![Weight::default(); targets.len()];
        Self { weights, residuals: targets.to_vec(), epsilon: 0.0 }
    }

    /// Sets new bounds. If they are wider, the old solution is kept as a start.
    pub(super) fn restate(
        &mut self,
        targets: &[f64],
        bounds: impl Fn(f64) -> (f64, f64),
        epsilon: f64,
    ) {
        let width = |(lower, upper): (f64, f64)| upper - lower;
        let ratios =
            self.weights.iter().zip(targets).map(|(w, &y)| width(bounds(y)) / (w.upper - w.lower));
        let widening = ratios.fold(f64::INFINITY, f64::min);
        let binds = self.weights.iter().any(|w| w.value != 0.0 && !w.is_free());
        let factor = if widening < 1.0 || widening.is_infinite() {
            0.0
        } else if binds {
            widening
        } else {
            1.0
        };
        for ((weight, residual), &target) in
            self.weights.iter_mut().zip(&mut self.residuals).zip(targets)
        {
            let (lower, upper) = bounds(target);
            let scaled = weight.value * factor;
            *weight = Weight { value: 0.0, lower, upper };
            weight.move_towards(if scaled > 0.0 { upper } else { lower }, scaled);
            *residual = target + factor * (*residual - target);
        }
        self.epsilon = epsilon;
    }

    /// The problem in these rows' weights, with the others held still.
    pub(super) fn part(&self, rows: &[usize]) -> Self {
        let (weights, residuals) =
            rows.iter().map(|&row| (self.weights[row], self.residuals[row])).unzip();
        Self { weights, residuals, epsilon: self.epsilon }
    }

    /// Takes the new weights of `rows`, and returns the rows that changed and by how much.
    pub(super) fn adopt(&mut self, rows: &[usize], weights: &[Weight]) -> (Vec<usize>, Vec<f64>) {
        let mut changes = (Vec::with_capacity(rows.len()), Vec::with_capacity(rows.len()));
        for (&row, &weight) in rows.iter().zip(weights) {
            let change = weight.value - std::mem::replace(&mut self.weights[row], weight).value;
            if change != 0.0 {
                changes.extend([(row, change)]);
            }
        }
        changes
    }

    /// The objective's slopes above and below a row's weight.
    #[inline(always)]
    fn slopes(&self, row: usize) -> (f64, f64) {
        let (weight, residual) = (self.weights[row], self.residuals[row]);
        (residual - weight.rising_cost(self.epsilon), residual - weight.falling_cost(self.epsilon))
    }

    /// The highest slope above any weight and the lowest below any.
    fn extremes(&self) -> (f64, f64) {
        let slopes = (0..self.weights.len()).map(|row| self.slopes(row));
        slopes.fold((f64::NEG_INFINITY, f64::INFINITY), |(top, bottom), (rising, falling)| {
            (
                if rising > top { rising } else { top },
                if falling < bottom { falling } else { bottom },
            )
        })
    }

    pub(super) fn violation(&self) -> f64 {
        let (top, bottom) = self.extremes();
        top - bottom
    }

    /// The intercept, give or take the residuals' constant: the mean slope of the free rows, or the
    /// middle of its range if there are none.
    pub(super) fn intercept(&self) -> f64 {
        let free = (0..self.weights.len()).filter(|&row| self.weights[row].is_free());
        match free.fold((0.0, 0_usize), |(sum, count), row| (sum + self.slopes(row).0, count + 1)) {
            (_, 0) => {
                let (top, bottom) = self.extremes();
                top.midpoint(bottom)
            }
            (sum, count) => sum / count as f64,
        }
    }

    /// Up to `count` rows in order: half that most want to rise, and half that most want to fall.
    pub(super) fn most_violating(&self, count: usize) -> Vec<usize> {
        let mut rows: Vec<usize> = (0..self.weights.len()).collect();
        let half = count / 2;
        rows.select_nth_unstable_by(half, |&a, &b| self.slopes(b).0.total_cmp(&self.slopes(a).0));
        rows[half..]
            .select_nth_unstable_by(half, |&a, &b| self.slopes(a).1.total_cmp(&self.slopes(b).1));
        rows.truncate(2 * half);
        rows.sort_unstable();
        rows
    }

    /// Works until the violation is below `stop.tol` or `stop.steps` are used up, and says which.
    pub(super) fn solve(
        &mut self,
        gaps: &Table,
        stop: &mut Stop,
        scratch: &mut Scratch,
        cx: &Context,
    ) -> Result<bool> {
        let all = self.weights.len();
        let mut rows = Vec::with_capacity(all);
        loop {
            cx.check()?;
            let (top, bottom) = self.extremes();
            let violation = top - bottom;
            if violation < stop.tol || stop.steps == 0 || !violation.is_finite() {
                return Ok(violation < stop.tol);
            }
            rows.clear();
            rows.extend((0..all).filter(|&row| {
                let (rising, falling) = self.slopes(row);
                rising >= bottom || falling <= top
            }));
            let shrinks = rows.len() <= all / 2 && all > 64;
            if shrinks {
                scratch.gaps.select(gaps, &rows);
            } else {
                rows.clear();
                rows.extend(0..all);
            }

            scratch.slopes.reshape(2, rows.len());
            let stride = scratch.slopes.stride();
            let (rising, falling) = scratch.slopes.cells_mut().split_at_mut(stride);
            rising.fill(-BLOCKED);
            falling.fill(BLOCKED);
            let middle = top.midpoint(bottom);
            let rescale =
                |slope: f64| (((slope - middle) / violation) as f32).clamp(-BLOCKED, BLOCKED);
            for (i, &row) in rows.iter().enumerate() {
                let slopes = self.slopes(row);
                (rising[i], falling[i]) = (rescale(slopes.0), rescale(slopes.1));
            }
            let mut weights: Vec<_> = rows.iter().map(|&row| self.weights[row]).collect();
            let steps = pulp::Arch::new().dispatch(Smo {
                gaps: if shrinks { &scratch.gaps } else { gaps },
                weights: &mut weights,
                rising,
                falling,
                unit: violation,
                epsilon: self.epsilon,
                goal: (0.99 * stop.tol / violation).max(if shrinks { 0.1 } else { 1e-4 }) as f32,
                most_steps: stop.steps.min(200 + rows.len() * if shrinks { 10 } else { 1 }),
            });
            stop.steps -= steps.max(1);
            let (changed, changes) = self.adopt(&rows, &weights);
            add_rows(&mut self.residuals, gaps, &changed, &changes);
        }
    }
}

/// Adds multiples of the table's `rows` to `sums`.
fn add_rows(sums: &mut [f64], table: &Table, rows: &[usize], factors: &[f64]) {
    #[inline(always)]
    fn add<const N: usize>(sums: &mut [f64], table: &Table, rows: &[usize; N], factors: &[f64; N]) {
        let rows = rows.map(|row| &table.row(row)[..sums.len()]);
        for i in 0..sums.len() {
            sums[i] = (0..N).fold(sums[i], |sum, k| sum + factors[k] * f64::from(rows[k][i]));
        }
    }
    // Four at a time, to load and store the sums less often.
    let ((rows, last_rows), (factors, last_factors)) = (rows.as_chunks::<4>(), factors.as_chunks());
    vectorized(
        #[inline(always)]
        || {
            for (rows, factors) in rows.iter().zip(factors) {
                add(sums, table, rows, factors);
            }
            for (&row, &factor) in last_rows.iter().zip(last_factors) {
                add(sums, table, &[row], &[factor]);
            }
        },
    );
}
