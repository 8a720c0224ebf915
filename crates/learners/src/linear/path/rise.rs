//! How much the loss differs between two points, for the line search.

use std::ops::Range;

use ndarray::Array2;
use nestcv_numeric::exp::exp;
use nestcv_numeric::slices::{pieces, row};
use nestcv_numeric::vectorized;
use nestcv_numeric::vectors::zip_with;

use super::loss::{Loss, Point, TILE};
use super::slabs::{EXPONENTIAL, each, slab_rows};

impl Loss {
    /// The rise in the loss between two points. Their gradients put it at `if_quadratic`, which has
    /// less rounding error than a difference of losses, and so is used wherever it is close.
    pub(super) fn rise(&self, from: &Point, to: &Point, if_quadratic: f64) -> f64 {
        match self {
            Self::Squares(_) => if_quadratic,
            Self::Hinge(hinge) => {
                let mut segment = hinge.segment(row(&from.margins, 0), row(&to.margins, 0));
                if_quadratic + segment.excess_rise()
            }
            Self::Log { .. } | Self::Cox(_) if are_near(&from.margins, &to.margins) => if_quadratic,
            Self::Cox(likelihood) => {
                let loss = |point: &Point| likelihood.loss(row(&point.margins, 0), &point.coupling);
                loss(to) - loss(from)
            }
            Self::Log { labels, weights, .. } => {
                let of_tile = |rows: Range<usize>| -> f64 {
                    let [from, to] = [from, to].map(|it| log_losses(&it.margins, labels, &rows));
                    weights[rows]
                        .iter()
                        .zip(to)
                        .zip(from)
                        .map(|((w, to), from)| w * (to - from))
                        .sum()
                };
                let slabs = pieces(0..labels.len(), slab_rows(EXPONENTIAL * self.outputs()));
                each(slabs.collect(), |slab| pieces(slab, TILE).map(of_tile).sum::<f64>())
                    .iter()
                    .sum()
            }
        }
    }
}

/// Whether no margin differs by more than 1, so that the loss is about quadratic between them.
pub(super) fn are_near(from: &Array2<f64>, to: &Array2<f64>) -> bool {
    let [from, to] = [from, to].map(|margins| margins.as_slice().expect("row-major"));
    vectorized(
        #[inline(always)]
        || from.iter().zip(to).fold(true, |near, (from, to)| near & ((to - from).abs() <= 1.0)),
    )
}

/// The log loss of each of the `rows`, to full relative precision however small it is.
fn log_losses(margins: &Array2<f64>, labels: &[f64], rows: &Range<usize>) -> Vec<f64> {
    let labels = &labels[rows.clone()];
    let of_class = |class: usize| &row(margins, class)[rows.clone()];
    if margins.nrows() == 1 {
        let mut losses = vec![0.0; rows.len()];
        zip_with(
            &mut losses,
            labels,
            of_class(0),
            #[inline(always)]
            |loss, label, margin| {
                *loss = ((1.0 - 2.0 * label) * margin).max(0.0) + ln_1p(exp(-margin.abs()));
            },
        );
        return losses;
    }
    let (mut tops, mut wrong) = (vec![f64::MIN; rows.len()], vec![0.0; rows.len()]);
    for class in 0..margins.nrows() {
        zip_with(&mut tops, of_class(class), labels, |top, margin, _| *top = top.max(margin));
    }
    for class in 0..margins.nrows() {
        let given = of_class(class).iter().zip(&tops).zip(labels);
        vectorized(
            #[inline(always)]
            || {
                for (wrong, ((margin, top), &label)) in wrong.iter_mut().zip(given) {
                    let odds = exp(margin - top);
                    *wrong += if label == class as f64 { 0.0 } else { odds };
                }
            },
        );
    }
    let loss = |i: usize| {
        let lead = tops[i] - margins[[labels[i] as usize, rows.start + i]];
        lead + (wrong[i] + (exp(-lead) - 1.0)).ln_1p()
    };
    (0..rows.len()).map(loss).collect()
}

/// `ln(1 + x)` for `x` from 0 to 1, as `2 atanh(x / (2 + x))`. Unlike the library's, it vectorises.
#[inline(always)]
fn ln_1p(x: f64) -> f64 {
    let z = x / (2.0 + x);
    // With `z` at most a third, later terms are below rounding.
    let mut series = 0.0;
    for term in (0..16).rev() {
        series = series * (z * z) + 2.0 / f64::from(2 * term + 1);
    }
    z * series
}

#[test]
fn ln_1p_is_the_librarys() {
    for x in [0.0, 1e-300, 1e-17, 1e-5, 0.3, 0.9, 1.0_f64] {
        assert!((ln_1p(x) - x.ln_1p()).abs() <= 4.0 * f64::EPSILON * x, "{x}");
    }
}
