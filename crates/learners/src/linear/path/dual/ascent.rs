//! The rounds of dual ascent, for as many penalties as fill a vector.

use std::mem::take;

use nestcv_numeric::padded::{LINE, Padded};
use nestcv_numeric::vectorized;

use super::rows::Rows;
use super::step::Step;
use crate::linear::path::{Intercept, Penalty, Stop};

/// By about this factor, a round shrinks the intercept's error. More would slow the other variables.
const INTERCEPT_GAIN: f32 = 30.0;

/// The state of some penalties. Every vector, and every row of a matrix, has a cell for each lane.
pub(super) struct Ascent<'a> {
    rows: &'a Rows<'a>,
    /// One over `l2`.
    strengths: Vec<f32>,
    /// For each row, the guess of its margins and the residuals there.
    guesses: Padded,
    residuals: Padded,
    /// The sums over rows of the residual times: each column's stored cell, the overlap, and 1.
    column_sums: Padded,
    overlap_sums: Vec<f32>,
    residual_sums: Vec<f32>,
    /// A free intercept is its anchor, less its slack times the sum of the residuals.
    anchors: Vec<f32>,
    slacks: Vec<f32>,
}

/// What a round finds in each lane, summed over the rows.
struct Round {
    /// The squared distance of the guess from the margin.
    misses: Vec<f32>,
    /// The second derivative by the intercept, when the other variables follow it.
    stiffness: Vec<f32>,
}

impl<'a> Ascent<'a> {
    /// Starts with no residuals, and so with every penalised coefficient at 0.
    pub(super) fn new(rows: &'a Rows<'a>, steps: &[(Penalty, Stop)]) -> Self {
        let (design, outputs) = (rows.problem.design, rows.outputs);
        let lanes = (steps.len() * outputs).next_multiple_of(LINE);
        let [mut strengths, mut anchors] = [(); 2].map(|()| vec![0.0; lanes]);
        for (at, (penalty, _)) in steps.iter().enumerate() {
            for (output, &(_, intercept)) in rows.problem.start.iter().enumerate() {
                strengths[at * outputs + output] = penalty.l2.recip() as f32;
                anchors[at * outputs + output] = intercept as f32;
            }
        }
        let mut slacks = vec![0.0; lanes];
        if design.intercept == Intercept::Free {
            // One over the stiffness, if every row were average and on the boundary.
            let (count, weight) = (design.rows() as f32, rows.problem.loss.total_weight() as f32);
            let square = rows.squares.iter().sum::<f32>() / count;
            for (slack, strength) in slacks.iter_mut().zip(&strengths) {
                *slack = INTERCEPT_GAIN * (4.0 / weight + strength * square / count);
            }
        }
        let mut guesses = Padded::zeros(design.rows(), lanes);
        (0..design.rows()).for_each(|row| guesses.row_mut(row).copy_from_slice(&anchors));
        Self {
            rows,
            strengths,
            guesses,
            residuals: Padded::zeros(design.rows(), lanes),
            column_sums: Padded::zeros(design.width() + 1, lanes),
            overlap_sums: vec![0.0; lanes],
            residual_sums: vec![0.0; lanes],
            anchors,
            slacks,
        }
    }

    /// Takes a step in each row, in this `order`, and then in the intercepts. Returns for each
    /// penalty how far the guesses were from the margins, as a root mean square.
    pub(super) fn round(&mut self, order: &[usize]) -> Vec<f64> {
        let Round { mut misses, stiffness } = vectorized(
            #[inline(always)]
            || match self.strengths.len() {
                // With a length that is known, each loop over the lanes is one instruction.
                LINE => self.step_rows(order, LINE),
                lanes => self.step_rows(order, lanes),
            },
        );
        if self.rows.problem.design.intercept == Intercept::Free {
            for (lane, &sum) in self.residual_sums.iter().enumerate() {
                self.anchors[lane] -= self.slacks[lane] * sum;
                self.slacks[lane] = INTERCEPT_GAIN / stiffness[lane].max(1e-10);
                misses[lane] += order.len() as f32 * (sum / stiffness[lane]).powi(2);
            }
        }
        let cells = (order.len() * self.rows.outputs) as f64;
        let error = |misses: &[f32]| (f64::from(misses.iter().sum::<f32>()) / cells).sqrt();
        misses.chunks(self.rows.outputs).map(error).collect()
    }

    #[inline(always)]
    fn step_rows(&mut self, order: &[usize], lanes: usize) -> Round {
        let rows = self.rows;
        let zeros = || vec![0.0; lanes];
        let (mut misses, mut stiffness, mut changes) = (zeros(), zeros(), zeros());
        let mut step = Step::new(lanes);
        let (mut overlap_sums, mut sums) =
            (take(&mut self.overlap_sums), take(&mut self.residual_sums));
        let (strengths, anchors, slacks) =
            (&self.strengths[..lanes], &self.anchors[..lanes], &self.slacks[..lanes]);
        for &row in order {
            let (cells, overlap, square) =
                (rows.table.row(row), rows.overlaps[row], rows.squares[row]);
            let guesses = &mut self.guesses.row_mut(row)[..lanes];
            let residuals = &mut self.residuals.row_mut(row)[..lanes];
            let (overlap_sums, sums) = (&mut overlap_sums[..lanes], &mut sums[..lanes]);
            let (misses, stiffness) = (&mut misses[..lanes], &mut stiffness[..lanes]);
            let (margins, reaches) = (&mut step.margins[..lanes], &mut step.reaches[..lanes]);

            cells.combine_rows(&self.column_sums, margins);
            for k in 0..lanes {
                let of_offsets = overlap_sums[k] + sums[k] * (overlap + rows.offset_square);
                let intercept = anchors[k] - slacks[k] * sums[k];
                margins[k] = intercept - strengths[k] * (margins[k] + of_offsets);
                reaches[k] = strengths[k] * square + slacks[k];
                misses[k] += (margins[k] - guesses[k]).powi(2);
            }
            let (label, weight) = (rows.labels[row] as usize, rows.weights[row] as f32);
            step.take(rows.outputs, label, weight, guesses, residuals);

            let (latest, curvatures) = (&step.residuals[..lanes], &step.curvatures[..lanes]);
            let changes = &mut changes[..lanes];
            for k in 0..lanes {
                changes[k] = latest[k] - residuals[k];
                residuals[k] = latest[k];
                overlap_sums[k] += changes[k] * overlap;
                sums[k] += changes[k];
                stiffness[k] += curvatures[k] / (1.0 + strengths[k] * square * curvatures[k]);
            }
            cells.add_to_rows(&mut self.column_sums, changes);
        }
        (self.overlap_sums, self.residual_sums) = (overlap_sums, sums);
        Round { misses, stiffness }
    }

    /// The values of all variables for one penalty: output by output, each with its intercept last.
    pub(super) fn values(&self, at: usize) -> Vec<f64> {
        let Rows { problem, offsets, outputs, .. } = *self.rows;
        let mut values = Vec::with_capacity(outputs * self.column_sums.rows());
        for lane in at * outputs..(at + 1) * outputs {
            let [strength, sum] = [self.strengths[lane], self.residual_sums[lane]].map(f64::from);
            let mut overlap_sum = 0.0;
            for (column, offset) in offsets.iter().enumerate() {
                let of_stored = f64::from(self.column_sums.row(column)[lane]);
                overlap_sum += of_stored * offset;
                values.push(-strength * (of_stored + sum * offset));
            }
            if problem.design.intercept == Intercept::Free {
                // The anchor has made up for the rounding in the running sum.
                let rounding = f64::from(self.overlap_sums[lane]) - overlap_sum;
                values.push(f64::from(self.anchors[lane]) - strength * rounding);
            }
        }
        values
    }
}
