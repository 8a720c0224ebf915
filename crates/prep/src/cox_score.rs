//! The score test of each column alone in a Cox model, with Efron's rule for ties.
//!
//! At every event, the row that had it is compared with the rows at risk. The statistic is the
//! square of the summed differences from their mean, over their summed variances. For a column of
//! two groups that is the log-rank test. Going from the latest row to the earliest, the rows at risk
//! only grow, so one pass gives it all.

use std::ops::Range;

use nestcv_core::{Context, Features, Result};
use nestcv_numeric::slices::pieces;
use nestcv_numeric::vectorized;

/// The sums of this many columns stay in the fastest cache.
const TILE_COLUMNS: usize = 256;
const TILE_CELLS: usize = 2048;

/// The chi-squared statistic of each column, or `None` if no event had rows at risk that differ.
pub(crate) fn score_statistics(
    features: &Features,
    times: &[f64],
    events: &[bool],
    cx: &Context,
) -> Result<Vec<Option<f64>>> {
    // A row that is censored at the time of an event is still at risk, so it comes first.
    let mut order: Vec<usize> = (0..times.len()).collect();
    order.sort_by(|&a, &b| times[b].total_cmp(&times[a]).then(events[a].cmp(&events[b])));
    let roles = roles(&order, times, events);
    let sorted = features.subset(&order);

    let mut statistics = Vec::with_capacity(features.ncols());
    let mut buffer = Vec::new();
    for columns in pieces(0..features.ncols(), TILE_COLUMNS) {
        let mut sums = Sums::new(&sorted, columns.clone());
        for rows in pieces(0..roles.len(), TILE_CELLS / columns.len()) {
            cx.check()?;
            let tile = sorted.tile(rows.clone(), columns.clone(), &mut buffer);
            vectorized(
                #[inline(always)]
                || {
                    for (cells, role) in tile.chunks_exact(columns.len()).zip(&roles[rows]) {
                        sums.add(cells, role);
                    }
                },
            );
        }
        for (score, variance) in sums.score.into_iter().zip(sums.variance) {
            statistics.push((variance > 0.0).then(|| score * (score / variance)));
        }
    }
    Ok(statistics)
}

/// What a row adds to the sums of a column.
struct Role {
    had_event: bool,
    /// The events that it would be expected to have, if no column mattered.
    expected: f64,
    /// For the last row of the events at one time: the summed squares of their means, as weights of
    /// `others²`, `others · tied` and `tied²`. These are sums over the rows at risk then.
    squared_means: Option<[f64; 3]>,
}

/// The role of each row in `order`.
fn roles(order: &[usize], times: &[f64], events: &[bool]) -> Vec<Role> {
    let mut roles = Vec::with_capacity(order.len());
    let (mut at_risk, mut hazard) = (order.len(), 0.0);
    for alike in order.chunk_by(|&a, &b| times[a] == times[b] && events[a] == events[b]).rev() {
        at_risk -= alike.len();
        let had_event = events[alike[0]];
        let (mut expected, mut squared_means) = (hazard, None);
        if had_event {
            let weights = squared_means.insert([0.0; 3]);
            // Efron's rule counts the tied rows in part: less for each further event.
            for counted in 1..=alike.len() {
                let part = counted as f64 / alike.len() as f64;
                let weight = ((at_risk + counted) as f64).recip();
                hazard += weight;
                expected += part * weight;
                weights[0] += weight * weight;
                weights[1] += 2.0 * part * weight * weight;
                weights[2] += part * part * weight * weight;
            }
        }
        for _ in alike {
            roles.push(Role { had_event, expected, squared_means: squared_means.take() });
        }
    }
    roles.reverse();
    roles
}

/// Sums, for a range of columns, of each cell's distance from the `origin`.
struct Sums {
    /// The latest row. It is at risk at every event, so a column that cannot matter sums to 0.
    origin: Vec<f64>,
    /// Over the rows so far: the events at the present time, and the others.
    tied: Vec<f64>,
    others: Vec<f64>,
    score: Vec<f64>,
    variance: Vec<f64>,
}

impl Sums {
    fn new(sorted: &Features, columns: Range<usize>) -> Self {
        let [mut origin, tied, others, score, variance] =
            [(); 5].map(|()| vec![0.0; columns.len()]);
        if sorted.nrows() > 0 {
            origin.copy_from_slice(sorted.tile(0..1, columns, &mut Vec::new()));
        }
        Self { origin, tied, others, score, variance }
    }

    #[inline(always)]
    fn add(&mut self, cells: &[f64], role: &Role) {
        let excess = f64::from(role.had_event) - role.expected;
        let group = if role.had_event { &mut self.tied } else { &mut self.others };
        let sums = group.iter_mut().zip(&mut self.score).zip(&mut self.variance);
        for ((cell, origin), ((sum, score), variance)) in cells.iter().zip(&self.origin).zip(sums) {
            let distance = cell - origin;
            *sum += distance;
            *score += excess * distance;
            *variance += role.expected * distance * distance;
        }
        let Some([of_others, of_both, of_tied]) = role.squared_means else { return };
        let sums = self.others.iter_mut().zip(&mut self.tied).zip(&mut self.variance);
        for ((others, tied), variance) in sums {
            *variance -=
                (of_others * *others + of_both * *tied) * *others + of_tied * *tied * *tied;
            *others += std::mem::take(tied);
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;
    use nestcv_numeric::at_every_width;
    use serde::Deserialize;

    use super::*;

    #[derive(Deserialize)]
    struct Case {
        x: Vec<Vec<f64>>,
        time: Vec<f64>,
        event: Vec<bool>,
        statistics: Vec<f64>,
    }

    /// The columns are repeated, so that they fill more than one tile.
    #[test]
    fn the_statistics_are_those_of_coxph() {
        let cases: Vec<Case> =
            serde_json::from_str(include_str!("../tests/fixtures/cox_score.json")).unwrap();
        for Case { x, time, event, statistics } in cases {
            let (shape, width) = ((x.len(), TILE_COLUMNS + 9), statistics.len());
            let features = Features::new(Array2::from_shape_fn(shape, |(i, j)| x[i][j % width]));
            let features = features.unwrap();
            at_every_width(|| {
                let found = score_statistics(&features, &time, &event, &Context::new()).unwrap();
                assert_eq!(found.len(), shape.1);
                for (found, expected) in found.into_iter().zip(statistics.iter().cycle()) {
                    assert!((found.unwrap() - expected).abs() < 1e-9, "{found:?}, not {expected}");
                }
            });
        }
    }
}
