//! The kernel in double precision, worked out from the features whenever it is needed.

use ndarray::{Array2, Axis, aview1};
use nestcv_core::{Context, Result};
use nestcv_numeric::vectorized;

use super::kernel::{KernelFunction, LANES};
use super::points::{BLOCK, Points, weighted_sum};
use super::weight::Changes;

/// A kernel on the rows of one dual problem.
pub(super) struct ExactKernel<'a> {
    pub(super) kernel: KernelFunction,
    pub(super) points: &'a Points,
    /// Where each of the problem's rows is among the `points`, in ascending order.
    pub(super) rows: Vec<usize>,
}

impl ExactKernel<'_> {
    /// The same kernel on some of the rows.
    pub(super) fn part(&self, rows: &[usize]) -> Self {
        Self { rows: rows.iter().map(|&row| self.rows[row]).collect(), ..*self }
    }

    /// The kernel of every two rows.
    pub(super) fn matrix(&self) -> Array2<f64> {
        let points = self.points.select(&self.rows);
        let mut products = points.against(&points);
        let mut matrix = Array2::zeros((self.rows.len(), self.rows.len()));
        for (strip, mut columns) in matrix.axis_chunks_iter_mut(Axis(1), LANES).enumerate() {
            for (row, values) in
                columns.rows_mut().into_iter().zip(products.kernel(self.kernel, strip))
            {
                row.into_iter().zip(values).for_each(|(cell, value)| *cell = *value);
            }
        }
        matrix
    }

    /// What the kernel's weighted sums have over those of the negated kernel distances, in every
    /// row.
    pub(super) fn constant(&self, weights: &Changes) -> f64 {
        let own = |&row: &usize| self.kernel.diagonal(self.points.norms[self.rows[row]]);
        weights.rows.iter().map(own).zip(&weights.amounts).map(|(own, w)| own * w / 2.0).sum()
    }

    /// Updates a dual's `sums` for `changes` of its weights.
    pub(super) fn update(&self, sums: &mut [f64], changes: &Changes, cx: &Context) -> Result<()> {
        let constant = self.constant(changes);
        let mut moved = self.points.select(&self.part(&changes.rows).rows);
        let mut amounts = &changes.amounts[..];
        if self.kernel == KernelFunction::Linear {
            moved = Points::from(aview1(amounts).dot(&moved.x).insert_axis(Axis(0)));
            amounts = &[1.0];
        }
        let all: Vec<usize> = (0..amounts.len()).collect();
        for (block, sums) in self.rows.chunks(BLOCK).zip(sums.chunks_mut(BLOCK)) {
            cx.check()?;
            let mut products = moved.against(&self.points.select(block));
            for (strip, sums) in sums.chunks_mut(LANES).enumerate() {
                let values = products.kernel(self.kernel, strip);
                let added = vectorized(
                    #[inline(always)]
                    || weighted_sum(values, &all, amounts),
                );
                sums.iter_mut().zip(added).for_each(|(sum, added)| *sum += added - constant);
            }
        }
        Ok(())
    }
}
