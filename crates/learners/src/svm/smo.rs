//! Maximises `y·w - epsilon |w|₁ - w·Kw / 2`, the problem in `dual`, by sequential minimal
//! optimisation in single precision.
//!
//! Each step moves weight to the row that gains most by rising, from the row that then improves the
//! objective most (Fan, Chen and Lin, "Working set selection using second order information for
//! training support vector machines", JMLR 6, 2005). That takes two passes over the rows: one finds
//! the second row, and one updates the slopes and finds the next step's first row.

use nestcv_numeric::padded::{LINE, Padded};
use pulp::{Simd, WithSimd};

use super::weight::Weight;

/// The most rows in one problem. A row's number must fit in the low bits of a score.
pub(super) const MOST_ROWS: usize = 1 << 15;

/// Stands for the slope of a move that a bound forbids. Unlike infinity, it has low bits to spare.
pub(super) const BLOCKED: f32 = 1e18;

/// A run of steps. Slopes are in multiples of `unit`, and near 0 when the run starts.
pub(super) struct Smo<'a> {
    pub(super) kernel_distances: &'a Padded,
    pub(super) weights: &'a mut [Weight],
    /// The objective's slope as each weight rises, or `-BLOCKED`.
    pub(super) rising: &'a mut [f32],
    /// Its slope just below each weight, or `BLOCKED`.
    pub(super) falling: &'a mut [f32],
    pub(super) unit: f64,
    pub(super) epsilon: f64,
    /// Steps are this many times the best one. Below 2, each still improves the objective.
    pub(super) overshoot: f64,
    /// The run ends when the violation is below this.
    pub(super) goal: f32,
    pub(super) most_steps: usize,
}

impl WithSimd for Smo<'_> {
    /// The steps taken.
    type Output = usize;

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) -> usize {
        self.assert_whole_vectors();
        let start = Best::new(simd, self.weights.len());
        let mut riser = self.update(start, 0, 0, 0.0);
        for steps in 0..self.most_steps {
            let (faller, violation) = self.partner(start, riser);
            if violation < self.goal {
                return steps;
            }
            let amount = self.step(riser, faller);
            riser = self.update(start, riser, faller, amount);
        }
        self.most_steps
    }
}

impl Smo<'_> {
    /// The loops take whole vectors only, so any cells beyond those would be skipped unnoticed.
    fn assert_whole_vectors(&self) {
        let padded = self.weights.len().next_multiple_of(LINE);
        let lengths = [self.rising.len(), self.falling.len(), self.kernel_distances.stride()];
        assert!(lengths == [padded; 3], "the rows are not padded to whole vectors");
        assert!(self.weights.len() <= MOST_ROWS, "the rows' numbers do not fit in a score");
    }

    /// Updates the slopes for a move from `faller` to `riser`, and finds the steepest rise.
    #[inline(always)]
    fn update<S: Simd>(
        &mut self,
        mut best: Best<S>,
        riser: usize,
        faller: usize,
        amount: f32,
    ) -> usize {
        let simd = best.simd;
        let amount = simd.splat_f32s(amount);
        let kernel_distances = |row| S::as_simd_f32s(self.kernel_distances.row(row)).0;
        let slopes =
            S::as_mut_simd_f32s(self.rising).0.iter_mut().zip(S::as_mut_simd_f32s(self.falling).0);
        for ((rising, falling), (&to, &from)) in
            slopes.zip(kernel_distances(riser).iter().zip(kernel_distances(faller)))
        {
            let change = simd.sub_f32s(to, from);
            *rising = simd.mul_add_e_f32s(amount, change, *rising);
            best.offer(*rising);
            *falling = simd.mul_add_e_f32s(amount, change, *falling);
        }
        best.row()
    }

    /// The best row to take weight from for `riser`, and the largest difference of slopes.
    #[inline(always)]
    fn partner<S: Simd>(&self, mut best: Best<S>, riser: usize) -> (usize, f32) {
        let simd = best.simd;
        let top = simd.splat_f32s(self.rising[riser]);
        let mut violation = simd.splat_f32s(0.0);
        let kernel_distances = S::as_simd_f32s(self.kernel_distances.row(riser)).0;
        for (&falling, &distance) in S::as_simd_f32s(self.falling).0.iter().zip(kernel_distances) {
            let difference = simd.sub_f32s(top, falling);
            violation = simd.max_f32s(violation, difference);
            // The gain is difference² / distance, so this ranks the rows as it does.
            best.offer(simd.mul_f32s(difference, rough_inverse_root(simd, distance)));
        }
        (best.row(), simd.reduce_max_f32s(violation))
    }

    /// Moves as much weight as pays and fits, and returns how much, in multiples of `unit`.
    #[inline(always)]
    fn step(&mut self, riser: usize, faller: usize) -> f32 {
        let (top, bottom) = (self.rising[riser], self.falling[faller]);
        let (up, down) = (self.weights[riser], self.weights[faller]);
        // Where the objective is not curved the step is unbounded, so a bound ends it.
        let curvature = (2.0 * self.kernel_distances.row(riser)[faller]).max(0.0);
        let best = f64::from((top - bottom) / curvature) * (self.unit * self.overshoot);
        let amount = best.max(0.0).min(up.ceiling() - up.value).min(down.value - down.floor());
        self.weights[riser].move_towards(up.ceiling(), amount);
        self.weights[faller].move_towards(down.floor(), -amount);
        self.set_slopes(riser, top, up.rising_cost(self.epsilon));
        self.set_slopes(faller, bottom, down.falling_cost(self.epsilon));
        (amount * (1.0 / self.unit)) as f32
    }

    /// Restates a row's slopes for its new weight, given one of them and the cost that it included.
    #[inline(always)]
    fn set_slopes(&mut self, row: usize, slope: f32, old_cost: f64) {
        let weight = self.weights[row];
        let with = |cost: f64| slope + ((old_cost - cost) * (1.0 / self.unit)) as f32;
        self.rising[row] = with(weight.rising_cost(self.epsilon)).max(-BLOCKED);
        self.falling[row] = with(weight.falling_cost(self.epsilon)).min(BLOCKED);
    }
}

/// `1 / sqrt(|x|)` within 4%, and about 1e19 at 0, by halving the exponent.
#[inline(always)]
fn rough_inverse_root<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    let halved =
        simd.wrapping_dyn_shr_u32s(simd.transmute_u32s_f32s(simd.abs_f32s(x)), simd.splat_u32s(1));
    simd.transmute_f32s_u32s(simd.sub_u32s(simd.splat_u32s(0x5f37_59df), halved))
}

/// Finds the row with the highest score, or one very close to it. The row's number replaces the
/// score's lowest bits, so one maximum carries both.
#[derive(Clone, Copy)]
struct Best<S: Simd> {
    simd: S,
    last_row: usize,
    row_bits: u32,
    rows: S::u32s,
    highest: S::f32s,
}

impl<S: Simd> Best<S> {
    #[inline(always)]
    fn new(simd: S, rows: usize) -> Self {
        let first_rows: [u32; 16] = std::array::from_fn(|row| row as u32);
        Self {
            simd,
            last_row: rows - 1,
            row_bits: rows.next_power_of_two().max(first_rows.len()) as u32 - 1,
            rows: S::as_simd_u32s(&first_rows).0[0],
            highest: simd.splat_f32s(f32::MIN),
        }
    }

    /// Takes the scores of the next rows.
    #[inline(always)]
    fn offer(&mut self, scores: S::f32s) {
        let simd = self.simd;
        let high_bits =
            simd.and_u32s(simd.transmute_u32s_f32s(scores), simd.splat_u32s(!self.row_bits));
        let tagged = simd.transmute_f32s_u32s(simd.or_u32s(high_bits, self.rows));
        self.highest = simd.max_f32s(self.highest, tagged);
        self.rows = simd.add_u32s(self.rows, simd.splat_u32s(S::U32_LANES as u32));
    }

    #[inline(always)]
    fn row(self) -> usize {
        let row = self.simd.reduce_max_f32s(self.highest).to_bits() & self.row_bits;
        // Only a score that overflowed can point past the end.
        self.last_row.min(row as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[should_panic(expected = "not padded to whole vectors")]
    fn slopes_without_their_padding_are_refused() {
        nestcv_numeric::dispatch(Smo {
            kernel_distances: &Padded::zeros(3, 3),
            weights: &mut [Weight::default(); 3],
            rising: &mut [0.0; 3],
            falling: &mut [0.0; 3],
            unit: 1.0,
            epsilon: 0.0,
            overshoot: 1.0,
            goal: 0.1,
            most_steps: 1,
        });
    }
}
