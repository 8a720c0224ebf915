//! The hinge loss with its corner rounded off, of which the squared hinge is the extreme case.

use std::ops::Range;

use nestcv_numeric::Real;
use nestcv_numeric::vectorized;
use nestcv_numeric::vectors::{convert, dot};

/// The share of its curvature that a row keeps where its loss is straight. No solution depends on
/// it, and the total is then never 0.
const LEAST_CURVATURE: f64 = 1e-8;

/// A row's loss is 0 once its signed margin is at its `reach`. Short of that, the loss's slope
/// grows by 1 for every `width`, until it is `steepest`.
#[derive(Clone)]
pub(crate) struct Hinge {
    /// 1 or -1, for the side that each row belongs on.
    pub(super) signs: Vec<f64>,
    pub(super) weights: Vec<f64>,
    pub(super) reaches: Vec<f64>,
    pub(super) width: f64,
    pub(super) steepest: f64,
}

impl Hinge {
    /// `weight · max(0, 1 - sign · margin)²`.
    pub(crate) fn squared(signs: Vec<f64>, weights: Vec<f64>) -> Self {
        let reaches = vec![1.0; signs.len()];
        Self { signs, weights, reaches, width: 0.5, steepest: f64::INFINITY }
    }

    /// Fills in the residuals and curvatures of some `rows`, given their margins.
    #[inline(always)]
    pub(super) fn derive<T: Real>(
        &self,
        rows: Range<usize>,
        margins: &[T],
        [residuals, curvatures]: [&mut [T]; 2],
        [first, second, third]: &mut [Vec<T>; 3],
    ) {
        let signs = convert(&self.signs[rows.clone()], first);
        let weights = convert(&self.weights[rows.clone()], second);
        let reaches = convert(&self.reaches[rows], third);
        let (bend, steepest) = (T::nearest(1.0 / self.width), T::nearest(self.steepest));
        let straight = T::nearest(LEAST_CURVATURE);
        let inputs = margins.iter().zip(signs).zip(weights.iter().zip(reaches));
        let outputs = residuals.iter_mut().zip(curvatures);
        for (((&margin, &sign), (&weight, &reach)), (residual, curvature)) in inputs.zip(outputs) {
            let rising = (reach - sign * margin) * bend;
            let slope = if rising > T::zero() { rising } else { T::zero() };
            let slope = if slope < steepest { slope } else { steepest };
            *residual = -sign * weight * slope;
            *curvature = weight * if slope == rising { bend } else { straight };
        }
    }

    /// The rows that are on the bend of their loss, given the `curvatures` of all.
    pub(super) fn bent_rows(&self, curvatures: &[f64]) -> impl Iterator<Item = usize> {
        let is_bent = |&row: &usize| curvatures[row] > 0.5 * self.weights[row] / self.width;
        (0..curvatures.len()).filter(is_bent)
    }

    /// The loss along the line between two sets of margins.
    pub(super) fn segment(&self, from: &[f64], to: &[f64]) -> Segment<'_> {
        let bend = 1.0 / self.width;
        let shortfalls = |margins: &[f64]| {
            let rows = self.reaches.iter().zip(&self.signs).zip(margins);
            rows.map(|((reach, sign), margin)| (reach - sign * margin) * bend).collect()
        };
        let (from, to) = (shortfalls(from), shortfalls(to));
        Segment { hinge: self, from, to, terms: vec![0.0; self.signs.len()] }
    }
}

/// The loss along a step. It is known everywhere with no pass over the features.
pub(super) struct Segment<'a> {
    hinge: &'a Hinge,
    /// How many widths each row is short of its reach, at the two ends.
    from: Vec<f64>,
    to: Vec<f64>,
    terms: Vec<f64>,
}

impl Segment<'_> {
    /// By how much the loss rises more than the mean of its slopes at both ends says. Only rows that
    /// pass a joint of their loss add to that.
    pub(super) fn excess_rise(&mut self) -> f64 {
        let steepest = self.hinge.steepest;
        self.sum(|from, to| {
            let (early, late) = (from.max(0.0).min(steepest), to.max(0.0).min(steepest));
            (late - early) * (from - early + to - late) / 2.0
        })
    }

    /// The slope of the loss at this `share` of the way.
    pub(super) fn slope(&mut self, share: f64) -> f64 {
        let steepest = self.hinge.steepest;
        self.sum(|from, to| (from + share * (to - from)).max(0.0).min(steepest) * (to - from))
    }

    /// The weighted sum of a term for each row, in units of the loss.
    fn sum(&mut self, term: impl Fn(f64, f64) -> f64) -> f64 {
        vectorized(
            #[inline(always)]
            || {
                for (cell, (&from, &to)) in
                    self.terms.iter_mut().zip(self.from.iter().zip(&self.to))
                {
                    *cell = term(from, to);
                }
            },
        );
        self.hinge.width * dot(&self.terms, &self.hinge.weights)
    }
}
