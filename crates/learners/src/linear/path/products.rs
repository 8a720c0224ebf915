//! The two products with the columns of some variables, whether the design is dense or sparse.

use ndarray::Array2;
use nestcv_numeric::slices::{row, row_mut};
use nestcv_numeric::sparse::sum;
use nestcv_numeric::vectors::{add_columns, add_scaled, dots};

use super::problem::{OutputColumns, Problem};
use super::solution::Variable;

impl Problem<'_> {
    /// The margins, outputs by rows, where `variables` have these `values` and all others are 0.
    pub(super) fn margins(&self, variables: &[Variable], values: &[f64]) -> Array2<f64> {
        let mut margins = Array2::zeros((self.loss.outputs(), self.design.rows()));
        self.add_margins(variables, values, &mut margins);
        margins
    }

    /// Adds the same to `margins`.
    pub(super) fn add_margins(
        &self,
        variables: &[Variable],
        values: &[f64],
        margins: &mut Array2<f64>,
    ) {
        let Some(table) = &self.design.sparse else {
            for (output, group) in self.groups::<f64>(variables).iter().enumerate() {
                let terms =
                    group.columns.iter().zip(&group.places).map(|(&it, &i)| (it, [values[i]]));
                let terms: Vec<_> = terms.filter(|(_, value)| *value != [0.0]).collect();
                add_columns([row_mut(margins, output)], 0, &terms);
            }
            return;
        };
        let mut by_output = vec![Vec::new(); margins.nrows()];
        for (variable, &value) in variables.iter().zip(values) {
            let coefficients = &mut by_output[variable.output];
            if coefficients.is_empty() {
                *coefficients = vec![0.0; table.offsets.len()];
            }
            coefficients[variable.column] = value;
        }
        for (output, coefficients) in by_output.iter().enumerate() {
            if !coefficients.is_empty() {
                add_scaled(row_mut(margins, output), 1.0, &table.times(coefficients));
            }
        }
    }

    /// The dot product of each variable's column with its output's row of `vectors`.
    pub(super) fn products(&self, variables: &[Variable], vectors: &Array2<f64>) -> Vec<f64> {
        let outputs = 0..vectors.nrows();
        let Some(table) = &self.design.sparse else {
            let mut products = vec![0.0; variables.len()];
            for (output, OutputColumns { places, columns }) in outputs.zip(self.groups(variables)) {
                dots::<f64, 1>(&columns, 0, [row(vectors, output)], |i, [sum]| {
                    products[places[i]] = sum;
                });
            }
            return products;
        };
        if table.is_wide() && variables.len() > vectors.len() {
            let all: Vec<_> = outputs.map(|k| table.weighted_sum(row(vectors, k))).collect();
            return variables.iter().map(|it| all[it.output][it.column]).collect();
        }
        let sums: Vec<f64> = outputs.map(|output| sum(row(vectors, output))).collect();
        let product = |&Variable { output, column }: &Variable| {
            table.column(column).dot(row(vectors, output)) + table.offsets[column] * sums[output]
        };
        variables.iter().map(product).collect()
    }
}
