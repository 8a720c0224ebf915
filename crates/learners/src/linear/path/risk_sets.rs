//! The sums of `exp(margin)` over the rows at risk, for rows that come latest first.

use std::ops::Range;

use nestcv_numeric::exp::exp;
use nestcv_numeric::vectorized;

/// A margin this far above the present unit starts a new one. Ordinary fits need a single unit.
const HEADROOM: f64 = 100.0;

/// Rows whose sums are in units of `exp(top)`, so that none overflows or vanishes.
#[derive(Clone)]
pub(super) struct Stretch {
    pub(super) rows: Range<usize>,
    /// The margin of the first row.
    pub(super) top: f64,
}

/// For each row, the set of it and all the rows before it.
#[derive(Clone, Default)]
pub(super) struct RiskSets {
    pub(super) stretches: Vec<Stretch>,
    /// One over the set's sum, in the unit of its stretch.
    pub(super) inverses: Vec<f64>,
    /// The row's own share of that sum.
    pub(super) shares: Vec<f64>,
    /// The share of the rows before it. `1 - share` would lose its digits.
    pub(super) rests: Vec<f64>,
}

impl RiskSets {
    pub(super) fn new(margins: &[f64]) -> Self {
        let stretches = stretches(margins);
        let [mut inverses, mut shares, mut rests] = [(); 3].map(|()| vec![0.0; margins.len()]);
        let (mut sum, mut unit) = (0.0, f64::NEG_INFINITY);
        for Stretch { rows, top } in stretches.iter().cloned() {
            (sum, unit) = (sum * exp(unit - top), top);
            let (shares, rests) = (&mut shares[rows.clone()], &mut rests[rows.clone()]);
            // Only the running sum is not vector code, so it has a loop to itself.
            vectorized(
                #[inline(always)]
                || {
                    for (own, margin) in shares.iter_mut().zip(&margins[rows.clone()]) {
                        *own = exp(margin - top);
                    }
                },
            );
            let mut running = sum;
            for (before, own) in rests.iter_mut().zip(&*shares) {
                *before = running;
                running += own;
            }
            sum = running;
            vectorized(
                #[inline(always)]
                || {
                    for ((inverse, own), before) in inverses[rows].iter_mut().zip(shares).zip(rests)
                    {
                        *inverse = (*own + *before).recip();
                        *own *= *inverse;
                        *before *= *inverse;
                    }
                },
            );
        }
        Self { stretches, inverses, shares, rests }
    }

    /// The logarithm of the unit of a row's sum.
    pub(super) fn top(&self, row: usize) -> f64 {
        self.stretches[self.stretches.partition_point(|it| it.rows.end <= row)].top
    }
}

fn stretches(margins: &[f64]) -> Vec<Stretch> {
    let limit = margins[0] + HEADROOM;
    let is_one = vectorized(
        #[inline(always)]
        || margins.iter().fold(true, |all, &margin| all & (margin <= limit)),
    );
    if is_one {
        return vec![Stretch { rows: 0..margins.len(), top: margins[0] }];
    }
    let mut stretches: Vec<Stretch> = Vec::new();
    for (row, &margin) in margins.iter().enumerate() {
        match stretches.last_mut() {
            Some(last) if margin <= last.top + HEADROOM => last.rows.end += 1,
            _ => stretches.push(Stretch { rows: row..row + 1, top: margin }),
        }
    }
    stretches
}
