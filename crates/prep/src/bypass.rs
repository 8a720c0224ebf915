//! Takes the always-kept columns round a step that makes new columns.

use std::sync::Arc;

use ndarray::{Array2, Axis, concatenate, s};
use nestcv_core::{Column, ColumnRole, Dataset, Equation, Features, Mapping, Result, Saved};

use crate::checks::check_width;

/// The training rows with their ordinary columns alone, unless they have none.
pub(crate) fn ordinary_part(train: &Dataset) -> Result<Option<Dataset>> {
    let ordinary = train.features().positions(ColumnRole::Ordinary);
    match ordinary.len() {
        0 => Ok(None),
        count if count == train.ncols() => Ok(Some(train.clone())),
        _ => train.with_features(train.features().select_columns(&ordinary)).map(Some),
    }
}

/// A mapping of the `input` columns that gives the always-kept ones, and then what `inner` makes of
/// the others. It is saved as `inner` is, since a model file has the roles.
pub(crate) fn around(inner: Box<dyn Mapping>, input: &[Column]) -> Box<dyn Mapping> {
    let (ordinary, always): (Vec<_>, Vec<_>) =
        (0..input.len()).partition(|&j| input[j].role.is_ordinary());
    if always.is_empty() { inner } else { Box::new(Bypass { always, ordinary, inner }) }
}

struct Bypass {
    always: Vec<usize>,
    ordinary: Vec<usize>,
    inner: Box<dyn Mapping>,
}

impl Mapping for Bypass {
    fn apply(&self, x: &Features) -> Result<Features> {
        check_width(x, self.always.len() + self.ordinary.len())?;
        let kept = x.select_columns(&self.always);
        let made = self.inner.apply(&x.select_columns(&self.ordinary))?;
        let columns: Arc<[_]> = kept.columns().iter().chain(&**made.columns()).cloned().collect();
        Features::from_columns(concatenate![Axis(1), kept.view(), made.view()], columns)
    }

    fn on_input(&self, equation: &Equation) -> Option<Equation> {
        if !equation.levels.is_empty() {
            return None;
        }
        let of_made = equation.weights.slice(s![.., self.always.len()..]).to_owned();
        let inner = self.inner.on_input(&Equation::new(of_made, equation.intercepts.clone()))?;
        let width = self.always.len() + self.ordinary.len();
        let mut weights = Array2::zeros((inner.intercepts.len(), width));
        for (&j, column) in self.always.iter().zip(equation.weights.columns()) {
            weights.column_mut(j).assign(&column);
        }
        for (&j, column) in self.ordinary.iter().zip(inner.weights.columns()) {
            weights.column_mut(j).assign(&column);
        }
        Some(Equation::new(weights, inner.intercepts))
    }

    fn save(&self) -> Result<Saved> {
        self.inner.save()
    }
}
