//! Extracts the components of NIPALS from cross-products, so that the table is never deflated
//! (the kernel algorithm of Dayal and MacGregor, 1997).
//!
//! Columns that are always kept come first, as components that every model has. The scores of later
//! components are uncorrelated with earlier ones, so those are components of the residuals.

use ndarray::{Array2, ArrayView2, aview1};
use nestcv_core::{Context, Error, Result};
use nestcv_numeric::linalg::{eigen, product};
use nestcv_numeric::slices::{row, row_mut};
use nestcv_numeric::vectors::{add_columns, add_scaled, dot, dots};

use super::problem::Problem;

/// A weighted sum is rounding error if its terms cancel to this share of their sums of squares.
const REDUNDANT: f64 = 1e-12;

/// A covariance is rounding error below this share of the terms that it is the difference of.
const NOISE: f64 = 1e-14;

pub(super) struct Components {
    /// For each component, the weights that give its scores from the centred variables. The
    /// training rows' scores are orthonormal.
    rotations: Array2<f64>,
    /// For each component, the variables' products with its scores.
    loadings: Array2<f64>,
    /// For each component, the outputs' products with its scores.
    target_loadings: Array2<f64>,
    /// How many of the components are those of the columns that are always kept.
    always: usize,
    /// Outputs by variables: the coefficients of the model of all the components.
    coefficients: Array2<f64>,
    /// Outputs by variables: the products of that model's residuals with the variables.
    covariances: Array2<f64>,
}

impl Components {
    /// As many as are `wanted`, or fewer if the rank runs out or nothing is left to explain.
    pub(super) fn extract(problem: &Problem, wanted: usize, cx: &Context) -> Result<Self> {
        let (outputs, variables) = problem.covariances.dim();
        let mut components = Self {
            rotations: Array2::zeros((0, variables)),
            loadings: Array2::zeros((0, variables)),
            target_loadings: Array2::zeros((0, outputs)),
            always: 0,
            coefficients: Array2::zeros((outputs, variables)),
            covariances: problem.covariances.clone(),
        };
        for axis in problem.always_axes.rows() {
            cx.check()?;
            components.add(axis.to_vec(), problem);
        }
        components.always = components.rotations.nrows();

        let spreads: Vec<f64> = problem.squares.iter().map(|squares| squares.sqrt()).collect();
        let mut earlier_weights = Array2::zeros((0, variables));
        for _ in 0..wanted.min(variables - problem.always.len()) {
            cx.check()?;
            if components.explains_all(problem, &spreads) {
                break;
            }
            let mut weights = leading_direction(&components.covariances)?;
            // In exact arithmetic these two steps change nothing. Without them, the rounding error
            // of a large column can outweigh a small one.
            for &variable in &problem.always {
                weights[variable] = 0.0;
            }
            project_out(&mut weights, &earlier_weights, &earlier_weights);
            if !normalise(&mut weights) {
                break;
            }
            push(&mut earlier_weights, &weights);
            if !components.add(weights, problem) {
                break;
            }
        }
        Ok(components)
    }

    /// Adds the component of these `weights`, unless the earlier ones leave only rounding error of it.
    fn add(&mut self, weights: Vec<f64>, problem: &Problem) -> bool {
        let mut rotation = weights;
        project_out(&mut rotation, &self.loadings, &self.rotations);
        let mut loading = problem.times(&rotation);
        let score_squares = dot(&rotation, &loading);
        if score_squares <= REDUNDANT * squares_of_terms(&rotation, &problem.squares) {
            return false;
        }
        let factor = score_squares.sqrt().recip();
        for cell in rotation.iter_mut().chain(&mut loading) {
            *cell *= factor;
        }
        let mut target_loading = Vec::new();
        for output in 0..self.covariances.nrows() {
            let slope = dot(row(&self.covariances, output), &rotation);
            add_scaled(row_mut(&mut self.covariances, output), -slope, &loading);
            add_scaled(row_mut(&mut self.coefficients, output), slope, &rotation);
            target_loading.push(slope);
        }
        push(&mut self.rotations, &rotation);
        push(&mut self.loadings, &loading);
        push(&mut self.target_loadings, &target_loading);
        true
    }

    /// Whether the model is least squares already: no variable covaries with its residuals.
    fn explains_all(&self, problem: &Problem, spreads: &[f64]) -> bool {
        (0..self.covariances.nrows()).all(|output| {
            let terms = squares_of_terms(row(&self.coefficients, output), &problem.squares);
            let noise = NOISE * (problem.target_squares[output].sqrt() + terms.sqrt());
            let mut covariances = row(&self.covariances, output).iter().zip(spreads);
            covariances.all(|(covariance, spread)| covariance.abs() <= noise * spread)
        })
    }

    /// How many of the components make up the model of this `size`.
    pub(super) fn in_model_of(&self, size: usize) -> usize {
        size.saturating_add(self.always).min(self.rotations.nrows())
    }

    /// Components by variables.
    pub(super) fn rotations(&self) -> ArrayView2<'_, f64> {
        self.rotations.view()
    }

    /// Components by outputs.
    pub(super) fn target_loadings(&self) -> ArrayView2<'_, f64> {
        self.target_loadings.view()
    }

    /// Outputs by variables.
    pub(super) fn into_coefficients(self) -> Array2<f64> {
        self.coefficients
    }
}

/// The weights of the variables whose sum covaries most with the outputs, at any length.
fn leading_direction(covariances: &Array2<f64>) -> Result<Vec<f64>> {
    if covariances.nrows() == 1 {
        return Ok(row(covariances, 0).to_vec());
    }
    let (_, mixes) = eigen(product(covariances.view(), covariances.t()).view())
        .ok_or_else(|| Error::fit("the covariances overflowed", "standardise the features"))?;
    let mut weights = vec![0.0; covariances.ncols()];
    for (output, &share) in mixes.row(0).iter().enumerate() {
        add_scaled(&mut weights, share, row(covariances, output));
    }
    Ok(weights)
}

/// Takes each row of `directions` off the `vector`, times the vector's product with the same row
/// of `measures`.
fn project_out(vector: &mut [f64], measures: &Array2<f64>, directions: &Array2<f64>) {
    let measures: Vec<_> = (0..measures.nrows()).map(|at| row(measures, at)).collect();
    let mut terms = Vec::with_capacity(measures.len());
    dots(&measures, 0, [&*vector], |at, [sum]| terms.push((row(directions, at), [-sum])));
    add_columns([vector], 0, &terms);
}

/// Scales the largest cell to 1 first, so that no square overflows. False if all are 0.
fn normalise(vector: &mut [f64]) -> bool {
    let largest = vector.iter().fold(0.0, |largest, cell| cell.abs().max(largest));
    if largest < f64::MIN_POSITIVE {
        return false;
    }
    let mut scale_by = |factor: f64| {
        vector.iter_mut().for_each(|cell| *cell *= factor);
        dot(vector, vector)
    };
    let squares = scale_by(largest.recip());
    scale_by(squares.sqrt().recip());
    true
}

/// What the sum of squares of a weighted sum would be if its variables were uncorrelated.
fn squares_of_terms(weights: &[f64], squares: &[f64]) -> f64 {
    let squared: Vec<f64> = weights.iter().map(|weight| weight * weight).collect();
    dot(&squared, squares)
}

fn push(matrix: &mut Array2<f64>, row: &[f64]) {
    matrix.push_row(aview1(row)).expect("the row has a cell for each column");
}
