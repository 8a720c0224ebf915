//! An approximation of the Hessian, which is improved only when that saves time.
//!
//! It starts as a diagonal. Whenever the steps that a better one would have saved have taken as
//! long as making it does, it is made: a block for each class, or the whole Hessian. An
//! [`Arrow`] is cheaper, and once it pays it takes the place of both.

use ndarray::{Array2, ArrayViewMut2, Axis};
use nestcv_core::Result;
use nestcv_numeric::cholesky::{Cholesky, LARGEST_FACTOR};
use nestcv_numeric::slices::row;
use nestcv_numeric::sparse::SparseMatrix;
use nestcv_numeric::vectors::{dot, multiply};
use rayon::prelude::*;

use super::arrow::{Arrow, Levels, LossArrow};
use super::loss::{Loss, Point};
use super::penalty::Penalty;
use super::problem::{Problem, breakdown};
use super::rise::are_near;
use super::slabs::SLAB_WORK;
use super::solution::Variable;

/// The cells that the blocks may take however small the data is.
const SPARE_CELLS: usize = 1 << 21;

/// On a sparse design, a penalty that has taken this many steps gets a Hessian however long that
/// takes, if there is room for one, so that it is still solved within `max_iter`.
const MOST_SPARSE_STEPS: f64 = 400.0;

/// A penalty takes about this many steps with arrows, and at least so many with a diagonal.
const ARROW_STEPS: f64 = 3.0;
const DIAGONAL_STEPS: f64 = 7.0;

pub(super) struct Preconditioner<'a> {
    /// Until there are blocks, one over the Hessian's diagonal, with the penalty.
    scales: Vec<f64>,
    /// Diagonal blocks of the loss's Hessian, each divided by the total curvature where it was
    /// taken, and factored at the present curvature and penalty.
    blocks: Vec<(Array2<f64>, Cholesky)>,
    /// In place of either, each output's own Hessian.
    arrows: Vec<Arrow<'a>>,
    /// The margins at which those were taken.
    margins: Array2<f64>,
    /// The total curvature and the penalty that it is set for.
    curvature: f64,
    l2: f64,
    /// Steps that a new Hessian would have saved.
    wasted: f64,
}

impl<'a> Preconditioner<'a> {
    /// The more `penalties` are to be solved, the more steps a first Hessian is sure to save.
    pub(super) fn new(penalties: usize) -> Self {
        Self {
            scales: Vec::new(),
            blocks: Vec::new(),
            arrows: Vec::new(),
            margins: Array2::zeros((0, 0)),
            curvature: f64::NAN,
            l2: f64::NAN,
            wasted: 3.0 + penalties as f64,
        }
    }

    /// Whether the length of its steps can be far off, as a diagonal's is.
    pub(super) fn is_rough(&self) -> bool {
        self.blocks.is_empty() && self.arrows.len() != 1
    }

    /// By what factor a step may understate the way that is left. The more `steps` this penalty
    /// has taken, the worse the approximation has shown itself to be.
    pub(super) fn doubt(&self, steps: usize) -> f64 {
        match self.blocks.len() + self.arrows.len() {
            1 => 1.0 + steps as f64 / 4.0,
            _ => (steps as f64).max(4.0),
        }
    }

    /// About the least curvature that the loss has in any direction, or 0 if that is not known.
    pub(super) fn least_curvature(&self) -> f64 {
        let [(hessian, factor)] = &self.blocks[..] else { return 0.0 };
        // Inverse iteration, from a start with no pattern. A direction that has next to no
        // curvature stands out at once.
        let mut vector: Vec<f64> = (1..=hessian.nrows()).map(|i| ((i * i) as f64).sin()).collect();
        let mut length = 1.0;
        for _ in 0..4 {
            vector.iter_mut().for_each(|cell| *cell /= length);
            factor.solve(&mut vector);
            length = dot(&vector, &vector).sqrt();
        }
        (length.recip() - self.l2).max(0.0)
    }

    /// Prepares for a step, after `steps` at this penalty. Returns whether the Hessian is new, and
    /// so knows better than any secant.
    pub(super) fn update(
        &mut self,
        problem: &Problem<'a>,
        variables: &[Variable],
        point: &Point,
        l2: f64,
        steps: usize,
    ) -> Result<bool> {
        // Cox's loss joins the rows, and so the levels too.
        if !matches!(problem.loss, Loss::Cox(_))
            && let Some((table, levels)) =
                problem.design.sparse.as_ref().zip(problem.design.levels())
            && (!self.arrows.is_empty()
                || ARROW_STEPS * levels.cost(table) <= steps as f64 + DIAGONAL_STEPS)
        {
            // Only the secants know how several outputs are coupled, so new arrows then gain less.
            let is_exact = problem.loss.outputs() == 1;
            let is_due = if is_exact {
                // A hinge's curvature can jump, however little the margins move.
                matches!(problem.loss, Loss::Hinge(_))
                    || l2 != self.l2
                    || !are_near(&self.margins, &point.margins)
            } else {
                steps == 0 || steps.is_power_of_two()
            };
            if !is_due && !self.arrows.is_empty() {
                return Ok(false);
            }
            self.blocks.clear();
            self.arrows = arrows(problem, (table, levels), variables, point, l2)?;
            (self.margins, self.l2) = (point.margins.clone(), l2);
            return Ok(is_exact);
        }
        // Even a new Hessian leaves two steps to take, and new blocks leave more.
        self.wasted += f64::from(steps > if self.blocks.len() > 1 { 6 } else { 2 });
        let size = self.block_size(problem, steps);
        let few_rows = problem.few_bent_rows(point);
        let share = few_rows.as_ref().map(|rows| rows.len() as f64 / problem.design.rows() as f64);
        let is_sparse = problem.design.sparse.is_some();
        let is_overdue = is_sparse && self.wasted.min(steps as f64) >= MOST_SPARSE_STEPS;
        let renew = size.is_some_and(|size| {
            is_overdue || self.wasted >= cost(problem, size, share.unwrap_or(1.0))
        });
        if let Some(size) = size.filter(|_| renew) {
            self.wasted = 0.0;
            self.blocks.clear();
            let point = problem.with_derivatives(point);
            let block = |variables: &[Variable]| {
                let hessian = match &few_rows {
                    Some(rows) => problem.hessian_of_rows(&point, variables, rows),
                    None => problem.hessian(&point, variables, 0)?,
                };
                Ok((hessian / point.curvature, Cholesky::default()))
            };
            let in_a_share = SLAB_WORK / (size * problem.design.rows());
            let blocks = variables.par_chunks(size).with_min_len(in_a_share).map(block);
            self.blocks = blocks.collect::<Result<_>>()?;
        }
        if renew || l2 != self.l2 || (point.curvature / self.curvature).ln().abs() > 0.5 {
            (self.curvature, self.l2) = (point.curvature, l2);
            if self.blocks.is_empty() {
                self.scales = diagonal(problem, point);
                for (cell, &variable) in self.scales.iter_mut().zip(variables) {
                    let l2 = problem.penalty_on(variable, Penalty { l1: 0.0, l2 }).l2;
                    *cell = 1.0 / (*cell + l2).max(f64::MIN_POSITIVE);
                }
            }
            let scale = point.curvature * coupling_factor(self.blocks.len());
            for (hessian, factor) in &mut self.blocks {
                problem.cx.check()?;
                let mut matrix = &*hessian * scale;
                for (cell, &variable) in matrix.diag_mut().iter_mut().zip(variables) {
                    *cell += problem.penalty_on(variable, Penalty { l1: 0.0, l2 }).l2;
                }
                factor.clear();
                factor.extend(matrix.view()).map_err(breakdown)?;
            }
        }
        Ok(renew)
    }

    /// The size of the blocks to make next, if any fit in memory.
    fn block_size(&self, problem: &Problem, steps: usize) -> Option<usize> {
        let one = problem.design.width() + 1;
        let all = one * problem.loss.outputs();
        let room = SPARE_CELLS.max(one * problem.design.rows() / 2);
        let fits = |size: usize| size <= LARGEST_FACTOR && size * all <= room;
        let is_whole = self.blocks.len() == 1;
        let whole_pays = is_whole || cost(problem, all, 1.0) <= (steps as f64).max(24.0);
        [all, one].into_iter().find(|&size| fits(size) && (size == one || whole_pays))
    }

    /// Replaces `vector` by the inverse times it.
    pub(super) fn apply(&self, problem: &Problem, vector: &mut [f64]) {
        let (design, outputs) = (problem.design, problem.loss.outputs());
        if !self.arrows.is_empty() {
            let parts = vector.chunks_mut(design.width() + 1);
            parts.zip(&self.arrows).for_each(|(part, arrow)| arrow.solve(part));
        } else if self.blocks.is_empty() {
            multiply(vector, &self.scales);
        } else {
            let parts = vector.chunks_mut(vector.len() / self.blocks.len());
            parts.zip(&self.blocks).for_each(|(part, (_, factor))| factor.solve(part));
        }
        // Adding the same to every class changes no probability, and the optimum has none of it.
        if outputs > 1 {
            let shape = (outputs, design.width() + 1);
            let mut classes = ArrayViewMut2::from_shape(shape, vector).expect("every variable");
            classes -= &(classes.sum_axis(Axis(0)) / outputs as f64);
        }
    }
}

/// A block for each of so many `classes` leaves out their coupling, which adds to the curvature of a
/// contrast by this factor.
fn coupling_factor(classes: usize) -> f64 {
    if classes > 1 { classes as f64 / (classes - 1) as f64 } else { 1.0 }
}

/// The Hessian of each output, with the penalty.
fn arrows<'a>(
    problem: &Problem,
    (table, levels): (&'a SparseMatrix, &Levels),
    variables: &[Variable],
    point: &Point,
    l2: f64,
) -> Result<Vec<Arrow<'a>>> {
    let penalty = |&variable: &Variable| problem.penalty_on(variable, Penalty { l1: 0.0, l2 }).l2;
    let penalties: Vec<f64> = variables[..=problem.design.width()].iter().map(penalty).collect();
    let curvatures = &point.curvatures * coupling_factor(problem.loss.outputs());
    let arrow = |output| {
        let loss = LossArrow::new(table, levels, row(&curvatures, output));
        Arrow::new(loss.into(), &penalties, problem.design.intercept)
    };
    (0..problem.loss.outputs()).map(arrow).collect()
}

/// Roughly the diagonal of the loss's Hessian, output by output.
fn diagonal(problem: &Problem, point: &Point) -> Vec<f64> {
    let (design, outputs) = (problem.design, problem.loss.outputs());
    let mean_curvature = point.curvature / (design.rows() * outputs) as f64;
    let mut typical: Vec<f64> =
        design.norms.iter().map(|norm| mean_curvature * norm * norm).collect();
    let Some(table) = &design.sparse else { return typical.repeat(outputs) };
    if table.is_wide() {
        table.level_rare_columns(&mut typical);
        return typical.repeat(outputs);
    }
    // A rare level's few rows can have a curvature far from the mean.
    let mut diagonal = Vec::with_capacity(outputs * typical.len());
    for output in 0..outputs {
        let exact = table.weighted_squares(row(&point.curvatures, output));
        diagonal
            .extend(exact.iter().zip(&typical).map(|(exact, typical)| exact.max(1e-3 * typical)));
    }
    diagonal
}

/// The time to make blocks of this size from a `share` of the rows, in steps. A step costs less a
/// class when there are several.
fn cost(problem: &Problem, size: usize, share: f64) -> f64 {
    // Fewer rows save on forming the blocks, but not on factoring them.
    let factoring = size as f64 / problem.design.rows() as f64;
    let saving = (share + factoring) / (1.0 + factoring);
    saving * problem.newton_cost(size) * if problem.loss.outputs() > 1 { 1.5 } else { 1.0 }
}
