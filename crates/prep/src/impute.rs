use std::sync::OnceLock;

use nestcv_core::catalog::{FromValue, ParamSpec, Settings, Step, one_of};
use nestcv_core::{
    Column, Context, Dataset, Description, Equation, Error, Features, Mapping, Method, Param, Raw,
    Result, Saved, Transform, Value,
};
use serde::{Deserialize, Serialize};

use crate::checks::{check_saved_cells, check_saved_len, check_width};
use crate::one_hot::MISSING_LEVEL;
use crate::select::Selection;

pub(crate) static STEP: Step = Step {
    name: "impute",
    params: &[ParamSpec::new("strategy"), ParamSpec::new("drop_empty")],
    make: |all| Settings::steps(all, Impute::from_settings),
    is_optional: false,
    keeps_sparse: false,
    load,
};

/// Fills the missing cells of each numeric column with a typical value of its training rows.
///
/// A column with no training value is kept, and is all zeros in every row mapped later. A missing
/// category is not guessed: it becomes an index past the end of the column's levels, which
/// [`OneHot`](crate::OneHot) still reads as missing. So the two steps work in either order.
///
/// ```
/// use nestcv_core::{Context, Dataset, Transform, ndarray::array};
/// use nestcv_prep::Impute;
///
/// let train = Dataset::regression(array![[1.0], [f64::NAN], [4.0]], [0.0, 1.0, 2.0])?;
/// let filled = Impute::mean().fit(&train, &Context::new())?.apply(train.features())?;
/// assert_eq!(filled.view(), array![[1.0], [2.5], [4.0]]);
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Impute {
    strategy: Strategy,
    drop_empty: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Strategy {
    Mean,
    Median,
    MostFrequent,
}

impl FromValue for Strategy {
    const WANTED: &str = "mean, median or most-frequent";

    fn from_value(value: &Value) -> Option<Self> {
        one_of(
            value,
            [("mean", Self::Mean), ("median", Self::Median), ("most-frequent", Self::MostFrequent)],
        )
    }
}

impl Impute {
    /// Fills with the mean.
    pub fn mean() -> Self {
        Self { strategy: Strategy::Mean, drop_empty: false }
    }

    /// Fills with the median, which for an even count lies halfway between the middle two.
    pub fn median() -> Self {
        Self { strategy: Strategy::Median, drop_empty: false }
    }

    /// Fills with the most frequent value, or the smallest of several that tie.
    pub fn most_frequent() -> Self {
        Self { strategy: Strategy::MostFrequent, drop_empty: false }
    }

    /// Drops a column that has no training value, as scikit-learn does by default.
    #[must_use]
    pub fn drop_empty(self) -> Self {
        Self { drop_empty: true, ..self }
    }

    fn from_settings(settings: &Settings) -> Result<Self> {
        Ok(Self {
            strategy: settings.get("strategy")?.unwrap_or(Strategy::Mean),
            drop_empty: settings.get("drop_empty")?.unwrap_or(false),
        })
    }
}

impl Transform for Impute {
    fn fit(&self, train: &Dataset, cx: &Context) -> Result<Box<dyn Mapping>> {
        let x = train.features();
        let moments = train.moments();
        let statistic: Option<Statistic> = match self.strategy {
            Strategy::Mean => None,
            Strategy::Median => Some(median),
            Strategy::MostFrequent => Some(most_frequent),
        };
        let mean = |(j, column): (usize, &Column)| match column.levels {
            Some(_) => Some(MISSING_LEVEL),
            None => (moments.count[j] > 0.0).then_some(moments.mean[j]),
        };
        let defer = |statistic| Deferred {
            statistic,
            train: x.clone(),
            known: vec![OnceLock::new(); x.ncols()],
        };
        let fills: Vec<_> = x.columns().iter().enumerate().map(mean).collect();
        let dropping = if self.drop_empty { without_empty(&fills)? } else { None };
        let filler = Filler { fills, dropping, deferred: statistic.map(defer) };
        // The fills that the training rows need are worked out here, where it can be cancelled.
        for j in (0..x.ncols()).filter(|&j| moments.count[j] < x.nrows() as f64) {
            cx.check()?;
            filler.fill(j);
        }
        Ok(Box::new(filler))
    }

    fn describe(&self) -> Description {
        let (strategy, words, handling) = match self.strategy {
            Strategy::Mean => ("mean", "the mean", "replaced by the mean of the training rows"),
            Strategy::Median => {
                ("median", "the median", "replaced by the median of the training rows")
            }
            Strategy::MostFrequent => {
                ("most-frequent", "the mode", "replaced by the mode of the training rows")
            }
        };
        let description = Description::new(STEP.name)
            .known_as(Method::new("imputation").on_missing(handling))
            .with(Param::new("strategy", strategy).worded(words));
        if !self.drop_empty {
            return description;
        }
        let drop_empty = Param::new("drop_empty", true).worded("empty columns dropped");
        description.with(drop_empty.usual_if(true))
    }

    fn accepts(&self) -> Raw {
        Raw::ALL
    }

    fn removes(&self) -> Raw {
        Raw::MISSING
    }
}

/// Sums up one or more values, which it may reorder.
type Statistic = fn(&mut [f64]) -> f64;

fn median(values: &mut [f64]) -> f64 {
    let count = values.len();
    let (below, &mut middle, _) = values.select_nth_unstable_by(count / 2, f64::total_cmp);
    match count % 2 {
        0 => middle.midpoint(below.iter().copied().fold(f64::MIN, f64::max)),
        _ => middle,
    }
}

fn most_frequent(values: &mut [f64]) -> f64 {
    values.sort_unstable_by(f64::total_cmp);
    let runs = values.chunk_by(|a, b| a == b);
    runs.rev().max_by_key(|run| run.len()).map_or(0.0, |run| run[0])
}

/// What keeps only the columns that have a fill, unless all have one.
fn without_empty(fills: &[Option<f64>]) -> Result<Option<Selection>> {
    let kept: Vec<_> = (0..fills.len()).filter(|&j| fills[j].is_some()).collect();
    if kept.is_empty() {
        return Err(Error::data("every training cell is missing", "give a column that has values"));
    }
    Ok((kept.len() < fills.len()).then_some(Selection { kept, width: fills.len() }))
}

struct Filler {
    /// The value for each column's missing cells unless it is deferred, or `None` if the column
    /// had no training value.
    fills: Vec<Option<f64>>,
    deferred: Option<Deferred>,
    /// What drops the columns that had no training value, if any are dropped.
    dropping: Option<Selection>,
}

/// A statistic that replaces the fill of a numeric column when it is first needed. Most columns
/// have no missing cell, and ordering them all would take longer than the rest of a fold.
struct Deferred {
    statistic: Statistic,
    train: Features,
    known: Vec<OnceLock<f64>>,
}

#[derive(Serialize, Deserialize)]
struct State {
    fills: Vec<Option<f64>>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    drop_empty: bool,
}

impl Filler {
    fn fill(&self, column: usize) -> Option<f64> {
        let fill = self.fills[column]?;
        let is_numeric = |deferred: &&Deferred| deferred.train.columns()[column].levels.is_none();
        let Some(Deferred { statistic, train, known }) = self.deferred.as_ref().filter(is_numeric)
        else {
            return Some(fill);
        };
        Some(*known[column].get_or_init(|| {
            let (mut values, _) =
                train.select_columns(&[column]).into_array().into_raw_vec_and_offset();
            values.retain(|value| !value.is_nan());
            statistic(&mut values)
        }))
    }
}

impl Mapping for Filler {
    fn apply(&self, x: &Features) -> Result<Features> {
        check_width(x, self.fills.len())?;
        let is_empty = |&j: &usize| self.fills[j].is_none();
        let empty: Vec<usize> = (0..x.ncols()).filter(is_empty).collect();
        if empty.is_empty() && !x.raw().missing {
            return Ok(x.clone());
        }
        x.check_dense()?;
        let mut cells = x.clone().into_array();
        for mut row in cells.rows_mut() {
            let row = row.as_slice_mut().expect("row-major");
            // No model has learnt the scale of such a column, so a value there could only mislead.
            empty.iter().for_each(|&j| row[j] = 0.0);
            for (j, cell) in row.iter_mut().enumerate().filter(|(_, cell)| cell.is_nan()) {
                *cell = self.fill(j).unwrap_or(0.0);
            }
        }
        let filled = x.with_cells(cells)?;
        match &self.dropping {
            Some(dropping) => dropping.apply(&filled),
            None => Ok(filled),
        }
    }

    fn origins(&self) -> Option<Vec<usize>> {
        match &self.dropping {
            Some(dropping) => dropping.origins(),
            None => Some((0..self.fills.len()).collect()),
        }
    }

    fn on_input(&self, equation: &Equation) -> Option<Equation> {
        if let Some(dropping) = &self.dropping {
            return dropping.on_input(equation);
        }
        let mut equation = equation.clone();
        for (mut weights, fill) in equation.weights.columns_mut().into_iter().zip(&self.fills) {
            if fill.is_none() {
                weights.fill(0.0);
            }
        }
        Some(equation)
    }

    fn save(&self) -> Result<Saved> {
        let fills = (0..self.fills.len()).map(|j| self.fill(j)).collect();
        Saved::new(STEP.name, &State { fills, drop_empty: self.dropping.is_some() })
    }
}

fn load(saved: &Saved, input: &[Column]) -> Result<Box<dyn Mapping>> {
    let State { fills, drop_empty } = saved.state()?;
    check_saved_len(saved, fills.len(), input.len())?;
    check_saved_cells(saved, fills.iter().flatten())?;
    for (column, &fill) in input.iter().zip(&fills) {
        if column.levels.is_some() && fill != Some(MISSING_LEVEL) {
            return Err(saved.damaged(format_args!("column {:?} has a bad fill", column.name)));
        }
    }
    let dropping = if drop_empty { without_empty(&fills) } else { Ok(None) };
    let dropping = dropping.map_err(|_| saved.damaged("it drops every column"))?;
    Ok(Box::new(Filler { fills, deferred: None, dropping }))
}
