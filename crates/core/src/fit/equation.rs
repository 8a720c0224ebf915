//! Linear models as equations, which can be rewritten in the columns that the user gave.

use ndarray::{Array1, Array2, ArrayView2};

use crate::Prediction;

/// A model whose prediction follows from weighted sums of its features.
pub trait Linear {
    /// Its sums. Regression has one, and survival one: the risk score. So have two classes, and it
    /// rises towards the later one. More classes have one each.
    fn equation(&self) -> Equation;

    /// The prediction for rows that have these `sums`, rows by sums.
    fn predict_sums(&self, sums: ArrayView2<f64>) -> Prediction;
}

/// One or more sums: each an intercept, plus a weight times each numeric cell, plus a weight for
/// the level of each categorical cell.
///
/// ```
/// use nestcv_core::{Equation, ndarray::array};
///
/// let equation = Equation::new(array![[2.0, -1.0]], array![5.0]);
/// assert!(equation.levels.is_empty());
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Equation {
    /// The weights of the numeric columns, sums by columns. A categorical column has 0.
    pub weights: Array2<f64>,
    /// The intercept of each sum.
    pub intercepts: Array1<f64>,
    /// The weights of the levels of the categorical columns.
    pub levels: Vec<LevelWeights>,
}

/// What a row adds to each sum of an [`Equation`] by having one level.
#[derive(Clone, Debug, PartialEq)]
pub struct LevelWeights {
    /// The position of the categorical column.
    pub column: usize,
    /// The name of the level.
    pub level: String,
    /// The weight in each sum.
    pub weights: Array1<f64>,
}

impl Equation {
    /// An equation in numeric columns alone.
    pub fn new(weights: Array2<f64>, intercepts: Array1<f64>) -> Self {
        Self { weights, intercepts, levels: Vec::new() }
    }
}
