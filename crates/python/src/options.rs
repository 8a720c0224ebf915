//! The plain settings of a run, and what Python calls each setting.

use nestcv::nested::{NestedCv, Shuffles};
use nestcv::search::Threshold;
use nestcv::{Error, Result, RunSetting};
use nestcv_frontend::SCHEMES;
use pyo3::prelude::*;
use serde::de::DeserializeOwned;
use serde::de::value::{Error as NameError, StrDeserializer};

/// Python's `Options`.
#[derive(FromPyObject)]
pub(crate) struct Options {
    split: String,
    repeats: usize,
    gap: usize,
    seed: u32,
    inner_seed: Option<u32>,
    select: String,
    interval: Option<String>,
    level: Option<f64>,
    permutations: usize,
    threshold: Option<String>,
    horizon: Option<f64>,
    importance: Option<Importance>,
    audit: bool,
    fold_models: bool,
}

#[derive(FromPyObject)]
enum Importance {
    IsWanted(bool),
    Shuffles(usize),
}

impl Options {
    pub(crate) fn apply(self, cv: NestedCv) -> Result<NestedCv> {
        let mut cv = cv
            .split(one_of("split", &self.split, SCHEMES)?)
            .repeats(self.repeats)
            .gap(self.gap)
            .seed(self.seed)
            .selection(named("select", &self.select)?)
            .permutations(self.permutations);
        if let Some(seed) = self.inner_seed {
            cv = cv.inner_seed(seed);
        }
        if let Some(method) = self.interval {
            cv = cv.interval(named("interval", &method)?);
        }
        if let Some(level) = self.level {
            cv = cv.level(level);
        }
        if let Some(threshold) = self.threshold {
            cv = cv.threshold(threshold.parse::<Threshold>()?);
        }
        if let Some(horizon) = self.horizon {
            cv = cv.horizon(horizon);
        }
        if let Some(importance) = self.importance {
            cv = cv.importance(match importance {
                Importance::IsWanted(true) => Shuffles::Auto,
                Importance::IsWanted(false) => Shuffles::Exactly(0),
                Importance::Shuffles(count) => Shuffles::Exactly(count),
            });
        }
        if !self.audit {
            cv = cv.unaudited();
        }
        if self.fold_models {
            cv = cv.keep_fold_models();
        }
        Ok(cv)
    }
}

/// The argument of `nested_cv` behind a setting, where there is one.
pub(crate) fn argument(setting: RunSetting) -> Option<&'static str> {
    Some(match setting {
        RunSetting::Target => "y=",
        RunSetting::Task => "task=",
        RunSetting::Positive => "positive=",
        RunSetting::Group => "groups=",
        RunSetting::Time => "time=",
        RunSetting::Drop => "drop=",
        RunSetting::Keep => "keep=",
        RunSetting::Always => "always=",
        RunSetting::Confounds => "confounds=",
        RunSetting::Categorical => "categorical=",
        RunSetting::Audit => "audit=False",
        RunSetting::Out => "out=",
        RunSetting::Force => "force=True",
        RunSetting::Decimal => "decimal=",
        RunSetting::DateOrder => "date_order=",
        RunSetting::CenturyStart => "century_start=",
        RunSetting::Missing => "missing=",
        RunSetting::Model => "estimator=",
        RunSetting::Step => "steps=",
        RunSetting::Search => "n_iter=",
        RunSetting::Selection => "select=",
        RunSetting::Split => "split=",
        RunSetting::Outer => "outer=",
        RunSetting::Inner => "inner=",
        RunSetting::Folds => "folds=",
        RunSetting::Repeats => "repeats=",
        RunSetting::Gap => "gap=",
        RunSetting::Metric => "scoring=",
        RunSetting::Tune => "tune=",
        RunSetting::Interval => "interval=",
        RunSetting::Level => "level=",
        RunSetting::Permutations => "permutations=",
        RunSetting::Threshold => "threshold=",
        RunSetting::Importance => "importance=",
        RunSetting::By => "by=",
        RunSetting::Event => "event=",
        RunSetting::Horizon => "horizon=",
        RunSetting::At => "times=",
        RunSetting::Transpose => "transpose=",
        RunSetting::Join => "join=",
        RunSetting::On => "on=",
        RunSetting::Id | RunSetting::Sheet | RunSetting::Encoding => return None,
    })
}

/// As [`argument`], in a run of scikit-learn's estimators. They read `X` for themselves.
pub(crate) fn argument_for_estimators(setting: RunSetting) -> Option<&'static str> {
    match setting {
        RunSetting::Model | RunSetting::Step => Some("param_grid="),
        RunSetting::Task
        | RunSetting::Drop
        | RunSetting::Categorical
        | RunSetting::Decimal
        | RunSetting::DateOrder
        | RunSetting::CenturyStart
        | RunSetting::Missing => None,
        _ => argument(setting),
    }
}

/// The choice that the user's `text` names.
pub(crate) fn one_of<T: Copy, const N: usize>(
    argument: &str,
    text: &str,
    choices: [(&str, T); N],
) -> Result<T> {
    match choices.iter().find(|(name, _)| *name == text) {
        Some(&(_, choice)) => Ok(choice),
        None => {
            let names = choices.map(|(name, _)| format!("`{name}`")).join(", ");
            Err(Error::setting(format!("{argument} is {text:?}"), format!("use one of {names}")))
        }
    }
}

/// As [`one_of`], for a type whose choices users name as `result.json` does.
pub(crate) fn named<T: DeserializeOwned>(argument: &str, text: &str) -> Result<T> {
    T::deserialize(StrDeserializer::<NameError>::new(text)).map_err(|error| {
        let message = error.to_string();
        let names = message.rsplit("expected ").next().unwrap_or_default();
        Error::setting(format!("{argument} is {text:?}"), format!("use {names}"))
    })
}
