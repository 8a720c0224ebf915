//! A loss on a design: how its passes are cut up, and the model at the end.

use nestcv_core::{Context, Error};
use nestcv_numeric::cholesky::Breakdown;

use super::design_matrix::{ColumnType, DesignMatrix};
use super::loss::{Loss, TILE};
use super::penalty::Penalty;
use super::solution::{Solution, Variable};

/// The features that a pass counts on finding in the cache when it reads them a second time.
const TILE_BYTES: usize = 320_000;

pub(crate) struct Problem<'a> {
    pub(crate) design: &'a DesignMatrix<'a>,
    pub(crate) loss: Loss,
    pub(crate) cx: &'a Context,
    /// The intercepts and the free coefficients under the strongest penalty, where a path starts.
    pub(super) start: Vec<(Variable, f64)>,
    /// The L2 penalty on the free columns, which is 0 unless they separate the classes.
    pub(super) free_l2: f64,
}

/// The variables of one output: where they stand in a list, and their columns.
pub(super) struct OutputColumns<'a, T = f64> {
    pub(super) places: Vec<usize>,
    pub(super) columns: Vec<&'a [T]>,
}

impl<T> OutputColumns<'_, T> {
    pub(super) fn has_columns_of(&self, other: &Self) -> bool {
        self.columns.iter().map(|c| c.as_ptr()).eq(other.columns.iter().map(|c| c.as_ptr()))
    }
}

impl<'a> Problem<'a> {
    /// Every variable: output by output, each with its intercept last.
    pub(super) fn all_variables(&self) -> Vec<Variable> {
        let mut variables = Vec::new();
        for output in 0..self.loss.outputs() {
            let columns = 0..self.design.width() + 1;
            variables.extend(columns.map(|column| Variable { output, column }));
        }
        variables
    }

    /// The part of `penalty` that falls on a variable: none, for a free intercept or column.
    pub(crate) fn penalty_on(&self, variable: Variable, penalty: Penalty) -> Penalty {
        if self.design.free.axis_at(variable.column).is_some() {
            Penalty { l1: 0.0, l2: self.free_l2 }
        } else if variable.column < self.design.penalized_columns() {
            penalty
        } else {
            Penalty::NONE
        }
    }

    /// Roughly the time to form and factor a Hessian of this size, in passes over its columns.
    pub(crate) fn newton_cost(&self, size: usize) -> f64 {
        let (size, rows) = (size as f64, self.design.rows() as f64);
        match &self.design.sparse {
            None => size / 8.0 * (1.0 + size / rows),
            // Each of its rows takes a pass, and a pass is short beside the factoring.
            Some(table) => size + size.powi(3) / (60.0 * (table.stored() as f64 + 4.0 * rows)),
        }
    }

    pub(super) fn groups<T: ColumnType>(
        &self,
        variables: &[Variable],
    ) -> Vec<OutputColumns<'a, T>> {
        let room = variables.len() / self.loss.outputs();
        let group = |_| OutputColumns {
            places: Vec::with_capacity(room),
            columns: Vec::with_capacity(room),
        };
        let mut groups: Vec<_> = (0..self.loss.outputs()).map(group).collect();
        for (place, variable) in variables.iter().enumerate() {
            groups[variable.output].places.push(place);
            groups[variable.output].columns.push(T::column(self.design, variable.column));
        }
        groups
    }

    /// As many rows as stay in the cache between their two readings.
    pub(super) fn tile_rows<T>(&self, variables: usize) -> usize {
        let width = variables.clamp(1, self.design.width() + 1);
        (TILE_BYTES / size_of::<T>() / width).next_multiple_of(32).clamp(128, TILE)
    }

    /// The model with these values, for features that are not centred.
    pub(crate) fn solution(
        &self,
        variables: &[Variable],
        values: &[f64],
        converged: bool,
    ) -> Solution {
        let mut intercepts = vec![0.0; self.loss.outputs()];
        let mut terms = Vec::with_capacity(variables.len());
        let free = &self.design.free;
        let mut of_axes = vec![vec![0.0; free.axis_places().len()]; intercepts.len()];
        for (&variable, &value) in variables.iter().zip(values).filter(|(_, v)| **v != 0.0) {
            if variable.column == self.design.width() {
                intercepts[variable.output] += value * self.design.intercept.cell();
            } else if let Some(axis) = free.axis_at(variable.column) {
                of_axes[variable.output][axis] = value;
            } else {
                terms.push((variable, value));
            }
        }
        for (output, of_axes) in of_axes.iter().enumerate() {
            for (&column, value) in free.places.iter().zip(free.coefficients(of_axes)) {
                terms.push((Variable { output, column }, value));
            }
        }
        for &(Variable { output, column }, value) in &terms {
            intercepts[output] -= value * self.design.means[column];
        }
        centre_across_outputs(&mut intercepts, self.loss.outputs());
        Solution { terms, intercepts, converged }
    }
}

/// The error for a matrix that could not be factored.
pub(crate) fn breakdown(_: Breakdown) -> Error {
    Error::fit("a Cholesky factorisation broke down", "standardise the features")
}

/// Adding the same to every class changes no probability, so their mean is made 0.
pub(super) fn centre_across_outputs(values: &mut [f64], outputs: usize) {
    if outputs == 1 {
        return;
    }
    let each = values.len() / outputs;
    for first in 0..each {
        let mean = values[first..].iter().step_by(each).sum::<f64>() / outputs as f64;
        values[first..].iter_mut().step_by(each).for_each(|cell| *cell -= mean);
    }
}
