//! The target as the audit sees it. Every rule asks one question of it: how alike are the outcomes
//! of some pairs of rows?

use nestcv_core::{KaplanMeier, Target};
use rayon::prelude::*;

use super::values::sort_key;

/// The pairs must be alike by this many standard errors. Chance gives that about once in 30,000.
const CONVINCING: f64 = 4.0;

pub(super) struct Outcomes<'a> {
    pub(super) target: &'a Target,
    /// Each row's class, or the rank of its value from 0 to 1, which no outlier can dominate.
    codes: Vec<f64>,
    /// The share of the rows that have exactly each row's outcome.
    shares: Vec<f64>,
}

/// How alike the outcomes of some pairs are.
#[derive(Clone, Copy, Debug)]
pub(super) struct Likeness {
    pub(super) pairs: usize,
    /// Their summed distance.
    distance: f64,
    /// The same, had each row been paired at random.
    by_chance: f64,
}

impl Likeness {
    /// 1 if the outcomes always agree, and about 0 for random pairs.
    pub(super) fn value(self) -> f64 {
        if self.by_chance > 0.0 { 1.0 - self.distance / self.by_chance } else { 0.0 }
    }

    /// Whether the value is at least `least`, and too high for chance. Over n random pairs its
    /// standard error is about 1/√n, as for any serial correlation.
    pub(super) fn exceeds(self, least: f64) -> bool {
        self.value() >= least && self.value() * (self.pairs as f64).sqrt() >= CONVINCING
    }
}

impl<'a> Outcomes<'a> {
    pub(super) fn of(target: &'a Target) -> Self {
        match target {
            Target::Classes { labels, .. } => {
                let rows = labels.len() as f64;
                let counts = target.class_counts();
                let codes = labels.iter().map(|&label| label as f64).collect();
                let shares = labels.iter().map(|&label| counts[label] as f64 / rows).collect();
                Self { target, codes, shares }
            }
            Target::Values(values) => Self::ranked(target, values),
            Target::Survival { times, events } => {
                Self::ranked(target, &log_rank_scores(times, events))
            }
        }
    }

    fn ranked(target: &'a Target, values: &[f64]) -> Self {
        let rows = values.len() as f64;
        let mut sorted: Vec<(i64, usize)> = values.iter().copied().map(sort_key).zip(0..).collect();
        sorted.par_sort_unstable_by_key(|&(key, _)| key);
        let (mut codes, mut shares) = (vec![0.0; values.len()], vec![0.0; values.len()]);
        let mut below = 0.0;
        for equal in sorted.chunk_by(|a, b| a.0 == b.0) {
            let share = equal.len() as f64 / rows;
            for &(_, row) in equal {
                (codes[row], shares[row]) = (below + share / 2.0, share);
            }
            below += share;
        }
        Self { target, codes, shares }
    }

    /// The number of classes, if the target has any.
    pub(super) fn classes(&self) -> Option<usize> {
        match self.target {
            Target::Classes { classes, .. } => Some(classes.names.len()),
            Target::Values(_) | Target::Survival { .. } => None,
        }
    }

    /// The row's class, or the rank of its value.
    pub(super) fn code(&self, row: usize) -> f64 {
        self.codes[row]
    }

    /// The share of the rows that have exactly this row's outcome.
    pub(super) fn share(&self, row: usize) -> f64 {
        self.shares[row]
    }

    pub(super) fn agree(&self, one: usize, other: usize) -> bool {
        self.codes[one] == self.codes[other]
    }

    pub(super) fn likeness(&self, pairs: impl IntoIterator<Item = (usize, usize)>) -> Likeness {
        let mut likeness = Likeness { pairs: 0, distance: 0.0, by_chance: 0.0 };
        for (one, other) in pairs {
            let (distance, by_chance) = match self.target {
                Target::Classes { .. } => {
                    (f64::from(!self.agree(one, other)), 1.0 - self.shares[one])
                }
                Target::Values(_) | Target::Survival { .. } => {
                    // Ranks have a mean of 1/2, and a variance of 1/12 less what ties take away.
                    let variance = (1.0 - self.shares[one].powi(2)) / 12.0;
                    let rank = self.codes[one];
                    ((rank - self.codes[other]).powi(2), (rank - 0.5).powi(2) + variance)
                }
            };
            likeness.pairs += 1;
            likeness.distance += distance;
            likeness.by_chance += by_chance;
        }
        likeness
    }

    /// The likeness of each row to the next. Even rows that are sorted by class must pass from one
    /// class to another, so that many changes are forgiven.
    pub(super) fn likeness_along(&self, rows: &[usize]) -> Likeness {
        let mut likeness = self.likeness(consecutive(rows));
        let forgiven = self.classes().map_or(0, |classes| classes - 1);
        likeness.distance = (likeness.distance - forgiven as f64).max(0.0);
        likeness.pairs = likeness.pairs.saturating_sub(forgiven);
        likeness
    }

    /// The first `count` of `rows` or thereabouts, with no class taking more than its equal share.
    pub(super) fn balanced(&self, rows: &[usize], count: usize) -> Vec<usize> {
        let Some(classes) = self.classes() else { return rows[..count.min(rows.len())].to_vec() };
        let mut room = vec![count.div_ceil(classes).max(4); classes];
        let mut taken = Vec::new();
        for &row in rows {
            let room = &mut room[self.codes[row] as usize];
            if *room > 0 {
                *room -= 1;
                taken.push(row);
            }
        }
        taken
    }
}

/// A censored time as one number: the row's events less those that were to be expected in its time.
/// It is higher for an earlier event, and lowest for a row that was long followed without one.
pub(super) fn log_rank_scores(times: &[f64], events: &[bool]) -> Vec<f64> {
    let curve = KaplanMeier::new(times, events);
    let (steps, mut hazard) = (curve.steps(), 0.0);
    let mut expected = Vec::with_capacity(steps.len());
    for step in steps {
        hazard += step.events as f64 / step.at_risk as f64;
        expected.push(hazard);
    }
    let score = |(&time, &event): (&f64, &bool)| {
        f64::from(event) - expected[steps.partition_point(|step| step.time < time)]
    };
    times.iter().zip(events).map(score).collect()
}

/// Each row with the next.
pub(super) fn consecutive(rows: &[usize]) -> impl Iterator<Item = (usize, usize)> {
    rows.windows(2).map(|pair| (pair[0], pair[1]))
}
