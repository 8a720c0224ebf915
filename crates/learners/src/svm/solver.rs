//! Solves one pair of classes, or one regression, for a run of candidates with the same kernel.

use nestcv_core::{Context, Error, Result};
use nestcv_numeric::padded::Padded;
use rayon::prelude::*;

use super::dual::{Budget, Dual, Scratch};
use super::exact::ExactKernel;
use super::idle::{AtWork, grain_if_idle};
use super::kernel::{KernelFunction, Norms};
use super::model::Machine;
use super::points::Points;

/// How often to correct a solution for the rounding of the kernel distances before giving up.
const MOST_CORRECTIONS: usize = 30;

/// The rows of a training set, and what is known of their distances.
pub(super) struct Geometry<'a> {
    pub(super) points: &'a Points,
    /// All squared distances, if they were worth keeping.
    pub(super) distances: Option<&'a Padded>,
    /// What distances are multiples of.
    pub(super) unit: f64,
    /// The most rows whose kernel distances fit the cache.
    pub(super) capacity: usize,
}

/// Memory that a thread reuses from one solver to the next.
#[derive(Default)]
pub(super) struct Memory {
    kernel_distances: Padded,
    scratch: Scratch,
}

/// A solver for some of the rows under one kernel.
pub(super) struct Solver<'a> {
    geometry: &'a Geometry<'a>,
    exact: ExactKernel<'a>,
    pub(super) dual: Dual,
    memory: &'a mut Memory,
    /// Whether solving in parts has left sums that come from single-precision tables.
    has_rounded_sums: bool,
    cx: &'a Context,
    _at_work: AtWork,
}

impl<'a> Solver<'a> {
    pub(super) fn new(
        geometry: &'a Geometry,
        kernel: KernelFunction,
        (rows, targets): (Vec<usize>, Vec<f64>),
        memory: &'a mut Memory,
        cx: &'a Context,
    ) -> Result<Self> {
        let at_work = AtWork::new();
        let exact = ExactKernel { kernel, points: geometry.points, rows };
        if exact.rows.len() <= geometry.capacity {
            geometry.fill_table(&exact, &mut memory.kernel_distances, cx)?;
        }
        let dual = Dual::new(targets);
        Ok(Self { geometry, exact, dual, memory, has_rounded_sums: false, cx, _at_work: at_work })
    }

    /// Solves the dual as it is now stated, and says whether it converged.
    pub(super) fn solve(&mut self, budget: Budget) -> Result<(Machine, bool)> {
        let converged = if self.exact.rows.len() <= self.geometry.capacity {
            self.solve_whole(budget)?
        } else {
            self.solve_in_parts(budget)?
        };
        let weights = self.dual.support();
        let intercept = self.dual.intercept() - self.exact.constant(&weights);
        if !intercept.is_finite() {
            return Err(too_large());
        }
        let support = self.exact.part(&weights.rows).rows;
        Ok((Machine { support, weights: weights.amounts, intercept }, converged))
    }

    /// Solves with all kernel distances at hand. Where large weights magnify their rounding, as on
    /// unscaled features, the solution is checked against the exact kernel and corrected.
    fn solve_whole(&mut self, mut budget: Budget) -> Result<bool> {
        let Self { exact, dual, memory: Memory { kernel_distances, scratch }, cx, .. } = self;
        let tol = budget.tol;
        for corrections in 0..MOST_CORRECTIONS {
            let solved = dual.solve(kernel_distances, exact, &mut budget, scratch, cx)?;
            if !solved || corrections == 0 && dual.rounding(kernel_distances) < tol {
                return Ok(solved);
            }
            dual.refresh_sums(exact, cx)?;
            if dual.violation() < tol {
                return Ok(true);
            }
            // Aim lower, to leave room for the rounding of the correction itself.
            budget.tol = tol / 2.0;
        }
        Ok(false)
    }

    /// Solves a problem whose kernel distances do not fit the cache, by solving for the most
    /// violating rows that do, again and again.
    fn solve_in_parts(&mut self, mut budget: Budget) -> Result<bool> {
        let Self { geometry, exact, dual, memory, has_rounded_sums, cx, .. } = self;
        let (Memory { kernel_distances, scratch }, tol) = (memory, budget.tol);
        // A weight can move in several rounds, each with its own rounding, so leave room.
        let may_round = dual.most_rounding(exact) < tol / 2.0;
        if *has_rounded_sums && !may_round {
            dual.refresh_sums(exact, cx)?;
        }
        *has_rounded_sums = may_round;
        loop {
            let violation = dual.violation();
            if violation < tol || budget.steps == 0 || !violation.is_finite() {
                return Ok(violation < tol);
            }
            let chosen = dual.most_violating(geometry.capacity);
            let (mut part, exact_part) = (dual.part(&chosen), exact.part(&chosen));
            geometry.fill_table(&exact_part, kernel_distances, cx)?;
            budget.tol = (tol / 2.0).max(violation / 100.0);
            part.solve(kernel_distances, &exact_part, &mut budget, scratch, cx)?;
            let changes = dual.adopt(&chosen, &part.weights);
            let mut stale = Vec::from_iter(0..dual.sums.len());
            if may_round {
                // The part has kept its own sums up to date.
                chosen.iter().zip(&part.sums).for_each(|(&row, &sum)| dual.sums[row] = sum);
                stale.retain(|row| chosen.binary_search(row).is_err());
            }
            exact.update(&mut dual.sums, &stale, &changes, cx)?;
        }
    }
}

impl Geometry<'_> {
    /// Fills `table` with the kernel distances between the rows of a problem.
    fn fill_table(&self, problem: &ExactKernel, table: &mut Padded, cx: &Context) -> Result<()> {
        let (kernel, rows) = (problem.kernel, &problem.rows);
        let norms = Norms::new(kernel, rows.iter().map(|&row| self.points.norms[row]).collect());
        if !norms.diagonal.iter().all(|own| own.abs() < 1e30) {
            return Err(too_large());
        }
        let finish =
            |i: usize, cells: &mut [f32]| kernel.to_kernel_distances(cells, self.unit, i, &norms);
        let Some(distances) = self.distances else {
            let is_whole = rows.len() == self.points.norms.len();
            let points = if is_whole { self.points } else { &self.points.select(rows) };
            return points.distances(table, self.unit, grain_if_idle, finish, cx);
        };
        table.reshape(rows.len(), rows.len());
        let runs: Vec<_> = rows.chunk_by(|a, b| a + 1 == *b).collect();
        let stride = table.stride();
        let lines = table.cells_mut().par_chunks_mut(stride).enumerate();
        lines.with_min_len(grain_if_idle(4 * stride)).for_each(|(i, cells)| {
            let mut rest = &mut *cells;
            for run in &runs {
                let cells = rest.split_off_mut(..run.len()).expect("the runs fill the row");
                cells.copy_from_slice(&distances.row(rows[i])[run[0]..][..run.len()]);
            }
            rest.fill(0.0);
            finish(i, cells);
        });
        Ok(())
    }
}

fn too_large() -> Error {
    Error::fit("the kernel's values are too large", "standardise the features")
}
