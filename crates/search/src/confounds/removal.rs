use std::fmt;

use ndarray::s;
use nestcv_core::{Column, ColumnRole, Context, Error, Features, Mapping, Result, Saved};
use nestcv_numeric::slices::row;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::axes::ConfoundAxes;
use super::draws::Draws;
use super::rule::Rule;
use super::runs::runs;
use super::spread;

/// The fitted step that takes [confounds](nestcv_core::Dataset::with_confounds) out of a table, and
/// their effect out of its features. A [`Space`](crate::Space) puts one before every candidate.
///
/// ```
/// use nestcv_core::{Context, Dataset, ndarray::array};
/// use nestcv_search::ConfoundRemoval;
///
/// let x = array![[20.0, 3.0], [40.0, 3.0], [60.0, 5.0], [80.0, 9.0], [50.0, 5.5], [50.0, 4.5]];
/// let data = Dataset::regression(x, [0.0; 6])?.with_names(["age", "volume"])?;
/// let data = data.with_confounds(["age"])?;
/// let (_, adjusted) = ConfoundRemoval::fit(data.features(), &Context::new())?;
/// assert_eq!(adjusted.ncols(), 1);
/// assert!((adjusted.view()[[0, 0]] - 6.0).abs() < 1e-9);
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Serialize, Deserialize)]
pub struct ConfoundRemoval {
    axes: ConfoundAxes,
    /// For the features, in order.
    rules: Vec<Rule>,
    /// The positions of the features, which a model file knows from the columns' roles.
    #[serde(skip)]
    features: Vec<usize>,
    #[serde(skip)]
    width: usize,
}

impl ConfoundRemoval {
    /// The [kind](Saved::kind) that it is saved as.
    pub const KIND: &str = "confounds";

    /// Measures the confounds' effect on the training rows, and also gives those rows without it.
    /// The target plays no part.
    ///
    /// Train on these rows, and not on what [`apply`](Mapping::apply) makes of them. They have random
    /// draws of their own, or else a new row would give its confounds away by matching its copy.
    pub fn fit(train: &Features, cx: &Context) -> Result<(Self, Features)> {
        if train.nrows() == 0 {
            return Err(Error::data("there are no training rows", "give at least one"));
        }
        train.check_dense()?;
        let axes = ConfoundAxes::fit(train)?;
        let of_rows = axes.of(train.view());
        let features = feature_positions(train.columns());
        let table = train.select_columns(&features);
        let cells = table.view().t().as_standard_layout().into_owned();
        let rules = runs(cells.view(), table.columns()).into_par_iter().map(|run| {
            cx.check()?;
            let column = &table.columns()[run.start];
            Ok(Rule::fit(cells.slice(s![run, ..]), column, of_rows.view()))
        });
        let mut rules: Vec<Rule> = rules.collect::<Result<_>>()?;
        spread::add_if_uneven(&mut rules, cells.view(), of_rows.view());
        let removal = Self { rules, axes, features, width: train.ncols() };
        let draws: Vec<_> =
            Draws::for_rows(train).into_iter().map(|it| it.branch(usize::MAX)).collect();
        let adjusted = removal.adjust(train, &draws)?;
        Ok((removal, adjusted))
    }

    fn adjust(&self, x: &Features, draws: &[Draws]) -> Result<Features> {
        let axes = self.axes.of(x.view());
        let table = x.select_columns(&self.features);
        let columns = table.columns().clone();
        let mut cells = table.into_array();
        let rows = cells.as_slice_mut().expect("row-major").par_chunks_mut(columns.len());
        rows.enumerate().for_each(|(i, cells)| {
            let (axes, mut start) = (row(&axes, i), 0);
            for rule in &self.rules {
                rule.apply(&mut cells[start..start + rule.width()], axes, draws[i].branch(start));
                start += rule.width();
            }
        });
        Features::from_columns(cells, columns)
    }

    /// Restores one from what [`Mapping::save`] gave. `input` is the columns that it takes.
    pub fn load(saved: &Saved, input: &[Column]) -> Result<Self> {
        let Self { axes, rules, .. } = saved.state()?;
        let features = feature_positions(input);
        let (mut is_sound, mut covered) = (axes.is_sound(input), 0_usize);
        for rule in &rules {
            is_sound &=
                features.get(covered).is_some_and(|&j| rule.is_sound(&input[j], axes.rank()));
            covered = covered.saturating_add(rule.width());
        }
        if !is_sound || covered != features.len() || features.is_empty() {
            return Err(saved.damaged("it does not suit the columns"));
        }
        Ok(Self { axes, rules, features, width: input.len() })
    }
}

/// The positions of the columns that are no confounds.
fn feature_positions(columns: &[Column]) -> Vec<usize> {
    (0..columns.len()).filter(|&j| columns[j].role != ColumnRole::Confound).collect()
}

/// The columns of `x` that are no confounds, with their cells as they are.
pub fn without_confounds(x: &Features) -> Features {
    if x.has(ColumnRole::Confound) {
        x.select_columns(&feature_positions(x.columns()))
    } else {
        x.clone()
    }
}

impl Mapping for ConfoundRemoval {
    fn apply(&self, x: &Features) -> Result<Features> {
        if x.ncols() != self.width {
            let problem =
                format!("the step was fitted on {} columns, not {}", self.width, x.ncols());
            return Err(Error::data(problem, "give the features and the confounds"));
        }
        x.check_dense()?;
        self.adjust(x, &Draws::for_rows(x))
    }

    /// Each column stands for one feature, whose importance is then that of what is left of it.
    fn origins(&self) -> Option<Vec<usize>> {
        Some(self.features.clone())
    }

    fn save(&self) -> Result<Saved> {
        Saved::new(Self::KIND, self)
    }
}

impl fmt::Debug for ConfoundRemoval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ConfoundRemoval({} axes, {} features)", self.axes.rank(), self.features.len())
    }
}
