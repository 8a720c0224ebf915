//! The kernel in double precision, worked out from the features whenever it is needed.

use ndarray::{Array2, Axis, aview1};
use nestcv_core::{Context, Result};
use nestcv_numeric::vectorized;
use rayon::prelude::*;

use super::idle::grain_if_idle;
use super::kernel::{KernelFunction, LANES};
use super::points::{BLOCK, Points, TILE_POINTS, weighted_sum};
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

    /// The size of the numbers whose rounding can reach a kernel distance.
    pub(super) fn largest_distance(&self) -> f64 {
        let norm = self.rows.iter().map(|&row| self.points.norms[row]).fold(0.0, f64::max);
        match self.kernel {
            KernelFunction::Rbf { .. } => 1.0,
            KernelFunction::Linear => 2.0 * norm,
            // A power magnifies the rounding of its base.
            KernelFunction::Poly { gamma, coef0, degree } => {
                2.0 * f64::from(degree) * (gamma * norm + coef0.abs()).powf(degree.into())
            }
        }
    }

    /// Updates a dual's `sums` in these `rows` for `changes` of its weights.
    pub(super) fn update(
        &self,
        sums: &mut [f64],
        rows: &[usize],
        changes: &Changes,
        cx: &Context,
    ) -> Result<()> {
        let constant = self.constant(changes);
        let moved = self.part(&changes.rows).rows;
        let tiles: Vec<(Points, &[f64])> = if self.kernel == KernelFunction::Linear {
            let sum = aview1(&changes.amounts).dot(&self.points.select(&moved).x);
            vec![(Points::from(sum.insert_axis(Axis(0))), &[1.0])]
        } else {
            let points = moved.chunks(TILE_POINTS).map(|rows| self.points.select(rows));
            points.zip(changes.amounts.chunks(TILE_POINTS)).collect()
        };
        let all: Vec<usize> = (0..TILE_POINTS).collect();
        let terms: usize = tiles.iter().map(|(_, amounts)| amounts.len()).sum();
        let (places, mut added) =
            (self.part(rows).rows, vec![[0.0; LANES]; rows.len().div_ceil(LANES)]);
        let blocks = places.par_chunks(BLOCK).zip(added.par_chunks_mut(BLOCK / LANES));
        let blocks = blocks.with_min_len(grain_if_idle(BLOCK * terms * self.points.x.ncols()));
        blocks.try_for_each(|(block, added)| {
            cx.check()?;
            let queries = self.points.select(block);
            for (points, amounts) in &tiles {
                let mut products = points.against(&queries);
                for (strip, added) in added.iter_mut().enumerate() {
                    let values = products.kernel(self.kernel, strip);
                    let more = vectorized(
                        #[inline(always)]
                        || weighted_sum(values, &all, amounts),
                    );
                    added.iter_mut().zip(more).for_each(|(added, more)| *added += more);
                }
            }
            Ok(())
        })?;
        for (&row, added) in rows.iter().zip(added.as_flattened()) {
            sums[row] += added - constant;
        }
        Ok(())
    }
}
