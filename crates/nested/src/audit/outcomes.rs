//! The target as the audit sees it. Every rule asks one question of it: how alike are the outcomes
//! of some pairs of rows?

use std::borrow::Cow;

use nestcv_core::{KaplanMeier, Target};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::values::SAMPLE_ROWS;

/// The pairs must be alike by this many standard errors. Chance gives that about once in 30,000.
const CONVINCING: f64 = 4.0;

pub(super) struct Outcomes<'a> {
    pub(super) target: &'a Target,
    /// Each row's outcome as one number, unless it is a class.
    values: Cow<'a, [f64]>,
    /// Each row's place among the `kinds`.
    kind_of: Cow<'a, [usize]>,
    kinds: Vec<Kind>,
}

/// A class, a value, or a narrow range of values.
#[derive(Clone, Copy)]
struct Kind {
    /// The rank of a value from 0 to 1, which no outlier can dominate.
    rank: f64,
    /// The share of the rows that have exactly the outcome of one of its rows.
    share: f64,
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
                let kind = |count| Kind { rank: 0.0, share: count as f64 / labels.len() as f64 };
                let kinds = target.class_counts().into_iter().map(kind).collect();
                Self { target, values: Cow::default(), kind_of: labels.into(), kinds }
            }
            Target::Values(values) => Self::ranked(target, values.into()),
            Target::Survival { times, events } => {
                Self::ranked(target, log_rank_scores(times, events).into())
            }
        }
    }

    /// Ranks the `values` among some thousands of them, which are all those of a short table.
    fn ranked(target: &'a Target, values: Cow<'a, [f64]>) -> Self {
        // One at random from each run of rows, as a fixed step could fall in with a table's period.
        let runs = values.chunks(values.len().div_ceil(SAMPLE_ROWS));
        let pick = |(at, run): (u64, &[f64])| run[xxh3_64(&at.to_le_bytes()) as usize % run.len()];
        let mut marks: Vec<f64> = (0..).zip(runs).map(pick).collect();
        marks.sort_unstable_by(f64::total_cmp);
        marks.dedup();
        // The odd kinds are the marks, and the even ones are what lies between them.
        let kind = |value: &f64| {
            let below = marks.partition_point(|mark| mark < value);
            2 * below + usize::from(marks.get(below) == Some(value))
        };
        let kind_of: Vec<usize> = values.par_iter().with_min_len(SAMPLE_ROWS).map(kind).collect();
        let mut counts = vec![0.0; 2 * marks.len() + 1];
        for &kind in &kind_of {
            counts[kind] += 1.0;
        }
        let (rows, mut below, mut kinds) = (values.len() as f64, 0.0, Vec::new());
        for (kind, count) in counts.into_iter().enumerate() {
            // A value that no mark has is too rare for its ties to matter.
            let equal_rows = if kind % 2 == 1 { count } else { 1.0 };
            kinds.push(Kind { rank: below + count / rows / 2.0, share: equal_rows / rows });
            below += count / rows;
        }
        Self { target, values, kind_of: kind_of.into(), kinds }
    }

    /// The number of classes, if the target has any.
    pub(super) fn classes(&self) -> Option<usize> {
        match self.target {
            Target::Classes { classes, .. } => Some(classes.names.len()),
            Target::Values(_) | Target::Survival { .. } => None,
        }
    }

    /// A number that rows share only if they have the same outcome.
    pub(super) fn code(&self, row: usize) -> u64 {
        match self.values.get(row) {
            // Adding 0 gives both zeros the same bits.
            Some(value) => (value + 0.0).to_bits(),
            None => self.kind_of[row] as u64,
        }
    }

    fn kind(&self, row: usize) -> Kind {
        self.kinds[self.kind_of[row]]
    }

    /// The share of the rows that have exactly this row's outcome.
    pub(super) fn share(&self, row: usize) -> f64 {
        self.kind(row).share
    }

    pub(super) fn agree(&self, one: usize, other: usize) -> bool {
        self.code(one) == self.code(other)
    }

    pub(super) fn likeness(&self, pairs: impl IntoIterator<Item = (usize, usize)>) -> Likeness {
        let mut likeness = Likeness { pairs: 0, distance: 0.0, by_chance: 0.0 };
        for (one, other) in pairs {
            let Kind { rank, share } = self.kind(one);
            let (distance, by_chance) = match self.target {
                Target::Classes { .. } => (f64::from(!self.agree(one, other)), 1.0 - share),
                Target::Values(_) | Target::Survival { .. } => {
                    // Ranks have a mean of 1/2, and a variance of 1/12 less what ties take away.
                    let variance = (1.0 - share.powi(2)) / 12.0;
                    ((rank - self.kind(other).rank).powi(2), (rank - 0.5).powi(2) + variance)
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
        let each = count.div_ceil(classes).max(4);
        let (mut room, mut taken) = (vec![each; classes], Vec::new());
        for &row in rows {
            if taken.len() == each * classes {
                break;
            }
            let room = &mut room[self.kind_of[row]];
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_table_has_nearly_its_exact_ranks_and_the_exact_share_of_a_common_value() {
        // Every other row is 0, and the rest count from 1 in a scattered order.
        const HALF: usize = 10 * SAMPLE_ROWS;
        let value = |row: usize| row % 2 * (1 + row / 2 * 7_919 % HALF);
        let target = Target::from_values((0..2 * HALF).map(|row| value(row) as f64)).unwrap();
        let (outcomes, rows) = (Outcomes::of(&target), 2.0 * HALF as f64);
        assert_eq!((outcomes.kind(8).rank, outcomes.share(8)), (0.25, 0.5));
        for row in (3..2 * HALF).step_by(2) {
            let exact = ((HALF + value(row)) as f64 - 0.5) / rows;
            assert!((outcomes.kind(row).rank - exact).abs() < 2e-3);
            assert_eq!(outcomes.share(row), 1.0 / rows);
            assert!(!outcomes.agree(row, row - 2));
        }
    }
}
