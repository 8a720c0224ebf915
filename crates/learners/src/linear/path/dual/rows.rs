//! What dual ascent needs to know of the training rows, whatever the penalty.

use nestcv_numeric::sparse::SparseMatrix;
use nestcv_numeric::vectors::dot;

use crate::linear::path::{Intercept, Loss, Problem};

/// The training rows, each of which is its stored cells plus the `offsets`.
pub(super) struct Rows<'a> {
    pub(super) problem: &'a Problem<'a>,
    pub(super) table: &'a SparseMatrix,
    pub(super) labels: &'a [f64],
    pub(super) weights: &'a [f64],
    pub(super) outputs: usize,
    /// Those of the penalised columns, and their squared length.
    pub(super) offsets: &'a [f64],
    pub(super) offset_square: f32,
    /// For each row, the dot product of its stored cells with the offsets, and its squared length.
    pub(super) overlaps: Vec<f32>,
    pub(super) squares: Vec<f32>,
}

impl<'a> Rows<'a> {
    /// If this method suits the `problem`.
    pub(super) fn of(problem: &'a Problem<'a>) -> Option<Self> {
        let design = problem.design;
        let (Loss::Log { labels, weights, .. }, Some(table)) = (&problem.loss, &design.sparse)
        else {
            return None;
        };
        let fits_single = weights.iter().all(|weight| (1e-6..1e6).contains(weight));
        if !table.is_wide() || !design.free.places.is_empty() || !fits_single {
            return None;
        }
        // Unless the residuals sum to 0, centring cancels more digits than single precision has.
        let is_centred = table.offsets[..design.width()].iter().any(|&offset| offset != 0.0);
        if is_centred && design.intercept != Intercept::Free {
            return None;
        }
        if design.levels().is_some() {
            // Newton's steps are cheap there, and the other columns make the rows alike.
            return None;
        }
        let offsets = &table.offsets[..design.penalized_columns()];
        let offset_square = dot(offsets, offsets);
        let (mut overlaps, mut squares) = (Vec::new(), Vec::new());
        for row in 0..design.rows() {
            let cells = table.row(row);
            let overlap = cells.dot(&table.offsets);
            overlaps.push(overlap as f32);
            squares.push((dot(cells.values, cells.values) + 2.0 * overlap + offset_square) as f32);
        }
        let (outputs, offset_square) = (problem.loss.outputs(), offset_square as f32);
        Some(Self {
            problem,
            table,
            labels,
            weights,
            outputs,
            offsets,
            offset_square,
            overlaps,
            squares,
        })
    }
}
