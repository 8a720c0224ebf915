//! The residuals of one output of a quadratic model, as one coefficient after another moves.

use nestcv_numeric::slices::row;
use nestcv_numeric::sparse::{SparseMatrix, sum};
use nestcv_numeric::vectors::{add_scaled, dot};

use super::loss::Point;
use super::problem::Problem;

pub(super) struct Coordinates<'a> {
    problem: &'a Problem<'a>,
    point: &'a Point,
    output: usize,
    residuals: &'a mut [f64],
    columns: Columns<'a>,
    /// The change in the residuals for a unit step in the latest column, if that is stored in full.
    bent: Vec<f64>,
}

enum Columns<'a> {
    Dense,
    /// A column's offset moves every residual, in proportion to its curvature. Those moves are only
    /// added up, as `owed`, so a step takes time in proportion to the column's stored cells.
    ///
    /// For Cox's loss the curvatures alone overstate the Hessian, which only shortens the steps.
    Sparse {
        table: &'a SparseMatrix,
        owed: f64,
        residual_sum: f64,
        curvature_sum: f64,
    },
}

impl<'a> Coordinates<'a> {
    pub(super) fn new(
        problem: &'a Problem<'a>,
        point: &'a Point,
        output: usize,
        residuals: &'a mut [f64],
    ) -> Self {
        let columns = match &problem.design.sparse {
            None => Columns::Dense,
            Some(table) => Columns::Sparse {
                table,
                owed: 0.0,
                residual_sum: sum(residuals),
                curvature_sum: sum(row(&point.curvatures, output)),
            },
        };
        Self { problem, point, output, bent: vec![0.0; residuals.len()], residuals, columns }
    }

    /// Whether the residuals that it was given are up to date.
    pub(super) fn is_settled(&self) -> bool {
        matches!(self.columns, Columns::Dense)
    }

    /// Moves the coefficient of column `j` by what `choose` makes of its slope and its curvature.
    pub(super) fn step(&mut self, j: usize, choose: impl FnOnce(f64, f64) -> f64) {
        let (residuals, bent) = (&mut *self.residuals, &mut self.bent);
        match &mut self.columns {
            Columns::Dense => {
                let column = self.problem.design.column(j);
                self.problem.loss.bend_output(self.point, self.output, column, bent);
                let change = choose(dot(column, residuals), dot(column, bent));
                add_scaled(residuals, change, bent);
            }
            Columns::Sparse { table, owed, residual_sum, curvature_sum } => {
                let (column, offset) = (table.column(j), table.offsets[j]);
                let curvatures = row(&self.point.curvatures, self.output);
                let (is_full, mut weighted, mut squares) =
                    (column.values.len() == bent.len(), 0.0, 0.0);
                if is_full {
                    column.multiply(curvatures, bent);
                    (weighted, squares) = (sum(bent), dot(column.values, bent));
                } else {
                    for (i, cell) in column.iter() {
                        weighted += curvatures[i] * cell;
                        squares += curvatures[i] * cell * cell;
                    }
                }
                let bent_sum = weighted + offset * *curvature_sum;
                let slope = column.dot(residuals) + *owed * weighted + offset * *residual_sum;
                let change = choose(slope, squares + offset * (weighted + bent_sum));
                if is_full {
                    add_scaled(residuals, change, bent);
                } else if change != 0.0 {
                    column
                        .iter()
                        .for_each(|(i, cell)| residuals[i] += change * curvatures[i] * cell);
                }
                *owed += change * offset;
                *residual_sum += change * bent_sum;
            }
        }
    }
}
