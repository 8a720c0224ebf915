use nestcv_core::catalog::FromValue;
use nestcv_core::{Error, Result, Value};

/// A hyperparameter given outright, or as a multiple of a quantity that each fit works out from its
/// own training rows. Relative amounts let one grid suit data of any scale, and leak nothing.
///
/// ```
/// use nestcv_learners::Amount;
///
/// assert_eq!(Amount::from(0.1), Amount::Absolute(0.1));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Amount {
    /// The number itself.
    Absolute(f64),
    /// A multiple of the quantity that the learner names for this parameter.
    Relative(f64),
}

impl From<f64> for Amount {
    fn from(number: f64) -> Self {
        Self::Absolute(number)
    }
}

impl FromValue for Amount {
    const WANTED: &str = "a number, or a multiple such as 0.1*scale";

    fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::Relative(factor, _) => Some(Self::Relative(*factor)),
            Value::Text(text) if text == "scale" => Some(Self::Relative(1.0)),
            _ => f64::from_value(value).map(Self::Absolute),
        }
    }
}

impl Amount {
    /// The number, calling `unit` only if it is needed.
    pub(crate) fn resolve(self, unit: impl FnOnce() -> f64) -> f64 {
        match self {
            Self::Absolute(number) => number,
            Self::Relative(factor) => factor * unit(),
        }
    }

    pub(crate) fn absolute(self) -> Option<f64> {
        match self {
            Self::Absolute(number) => Some(number),
            Self::Relative(_) => None,
        }
    }

    pub(crate) fn value(self, unit: &str) -> Value {
        match self {
            Self::Absolute(number) => Value::Number(number),
            Self::Relative(factor) => Value::Relative(factor, unit.into()),
        }
    }

    pub(crate) fn require_positive(self, name: &str) -> Result<()> {
        self.require(name, |number| number > 0.0, "use a finite number above 0")
    }

    pub(crate) fn require_not_negative(self, name: &str) -> Result<()> {
        self.require(name, |number| number >= 0.0, "use 0 or a finite number above it")
    }

    fn require(self, name: &str, valid: fn(f64) -> bool, remedy: &str) -> Result<()> {
        let number = self.resolve(|| 1.0);
        if number.is_finite() && valid(number) {
            return Ok(());
        }
        Err(Error::setting(format!("{name} is {number}"), remedy))
    }
}

/// The numbers that a fit used for the settings that can be relative.
#[derive(Clone, Debug, Default)]
pub(crate) struct Resolved(pub(crate) Vec<(&'static str, f64)>);

impl Resolved {
    pub(crate) fn get(&self, setting: &str) -> Option<f64> {
        self.0.iter().find(|(name, _)| *name == setting).map(|&(_, number)| number)
    }
}

/// They are not stored, so they are not compared: a model equals its stored copy.
impl PartialEq for Resolved {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}
