//! The second derivatives of a loss by any chosen variables.

use std::ops::Range;

use ndarray::{Array2, ArrayView2};
use nestcv_core::Result;
use nestcv_numeric::Real;
use nestcv_numeric::linalg::gram;
use nestcv_numeric::padded::Padded;
use nestcv_numeric::slices::{pieces, row};
use nestcv_numeric::vectors::{convert, dots, zip_with};

use super::design_matrix::Precision;
use super::loss::{Loss, Point, TILE};
use super::partial_likelihood::PartialLikelihood;
use super::problem::{OutputColumns, Problem};
use super::slabs::{each, slab_rows};
use super::solution::Variable;

/// It pays to gather the rows that have any curvature if there is at most one in this many.
const FEW_ROWS: usize = 3;

impl Problem<'_> {
    /// The rows that have any curvature, if they are few.
    pub(super) fn few_bent_rows(&self, point: &Point) -> Option<Vec<usize>> {
        let (Loss::Hinge(hinge), None) = (&self.loss, &self.design.sparse) else { return None };
        let rows: Vec<_> = hinge.bent_rows(row(&point.curvatures, 0)).collect();
        (!rows.is_empty() && FEW_ROWS * rows.len() <= self.design.rows()).then_some(rows)
    }

    /// The Hessian of a loss with one output, from these `rows` alone.
    pub(super) fn hessian_of_rows(
        &self,
        point: &Point,
        variables: &[Variable],
        rows: &[usize],
    ) -> Array2<f64> {
        let roots: Vec<_> = rows.iter().map(|&row| point.curvatures[[0, row]].sqrt()).collect();
        let mut cells = Vec::with_capacity(variables.len() * rows.len());
        for variable in variables {
            let column = self.design.column(variable.column);
            cells.extend(rows.iter().zip(&roots).map(|(&row, root)| column[row] * root));
        }
        let shape = (variables.len(), rows.len());
        gram(ArrayView2::from_shape(shape, &cells).expect("whole columns"))
    }

    /// The rows of the loss's Hessian from `first` on. They are right up to the diagonal only.
    pub(crate) fn hessian(
        &self,
        point: &Point,
        variables: &[Variable],
        first: usize,
    ) -> Result<Array2<f64>> {
        if self.design.sparse.is_some() {
            return self.sparse_hessian(point, variables, first);
        }
        if let Loss::Cox(likelihood) = &self.loss {
            return self.cox_hessian(likelihood, point, variables, first);
        }
        let shape = (variables.len() - first, variables.len());
        match point.precision {
            Precision::Single => self.hessian_of::<f32>(point, &self.groups(variables), shape),
            Precision::Double => self.hessian_of::<f64>(point, &self.groups(variables), shape),
        }
    }

    /// Each row is the products of the columns with one column that the loss has bent.
    fn sparse_hessian(
        &self,
        point: &Point,
        variables: &[Variable],
        first: usize,
    ) -> Result<Array2<f64>> {
        let mut hessian = Array2::zeros((variables.len() - first, variables.len()));
        for (last, mut cells) in (first..).zip(hessian.rows_mut()) {
            self.cx.check()?;
            let bent = self.loss.bend(point, self.margins(&variables[last..=last], &[1.0]));
            let products = self.products(&variables[..=last], &bent);
            cells.iter_mut().zip(products).for_each(|(cell, product)| *cell = product);
        }
        Ok(hessian)
    }

    /// The same for a dense design, three rows at a time.
    fn cox_hessian(
        &self,
        likelihood: &PartialLikelihood,
        point: &Point,
        variables: &[Variable],
        first: usize,
    ) -> Result<Array2<f64>> {
        let columns: Vec<_> = variables.iter().map(|it| self.design.column(it.column)).collect();
        let mut hessian = Array2::zeros((variables.len() - first, variables.len()));
        let rows = self.design.rows();
        let mut bent = [(); 3].map(|()| Padded::zeros(1, rows));
        for trio in pieces(first..variables.len(), 3) {
            self.cx.check()?;
            // A short last trio repeats a column.
            let shifts = [0, 1, 2].map(|at| columns[(trio.start + at).min(trio.end - 1)]);
            let outputs = bent.each_mut().map(|bent| bent.row_mut(0));
            likelihood.bend(&point.coupling, row(&point.curvatures, 0), shifts, outputs);
            let vectors = bent.each_ref().map(|bent| &bent.row(0)[..rows]);
            dots(&columns[..trio.end], 0, vectors, |across, sums| {
                for (down, sum) in trio.clone().zip(sums) {
                    hessian[[down - first, across]] = sum;
                }
            });
        }
        Ok(hessian)
    }

    fn hessian_of<T: Real>(
        &self,
        point: &Point,
        groups: &[OutputColumns<T>],
        shape: (usize, usize),
    ) -> Result<Array2<f64>> {
        let blocks = Block::all(groups, shape.1 - shape.0);
        // Each slab has a Hessian of its own, which must be small beside its cells.
        let width = shape.1.clamp(1, self.design.width() + 1);
        let height = slab_rows(width).max((8 * shape.0 * shape.1 / width).next_multiple_of(TILE));
        let parts = each(pieces(0..self.design.rows(), height).collect(), |slab| {
            let mut hessian = Array2::zeros(shape);
            let most = TILE.min(slab.len());
            let (mut exact, mut rounded) = (vec![0.0; most], vec![T::zero(); most]);
            let mut weighted = Padded::zeros(3, most);
            for rows in pieces(slab, self.tile_rows::<T>(shape.1)) {
                self.cx.check()?;
                for block in &blocks {
                    let coupling = &mut exact[..rows.len()];
                    self.loss.coupling(point, block.outputs, rows.clone(), coupling);
                    block.add(&rows, convert(coupling, &mut rounded), &mut weighted, &mut hessian);
                }
            }
            Ok(hessian)
        });
        let sum = parts.into_iter().reduce(|sum, part| Ok(sum? + part?));
        let mut hessian = sum.expect("there are rows")?;
        for block in blocks.iter().filter(|block| block.is_symmetric) {
            block.mirror(&mut hessian);
        }
        Ok(hessian)
    }
}

/// The cells that join the variables of one output to those of another, or of the same one.
struct Block<'a, T> {
    outputs: [usize; 2],
    down: &'a OutputColumns<'a, T>,
    across: &'a OutputColumns<'a, T>,
    /// The first variable of `down` whose row is wanted.
    start: usize,
    /// Whether it lies below the diagonal and has the same columns both ways, so that half will do.
    is_symmetric: bool,
}

impl<'a, T: Real> Block<'a, T> {
    /// The blocks that have cells on or below the diagonal, in the rows from `first` on.
    fn all(groups: &'a [OutputColumns<'a, T>], first: usize) -> Vec<Self> {
        let used = || groups.iter().enumerate().filter(|(_, group)| !group.places.is_empty());
        let mut blocks = Vec::new();
        for (output, down) in used() {
            let start = down.places.partition_point(|&place| place < first);
            let last = down.places[start..].last();
            for (other, across) in used().filter(|(_, across)| across.places.first() <= last) {
                let is_below = first == 0 && across.places.last() < down.places.first();
                let is_symmetric = is_below && down.has_columns_of(across);
                blocks.push(Self { outputs: [output, other], down, across, start, is_symmetric });
            }
        }
        blocks
    }

    /// Adds what some `rows` give, each weighted by its `coupling` of the two outputs.
    fn add(
        &self,
        rows: &Range<usize>,
        coupling: &[T],
        weighted: &mut Padded<T>,
        hessian: &mut Array2<f64>,
    ) {
        let (Self { down, across, .. }, size) = (self, hessian.ncols());
        let first = size - hessian.nrows();
        let hessian = hessian.as_slice_mut().expect("row-major");
        for trio in pieces(self.start..down.places.len(), 3) {
            for (at, column) in down.columns[trio.clone()].iter().enumerate() {
                zip_with(weighted.row_mut(at), &column[rows.clone()], coupling, |to, x, w| {
                    *to = x * w
                });
            }
            let places = &down.places[trio.clone()];
            let wanted = if self.is_symmetric {
                trio.end
            } else {
                across.places.partition_point(|place| Some(place) <= places.last())
            };
            dots(
                &across.columns[..wanted.next_multiple_of(4).min(across.columns.len())],
                rows.start,
                [0, 1, 2].map(|at| &weighted.row(at)[..rows.len()]),
                #[inline(always)]
                |i, sums| {
                    for (place, sum) in places.iter().zip(sums) {
                        hessian[(place - first) * size + across.places[i]] += sum;
                    }
                },
            );
        }
    }

    fn mirror(&self, hessian: &mut Array2<f64>) {
        let (down, across) = (&self.down.places, &self.across.places);
        for (i, j) in (0..down.len()).flat_map(|i| (0..i).map(move |j| (i, j))) {
            hessian[[down[j], across[i]]] = hessian[[down[i], across[j]]];
        }
    }
}
