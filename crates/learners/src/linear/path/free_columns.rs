//! The always-kept columns of a design, whose coefficients are free of the penalty.

use ndarray::{Array1, Array2, aview1};
use nestcv_core::{ColumnRole, Features};
use nestcv_numeric::Real;
use nestcv_numeric::slices::row;
use nestcv_numeric::span::Span;
use nestcv_numeric::sparse::{SparseMatrix, SparseRows};

/// With no penalty, collinear columns such as a category's indicators have no single optimum. So
/// the design holds orthogonal axes in the first of their places, and zeros in the others.
#[derive(Clone, Default)]
pub(crate) struct FreeColumns {
    /// The places of the columns, in order.
    pub(crate) places: Vec<usize>,
    /// The columns less their means, one a row.
    centred: Array2<f64>,
    /// An axis a row.
    axes: Array2<f64>,
    /// The weight of each column in each axis.
    loadings: Array2<f64>,
}

impl FreeColumns {
    /// The always-kept columns of `features`, of which the design subtracts the `means`.
    pub(crate) fn of(features: &Features, means: &[f64]) -> Self {
        let places = features.positions(ColumnRole::Always);
        if places.is_empty() {
            return Self::default();
        }
        let columns = features.select_columns(&places).into_array();
        let origin: Array1<f64> = places.iter().map(|&j| means[j]).collect();
        let span = Span::about(columns.view(), origin.view()).expect("correlations are finite");
        let axes = span.axes(columns.view()).reversed_axes();
        let centred = (columns - origin).t().as_standard_layout().into_owned();
        Self { places, centred, axes, loadings: span.loadings }
    }

    /// The same columns, as the first ones of a design.
    pub(crate) fn moved_to_front(&self) -> Self {
        Self { places: (0..self.places.len()).collect(), ..self.clone() }
    }

    /// The column at a place, less its mean, if it is one of these.
    pub(super) fn centred_at(&self, place: usize) -> Option<&[f64]> {
        Some(row(&self.centred, self.places.binary_search(&place).ok()?))
    }

    /// The places that hold axes.
    pub(super) fn axis_places(&self) -> &[usize] {
        &self.places[..self.axes.nrows()]
    }

    /// Which axis stands at a place, if any.
    #[inline]
    pub(super) fn axis_at(&self, place: usize) -> Option<usize> {
        self.axis_places().binary_search(&place).ok()
    }

    /// Writes what the design holds at the `index`th of the places.
    pub(super) fn write<T: Real>(&self, index: usize, column: &mut [T]) {
        column.fill(T::zero());
        if index < self.axes.nrows() {
            for (cell, &value) in column.iter_mut().zip(self.axes.row(index)) {
                *cell = T::nearest(value);
            }
        }
    }

    /// The rows and the offsets of a sparse `table`, with the axes in the places of these columns.
    pub(super) fn written_into(&self, table: SparseMatrix) -> (SparseRows, Vec<f64>) {
        let (rows, mut offsets) = table.into_parts();
        if self.places.is_empty() {
            return (rows, offsets);
        }
        self.places.iter().for_each(|&place| offsets[place] = 0.0);
        let (mut written, mut cells) = (SparseRows::new(offsets.len(), 0), Vec::new());
        for (row, axes) in rows.rows().zip(self.axes.columns()) {
            cells.extend(row.iter().filter(|(j, _)| self.places.binary_search(j).is_err()));
            cells.extend(self.places.iter().copied().zip(axes.iter().copied()));
            cells.sort_by_key(|&(j, _)| j);
            cells.drain(..).for_each(|(j, cell)| written.push(j, cell));
            written.end_row();
        }
        (written, offsets)
    }

    /// Corrects the `norms` of the design's columns.
    pub(super) fn write_norms(&self, norms: &mut [f64]) {
        let root = (self.axes.ncols() as f64).sqrt();
        for (index, &place) in self.places.iter().enumerate() {
            norms[place] = if index < self.axes.nrows() { root } else { 0.0 };
        }
    }

    /// The place of each axis, and its coefficient in the least squares of the `targets`.
    pub(super) fn least_squares(&self, targets: &[f64]) -> impl Iterator<Item = (usize, f64)> {
        let slopes = self
            .axes
            .rows()
            .into_iter()
            .map(|axis| axis.dot(&aview1(targets)) / targets.len() as f64);
        self.places.iter().copied().zip(slopes)
    }

    /// The coefficients of the columns that stand for these coefficients of the axes.
    pub(super) fn coefficients(&self, of_axes: &[f64]) -> Array1<f64> {
        self.loadings.dot(&aview1(of_axes))
    }
}
