//! The coefficients that a solver finds for one penalty.

use ndarray::{Array2, ArrayView2, aview1};
use nestcv_core::Features;
use nestcv_numeric::linalg;

/// The coefficient of one column of the design in one output.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Variable {
    pub(crate) output: usize,
    pub(crate) column: usize,
}

/// The coefficients that are not 0, and an intercept for each output.
pub(crate) struct Solution {
    pub(crate) terms: Vec<(Variable, f64)>,
    pub(crate) intercepts: Vec<f64>,
    pub(crate) converged: bool,
}

impl Solution {
    /// One solution with an output for each of these, which have one each.
    pub(crate) fn side_by_side<'a>(parts: impl Iterator<Item = &'a Self>) -> Self {
        let mut whole = Self { terms: Vec::new(), intercepts: Vec::new(), converged: true };
        for (output, part) in parts.enumerate() {
            let moved =
                |&(variable, value): &(Variable, f64)| (Variable { output, ..variable }, value);
            whole.terms.extend(part.terms.iter().map(moved));
            whole.intercepts.extend(&part.intercepts);
            whole.converged &= part.converged;
        }
        whole
    }

    /// All coefficients, outputs by features.
    pub(crate) fn coefficients(&self, width: usize) -> Array2<f64> {
        let mut coefficients = Array2::zeros((self.intercepts.len(), width));
        for &(Variable { output, column }, value) in &self.terms {
            coefficients[[output, column]] = value;
        }
        coefficients
    }

    /// The margins or values of a table's rows, rows by outputs.
    pub(crate) fn outputs_of(&self, x: &Features) -> Array2<f64> {
        if x.is_sparse() {
            return x.weighted_sums(self.coefficients(x.ncols()).view()) + aview1(&self.intercepts);
        }
        self.outputs(x.par_view())
    }

    /// The same for dense rows.
    pub(crate) fn outputs(&self, x: ArrayView2<f64>) -> Array2<f64> {
        let intercepts = aview1(&self.intercepts);
        if 8 * self.terms.len() > x.ncols() * intercepts.len() {
            return linalg::product(x, self.coefficients(x.ncols()).t()) + intercepts;
        }
        let mut outputs = Array2::zeros((x.nrows(), intercepts.len()));
        for (mut sums, cells) in outputs.rows_mut().into_iter().zip(x.rows()) {
            self.terms.iter().for_each(|(v, value)| sums[v.output] += value * cells[v.column]);
        }
        outputs + intercepts
    }
}
