//! Maximises `y·w - epsilon |w|₁ - w·Kw / 2` over weights `w` that sum to 0, each within its
//! bounds.
//!
//! This is the dual of regression with bounds of `±C`, and of classification with `y = ±1`, no
//! epsilon, and bounds of 0 and `yC`. It is solved when the violation, the most that moving weight
//! from one row to another can gain per unit, is below the tolerance.
//!
//! The work goes in rounds (Joachims, "Making large-scale SVM learning practical", 1999). Each sets
//! aside the rows that are settled at a bound, lets `smo` improve the others in single precision,
//! and brings every row's slope up to date in double precision. Only those slopes end the work.

use nestcv_core::{Context, Result};
use nestcv_numeric::dispatch;
use nestcv_numeric::padded::Padded;

use super::exact::ExactKernel;
use super::newton;
use super::smo::{BLOCKED, Smo};
use super::weight::{Changes, Weight};

/// The most rows that the steps of one round scan, so that cancelling is quick.
const MOST_SCANNED: usize = 200_000_000;

/// How closely to solve, and how much work is left for that.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    pub(super) tol: f64,
    /// The pairwise steps that are left.
    pub(super) steps: usize,
}

/// A problem and the present state of its solution.
pub(super) struct Dual {
    targets: Vec<f64>,
    epsilon: f64,
    pub(super) weights: Vec<Weight>,
    /// The weighted sums of the negated kernel distances, which are `Kw` less a
    /// [constant](ExactKernel::constant).
    pub(super) sums: Vec<f64>,
}

/// Memory that successive rounds reuse.
#[derive(Default)]
pub(super) struct Scratch {
    /// The rows that the round works on.
    rows: Vec<usize>,
    weights: Vec<Weight>,
    kernel_distances: Padded,
    slopes: Padded,
}

impl Dual {
    /// Starts with no weight on any row, and no room for any.
    pub(super) fn new(targets: Vec<f64>) -> Self {
        let (weights, sums) = (vec![Weight::default(); targets.len()], vec![0.0; targets.len()]);
        Self { targets, epsilon: 0.0, weights, sums }
    }

    /// Forgets the solution, so that the next one starts as the first did.
    pub(super) fn restart(&mut self) {
        self.weights.fill(Weight::default());
        self.sums.fill(0.0);
    }

    /// Sets the bounds, given each row's target. If they are wider, the old solution is the start.
    pub(super) fn restate(&mut self, bounds: impl Fn(f64) -> (f64, f64), epsilon: f64) {
        self.epsilon = epsilon;
        let (mut widening, mut linear, mut quadratic) = (f64::INFINITY, 0.0, 0.0);
        let (mut support, mut free) = (0, 0);
        for ((weight, &target), sum) in self.weights.iter().zip(&self.targets).zip(&self.sums) {
            let (lower, upper) = bounds(target);
            widening = widening.min((upper - lower) / weight.width());
            linear += weight.value * target - epsilon * weight.value.abs();
            quadratic += weight.value * sum;
            support += usize::from(weight.value != 0.0);
            free += usize::from(weight.is_free());
        }
        let factor = if widening < 1.0 || widening.is_infinite() {
            0.0
        } else if free == support {
            1.0
        } else if free < support / 2 {
            // Most weights that were at a bound will be at the new one.
            widening
        } else {
            // The multiple with the best objective.
            (linear / quadratic).max(1.0).min(widening)
        };
        for ((weight, &target), sum) in
            self.weights.iter_mut().zip(&self.targets).zip(&mut self.sums)
        {
            *weight = Weight::new(weight.value * factor, bounds(target));
            *sum *= factor;
        }
    }

    /// The problem in these rows' weights, with the others held still.
    pub(super) fn part(&self, rows: &[usize]) -> Self {
        let (targets, (weights, sums)) = rows
            .iter()
            .map(|&row| (self.targets[row], (self.weights[row], self.sums[row])))
            .unzip();
        Self { targets, epsilon: self.epsilon, weights, sums }
    }

    /// Takes new weights for `rows`. The caller brings the sums up to date.
    pub(super) fn adopt(&mut self, rows: &[usize], weights: &[Weight]) -> Changes {
        Changes::of(rows.iter().zip(weights).map(|(&row, &weight)| {
            (row, weight.value - std::mem::replace(&mut self.weights[row], weight).value)
        }))
    }

    /// The weights that are not zero.
    pub(super) fn support(&self) -> Changes {
        Changes::of(self.weights.iter().map(|weight| weight.value).enumerate())
    }

    /// The objective's slopes above and below a row's weight. They are infinite at a bound.
    #[inline(always)]
    fn slopes(&self, row: usize) -> (f64, f64) {
        let (weight, residual) = (self.weights[row], self.targets[row] - self.sums[row]);
        (residual - weight.rising_cost(self.epsilon), residual - weight.falling_cost(self.epsilon))
    }

    /// The highest slope above any weight and the lowest below any.
    fn extremes(&self) -> (f64, f64) {
        let (mut top, mut bottom) = (f64::NEG_INFINITY, f64::INFINITY);
        for row in 0..self.weights.len() {
            let (rising, falling) = self.slopes(row);
            top = if rising > top { rising } else { top };
            bottom = if falling < bottom { falling } else { bottom };
        }
        (top, bottom)
    }

    pub(super) fn violation(&self) -> f64 {
        let (top, bottom) = self.extremes();
        top - bottom
    }

    /// About how far the rounding of the `kernel_distances` may have moved a sum.
    pub(super) fn rounding(&self, kernel_distances: &Padded) -> f64 {
        let row = self.free().next().unwrap_or(0);
        let terms = self
            .weights
            .iter()
            .zip(kernel_distances.row(row))
            .map(|(w, &distance)| w.value * f64::from(distance));
        f64::from(f32::EPSILON) * terms.map(|term| term * term).sum::<f64>().sqrt()
    }

    /// A cautious estimate of the same before any table is made: as if every weight moved across
    /// its whole range, and all rows were far apart.
    pub(super) fn most_rounding(&self, exact: &ExactKernel) -> f64 {
        let squares: f64 = self.weights.iter().map(|weight| weight.width().powi(2)).sum();
        f64::from(f32::EPSILON) * squares.sqrt() * exact.largest_distance()
    }

    /// Works out the sums anew, in double precision.
    pub(super) fn refresh_sums(&mut self, exact: &ExactKernel, cx: &Context) -> Result<()> {
        self.sums.fill(0.0);
        self.update_sums(&self.support(), exact, cx)
    }

    fn update_sums(&mut self, changes: &Changes, exact: &ExactKernel, cx: &Context) -> Result<()> {
        let all = Vec::from_iter(0..self.sums.len());
        exact.update(&mut self.sums, &all, changes, cx)
    }

    /// The intercept plus the sums' constant: the mean slope of the free rows, or the
    /// middle of its range if there are none.
    pub(super) fn intercept(&self) -> f64 {
        let (mut sum, mut count) = (0.0, 0_usize);
        for row in self.free() {
            sum += self.slopes(row).0;
            count += 1;
        }
        if count > 0 {
            return sum / count as f64;
        }
        let (top, bottom) = self.extremes();
        top.midpoint(bottom)
    }

    /// Up to `count` rows to work on, in order. The free rows hold the solution in place, so they
    /// come first if they fit. Half of the others most want to rise, and half most want to fall.
    pub(super) fn most_violating(&self, count: usize) -> Vec<usize> {
        let (mut chosen, mut rest): (Vec<_>, Vec<_>) =
            (0..self.weights.len()).partition(|&row| self.weights[row].is_free());
        if chosen.len() > count * 3 / 4 {
            rest.append(&mut chosen);
        }
        let half = (count - chosen.len()) / 2;
        rest.select_nth_unstable_by(half, |&a, &b| self.slopes(b).0.total_cmp(&self.slopes(a).0));
        rest[half..]
            .select_nth_unstable_by(half, |&a, &b| self.slopes(a).1.total_cmp(&self.slopes(b).1));
        chosen.extend(&rest[..2 * half]);
        chosen.sort_unstable();
        chosen
    }

    /// Works until the violation is below `budget.tol` or `budget.steps` are used up, and says
    /// which.
    pub(super) fn solve(
        &mut self,
        kernel_distances: &Padded,
        exact: &ExactKernel,
        budget: &mut Budget,
        scratch: &mut Scratch,
        cx: &Context,
    ) -> Result<bool> {
        let (mut steps, mut scanned) = (0, 0);
        loop {
            cx.check()?;
            let (top, bottom) = self.extremes();
            let violation = top - bottom;
            if violation < budget.tol || budget.steps == 0 || !violation.is_finite() {
                return Ok(violation < budget.tol);
            }
            // A Newton step is tried once the pairwise steps have cost as much as it will.
            let cost =
                || newton::cost(self.free().count(), self.weights.len(), exact.points.x.ncols());
            if scanned > 0 && scanned >= cost() {
                self.newton_round(exact, cx)?;
                scanned = 0;
                continue;
            }
            let taken = self
                .pairwise_round(kernel_distances, (top, bottom), *budget, steps, scratch)
                .max(1);
            budget.steps -= taken;
            steps += taken;
            // Apart from its scans, a step takes as long as a few hundred rows do.
            scanned += taken * (scratch.rows.len() + 250);
        }
    }

    /// Takes pairwise steps, after `earlier` ones on this problem, and returns how many.
    fn pairwise_round(
        &mut self,
        kernel_distances: &Padded,
        (top, bottom): (f64, f64),
        budget: Budget,
        earlier: usize,
        scratch: &mut Scratch,
    ) -> usize {
        let (all, rows) = (self.weights.len(), &mut scratch.rows);
        rows.clear();
        rows.extend((0..all).filter(|&row| {
            let (rising, falling) = self.slopes(row);
            (rising >= bottom) | (falling <= top)
        }));
        let unsettled = rows.len();
        // Shrinking copies the kernel distances, which pays only if it leaves out many rows.
        let shrinks = unsettled <= all / 2 && all > 64;
        // The round ends at this share of the violation, or after about this many steps.
        let (table, progress, length) = if shrinks {
            scratch.kernel_distances.select(kernel_distances, rows);
            // The rows set aside may come back, so it is a waste to go far without them.
            (&scratch.kernel_distances, 0.1, 10 * unsettled)
        } else {
            rows.clear();
            rows.extend(0..all);
            (kernel_distances, 1e-4, (earlier / 2).clamp(all, 5 * all))
        };

        let (middle, violation) = (top.midpoint(bottom), top - bottom);
        scratch.slopes.reshape(2, rows.len());
        let stride = scratch.slopes.stride();
        let (rising, falling) = scratch.slopes.cells_mut().split_at_mut(stride);
        rising.fill(-BLOCKED);
        falling.fill(BLOCKED);
        let rescale =
            |slope: f64| (((slope - middle) * (1.0 / violation)) as f32).clamp(-BLOCKED, BLOCKED);
        for (i, &row) in rows.iter().enumerate() {
            let slopes = self.slopes(row);
            (rising[i], falling[i]) = (rescale(slopes.0), rescale(slopes.1));
        }
        scratch.weights.clear();
        scratch.weights.extend(rows.iter().map(|&row| self.weights[row]));
        let steps = dispatch(Smo {
            kernel_distances: table,
            weights: &mut scratch.weights,
            rising,
            falling,
            unit: violation,
            epsilon: self.epsilon,
            // A problem that is slow to converge is one on which steps zigzag.
            overshoot: 1.0 + 0.7 * earlier as f64 / (earlier + 2 * unsettled) as f64,
            goal: (0.99 * budget.tol / violation).max(progress) as f32,
            most_steps: budget.steps.min(200 + length).min(MOST_SCANNED / rows.len()),
        });
        let changes = self.adopt(rows, &scratch.weights);
        kernel_distances.subtract_rows(&mut self.sums, &changes.rows, &changes.amounts);
        steps
    }

    fn newton_round(&mut self, exact: &ExactKernel, cx: &Context) -> Result<()> {
        let rows: Vec<usize> = self.free().collect();
        let level = self.intercept();
        let (mut weights, slopes): (Vec<_>, _) =
            rows.iter().map(|&row| (self.weights[row], self.slopes(row).0 - level)).unzip();
        // An indefinite kernel may have no factor, and pairwise steps then carry on alone.
        if newton::step(exact.part(&rows).matrix(), &mut weights, slopes).is_err() {
            return Ok(());
        }
        // The step can be long enough to magnify the rounding of the kernel distances past all use.
        let changes = self.adopt(&rows, &weights);
        self.update_sums(&changes, exact, cx)
    }

    fn free(&self) -> impl Iterator<Item = usize> {
        (0..self.weights.len()).filter(|&row| self.weights[row].is_free())
    }
}
