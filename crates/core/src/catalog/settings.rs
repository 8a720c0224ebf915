//! Parameters by name, and their conversion to the learners' own types.

use crate::{AnyLearner, AnyStep, Error, Learner, Result, Transform, Value};

/// What the text syntax needs to know of a parameter.
#[derive(Clone, Copy, Debug)]
pub struct ParamSpec {
    /// Its name.
    pub name: &'static str,
    /// Whether it counts something, so that points of a logarithmic or random range are rounded.
    pub is_whole: bool,
    /// Whether a sweep shares its work between the values. A random search varies the other
    /// parameters less often.
    pub is_cheap: bool,
}

impl ParamSpec {
    /// A parameter that is neither whole nor cheap.
    pub const fn new(name: &'static str) -> Self {
        Self { name, is_whole: false, is_cheap: false }
    }

    /// Says that it [is whole](Self::is_whole).
    #[must_use]
    pub const fn whole(self) -> Self {
        Self { is_whole: true, ..self }
    }

    /// Says that it [is cheap](Self::is_cheap).
    #[must_use]
    pub const fn cheap(self) -> Self {
        Self { is_cheap: true, ..self }
    }
}

/// The hyperparameters of one candidate, by name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings(Vec<(String, Value)>);

impl FromIterator<(String, Value)> for Settings {
    fn from_iter<I: IntoIterator<Item = (String, Value)>>(settings: I) -> Self {
        Self(settings.into_iter().collect())
    }
}

impl Settings {
    /// These settings and one more.
    #[must_use]
    pub fn with(&self, name: &str, value: &Value) -> Self {
        let mut settings = self.clone();
        settings.0.push((name.into(), value.clone()));
        settings
    }

    /// The parameter called `name`, if it is given.
    pub fn get<T: FromValue>(&self, name: &str) -> Result<Option<T>> {
        let Some(value) = self.value(name) else { return Ok(None) };
        match T::from_value(value) {
            Some(parsed) => Ok(Some(parsed)),
            None => {
                let problem = format!("{name} cannot be {:?}", value.to_string());
                Err(Error::setting(problem, format!("use {}", T::WANTED)))
            }
        }
    }

    /// Overwrites `field` with the parameter called `name`, if it is given.
    pub fn read<T: FromValue>(&self, name: &str, field: &mut T) -> Result<()> {
        if let Some(value) = self.get(name)? {
            *field = value;
        }
        Ok(())
    }

    /// What `make` gives for each of the settings, as one grid of learners.
    pub fn learners<L: Learner>(
        all: &[Self],
        make: fn(&Self) -> Result<L>,
    ) -> Result<Vec<AnyLearner>> {
        Ok(AnyLearner::grid(all.iter().map(make).collect::<Result<_>>()?))
    }

    /// What `make` gives for each of the settings, as one grid of steps.
    pub fn steps<T: Transform>(all: &[Self], make: fn(&Self) -> Result<T>) -> Result<Vec<AnyStep>> {
        Ok(AnyStep::grid(all.iter().map(make).collect::<Result<_>>()?))
    }

    pub(super) fn value(&self, name: &str) -> Option<&Value> {
        self.0.iter().find(|(known, _)| known == name).map(|(_, value)| value)
    }

    /// The values of the `params` that are not cheap, as text. A sweep shares its work between
    /// candidates that are alike in this.
    pub(super) fn costly_values(&self, params: &[ParamSpec]) -> Vec<Option<String>> {
        let costly = params.iter().filter(|param| !param.is_cheap);
        costly.map(|param| self.value(param.name).map(Value::to_string)).collect()
    }

    /// Refuses a name that is not among the `params`.
    pub(super) fn check_names(&self, params: &[ParamSpec]) -> Result<()> {
        for (name, _) in &self.0 {
            if !params.iter().any(|param| param.name == name) {
                return Err(unknown_name("parameter", name, params.iter().map(|param| param.name)));
            }
        }
        Ok(())
    }
}

/// The error for a `name` that is none of the `known` names of `what`.
pub fn unknown_name<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let known: Vec<&str> = known.collect();
    Error::setting(format!("no {what} is called {name:?}"), format!("use {}", known.join(", ")))
}

/// A type that a parameter can have.
pub trait FromValue: Sized {
    /// What a valid value is, to follow the word "use" in an error.
    const WANTED: &str;

    /// The value as this type, if it is valid.
    fn from_value(value: &Value) -> Option<Self>;
}

impl FromValue for f64 {
    const WANTED: &str = "a number";

    fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::Number(number) => Some(*number),
            Value::Text(text) if text == "inf" => Some(Self::INFINITY),
            _ => None,
        }
    }
}

impl FromValue for usize {
    const WANTED: &str = "a whole number above 0";

    fn from_value(value: &Value) -> Option<Self> {
        let number = f64::from_value(value)?;
        (number.fract() == 0.0 && number >= 0.0).then_some(number as Self)
    }
}

impl FromValue for u32 {
    const WANTED: &str = "a small whole number";

    fn from_value(value: &Value) -> Option<Self> {
        usize::from_value(value)?.try_into().ok()
    }
}

/// A seed. Larger numbers would be rounded on their way here.
impl FromValue for u64 {
    const WANTED: &str = "a whole number from 0 to 9e15";

    fn from_value(value: &Value) -> Option<Self> {
        let number = f64::from_value(value)?;
        (number.fract() == 0.0 && (0.0..=9e15).contains(&number)).then_some(number as Self)
    }
}

/// A limit that can be lifted.
impl FromValue for Option<usize> {
    const WANTED: &str = "a whole number above 0, or none";

    fn from_value(value: &Value) -> Option<Self> {
        one_of(value, [("none", None)]).or(usize::from_value(value).map(Some))
    }
}

impl FromValue for bool {
    const WANTED: &str = "true or false";

    fn from_value(value: &Value) -> Option<Self> {
        one_of(value, [("true", true), ("false", false)])
    }
}

/// The option that `value` names.
pub fn one_of<T, const N: usize>(value: &Value, options: [(&str, T); N]) -> Option<T> {
    let Value::Text(text) = value else { return None };
    options.into_iter().find(|(name, _)| name == text).map(|(_, option)| option)
}
