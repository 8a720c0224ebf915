//! The choices of distance and of weights.

use nestcv_core::Value;
use nestcv_core::catalog::{FromValue, one_of};
use serde::{Deserialize, Serialize};

/// How much each neighbour's vote counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Weights {
    /// All count the same.
    Uniform,
    /// In inverse proportion to distance. If any are at distance 0, they alone count.
    Distance,
}

impl FromValue for Weights {
    const WANTED: &str = "uniform or distance";

    fn from_value(value: &Value) -> Option<Self> {
        one_of(value, [("uniform", Self::Uniform), ("distance", Self::Distance)])
    }
}

/// How far apart two rows are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Distance {
    /// The root of the sum of squared differences.
    Euclidean,
    /// The sum of absolute differences.
    Manhattan,
}

impl FromValue for Distance {
    const WANTED: &str = "euclidean or manhattan";

    fn from_value(value: &Value) -> Option<Self> {
        one_of(value, [("euclidean", Self::Euclidean), ("manhattan", Self::Manhattan)])
    }
}

impl Distance {
    /// What a difference in one column adds to the distance.
    #[inline(always)]
    pub(super) fn term(self, difference: f64) -> f64 {
        match self {
            Self::Euclidean => difference * difference,
            Self::Manhattan => difference.abs(),
        }
    }
}
