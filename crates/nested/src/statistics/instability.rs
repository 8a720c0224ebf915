//! How much a row's score depends on which other rows trained the model. This measure is the
//! project's own.
//!
//! Influences treat the rows as independent, but each row also trains the models that score the
//! others. If a share r of their variance comes from the model and not from the row, the part that
//! they miss is at most r times the part that they see. Two models that share no training row
//! measure r.

use nestcv_core::{Prediction, Target};
use nestcv_metrics::{Direction, Metric};
use nestcv_search::grade;

use super::influence::{Influences, Tested, Units, is_bounded};

/// How many times what their rows explain the gaps between two models may be by chance.
const CHANCE_GAPS: f64 = 4.0;

/// Three parts of a table that share no unit.
pub(crate) struct Thirds(pub(crate) [Vec<usize>; 3]);

/// One model's predictions for the [`others`](Thirds::others) of the third that it was fitted to.
pub(crate) type OfOthers = [Prediction; 2];

impl Thirds {
    /// The rows of the two thirds that the model of `third` predicts.
    pub(crate) fn others(&self, third: usize) -> [&[usize]; 2] {
        [1, 2].map(|offset| self.0[(third + offset) % 3].as_slice())
    }
}

/// With one test set, no test row trains the model that is graded, so there is nothing to measure.
/// But they all train the final model, which differs the more, the more they are. `overlap` is their
/// number over that of the training rows.
pub(crate) fn of_a_lone_split(overlap: f64) -> f64 {
    (overlap * overlap.min(0.5)).min(1.0)
}

/// The shares that instability adds to the variance of a score, as an estimate of the final model's.
#[derive(Clone, Copy, Debug)]
pub(super) struct Added {
    pub(super) both_ways: f64,
    /// What the bound on the side of better scores gets as well.
    pub(super) towards_better: f64,
}

impl Added {
    /// `gaps` holds, for each third, the score of one of the two models that did not train on it
    /// minus that of the other. The constants are fitted to the coverage study.
    fn of(metric: &dyn Metric, sides: &[Influences; 2], gaps: [f64; 3], overlap: f64) -> Self {
        let r = disagreement(sides);
        // The final model also has the rows that the folds' models lacked, and they tend to help.
        let by_new_rows = r * (3.0 * overlap).min(1.0);
        if !is_bounded(metric) {
            // Its gaps say little: such a loss can explode on a third, where the table is enough.
            return Self { both_ways: 0.5 * r * r, towards_better: 3.0 * by_new_rows };
        }
        let mut both_ways = 0.08 + 0.4 * r * r;

        // Whole models can differ too: on noise, one tree calls most rows positive and the next
        // few. The gaps then exceed what their rows explain, and the final model is one more draw.
        let explained = 9.0 * sides[0].minus(&sides[1]).moment(2);
        let ratio = gaps.iter().map(|gap| gap * gap).sum::<f64>() / explained;
        if !is_flat(&sides[0], explained) && ratio > CHANCE_GAPS {
            both_ways += 4.0 * r.powi(3) * (ratio - CHANCE_GAPS);
        }
        Self { both_ways, towards_better: 2.0 * by_new_rows }
    }

    /// How many times the standard error grows, below the score and above it.
    pub(super) fn stretches(self, direction: Direction) -> [f64; 2] {
        let better = (1.0 + self.towards_better / (1.0 + self.both_ways)).sqrt();
        match direction {
            Direction::Maximize => [1.0, better],
            Direction::Minimize => [better, 1.0],
        }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Instability {
    Measured {
        /// Each unit's influence under the models of the two thirds that it is not in.
        sides: Box<[Influences; 2]>,
        added: Added,
    },
    Given(f64),
}

impl Instability {
    /// The most that it can be.
    pub(super) const CAUTIOUS: Self = Self::Given(1.0);

    /// Takes the predictions of each third's model, in order. `overlap` is the number of test rows
    /// over that of training rows.
    pub(super) fn measure(
        metric: &dyn Metric,
        truth: &Target,
        units: &Units,
        thirds: &Thirds,
        predictions: &[&OfOthers],
        overlap: f64,
    ) -> Self {
        let influences = |side: usize| {
            let tested = |third: usize| Tested {
                repeat: 0,
                rows: thirds.others(third)[side],
                prediction: &predictions[third][side],
            };
            // In the order of their rows, so that both sides are cut into the same blocks.
            let mut tested = [0, 1, 2].map(tested);
            tested.sort_by_key(|part| part.rows[0]);
            Influences::of(metric, truth, units, &tested)
        };
        let gap = |third: usize| {
            let truth = truth.subset(&thirds.0[third]);
            let score =
                |side: usize| grade(metric, &truth, &predictions[(third + 2 - side) % 3][side]);
            Some(score(0).ok()? - score(1).ok()?)
        };
        match rayon::join(|| influences(0), || influences(1)) {
            (Ok(one), Ok(other)) => {
                let sides = Box::new([one, other]);
                let gaps = [0, 1, 2].map(|third| gap(third).unwrap_or(0.0));
                Self::Measured { added: Added::of(metric, &sides, gaps, overlap), sides }
            }
            _ => Self::CAUTIOUS,
        }
    }

    pub(super) fn measured(&self) -> Option<f64> {
        matches!(self, Self::Measured { .. }).then(|| self.value())
    }

    pub(super) fn value(&self) -> f64 {
        match self {
            Self::Given(value) => *value,
            Self::Measured { sides, .. } => disagreement(sides),
        }
    }

    pub(super) fn added(&self) -> Added {
        match *self {
            Self::Given(value) => Added { both_ways: value, towards_better: 0.0 },
            Self::Measured { added, .. } => added,
        }
    }

    /// That of the difference between two models' scores.
    pub(super) fn of_difference(&self, other: &Self) -> f64 {
        match (self, other) {
            (Self::Measured { sides: ours, .. }, Self::Measured { sides: theirs, .. }) => {
                disagreement(&[0, 1].map(|side| ours[side].minus(&theirs[side])))
            }
            _ => self.value().max(other.value()),
        }
    }
}

/// var(a - b) / (var a + var b), from 0 to 1.
fn disagreement([one, other]: &[Influences; 2]) -> f64 {
    let total = one.moment(2) + other.moment(2);
    if is_flat(one, total) { 1.0 } else { (one.minus(other).moment(2) / total).min(1.0) }
}

/// Whether a `variance` of this score is mere rounding.
fn is_flat(influences: &Influences, variance: f64) -> bool {
    variance.sqrt() <= 1e-12 * influences.score.abs()
}
