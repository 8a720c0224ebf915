//! The share of pairs of rows that risk scores put in the right order (Harrell and others, 1996;
//! Uno and others, 2011), in the time of a sort.
//!
//! A pair is comparable if one row had its event while the other was still followed: the other's
//! time is later, or is the same and censored. Tied risk scores count half.

use std::cmp::Ordering;

use nestcv_core::{KaplanMeier, RunSetting};

use crate::{Error, ErrorKind, Prediction, Reference, Result, Target};

pub(crate) const HARRELL: Reference = Reference {
    citation: "Harrell et al., 1996",
    entry: "Harrell FE, Lee KL, Mark DB (1996). Multivariable prognostic models: issues in \
            developing models, evaluating assumptions and adequacy, and measuring and reducing \
            errors. Statistics in Medicine 15(4), 361–387.",
};

pub(crate) const UNO: Reference = Reference {
    citation: "Uno et al., 2011",
    entry: "Uno H, Cai T, Pencina MJ, D'Agostino RB, Wei LJ (2011). On the C-statistics for \
            evaluating overall adequacy of risk prediction procedures with censored survival \
            data. Statistics in Medicine 30(10), 1105–1117.",
};

pub(crate) fn harrell(truth: &Target, prediction: &Prediction) -> f64 {
    Concordance::new(truth, prediction, equal_weights(truth)).score()
}

pub(crate) fn harrell_without_each(truth: &Target, prediction: &Prediction) -> Vec<f64> {
    Concordance::new(truth, prediction, equal_weights(truth)).without_each_row()
}

pub(crate) fn uno(name: &str, truth: &Target, prediction: &Prediction) -> Result<f64> {
    let score = Concordance::new(truth, prediction, censoring_weights(truth, prediction)).score();
    if score.is_nan() {
        let problem = format!(
            "{name} is undefined, as no comparable pair has its event within the time for which \
             the training rows were followed"
        );
        let error = Error::new(ErrorKind::UndefinedScore, problem, "use c_index");
        return Err(error.about(RunSetting::Metric));
    }
    Ok(score)
}

/// The weights stay as they are, since they come from other rows.
pub(crate) fn uno_without_each(truth: &Target, prediction: &Prediction) -> Vec<f64> {
    Concordance::new(truth, prediction, censoring_weights(truth, prediction)).without_each_row()
}

/// Whether any pair is comparable. If one is, so is one with the first event.
pub(crate) fn has_comparable_pair(times: &[f64], events: &[bool]) -> bool {
    let rows = || times.iter().copied().zip(events.iter().copied());
    let event_times = rows().filter(|&(_, event)| event).map(|(time, _)| time);
    let first = event_times.fold(f64::INFINITY, f64::min);
    rows().any(|(time, event)| time > first || (time == first && !event))
}

fn equal_weights(truth: &Target) -> Vec<f64> {
    let (_, events) = truth.follow_up().expect("the truth was checked");
    events.iter().map(|&event| f64::from(event)).collect()
}

/// 1/G(t)² for each event, where G is the chance of still being followed. Where the training rows
/// put that at 0 an event has no weight, which truncates the index there.
fn censoring_weights(truth: &Target, prediction: &Prediction) -> Vec<f64> {
    let (times, events) = truth.follow_up().expect("the truth was checked");
    let censoring = match prediction.censoring() {
        Some(of_training_rows) => of_training_rows.clone(),
        None => KaplanMeier::of_censoring(times, events).cumulative_hazard().into(),
    };
    let mut weights = Vec::with_capacity(times.len());
    for (&time, &event) in times.iter().zip(events) {
        let followed = (-censoring.at(time)).exp();
        weights.push(if event && followed > 0.0 { followed.powi(-2) } else { 0.0 });
    }
    weights
}

/// Some comparable pairs.
#[derive(Clone, Copy, Default)]
struct Pairs {
    /// How many have any weight. Unlike the weights, this can be subtracted without rounding.
    count: usize,
    weight: f64,
    /// The weight of those that are in the right order, and half that of the tied ones.
    concordant: f64,
}

impl Pairs {
    fn add(&mut self, other: Self) {
        self.count += other.count;
        self.weight += other.weight;
        self.concordant += other.concordant;
    }
}

struct Concordance {
    /// The rows by time, with events before censorings. A row is comparable with every event that
    /// is in an earlier stage.
    order: Vec<Row>,
    distinct_scores: usize,
}

#[derive(Clone, Copy)]
struct Row {
    position: usize,
    time: f64,
    event: bool,
    /// The position of its risk score among the distinct ones, from the lowest.
    rank: usize,
    /// That of each pair in which it is the earlier row.
    weight: f64,
}

impl Row {
    /// Rows that are equal in this are one stage.
    fn by_stage(&self, other: &Self) -> Ordering {
        // Adding 0 turns -0 into 0.
        (self.time + 0.0).total_cmp(&(other.time + 0.0)).then(other.event.cmp(&self.event))
    }
}

impl Concordance {
    fn new(truth: &Target, prediction: &Prediction, weights: Vec<f64>) -> Self {
        let (times, events) = truth.follow_up().expect("the truth was checked");
        let scores = prediction.risk_scores().expect("the prediction was checked");
        let mut by_score: Vec<(f64, usize)> = scores.iter().copied().zip(0..).collect();
        by_score.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let (mut order, mut rank) = (Vec::with_capacity(times.len()), 0);
        for tied in by_score.chunk_by(|a, b| a.0 == b.0) {
            for &(_, position) in tied {
                let (time, event, weight) = (times[position], events[position], weights[position]);
                order.push(Row { position, time, event, rank, weight });
            }
            rank += 1;
        }
        order.sort_unstable_by(Row::by_stage);
        Self { order, distinct_scores: rank }
    }

    fn stages(&self) -> impl DoubleEndedIterator<Item = &[Row]> {
        self.order.chunk_by(|a, b| a.by_stage(b).is_eq())
    }

    /// Visits each event with the pairs in which it is the earlier row, and returns all pairs.
    fn as_earlier_row(&self, mut visit: impl FnMut(&Row, Pairs)) -> Pairs {
        let (mut later, mut all) = (Tally::new(self.distinct_scores), Pairs::default());
        for stage in self.stages().rev() {
            for row in stage.iter().filter(|row| row.weight > 0.0) {
                let pairs = Pairs {
                    count: later.rows,
                    weight: row.weight * later.total,
                    concordant: row.weight * later.below(row.rank),
                };
                all.add(pairs);
                visit(row, pairs);
            }
            for row in stage {
                later.add(row.rank, 1.0);
            }
        }
        all
    }

    /// Visits each row with the pairs in which it is the later row.
    fn as_later_row(&self, mut visit: impl FnMut(&Row, Pairs)) {
        let mut earlier = Tally::new(self.distinct_scores);
        for stage in self.stages() {
            for row in stage {
                let concordant = earlier.total - earlier.below(row.rank);
                visit(row, Pairs { count: earlier.rows, weight: earlier.total, concordant });
            }
            for row in stage.iter().filter(|row| row.weight > 0.0) {
                earlier.add(row.rank, row.weight);
            }
        }
    }

    fn score(&self) -> f64 {
        let all = self.as_earlier_row(|_, _| ());
        all.concordant / all.weight
    }

    /// It is not finite for a row that is in every pair.
    fn without_each_row(&self) -> Vec<f64> {
        let mut own = vec![Pairs::default(); self.order.len()];
        let all = self.as_earlier_row(|row, pairs| own[row.position].add(pairs));
        self.as_later_row(|row, pairs| own[row.position].add(pairs));
        let without = |own: &Pairs| {
            if own.count == all.count {
                return f64::NAN;
            }
            ((all.concordant - own.concordant) / (all.weight - own.weight)).clamp(0.0, 1.0)
        };
        own.iter().map(without).collect()
    }
}

/// The weight of some rows by the rank of their scores, with running sums in a Fenwick tree.
struct Tally {
    rows: usize,
    total: f64,
    at_rank: Vec<f64>,
    /// Entry `end` sums the ranks before `end`, as many of them as its lowest set bit is worth.
    tree: Vec<f64>,
}

impl Tally {
    fn new(ranks: usize) -> Self {
        Self { rows: 0, total: 0.0, at_rank: vec![0.0; ranks], tree: vec![0.0; ranks + 1] }
    }

    fn add(&mut self, rank: usize, weight: f64) {
        self.rows += 1;
        self.total += weight;
        self.at_rank[rank] += weight;
        let mut end = rank + 1;
        while end < self.tree.len() {
            self.tree[end] += weight;
            end += 1 << end.trailing_zeros();
        }
    }

    /// The weight at lower ranks, and half that at this one.
    fn below(&self, rank: usize) -> f64 {
        let (mut sum, mut end) = (self.at_rank[rank] / 2.0, rank);
        while end > 0 {
            sum += self.tree[end];
            end &= end - 1;
        }
        sum
    }
}
