//! A candidate's parameters as they bear on one training set.

use nestcv_core::Value;
use nestcv_core::catalog::FromValue;

/// How boosting chooses between splits that are equally good, or nearly so.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd)]
pub enum Ties {
    /// The first column wins.
    #[default]
    First,
    /// By the rounding of scikit-learn 1.10, which gives its trees. It is slower, and takes no
    /// categories.
    ScikitLearn,
    /// The same for scikit-learn 1.9. If missing cells go left, so do the empty bins at a threshold.
    OlderScikitLearn,
}

impl Ties {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::First => "first",
            Self::ScikitLearn => "scikit-learn",
            Self::OlderScikitLearn => "scikit-learn-1.9",
        }
    }

    pub(super) fn follow_scikit_learn(self) -> bool {
        self != Self::First
    }
}

impl FromValue for Ties {
    const WANTED: &str = "first, scikit-learn or scikit-learn-1.9";

    fn from_value(value: &Value) -> Option<Self> {
        let all = [Self::First, Self::ScikitLearn, Self::OlderScikitLearn];
        all.into_iter().find(|ties| *value == ties.name().into())
    }
}

/// All that decides a sequence of rounds. Candidates with equal settings share their trees.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) struct RoundSettings {
    pub(super) max_leaves: usize,
    pub(super) max_depth: usize,
    pub(super) min_samples_leaf: usize,
    pub(super) learning_rate: f64,
    pub(super) l2: f64,
    /// The number of rows that are drawn for each round.
    pub(super) sampled_rows: usize,
    /// The number of features that are drawn for each node.
    pub(super) drawn_features: usize,
    pub(super) seed: u64,
    pub(super) ties: Ties,
}

impl RoundSettings {
    /// The same trees on a table of this size, with what cannot matter made alike: limits that
    /// cannot bind, and the seed if nothing is drawn.
    pub(super) fn canonical(mut self, rows: usize, features: usize) -> Self {
        let by_rows = (self.sampled_rows / self.min_samples_leaf).max(1);
        let by_depth = 1 << self.max_depth.min(31);
        self.max_leaves = self.max_leaves.min(by_rows).min(by_depth);
        self.max_depth = self.max_depth.min(self.max_leaves - 1);
        if self.sampled_rows == rows && self.drawn_features == features {
            self.seed = 0;
        }
        self
    }
}
