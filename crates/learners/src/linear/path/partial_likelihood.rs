//! Cox's loss: minus the log of the partial likelihood (Cox, 1972).
//!
//! Rows come latest first, so the rows at risk at an event are those up to some row. Each event adds
//! `ln Σ exp(margin)` over that set, less its own margin. That is Breslow's rule for ties. In Efron's
//! (1977), the `k`th of `d` tied events counts the tied rows `k / d` times, which is a mixture of the
//! sets that end before and after them.
//!
//! Every derivative takes one pass down the rows and one back up.

use std::ops::Range;

use nestcv_numeric::exp::exp;
use nestcv_numeric::vectorized;
use nestcv_numeric::vectors::dot;

use super::risk_sets::RiskSets;

/// Which rows had an event, and who was at risk then.
#[derive(Clone)]
pub(crate) struct PartialLikelihood {
    /// For each time with an event, the latest first, the rows that had one.
    event_rows: Vec<Range<usize>>,
    is_efron: bool,
    /// 1 for a row that had an event, and 0 for one that was censored.
    events: Vec<f64>,
    pub(super) event_count: f64,
    /// For each row, the events whose risk set it ends. Those of `efron_ties` are left out.
    endings: Vec<f64>,
    /// The rows of each time that has several events, under Efron's rule.
    efron_ties: Vec<Range<usize>>,
}

/// What the Hessian at some margins is made of.
///
/// It is a weighted sum of squares, of each row's distance from the mean of the rows before it. The
/// weights are a point's `curvatures`.
#[derive(Clone, Default)]
pub(super) struct Coupling {
    sets: RiskSets,
    /// For each of Efron's ties, the weight of one more square: how far its rows move that mean.
    tie_weights: Vec<f64>,
}

impl PartialLikelihood {
    /// Takes the rows that had an event, time by time. Every row before them was at risk then.
    pub(crate) fn new(rows: usize, event_rows: &[Range<usize>], is_efron: bool) -> Self {
        let (mut events, mut endings) = (vec![0.0; rows], vec![0.0; rows]);
        let mut efron_ties = Vec::new();
        for tied in event_rows {
            events[tied.clone()].fill(1.0);
            if is_efron && tied.len() > 1 {
                efron_ties.push(tied.clone());
            } else {
                endings[tied.end - 1] = tied.len() as f64;
            }
        }
        let (event_rows, event_count) = (event_rows.to_vec(), events.iter().sum());
        Self { event_rows, is_efron, events, event_count, endings, efron_ties }
    }

    /// Fills in the `residuals`, which are each row's expected events less its own, and the
    /// `weights` of the Hessian's squares.
    pub(super) fn derive(
        &self,
        margins: &[f64],
        residuals: &mut [f64],
        weights: &mut [f64],
    ) -> Coupling {
        let sets = RiskSets::new(margins);
        let mut endings = self.endings.clone();
        let mut tie_weights = Vec::with_capacity(self.efron_ties.len());
        for tied in &self.efron_ties {
            let (mut after, mut before, mut weight) = (0.0, 0.0, 0.0);
            for [shorter, longer] in mixtures(&sets, tied) {
                let per_total = (shorter + longer).recip();
                before += shorter * per_total;
                after += longer * per_total;
                weight += shorter * longer * per_total * per_total;
            }
            endings[tied.end - 1] += after;
            if tied.start > 0 {
                endings[tied.start - 1] += before;
            }
            tie_weights.push(weight);
        }

        // For now, `weights` holds the hazard that the risk sets after each row's own add up to.
        let (mut hazard, mut unit) = (0.0, f64::INFINITY);
        for stretch in sets.stretches.iter().rev() {
            (hazard, unit) = (hazard * exp(stretch.top - unit), stretch.top);
            let rows = stretch.rows.clone();
            let steps = endings[rows.clone()].iter().zip(&sets.inverses[rows.clone()]);
            for (later, (ending, inverse)) in weights[rows].iter_mut().zip(steps).rev() {
                *later = hazard;
                hazard += ending * inverse;
            }
        }
        vectorized(
            #[inline(always)]
            || {
                let rows = margins.len();
                let [inverses, shares, rests, endings, events] =
                    [&sets.inverses, &sets.shares, &sets.rests, &endings, &self.events]
                        .map(|all| &all[..rows]);
                let (residuals, weights) = (&mut residuals[..rows], &mut weights[..rows]);
                for i in 0..rows {
                    // The events that the rows of this set are expected to have in the larger ones.
                    let later = weights[i] / inverses[i];
                    // In this form, a residual keeps its digits when the share nears 1.
                    residuals[i] =
                        shares[i] * (endings[i] - events[i] + later) - rests[i] * events[i];
                    weights[i] = shares[i] * rests[i] * (endings[i] + later);
                }
            },
        );
        Coupling { sets, tie_weights }
    }

    /// Sets `bent` to the Hessian times each of the `shifts` of the margins. Several take little
    /// longer than one, since each row has to wait for the sums of the last.
    pub(super) fn bend<const N: usize>(
        &self,
        Coupling { sets, tie_weights }: &Coupling,
        weights: &[f64],
        shifts: [&[f64]; N],
        bent: [&mut [f64]; N],
    ) {
        let count = weights.len();
        let (shifts, mut bent) =
            (shifts.map(|all| &all[..count]), bent.map(|all| &mut all[..count]));
        let (shares, rests) = (&sets.shares[..count], &sets.rests[..count]);
        let weigh_distances =
            |rows: Range<usize>, mut means: [f64; N], bent: &mut [&mut [f64]; N]| {
                for row in rows.start..rows.end.min(count) {
                    let (share, rest, weight) = (shares[row], rests[row], weights[row]);
                    for k in 0..N {
                        let shift = shifts[k][row];
                        bent[k][row] = weight * (shift - means[k]);
                        means[k] = rest * means[k] + share * shift;
                    }
                }
                means
            };

        let (mut done, mut means) = (0, [0.0; N]);
        for (tied, tie_weight) in self.efron_ties.iter().zip(tie_weights) {
            let before = weigh_distances(done..tied.start, means, &mut bent);
            (done, means) = (tied.end, weigh_distances(tied.clone(), before, &mut bent));
            for k in 0..N {
                let pull = tie_weight * (means[k] - before[k]);
                for (cell, share) in bent[k][tied.clone()].iter_mut().zip(&shares[tied.clone()]) {
                    *cell += pull * share;
                }
            }
        }
        weigh_distances(done..count, means, &mut bent);

        // The transpose of taking distances.
        let mut sums = [0.0; N];
        for row in (0..count).rev() {
            let (share, rest) = (shares[row], rests[row]);
            for k in 0..N {
                let cell = bent[k][row];
                bent[k][row] = cell - share * sums[k];
                sums[k] = rest * sums[k] + cell;
            }
        }
    }

    /// The loss itself.
    pub(super) fn loss(&self, margins: &[f64], Coupling { sets, .. }: &Coupling) -> f64 {
        let mut loss = -dot(margins, &self.events);
        for tied in &self.event_rows {
            let last = tied.end - 1;
            loss += tied.len() as f64 * (sets.top(last) - sets.inverses[last].ln());
        }
        for tied in &self.efron_ties {
            loss +=
                mixtures(sets, tied).map(|[shorter, longer]| (shorter + longer).ln()).sum::<f64>();
        }
        loss
    }

    /// The hazard of a row with this `margin` at each time with an event, the latest first.
    pub(crate) fn hazards(&self, margins: &[f64], margin: f64) -> Vec<f64> {
        let sets = RiskSets::new(margins);
        let mut hazards = Vec::with_capacity(self.event_rows.len());
        let mut waiting = &self.event_rows[..];
        for stretch in &sets.stretches {
            let within;
            (within, waiting) =
                waiting.split_at(waiting.partition_point(|it| it.end <= stretch.rows.end));
            let per_unit = exp(margin - stretch.top);
            hazards.extend(within.iter().map(|tied| {
                let mut events = (tied.end - tied.start) as f64;
                if self.is_efron && events > 1.0 {
                    events = mixtures(&sets, tied)
                        .map(|[shorter, longer]| 1.0 / (shorter + longer))
                        .sum();
                }
                events * sets.inverses[tied.end - 1] * per_unit
            }));
        }
        hazards
    }
}

/// For each of the `tied` events, what its sum takes from the risk sets that end before and after
/// them, as shares of the longer one's sum.
fn mixtures(sets: &RiskSets, tied: &Range<usize>) -> impl Iterator<Item = [f64; 2]> {
    let untied: f64 = sets.rests[tied.clone()].iter().product();
    let (count, each) = (tied.len(), (tied.len() as f64).recip());
    (0..count).map(move |k| [k as f64 * each * untied, (count - k) as f64 * each])
}

#[cfg(test)]
mod tests {
    use super::*;

    const EVENT_ROWS: [Range<usize>; 4] = [0..2, 3..4, 4..7, 8..9];

    /// The loss by its definition, with each sum in units of its own largest term.
    fn plain_loss(margins: &[f64], is_efron: bool) -> f64 {
        let mut loss = 0.0;
        for tied in EVENT_ROWS {
            let top = margins[..tied.end].iter().copied().fold(f64::MIN, f64::max);
            let sum = |rows: Range<usize>| rows.map(|row| (margins[row] - top).exp()).sum::<f64>();
            for (k, row) in tied.clone().enumerate() {
                let part = if is_efron { 1.0 - k as f64 / tied.len() as f64 } else { 1.0 };
                loss += top + (sum(0..tied.start) + part * sum(tied.clone())).ln() - margins[row];
            }
        }
        loss
    }

    #[test]
    fn derivatives_match_finite_differences_however_far_apart_the_margins_are() {
        const STEP: f64 = 1e-4;
        let near = [0.3, -1.0, 0.8, 0.1, -0.4, 1.5, 0.0, -2.0, 0.6];
        // New units start inside a tie and after it, next to rows that still count.
        let far = [-900.0, -899.0, 0.0, 99.5, 99.0, 100.5, 101.0, 2000.0, 2001.0];
        for (margins, is_efron) in [(near, true), (near, false), (far, true), (far, false)] {
            let likelihood = PartialLikelihood::new(9, &EVENT_ROWS, is_efron);
            let derive = |margins: &[f64]| {
                let (mut residuals, mut weights) = ([0.0; 9], [0.0; 9]);
                let coupling = likelihood.derive(margins, &mut residuals, &mut weights);
                (residuals, weights, coupling)
            };
            let (residuals, weights, coupling) = derive(&margins);
            let loss = likelihood.loss(&margins, &coupling);
            assert!((loss - plain_loss(&margins, is_efron)).abs() < 1e-10);

            for row in 0..9 {
                let (mut above, mut below, mut shift) = (margins, margins, [0.0; 9]);
                above[row] += STEP / 2.0;
                below[row] -= STEP / 2.0;
                shift[row] = 1.0;
                let slope = (plain_loss(&above, is_efron) - plain_loss(&below, is_efron)) / STEP;
                assert!((residuals[row] - slope).abs() < 1e-7, "row {row}");

                let mut bent = [0.0; 9];
                likelihood.bend(&coupling, &weights, [&shift], [&mut bent]);
                let (above, below) = (derive(&above).0, derive(&below).0);
                for other in 0..9 {
                    let change = (above[other] - below[other]) / STEP;
                    assert!((bent[other] - change).abs() < 1e-7, "rows {row} and {other}");
                }
            }
        }
    }
}
