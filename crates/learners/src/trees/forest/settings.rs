//! The hyperparameters of trees and forests, sorted by what a sweep can share across them.

use nestcv_core::catalog::FromValue;
use nestcv_core::limits::Limit;
use nestcv_core::{Error, Result, Task, Value};

use super::bagging::BagSettings;
use crate::input::check_uncensored;
use crate::trees::params::{TREES, require_at_least};
use crate::{MaxFeatures, RowCount};

/// A tree counts its rows in 31 bits.
const SAMPLE: Limit =
    Limit { most: 100_000_000, unit: "rows in a bootstrap sample", remedy: "lower max_samples" };

/// The impurity that a tree's splits reduce.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Criterion {
    /// Gini impurity for classes, and squared error for values.
    #[default]
    Auto,
    /// Gini impurity, for classes.
    Gini,
    /// Shannon entropy, for classes.
    Entropy,
    /// Squared error, for values.
    SquaredError,
}

impl Criterion {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Gini => "gini",
            Self::Entropy => "entropy",
            Self::SquaredError => "squared_error",
        }
    }

    fn suits(self, task: Task) -> bool {
        match task {
            Task::Classification => self != Self::SquaredError,
            Task::Regression => matches!(self, Self::Auto | Self::SquaredError),
            Task::Survival => false,
        }
    }
}

impl FromValue for Criterion {
    const WANTED: &str = "gini, entropy, squared_error or auto";

    fn from_value(value: &Value) -> Option<Self> {
        let all = [Self::Auto, Self::Gini, Self::Entropy, Self::SquaredError];
        all.into_iter().find(|criterion| *value == criterion.name().into())
    }
}

/// How a feature's split is chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum CutRule {
    Best,
    Random,
}

/// The settings in which two forests must agree to have any node in common.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct TreeMethod {
    pub(super) cuts: CutRule,
    pub(super) criterion: Criterion,
    pub(super) bag: BagSettings,
    pub(super) seed: u64,
}

/// The limits on a tree's growth, for one training set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct GrowthLimits {
    pub(super) max_depth: usize,
    pub(super) min_samples_split: usize,
    pub(super) min_samples_leaf: usize,
    pub(super) max_features: usize,
}

impl GrowthLimits {
    #[inline(always)]
    pub(super) fn may_split(&self, depth: usize, rows: usize) -> bool {
        (depth < self.max_depth) & (rows >= self.min_samples_split)
    }

    /// Whether `other` tries every split of a node that this shape does.
    #[inline(always)]
    pub(super) fn searches_within(&self, other: &Self) -> bool {
        (self.min_samples_leaf >= other.min_samples_leaf)
            & (self.max_features <= other.max_features)
    }
}

/// One candidate of any of the three families.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct ForestSettings {
    pub(super) method: TreeMethod,
    pub(super) trees: usize,
    pub(super) max_depth: Option<usize>,
    pub(super) min_samples_split: RowCount,
    pub(super) min_samples_leaf: RowCount,
    /// If it is not set, the root for classes and all features for values.
    pub(super) max_features: Option<MaxFeatures>,
}

impl ForestSettings {
    /// Fully grown trees.
    pub(super) fn new(trees: usize, cuts: CutRule, bootstrap: bool) -> Self {
        let bag = BagSettings { bootstrap, ..BagSettings::default() };
        Self {
            method: TreeMethod { cuts, criterion: Criterion::Auto, bag, seed: 0 },
            trees,
            max_depth: None,
            min_samples_split: RowCount::Count(2),
            min_samples_leaf: RowCount::Count(1),
            max_features: None,
        }
    }

    pub(super) fn limits(&self, rows: usize, features: usize, task: Task) -> GrowthLimits {
        let usual = match task {
            Task::Classification | Task::Survival => MaxFeatures::Sqrt,
            Task::Regression => MaxFeatures::Share(1.0),
        };
        let min_samples_leaf = self.min_samples_leaf.of(rows);
        GrowthLimits {
            max_depth: self.max_depth.unwrap_or(usize::MAX),
            min_samples_split: self
                .min_samples_split
                .of(rows)
                .max(min_samples_leaf.saturating_mul(2)),
            min_samples_leaf,
            max_features: self.max_features.unwrap_or(usual).of(features),
        }
    }

    pub(super) fn validate(&self, task: Task) -> Result<()> {
        check_uncensored(task)?;
        require_at_least("trees", self.trees, 1)?;
        require_at_least("max_depth", self.max_depth.unwrap_or(usize::MAX), 1)?;
        self.min_samples_split.validate("min_samples_split", 2)?;
        self.min_samples_leaf.validate("min_samples_leaf", 1)?;
        TREES.check(self.trees)?;
        if let Some(max_features) = self.max_features {
            max_features.validate()?;
        }
        let TreeMethod { criterion, bag, .. } = &self.method;
        if let Some(max_samples) = bag.max_samples {
            max_samples.validate("max_samples", 2)?;
            SAMPLE.check(max_samples.of(0))?;
            if !bag.bootstrap {
                let problem = "max_samples is set, but no bootstrap sample is drawn";
                return Err(Error::setting(problem, "use bootstrap=true, or leave it out"));
            }
        }
        if !criterion.suits(task) {
            let problem = format!("the criterion {} is not for {task}", criterion.name());
            return Err(Error::setting(
                problem,
                "use gini or entropy for classes, and squared_error for values",
            ));
        }
        bag.class_weight.validate(task)
    }
}
