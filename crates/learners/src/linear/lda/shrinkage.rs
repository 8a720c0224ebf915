use nestcv_core::catalog::{FromValue, one_of};
use nestcv_core::{Error, Param, Result, Side, Value};

/// How far [`Lda`](crate::Lda) moves the covariance towards one with no correlations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shrinkage {
    /// This share of the way, from 0 to 1, to the identity times the features' mean variance.
    Share(f64),
    /// As far as Ledoit and Wolf's formula says, for each class's standardised features.
    Auto,
}

impl From<f64> for Shrinkage {
    fn from(share: f64) -> Self {
        Self::Share(share)
    }
}

impl FromValue for Shrinkage {
    const WANTED: &str = "a number from 0 to 1, or auto";

    fn from_value(value: &Value) -> Option<Self> {
        one_of(value, [("auto", Self::Auto)]).or(f64::from_value(value).map(Self::Share))
    }
}

impl Shrinkage {
    /// The share, if it is given and above 0.
    pub(super) fn positive_share(self) -> Option<f64> {
        match self {
            Self::Share(share) if share > 0.0 => Some(share),
            Self::Share(_) | Self::Auto => None,
        }
    }

    /// All shares above 0 do. At 0, and under `Auto`, the columns are scaled in ways of their own.
    pub(super) fn shares_work_with(self, other: Self) -> bool {
        self.positive_share().is_some() && other.positive_share().is_some()
    }

    pub(super) fn param(self) -> Param {
        let param = match self {
            Self::Share(share) => Param::new("shrinkage", share)
                .worded("a shrinkage of the covariance of {}")
                .usual_if(share == 0.0),
            Self::Auto => {
                Param::new("shrinkage", "auto").worded("Ledoit-Wolf shrinkage of the covariance")
            }
        };
        param.within(0.0..=1.0).simpler_when(Side::Higher)
    }

    pub(super) fn validate(self) -> Result<()> {
        match self {
            Self::Share(share) if !(0.0..=1.0).contains(&share) => Err(Error::setting(
                format!("shrinkage is {share}"),
                format!("use {}", Self::WANTED),
            )),
            Self::Share(_) | Self::Auto => Ok(()),
        }
    }
}
