//! The weights and intercepts of a training set's classes.

use ndarray::{Array1, Array2, ArrayView2, Axis, aview1, s};
use nestcv_core::{ColumnRole, Context, Dataset, Result};
use nestcv_numeric::linalg::add_product;

use super::always::Adjustment;
use super::ledoit_wolf;
use super::shrinkage::Shrinkage;
use super::within::{Found, Within};
use crate::linear::class_means::ClassMeans;

/// The scatter within classes is taken as the whole less that between them only while it is at
/// least this share of the whole in every column. The difference then keeps 12 digits.
const LEAST_WITHIN: f64 = 1e-4;

/// Gets a shrinkage's position, its weights (outputs by features) and its intercepts.
type Solved<'a> = dyn FnMut(usize, ArrayView2<f64>, Vec<f64>) + 'a;

/// Each output compares a class with a reference: of two classes the later with the earlier, and
/// otherwise each with the mean of all rows.
pub(super) struct Discriminants<'a> {
    train: &'a Dataset,
    classes: ClassMeans,
    /// Outputs by features: the class's mean less the reference.
    contrasts: Array2<f64>,
    /// Outputs by features: the point halfway between the two.
    midpoints: Array2<f64>,
    /// The outputs at those points, which come from the sizes of the classes.
    log_priors: Array1<f64>,
}

impl<'a> Discriminants<'a> {
    pub(super) fn new(train: &'a Dataset) -> Result<Self> {
        let classes = ClassMeans::of(train)?;
        let counts: Array1<f64> = classes.counts().into_iter().map(|count| count as f64).collect();
        let (first, reference, reference_count) = if counts.len() == 2 {
            (1, classes.means.row(0).to_owned(), counts[0])
        } else {
            (0, train.moments().mean.into(), counts.sum())
        };
        let contrasts = &classes.means.slice(s![first.., ..]) - &reference;
        let midpoints = 0.5 * &contrasts + &reference;
        let log_priors = (&counts.slice(s![first..]) / reference_count).ln();
        Ok(Self { train, classes, contrasts, midpoints, log_priors })
    }

    /// Solves for each of some `shrinkages` that [share work](Shrinkage::shares_work_with).
    pub(super) fn solve(
        &self,
        shrinkages: &[Shrinkage],
        cx: &Context,
        found: &mut Solved,
    ) -> Result<()> {
        let mut with_intercepts = |at, weights: ArrayView2<f64>| {
            let intercept = |output| {
                self.log_priors[output] - weights.row(output).dot(&self.midpoints.row(output))
            };
            found(at, weights, (0..weights.nrows()).map(intercept).collect());
        };
        if !self.train.features().has(ColumnRole::Always) {
            let within = match shrinkages[0] {
                Shrinkage::Share(_) => self.cheapest_within(cx)?,
                Shrinkage::Auto => Within::Deviations(self.deviations()),
            };
            return self.weights(within, &self.contrasts, shrinkages, cx, &mut with_intercepts);
        }
        let (adjustment, residuals) =
            Adjustment::fit(self.train, self.deviations(), self.contrasts.clone())?;
        let within = Within::Deviations(residuals);
        self.weights(within, &adjustment.contrasts, shrinkages, cx, &mut |at, weights| {
            with_intercepts(at, adjustment.all_weights(weights).view());
        })
    }

    fn weights(
        &self,
        within: Within,
        contrasts: &Array2<f64>,
        shrinkages: &[Shrinkage],
        cx: &Context,
        found: &mut Found,
    ) -> Result<()> {
        let rows = self.train.nrows();
        let shares: Vec<f64> = shrinkages.iter().filter_map(|it| it.positive_share()).collect();
        if contrasts.is_empty() {
            (0..shrinkages.len()).for_each(|at| found(at, contrasts.view()));
            return Ok(());
        }
        match within {
            Within::Deviations(deviations) if shrinkages[0] == Shrinkage::Auto => {
                ledoit_wolf::weights(deviations, &self.classes.counts(), contrasts, cx, found)
            }
            _ if shares.is_empty() => {
                found(0, within.unshrunk_weights(rows, contrasts)?.view());
                Ok(())
            }
            _ => within.shrunk_weights(rows, contrasts, &shares, cx, found),
        }
    }

    /// Each row less the mean of its class, class after class.
    fn deviations(&self) -> Array2<f64> {
        let mut deviations = self.train.features().subset(&self.classes.rows.concat()).into_array();
        let mut start = 0;
        for (rows, mean) in self.classes.rows.iter().zip(self.classes.means.rows()) {
            let mut of_class = deviations.slice_mut(s![start..start + rows.len(), ..]);
            of_class -= &mean;
            start += rows.len();
        }
        deviations
    }

    /// On a tall table, this comes from the scatter of all rows, which the inner folds share.
    fn cheapest_within(&self, cx: &Context) -> Result<Within> {
        let moments = self.train.moments();
        let mut squares = self.classes.within_squares.iter().zip(&moments.squares);
        let is_accurate = squares.all(|(within, whole)| *within >= LEAST_WITHIN * whole);
        if self.train.ncols() > self.train.nrows() || !is_accurate {
            return Ok(Within::Deviations(self.deviations()));
        }
        let mut scatter = self.train.scatter(cx)?.products;
        let shifts = &self.classes.means - &aview1(&moments.mean);
        let counts: Array1<f64> = self.classes.counts().iter().map(|&it| it as f64).collect();
        let taken_off = &shifts * &-counts.insert_axis(Axis(1));
        add_product(&mut scatter, taken_off.t(), shifts.view());
        Ok(Within::Scatter(scatter))
    }
}
