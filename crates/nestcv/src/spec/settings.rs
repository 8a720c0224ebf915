//! Named values, and their conversion to the learners' own types.

use nestcv_core::{Error, Result, Value};
use nestcv_learners::{Amount, ClassWeight, Distance, Kernel, Weights};

/// The hyperparameters of one candidate, by name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings(Vec<(String, Value)>);

impl FromIterator<(String, Value)> for Settings {
    fn from_iter<I: IntoIterator<Item = (String, Value)>>(settings: I) -> Self {
        Self(settings.into_iter().collect())
    }
}

impl Settings {
    pub(super) fn with(&self, name: &str, value: &Value) -> Self {
        self.0.iter().cloned().chain([(name.into(), value.clone())]).collect()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &(String, Value)> {
        self.0.iter()
    }

    pub(super) fn get<T: Setting>(&self, name: &str) -> Result<Option<T>> {
        let read = |(_, value): &(String, Value)| {
            let problem = || format!("{name} cannot be {:?}", value.to_string());
            T::read(value).ok_or_else(|| Error::setting(problem(), format!("use {}", T::WANTED)))
        };
        self.iter().find(|(known, _)| known == name).map(read).transpose()
    }

    /// Passes the setting called `name`, if there is one, to a builder method.
    pub(super) fn set<L, T: Setting>(
        &self,
        learner: L,
        name: &str,
        set: fn(L, T) -> L,
    ) -> Result<L> {
        Ok(self.get(name)?.into_iter().fold(learner, set))
    }

    /// Refuses a name that is not in `known`.
    pub(super) fn only(&self, known: &[&str]) -> Result<()> {
        match self.iter().find(|(name, _)| !known.contains(&name.as_str())) {
            Some((name, _)) => Err(unknown("parameter", name, known)),
            None => Ok(()),
        }
    }
}

pub(super) fn unknown(what: &str, name: &str, known: &[&str]) -> Error {
    Error::setting(format!("no {what} is called {name:?}"), format!("use {}", known.join(", ")))
}

/// A type that a parameter can have.
pub(super) trait Setting: Sized {
    const WANTED: &str;
    fn read(value: &Value) -> Option<Self>;
}

impl Setting for f64 {
    const WANTED: &str = "a number";
    fn read(value: &Value) -> Option<Self> {
        match value {
            Value::Number(number) => Some(*number),
            Value::Text(text) if text == "inf" => Some(Self::INFINITY),
            _ => None,
        }
    }
}

impl Setting for usize {
    const WANTED: &str = "a whole number above 0";
    fn read(value: &Value) -> Option<Self> {
        f64::read(value).filter(|n| n.fract() == 0.0 && *n >= 0.0).map(|number| number as Self)
    }
}

impl Setting for u32 {
    const WANTED: &str = "a small whole number";
    fn read(value: &Value) -> Option<Self> {
        usize::read(value)?.try_into().ok()
    }
}

impl Setting for Amount {
    const WANTED: &str = "a number, or a multiple such as 0.1*scale";
    fn read(value: &Value) -> Option<Self> {
        match value {
            Value::Relative(factor, _) => Some(Self::Relative(*factor)),
            Value::Text(text) if text == "scale" => Some(Self::Relative(1.0)),
            _ => f64::read(value).map(Self::Absolute),
        }
    }
}

impl Setting for ClassWeight {
    const WANTED: &str = "none, balanced, or a weight for each class such as 1:3";
    fn read(value: &Value) -> Option<Self> {
        let text = value.to_string();
        let given = || text.split(':').map(|weight| weight.parse().ok()).collect::<Option<_>>();
        one_of(value, [("none", Self::None), ("balanced", Self::Balanced)])
            .or_else(|| given().map(Self::Given))
    }
}

impl Setting for Weights {
    const WANTED: &str = "uniform or distance";
    fn read(value: &Value) -> Option<Self> {
        one_of(value, [("uniform", Self::Uniform), ("distance", Self::Distance)])
    }
}

impl Setting for Distance {
    const WANTED: &str = "euclidean or manhattan";
    fn read(value: &Value) -> Option<Self> {
        one_of(value, [("euclidean", Self::Euclidean), ("manhattan", Self::Manhattan)])
    }
}

impl Setting for Kernel {
    const WANTED: &str = "rbf, linear or poly";
    fn read(value: &Value) -> Option<Self> {
        one_of(value, [("rbf", Self::Rbf), ("linear", Self::Linear), ("poly", Self::Poly)])
    }
}

fn one_of<T, const N: usize>(value: &Value, options: [(&str, T); N]) -> Option<T> {
    let Value::Text(text) = value else { return None };
    options.into_iter().find(|(name, _)| name == text).map(|(_, option)| option)
}
