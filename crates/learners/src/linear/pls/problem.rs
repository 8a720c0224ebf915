//! All that partial least squares needs of a training set: `XᵀY`, and `XᵀX` times a vector, with
//! `X` and `Y` centred.

use ndarray::{Array1, Array2, ArrayView2, Axis, CowArray, Ix2, aview1, s};
use nestcv_core::{ColumnRole, Context, Dataset, Features, Result, Task};
use nestcv_numeric::linalg::product;
use nestcv_numeric::slices::{pieces, row};
use nestcv_numeric::span::Span;
use nestcv_numeric::vectors::{add_columns, dots};

use crate::linear::class_means::ClassMeans;
use crate::linear::partial::column_squares;
use crate::linear::path::breakdown;
use crate::linear::row_space::RowSpace;
use crate::output::class_signs;

/// Forming the cross-products pays while their side is at most this many times the components.
const SIDE_PER_COMPONENT: usize = 8;

/// The cells of the rows that are read twice while they are in the nearest cache.
const BLOCK_CELLS: usize = 2048;

/// A training set, in terms of variables that are the features or the axes of the rows' space.
pub(super) struct Problem<'a> {
    variables: Variables<'a>,
    products: Products<'a>,
    /// `YᵀX`: outputs by variables.
    pub(super) covariances: Array2<f64>,
    /// The sum of squares of each variable.
    pub(super) squares: Vec<f64>,
    /// That of each output.
    pub(super) target_squares: Array1<f64>,
    pub(super) target_means: Array1<f64>,
    /// The variables that are always kept.
    pub(super) always: Vec<usize>,
    /// Axes by variables: weighted sums that span those, which may be collinear.
    pub(super) always_axes: Array2<f64>,
}

enum Variables<'a> {
    Features { means: Array1<f64> },
    Axes(Box<RowSpace<'a>>),
}

/// `XᵀX`.
enum Products<'a> {
    Formed(Array2<f64>),
    /// Implied by the centred rows.
    OfRows(CowArray<'a, f64, Ix2>),
}

impl<'a> Problem<'a> {
    /// Lays `train` out for extracting so many `components` and then predicting `x`.
    pub(super) fn new(
        train: &'a Dataset,
        x: &Features,
        components: usize,
        cx: &Context,
    ) -> Result<Self> {
        let mut targets = if train.task() == Task::Regression {
            aview1(train.values()?).insert_axis(Axis(0)).to_owned()
        } else {
            class_signs(train)?
        };
        let target_means = targets.sum_axis(Axis(1)) / train.nrows() as f64;
        targets -= &target_means.view().insert_axis(Axis(1));
        let target_squares = targets.map_axis(Axis(1), |output| output.dot(&output));

        let moments = train.moments();
        let means = Array1::from(moments.mean.clone());
        let mut always = train.features().positions(ColumnRole::Always);
        let kept = train.features().select_columns(&always).into_array();
        let kept_means = means.select(Axis(0), &always);
        let (rows, columns) = (train.nrows(), train.ncols());
        let components = components.min(rows);
        let largest_side = (components + always.len()) * SIDE_PER_COMPONENT;

        let (variables, products, covariances, squares);
        if columns <= rows.min(largest_side) {
            let scatter = train.scatter(cx)?.products;
            covariances = if train.task() == Task::Regression {
                scatter.slice(s![columns.., ..columns]).to_owned()
            } else {
                class_covariances(train, &means)?
            };
            products = Products::Formed(scatter.slice(s![..columns, ..columns]).to_owned());
            (variables, squares) = (Variables::Features { means }, moments.squares);
        } else if rows <= largest_side && RowSpace::pays(train.features(), components) {
            let space = RowSpace::new(train.features(), &moments, x, cx)?;
            let mut coordinates = space.coordinates().t().as_standard_layout().into_owned();
            coordinates.slice_mut(s![.., ..always.len()]).assign(&(&kept - &kept_means));
            always = (0..always.len()).collect();
            covariances = product(targets.view(), coordinates.view());
            squares = column_squares(&coordinates).to_vec();
            products = Products::OfRows(coordinates.into());
            variables = Variables::Axes(Box::new(space));
        } else {
            // Standardised columns are centred already, to the last bit.
            let is_centred = means.iter().all(|&mean| mean == 0.0);
            let centred = if is_centred {
                CowArray::from(train.x())
            } else {
                (train.features().clone().into_array() - &means).into()
            };
            covariances = product(targets.view(), centred.view());
            products = Products::OfRows(centred);
            (variables, squares) = (Variables::Features { means }, moments.squares);
        }

        let mut always_axes = Array2::zeros((0, squares.len()));
        if !always.is_empty() {
            let span = Span::about(kept.view(), kept_means.view()).map_err(breakdown)?;
            always_axes = Array2::zeros((span.rank(), squares.len()));
            for (&variable, weights) in always.iter().zip(span.loadings.rows()) {
                always_axes.column_mut(variable).assign(&weights);
            }
        }
        Ok(Self {
            variables,
            products,
            covariances,
            squares,
            target_squares,
            target_means,
            always,
            always_axes,
        })
    }

    /// `XᵀX` times the `weights`.
    pub(super) fn times(&self, weights: &[f64]) -> Vec<f64> {
        let mut result = vec![0.0; weights.len()];
        match &self.products {
            Products::Formed(matrix) => {
                let rows: Vec<_> = (0..matrix.nrows()).map(|at| row(matrix, at)).collect();
                dots(&rows, 0, [weights], |at, [sum]| result[at] = sum);
            }
            Products::OfRows(centred) => {
                // The kernels take four rows at once.
                let height = (BLOCK_CELLS / weights.len()).max(1).next_multiple_of(4);
                let (mut rows, mut terms) = (Vec::new(), Vec::new());
                for block in pieces(0..centred.nrows(), height) {
                    rows.clear();
                    rows.extend(block.map(|at| row(centred, at)));
                    terms.clear();
                    dots(&rows, 0, [weights], |at, score| terms.push((rows[at], score)));
                    add_columns([&mut result], 0, &terms);
                }
            }
        }
        result
    }

    /// For each row of `rotations`, the scores of `x`, which are the rows that it was laid out for.
    pub(super) fn scores(&self, rotations: ArrayView2<f64>, x: ArrayView2<f64>) -> Array2<f64> {
        match &self.variables {
            Variables::Features { means } => {
                product(rotations, x.t()) - rotations.dot(means).insert_axis(Axis(1))
            }
            Variables::Axes(space) => product(rotations, space.new_rows.t()),
        }
    }

    /// Turns rows of coefficients of the variables into coefficients of the features.
    pub(super) fn expand(&self, coefficients: Array2<f64>, cx: &Context) -> Result<Array2<f64>> {
        match &self.variables {
            Variables::Features { .. } => Ok(coefficients),
            Variables::Axes(space) => space.expand(coefficients, cx),
        }
    }
}

/// `YᵀX` for the [`class_signs`], with no copy of the rows.
fn class_covariances(train: &Dataset, means: &Array1<f64>) -> Result<Array2<f64>> {
    let classes = ClassMeans::of(train)?;
    let mut covariances = &classes.means - means;
    for (mut covariance, count) in covariances.rows_mut().into_iter().zip(classes.counts()) {
        covariance *= 2.0 * count as f64;
    }
    // Of two classes, only the later has an output.
    let first = usize::from(classes.rows.len() == 2);
    Ok(covariances.slice(s![first.., ..]).to_owned())
}
