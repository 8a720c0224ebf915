//! The loss as a function of the rows' margins, with the first two derivatives.

use std::ops::Range;

use ndarray::{Array2, aview1};
use nestcv_numeric::Real;
use nestcv_numeric::padded::Padded;
use nestcv_numeric::slices::{row, row_mut};
use nestcv_numeric::vectorized;
use nestcv_numeric::vectors::{add_scaled, convert, dot, zip_with};

use super::design_matrix::Precision;
use super::hinge::Hinge;
use super::partial_likelihood::{Coupling, PartialLikelihood};

/// The most rows that [`Loss::derive`] takes at once.
pub(super) const TILE: usize = 512;

pub(crate) enum Loss {
    /// Half the squared distance from a centred target.
    Squares(Vec<f64>),
    /// Weighted log loss. Two classes have one margin, for the later class; more have one each.
    Log {
        /// Each row's class, from 0 with none left out. Floats compare in vector registers.
        labels: Vec<f64>,
        weights: Vec<f64>,
        /// The summed weight of each class.
        totals: Vec<f64>,
    },
    /// For two classes, with one margin.
    Hinge(Hinge),
    /// For times to an event. Unlike the others it is no sum over rows, so it takes all at once.
    Cox(PartialLikelihood),
}

/// The loss at some coefficients. The matrices have a row for each output, but a pass in single
/// precision leaves the derivatives of the log loss to `Problem::with_derivatives`.
#[derive(Clone)]
pub(crate) struct Point {
    pub(super) margins: Array2<f64>,
    /// First derivatives by the margins.
    pub(super) residuals: Array2<f64>,
    /// Second derivatives by the margins or, for Cox's loss, the weights in its `coupling`.
    pub(super) curvatures: Array2<f64>,
    /// How Cox's loss joins the rows. It is empty for the others.
    pub(super) coupling: Coupling,
    /// The sum of the `curvatures`.
    pub(crate) curvature: f64,
    /// First derivatives by the variables.
    pub(crate) gradient: Vec<f64>,
    /// How the features were read.
    pub(crate) precision: Precision,
}

/// Some rows on their way through a pass. The tables have a row for each output.
pub(super) struct Tile<T> {
    pub(super) margins: Padded<T>,
    pub(super) residuals: Padded<T>,
    pub(super) curvatures: Padded<T>,
    /// Room for what the loss knows of the rows, such as their labels and weights.
    given: [Vec<T>; 3],
}

impl<T: Real> Tile<T> {
    pub(super) fn new(outputs: usize, rows: usize) -> Self {
        let [margins, residuals, curvatures] = [(); 3].map(|()| Padded::zeros(outputs, rows));
        Self { margins, residuals, curvatures, given: [(); 3].map(|()| vec![T::zero(); rows]) }
    }

    /// The sum of the curvatures in the first so many `rows`.
    pub(super) fn curvature(&self, rows: usize) -> f64 {
        let of_output = |output| aview1(&self.curvatures.row(output)[..rows]).sum().into();
        (0..self.curvatures.rows()).map(of_output).sum::<f64>()
    }
}

impl Loss {
    /// A good intercept for each output when no feature is used. Squares need none.
    pub(crate) fn intercepts(&self) -> Vec<f64> {
        match self {
            Self::Squares(_) => Vec::new(),
            Self::Hinge(_) | Self::Cox(_) => vec![0.0],
            Self::Log { totals, .. } if totals.len() == 2 => vec![(totals[1] / totals[0]).ln()],
            Self::Log { totals, .. } => totals.iter().map(|total| total.ln()).collect(),
        }
    }

    pub(crate) fn outputs(&self) -> usize {
        match self {
            Self::Log { totals, .. } if totals.len() > 2 => totals.len(),
            _ => 1,
        }
    }

    pub(crate) fn total_weight(&self) -> f64 {
        match self {
            Self::Squares(targets) => targets.len() as f64,
            Self::Log { totals, .. } => totals.iter().sum(),
            Self::Hinge(hinge) => hinge.weights.iter().sum(),
            Self::Cox(likelihood) => likelihood.event_count,
        }
    }

    /// The size of the numbers from which the residuals are worked out, to judge their rounding.
    pub(super) fn residual_scale(&self, point: &Point) -> f64 {
        let cells = match self {
            Self::Squares(targets) => targets,
            Self::Cox(likelihood) => return likelihood.event_count.sqrt(),
            Self::Log { .. } | Self::Hinge(_) => point.residuals.as_slice().expect("row-major"),
        };
        (dot(cells, cells) / self.outputs() as f64).sqrt()
    }

    /// Fills in the residuals and curvatures of a tile of `rows`, given its margins.
    pub(super) fn derive<T: Real>(&self, rows: Range<usize>, tile: &mut Tile<T>) {
        let Tile { margins, residuals, curvatures, given } = tile;
        match self {
            Self::Cox(_) => unreachable!("it is not taken in tiles"),
            Self::Hinge(hinge) => vectorized(
                #[inline(always)]
                || {
                    let derivatives = [residuals.row_mut(0), curvatures.row_mut(0)];
                    hinge.derive(rows, margins.row(0), derivatives, given);
                },
            ),
            Self::Squares(targets) => {
                let targets = convert(&targets[rows], &mut given[0]);
                zip_with(residuals.row_mut(0), margins.row(0), targets, |to, fit, y| *to = fit - y);
                curvatures.row_mut(0).fill(T::one());
            }
            Self::Log { labels, weights, totals } => {
                let [first, second, _] = given;
                let (labels, weights) =
                    (convert(&labels[rows.clone()], first), convert(&weights[rows], second));
                vectorized(
                    #[inline(always)]
                    || match totals.len() {
                        2 => sigmoids(
                            labels,
                            weights,
                            margins.row(0),
                            residuals.row_mut(0),
                            curvatures.row_mut(0),
                        ),
                        _ => softmax(labels, weights, margins, residuals, curvatures),
                    },
                );
            }
        }
    }

    /// Sets `cells` to the second derivatives of `rows` by the margins of two outputs.
    pub(super) fn coupling(
        &self,
        point: &Point,
        outputs: [usize; 2],
        rows: Range<usize>,
        cells: &mut [f64],
    ) {
        match self {
            Self::Log { labels, weights, .. } if outputs[0] != outputs[1] => {
                let (labels, weights) = (&labels[rows.clone()], &weights[rows.clone()]);
                let [one, other] = outputs.map(|k| &row(&point.residuals, k)[rows.clone()]);
                let rows = labels.iter().zip(weights).zip(one.iter().zip(other));
                for (cell, ((&label, &weight), (one, other))) in cells.iter_mut().zip(rows) {
                    let truth = |output: usize| if label == output as f64 { weight } else { 0.0 };
                    *cell = -(one + truth(outputs[0])) * (other + truth(outputs[1])) / weight;
                }
            }
            _ => cells.copy_from_slice(&row(&point.curvatures, outputs[0])[rows]),
        }
    }

    /// Sets `bent` to the change in one output's residuals that a small `shift` of its margins makes.
    pub(super) fn bend_output(
        &self,
        point: &Point,
        output: usize,
        shift: &[f64],
        bent: &mut [f64],
    ) {
        if let Self::Cox(likelihood) = self {
            likelihood.bend(&point.coupling, row(&point.curvatures, 0), [shift], [bent]);
        } else {
            zip_with(bent, shift, row(&point.curvatures, output), |to, x, weight| *to = x * weight);
        }
    }

    /// The change in the residuals that small `shifts` of the margins make.
    pub(super) fn bend(&self, point: &Point, mut shifts: Array2<f64>) -> Array2<f64> {
        let (labels, weights) = match self {
            Self::Squares(_) => return shifts,
            Self::Cox(_) => {
                let mut bent = Array2::zeros(shifts.dim());
                self.bend_output(point, 0, row(&shifts, 0), row_mut(&mut bent, 0));
                return bent;
            }
            Self::Log { labels, weights, .. } if shifts.nrows() > 1 => (labels, weights),
            Self::Log { .. } | Self::Hinge(_) => return shifts * &point.curvatures,
        };
        // Only shifts against the row's own class count. That class then balances the others.
        let own: Vec<f64> =
            labels.iter().enumerate().map(|(i, &k)| shifts[[k as usize, i]]).collect();
        let mut mean = vec![0.0; own.len()];
        for class in 0..shifts.nrows() {
            let shifts = row_mut(&mut shifts, class);
            add_scaled(shifts, -1.0, &own);
            zip_with(&mut mean, shifts, row(&point.residuals, class), |to, shift, r| {
                *to += shift * r
            });
        }
        mean.iter_mut().zip(weights).for_each(|(mean, weight)| *mean /= weight);
        for class in 0..shifts.nrows() {
            let (shifts, residuals) = (row_mut(&mut shifts, class), row(&point.residuals, class));
            zip_with(shifts, &mean, residuals, |shift, mean, r| *shift = r * (*shift - mean));
        }
        for (i, &class) in labels.iter().enumerate() {
            shifts[[class as usize, i]] -= weights[i] * mean[i];
        }
        shifts
    }
}

/// The residual and the curvature of one row of two classes.
#[inline(always)]
pub(super) fn sigmoid<T: Real>(label: T, weight: T, margin: T) -> (T, T) {
    let sign = T::one() - (label + label);
    let odds = (-margin.abs()).inline_exp();
    let likelier = (T::one() + odds).recip();
    let wrong = if sign * margin > T::zero() { likelier } else { odds * likelier };
    (sign * weight * wrong, weight * odds * likelier * likelier)
}

#[inline(always)]
fn sigmoids<T: Real>(
    labels: &[T],
    weights: &[T],
    margins: &[T],
    residuals: &mut [T],
    curvatures: &mut [T],
) {
    let inputs = margins.iter().zip(labels).zip(weights);
    let outputs = residuals.iter_mut().zip(curvatures);
    for (((&margin, &label), &weight), (residual, curvature)) in inputs.zip(outputs) {
        (*residual, *curvature) = sigmoid(label, weight, margin);
    }
}

/// The probability of being wrong is summed from the other classes, since `1 - p` would lose its
/// digits on rows that are far from any boundary.
#[inline(always)]
fn softmax<T: Real>(
    labels: &[T],
    weights: &[T],
    margins: &Padded<T>,
    residuals: &mut Padded<T>,
    curvatures: &mut Padded<T>,
) {
    let (mut top, mut total, mut wrong) =
        ([T::min_value(); TILE], [T::zero(); TILE], [T::zero(); TILE]);
    for class in 0..margins.rows() {
        for (top, &margin) in top.iter_mut().zip(margins.row(class)) {
            *top = if margin > *top { margin } else { *top };
        }
    }
    for class in 0..margins.rows() {
        let inputs = margins.row(class).iter().zip(&top).zip(labels);
        let outputs = residuals.row_mut(class).iter_mut().zip(&mut total).zip(&mut wrong);
        let class = T::nearest(class as f64);
        for (((&margin, &top), &label), ((odds, total), wrong)) in inputs.zip(outputs) {
            *odds = (margin - top).inline_exp();
            *total += *odds;
            *wrong += if label == class { T::zero() } else { *odds };
        }
    }
    let shares = &mut total[..labels.len()];
    shares.iter_mut().for_each(|total| *total = total.recip());
    for class in 0..margins.rows() {
        let inputs = labels.iter().zip(weights).zip(shares.iter().zip(&wrong));
        let outputs = residuals.row_mut(class).iter_mut().zip(curvatures.row_mut(class));
        let class = T::nearest(class as f64);
        for (((&label, &weight), (&share, &wrong)), (residual, curvature)) in inputs.zip(outputs) {
            let (probability, wrong) = (*residual * share, wrong * share);
            let own = label == class;
            *residual = weight * if own { -wrong } else { probability };
            *curvature = weight * probability * if own { wrong } else { T::one() - probability };
        }
    }
}
