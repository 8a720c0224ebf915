//! Cox's loss: minus the log of the partial likelihood (Cox, 1972).
//!
//! Rows come latest first, so the rows at risk at an event are those up to some row: a prefix. Each
//! event adds `ln Σ exp(margin)` over its prefix, less its own margin. That is Breslow's rule for
//! ties. In Efron's (1977), the `l`th of `d` tied events counts the tied rows `l / d` times, which is
//! a mixture of the prefixes that end before and after them.
//!
//! All sums are kept as shares of their prefix's total, so nothing overflows or vanishes however
//! far apart the margins are. Every derivative takes one pass down the rows and one back up.

use std::ops::Range;

use nestcv_numeric::exp::exp;
use nestcv_numeric::vectorized;
use nestcv_numeric::vectors::dot;

/// Which rows had an event, and who was at risk then.
#[derive(Clone)]
pub(crate) struct PartialLikelihood {
    /// 1 for a row that had an event, and 0 for one that was censored.
    events: Vec<f64>,
    /// For each row, the events whose prefix it ends. Those of `efron_ties` are left out.
    endings: Vec<f64>,
    /// The rows of each time that has several events, under Efron's rule.
    efron_ties: Vec<Range<usize>>,
}

/// The prefixes at some margins: all that the Hessian needs.
#[derive(Clone, Default)]
pub(super) struct RiskSets {
    /// Each row's share of the summed `exp(margin)` of the prefix that it ends.
    shares: Vec<f64>,
    /// The share of the rows before it. `1 - share` would lose its digits.
    rests: Vec<f64>,
    /// The Hessian is a weighted sum of squares, of each row's distance from the mean of the rows
    /// before it. These are the weights.
    pub(super) weights: Vec<f64>,
    /// For each of Efron's ties, the weight of one more square: how far its rows move that mean.
    tie_weights: Vec<f64>,
}

impl PartialLikelihood {
    /// Takes the rows that had an event, time by time. Every earlier row was at risk at that time.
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
        Self { events, endings, efron_ties }
    }

    pub(super) fn event_count(&self) -> f64 {
        self.events.iter().sum()
    }

    /// Sets `residuals` to the first derivatives: each row's expected events, less its own.
    pub(super) fn derive(&self, margins: &[f64], residuals: &mut [f64]) -> RiskSets {
        let (mut shares, mut rests) = (vec![0.0; margins.len()], vec![0.0; margins.len()]);
        let mut prefix = shares.iter_mut().zip(&mut rests);
        sum_prefixes(margins, |own, before| {
            let (share, rest) = prefix.next().expect("one for each margin");
            let per_total = (own + before).recip();
            (*share, *rest) = (own * per_total, before * per_total);
        });

        let mut endings = self.endings.clone();
        let mut tie_weights = Vec::with_capacity(self.efron_ties.len());
        for tied in &self.efron_ties {
            let untied: f64 = rests[tied.clone()].iter().product();
            let (mut after, mut before, mut weight) = (0.0, 0.0, 0.0);
            for counted in 1..=tied.len() {
                let (longer, shorter) = (counted as f64, (tied.len() - counted) as f64 * untied);
                let per_total = (longer + shorter).recip();
                after += longer * per_total;
                before += shorter * per_total;
                weight += longer * shorter * per_total * per_total;
            }
            endings[tied.end - 1] += after;
            if tied.start > 0 {
                endings[tied.start - 1] += before;
            }
            tie_weights.push(weight);
        }

        let mut weights = vec![0.0; margins.len()];
        // The events that the rows of a prefix are expected to have between them.
        let mut expected = 0.0;
        for row in (0..margins.len()).rev() {
            // `share * expected - event`, in a form that keeps its digits when the share nears 1.
            let event = self.events[row];
            residuals[row] = shares[row] * (endings[row] - event + expected) - rests[row] * event;
            expected = (expected + endings[row]) * rests[row];
            weights[row] = shares[row] * expected;
        }
        RiskSets { shares, rests, weights, tie_weights }
    }

    /// Replaces each of the `shifts` of the margins by the Hessian times it. Several take little
    /// longer than one, since each row has to wait for the sums of the last.
    pub(super) fn bend<const N: usize>(&self, sets: &RiskSets, shifts: [&mut [f64]; N]) {
        let rows = self.events.len();
        let mut shifts = shifts.map(|shift| &mut shift[..rows]);
        let [shares, rests, weights] =
            [&sets.shares, &sets.rests, &sets.weights].map(|all| &all[..rows]);

        let mut means = [0.0; N];
        for row in 0..rows {
            for (shift, mean) in shifts.iter_mut().zip(&mut means) {
                let cell = shift[row];
                shift[row] = cell - *mean;
                *mean = rests[row] * *mean + shares[row] * cell;
            }
        }

        let mut weighted_rows = 0;
        for (tied, tie_weight) in self.efron_ties.iter().zip(&sets.tie_weights) {
            for distances in &mut shifts {
                for row in weighted_rows..tied.start {
                    distances[row] *= weights[row];
                }
                let moved: f64 = tied.clone().map(|row| shares[row] * distances[row]).sum();
                for row in tied.clone() {
                    distances[row] =
                        weights[row] * distances[row] + tie_weight * moved * shares[row];
                }
            }
            weighted_rows = tied.end;
        }
        for distances in &mut shifts {
            for row in weighted_rows..rows {
                distances[row] *= weights[row];
            }
        }

        // The transpose of the first pass.
        let mut sums = [0.0; N];
        for row in (0..rows).rev() {
            for (shift, sum) in shifts.iter_mut().zip(&mut sums) {
                let cell = shift[row];
                shift[row] = cell - shares[row] * *sum;
                *sum = rests[row] * *sum + cell;
            }
        }
    }

    /// The loss itself.
    pub(super) fn loss(&self, margins: &[f64]) -> f64 {
        let mut loss = -dot(margins, &self.events);
        self.each_denominator(margins, |it| loss += it.events * (it.top + it.total.ln()));
        loss
    }

    /// For each row, what the events whose prefix it ends add to the cumulative hazard of a row
    /// with a margin of 0.
    pub(crate) fn hazards(&self, margins: &[f64]) -> Vec<f64> {
        let mut hazards = vec![0.0; margins.len()];
        self.each_denominator(margins, |it| hazards[it.row] += it.events * exp(-it.top) / it.total);
        hazards
    }

    fn each_denominator(&self, margins: &[f64], mut report: impl FnMut(Denominator)) {
        let mut totals = Vec::with_capacity(margins.len());
        sum_prefixes(margins, |own, before| totals.push(own + before));
        let mut tops = margins.to_vec();
        for row in 1..tops.len() {
            tops[row] = tops[row].max(tops[row - 1]);
        }
        for (row, &events) in self.endings.iter().enumerate() {
            if events > 0.0 {
                report(Denominator { row, events, top: tops[row], total: totals[row] });
            }
        }
        for tied in &self.efron_ties {
            let row = tied.end - 1;
            let untied = match tied.start.checked_sub(1) {
                Some(last) => totals[last] * exp(tops[last] - tops[row]),
                None => 0.0,
            };
            for counted in 1..=tied.len() {
                let part = counted as f64 / tied.len() as f64;
                let total = part * totals[row] + (1.0 - part) * untied;
                report(Denominator { row, events: 1.0, top: tops[row], total });
            }
        }
    }
}

/// The likelihood of so many `events` is divided by `total * exp(top)`.
struct Denominator {
    /// The last row of their prefix.
    row: usize,
    events: f64,
    /// The largest margin there.
    top: f64,
    total: f64,
}

/// Reports, row by row, `exp(margin)` and its sum over the rows before. Both are in units of the
/// largest term so far.
#[inline(always)]
fn sum_prefixes(margins: &[f64], mut report: impl FnMut(f64, f64)) {
    let mut top = f64::NEG_INFINITY;
    let mut ratios = Vec::with_capacity(margins.len());
    for &margin in margins {
        ratios.push(margin - top);
        top = if margin > top { margin } else { top };
    }
    // The smaller of a term and the largest before it, over the other. A minus marks a new largest.
    vectorized(
        #[inline(always)]
        || {
            for ratio in &mut ratios {
                *ratio = exp(-ratio.abs()).copysign(-*ratio);
            }
        },
    );
    let mut total = 0.0;
    for ratio in ratios {
        let (own, before) =
            if ratio.is_sign_negative() { (1.0, total * -ratio) } else { (ratio, total) };
        report(own, before);
        total = own + before;
    }
}
