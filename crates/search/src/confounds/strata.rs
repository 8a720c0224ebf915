//! Evens out the quantiles that an ordered probit model leaves uneven.
//!
//! That model takes the noise as normal on some scale. If it is not, or its spread follows the
//! confounds, the quantiles of the oldest rows are spread otherwise than those of the youngest, and
//! a forest can tell. So the rows are cut into strata by the confounds' effect, and each quantile is
//! replaced by its own quantile in its stratum.

use serde::{Deserialize, Serialize};

/// The rows in a stratum. Its quantiles then add about 2.5% to a feature's variance.
const FEWEST_ROWS: usize = 40;
const MOST_STRATA: usize = 20;

/// The quantiles at which a stratum is measured. The tails have more, as they give away the most.
const KNOTS: [f64; 21] = [
    0.0, 0.003, 0.01, 0.025, 0.05, 0.1, 0.17, 0.25, 0.33, 0.42, 0.5, 0.58, 0.67, 0.75, 0.83, 0.9,
    0.95, 0.975, 0.99, 0.997, 1.0,
];

/// A training row: the confounds' effect on it, and the quantiles that its cell spans.
pub(super) struct Spanned {
    pub(super) effect: f64,
    pub(super) quantiles: [f64; 2],
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Strata {
    /// The effects that part each stratum from the next.
    limits: Vec<f64>,
    /// For each stratum, the share of its rows below each of the knots.
    shares: Vec<[f64; KNOTS.len()]>,
}

impl Strata {
    /// Also gives how uneven the quantiles were: the largest Kolmogorov statistic of a stratum.
    pub(super) fn fit(mut rows: Vec<Spanned>) -> (Self, f64) {
        rows.sort_by(|a, b| a.effect.total_cmp(&b.effect));
        let size = FEWEST_ROWS.max(rows.len() / MOST_STRATA);
        let (mut strata, mut unevenness) = (Self { limits: vec![], shares: vec![] }, 0.0_f64);
        let (mut start, mut end) = (0, 0);
        // The rows of one site have one effect, and stay together.
        for alike in rows.chunk_by(|a, b| a.effect == b.effect) {
            end += alike.len();
            let is_full = end - start >= size && 2 * (rows.len() - end) >= size;
            if !is_full && end < rows.len() {
                continue;
            }
            let shares = shares_below(&rows[start..end]);
            for (share, knot) in shares.iter().zip(KNOTS) {
                unevenness = unevenness.max(((end - start) as f64).sqrt() * (share - knot).abs());
            }
            strata.shares.push(shares);
            strata.limits.extend(rows.get(end).map(|next| next.effect.midpoint(alike[0].effect)));
            start = end;
        }
        (strata, unevenness)
    }

    /// Where a `quantile` lies among those of the rows with about this `effect`.
    pub(super) fn even_out(&self, quantile: f64, effect: f64) -> f64 {
        let shares = &self.shares[self.limits.partition_point(|&limit| limit < effect)];
        let next = KNOTS.partition_point(|&knot| knot <= quantile).clamp(1, KNOTS.len() - 1);
        let part = (quantile - KNOTS[next - 1]) / (KNOTS[next] - KNOTS[next - 1]);
        shares[next - 1] + part * (shares[next] - shares[next - 1])
    }

    /// Whether a loaded one can be applied.
    pub(super) fn is_sound(&self) -> bool {
        self.shares.len() == self.limits.len() + 1
    }
}

/// Each row counts evenly over its span. Counting one draw from it would turn that draw's luck into
/// a difference between the strata.
fn shares_below(rows: &[Spanned]) -> [f64; KNOTS.len()] {
    let mut shares = [0.0; KNOTS.len()];
    for Spanned { quantiles: [low, high], .. } in rows {
        for (share, knot) in shares.iter_mut().zip(KNOTS) {
            if knot >= *high {
                *share += 1.0;
            } else if knot > *low {
                *share += (knot - low) / (high - low);
            }
        }
    }
    shares.map(|share| share / rows.len() as f64)
}
