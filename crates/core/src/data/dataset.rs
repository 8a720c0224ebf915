mod roles;

use std::fmt::{self, Display};
use std::sync::Arc;

use ndarray::{Array2, ArrayView2};

use super::sums::{self, Blocks};
use crate::{
    Column, Context, Error, Features, IntoMatrix, IntoValues, LeftOut, Moments, Provenance, Result,
    Rows, RunSetting, Scatter, Split, Target, Task,
};

/// Features and a target, with the groups and times that every split must respect.
///
/// ```
/// use nestcv_core::{Dataset, ndarray::array};
///
/// let visits = Dataset::regression(array![[61.0], [62.0], [45.0]], [5.2, 5.9, 4.1])?
///     .with_names(["age"])?
///     .with_groups(["patient 1", "patient 1", "patient 2"])?;
/// assert_eq!(visits.nrows(), 3);
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Dataset {
    features: Features,
    target: Arc<Target>,
    rows: Rows,
    /// The cached sums of these features and this target.
    blocks: Blocks,
    external: Option<External>,
    kept: Arc<[String]>,
    left_out: Arc<[LeftOut]>,
    ties_repeats: bool,
    provenance: Arc<Provenance>,
    /// The name of each time, by its rank.
    time_labels: Arc<[String]>,
}

/// What Rust knows of features that live elsewhere.
#[derive(Clone)]
struct External {
    names: Arc<[String]>,
    contents: Features,
}

impl Dataset {
    /// Pairs features with a target of the same length.
    pub fn new(features: Features, target: Target) -> Result<Self> {
        check_shape(&features, &target)?;
        let nrows = features.nrows();
        if let Some([only]) = target.classes().map(|classes| classes.names.as_slice()) {
            let problem = format!("the target has one class only, {only:?}");
            return Err(Error::data(problem, "give rows of at least two classes"));
        }
        let mut rows = Rows::new(nrows);
        rows.labels = target.strata().map(Arc::from);
        let blocks = Blocks::single(nrows);
        Ok(Self {
            features,
            target: Arc::new(target.checked()?),
            rows,
            blocks,
            external: None,
            kept: Arc::default(),
            left_out: Arc::default(),
            ties_repeats: true,
            provenance: Arc::default(),
            time_labels: Arc::default(),
        })
    }

    /// A dataset whose features live outside Rust, such as in a Python frame.
    ///
    /// Its one feature is each row's number, by which a learner looks the row up. `names` are those
    /// of the real features, and `contents` are their cells as far as Rust can hold them: at the
    /// least, a column of hashes that are equal only for equal rows.
    ///
    /// To measure importance, a model is given two more numbers for each row: the position of a
    /// real feature, and the row whose cell it is to have there.
    pub fn external(names: Vec<String>, contents: Features, target: Target) -> Result<Self> {
        let numbers = Array2::from_shape_fn((contents.nrows(), 1), |(row, _)| row as f64);
        let external = Some(External { names: names.into(), contents });
        Ok(Self { external, ..Self::new(Features::new(numbers)?, target)? })
    }

    /// A dataset with a class for each row. See [`Target::from_labels`] for the positive class.
    pub fn classification(
        x: impl IntoMatrix,
        labels: impl IntoIterator<Item: Ord + Display>,
    ) -> Result<Self> {
        Self::new(Features::new(x)?, Target::from_labels(labels)?)
    }

    /// A dataset with a number for each row.
    pub fn regression<Item>(x: impl IntoMatrix, values: impl IntoValues<Item>) -> Result<Self> {
        Self::new(Features::new(x)?, Target::from_values(values.into_values())?)
    }

    /// A dataset with a time to an event for each row: how long it was followed, and whether that
    /// time ended in the event or is censored.
    pub fn survival(
        x: impl IntoMatrix,
        times: impl IntoIterator<Item = f64>,
        events: impl IntoIterator<Item = bool>,
    ) -> Result<Self> {
        Self::new(Features::new(x)?, Target::from_events(times, events)?)
    }

    /// Declares the rows that belong together. No split, in any loop, may then part them.
    pub fn with_groups(self, groups: impl IntoIterator<Item: PartialOrd>) -> Result<Self> {
        Ok(Self { rows: self.rows.with_groups(groups)?, ..self })
    }

    /// Declares each row's time. Every split, in any loop, must then train before it tests.
    pub fn with_times(self, times: impl IntoIterator<Item: PartialOrd>) -> Result<Self> {
        Ok(Self { rows: self.rows.with_times(times)?, time_labels: Arc::default(), ..self })
    }

    /// Names the distinct times, the earliest first, so that results can name each test period.
    pub fn with_time_labels(self, labels: impl IntoIterator<Item: Display>) -> Result<Self> {
        let labels: Arc<[String]> = labels.into_iter().map(|label| label.to_string()).collect();
        let last_rank = self.rows.times().and_then(|ranks| ranks.iter().max());
        let times = last_rank.map_or(0, |rank| rank + 1);
        if labels.len() != times {
            let problem = format!("there are {} labels for {times} distinct times", labels.len());
            return Err(Error::data(
                problem,
                "declare the times first, and give one label for each",
            ));
        }
        Ok(Self { time_labels: labels, ..self })
    }

    /// Says where the data came from, for results to repeat.
    #[must_use]
    pub fn with_provenance(self, provenance: Provenance) -> Self {
        Self { provenance: Arc::new(provenance), ..self }
    }

    /// Vouches for the features of these names, so that the audit finds no fault with them.
    pub fn with_kept(self, names: impl IntoIterator<Item: Into<String>>) -> Result<Self> {
        let kept: Arc<[String]> = names.into_iter().map(Into::into).collect();
        let known = self.feature_names();
        if let Some(name) = kept.iter().find(|name| !known.contains(name)) {
            let error = Error::setting(format!("no feature is called {name:?}"), "check the name");
            return Err(error.about(RunSetting::Keep));
        }
        Ok(Self { kept, ..self })
    }

    /// Whether automatic splits keep repeated rows together, as they do by default.
    #[must_use]
    pub fn with_repeats_tied(self, ties_repeats: bool) -> Self {
        Self { ties_repeats, ..self }
    }

    /// Shows the audit some columns that are no features. No learner sees them.
    pub fn with_left_out(self, columns: Vec<LeftOut>) -> Result<Self> {
        if let Some(LeftOut { name, cells, .. }) =
            columns.iter().find(|it| it.cells.len() != self.nrows())
        {
            let problem =
                format!("column {name:?} has {} cells for {} rows", cells.len(), self.nrows());
            return Err(Error::data(problem, "give one cell for each row"));
        }
        Ok(Self { left_out: columns.into(), ..self })
    }

    /// Makes the class of this name the positive one.
    pub fn with_positive(self, name: impl Display) -> Result<Self> {
        let target = Arc::unwrap_or_clone(self.target).with_positive(name)?;
        Ok(Self { target: Arc::new(target), ..self })
    }

    /// Names the features.
    pub fn with_names(self, names: impl IntoIterator<Item: Into<String>>) -> Result<Self> {
        let blocks = Blocks::single(self.nrows());
        Ok(Self { features: self.features.with_names(names)?, blocks, ..self })
    }

    /// Names the features and says which are categorical.
    pub fn with_columns(self, columns: impl IntoIterator<Item = Column>) -> Result<Self> {
        let blocks = Blocks::single(self.nrows());
        Ok(Self { features: self.features.with_columns(columns)?, blocks, ..self })
    }

    /// The same rows with other features, such as the output of a [`Mapping`](crate::Mapping).
    pub fn with_features(&self, features: Features) -> Result<Self> {
        check_shape(&features, &self.target)?;
        // The sums are those of the unscaled cells, so they outlast a scaling.
        let blocks = if features.has_cells_of(&self.features) {
            self.blocks.clone()
        } else {
            Blocks::single(self.nrows())
        };
        Ok(Self { features, blocks, ..self.clone() })
    }

    /// The same rows with another target, such as a permuted one.
    pub fn with_target(&self, target: Target) -> Result<Self> {
        let Self { target, rows, blocks, .. } = Self::new(self.features.clone(), target)?;
        let mut data = Self { target, blocks, ..self.clone() };
        data.rows.labels = rows.labels;
        Ok(data)
    }

    /// The features as a row-major matrix.
    pub fn x(&self) -> ArrayView2<'_, f64> {
        self.features.view()
    }

    /// The features.
    pub fn features(&self) -> &Features {
        &self.features
    }

    /// What the rows hold: the features, or what is known of them if they are
    /// [external](Self::external).
    pub fn contents(&self) -> &Features {
        self.external.as_ref().map_or(&self.features, |external| &external.contents)
    }

    /// Whether the features are [external](Self::external).
    pub fn is_external(&self) -> bool {
        self.external.is_some()
    }

    /// The names of the features, wherever they live.
    pub fn feature_names(&self) -> Vec<String> {
        match &self.external {
            Some(external) => external.names.to_vec(),
            None => self.features.columns().iter().map(|column| column.name.clone()).collect(),
        }
    }

    /// The features that the user [vouches for](Self::with_kept).
    pub fn kept(&self) -> &[String] {
        &self.kept
    }

    /// Whether repeated rows are [to be tied](Self::with_repeats_tied).
    pub fn ties_repeats(&self) -> bool {
        self.ties_repeats
    }

    /// The columns that were [left out](Self::with_left_out). A subset has none.
    pub fn left_out(&self) -> &[LeftOut] {
        &self.left_out
    }

    /// Where the data [came from](Self::with_provenance).
    pub fn provenance(&self) -> &Provenance {
        &self.provenance
    }

    /// The [label](Self::with_time_labels) of a row's time, if it has one.
    pub fn time_label(&self, row: usize) -> Option<&str> {
        let rank = *self.rows.times()?.get(row)?;
        self.time_labels.get(rank).map(String::as_str)
    }

    /// The mean and spread of each feature. The inner folds of one search share most of this work.
    pub fn moments(&self) -> Moments {
        let unscaled = sums::unscaled_moments(&self.blocks, &self.features, self.target.values());
        unscaled.clone().scaled(self.features.scaling())
    }

    /// The centred cross-products of the columns, which must have no missing cells.
    ///
    /// The inner folds of one search share most of this work, through scaling too. It fails only
    /// when cancelled.
    pub fn scatter(&self, cx: &Context) -> Result<Scatter> {
        let values = match self.target() {
            Target::Classes { .. } | Target::Survival { .. } => None,
            Target::Values(values) => Some(values.as_slice()),
        };
        let unscaled = sums::unscaled_scatter(&self.blocks, &self.features, values, cx)?;
        Ok(unscaled.finished(self.features.scaling()))
    }

    /// The target.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// The labels, groups and times, as a splitter sees them.
    pub fn rows(&self) -> &Rows {
        &self.rows
    }

    /// Whether classes, values or times to an event are predicted.
    pub fn task(&self) -> Task {
        self.target.task()
    }

    /// Each row's class index, or an error if the target is not classes.
    pub fn labels(&self) -> Result<&[usize]> {
        self.target.labels().ok_or_else(|| self.other_task("classes"))
    }

    /// Each row's value, or an error if the target is not numeric.
    pub fn values(&self) -> Result<&[f64]> {
        self.target.values().ok_or_else(|| self.other_task("numeric"))
    }

    /// Each row's time and whether it ended in the event, or an error if the task is not survival.
    pub fn follow_up(&self) -> Result<(&[f64], &[bool])> {
        self.target.follow_up().ok_or_else(|| self.other_task("a time to an event"))
    }

    fn other_task(&self, wanted: &str) -> Error {
        let remedy = match self.task() {
            Task::Classification => "use a classifier",
            Task::Regression => "use a regression model",
            Task::Survival => "use a model that can take censored times",
        };
        Error::setting(format!("the target is not {wanted}"), remedy)
    }

    /// The number of rows.
    pub fn nrows(&self) -> usize {
        self.rows.len()
    }

    /// The number of features.
    pub fn ncols(&self) -> usize {
        self.features.ncols()
    }

    /// A dataset of the given rows alone, in that order, with no way back to the others.
    ///
    /// # Panics
    /// If a row is out of range.
    #[must_use]
    pub fn subset(&self, rows: &[usize]) -> Self {
        Self {
            features: self.features.subset(rows),
            target: Arc::new(self.target.subset(rows)),
            rows: self.rows.subset(rows),
            blocks: self.blocks.subset(rows),
            kept: self.kept.clone(),
            ties_repeats: self.ties_repeats,
            left_out: Arc::default(),
            provenance: self.provenance.clone(),
            time_labels: self.time_labels.clone(),
            external: self.external.as_ref().map(|External { names, contents }| External {
                names: names.clone(),
                contents: contents.subset(rows),
            }),
        }
    }

    /// The same data, arranged so that the [`subset`](Self::subset)s that train in `splits` share
    /// the work of summing their common rows.
    ///
    /// # Panics
    /// If a split's row is out of range.
    #[must_use]
    pub fn shared_between(&self, splits: &[Split]) -> Self {
        Self { blocks: Blocks::for_splits(&self.features, splits), ..self.clone() }
    }
}

fn check_shape(features: &Features, target: &Target) -> Result<()> {
    let (nrows, ncols) = (features.nrows(), features.ncols());
    if nrows == 0 || ncols == 0 {
        let problem = format!("the data is empty: {nrows} rows by {ncols} features");
        return Err(Error::data(problem, "give at least one row and one feature"));
    }
    if target.len() != nrows {
        let problem = format!("there are {} targets for {nrows} rows", target.len());
        return Err(Error::data(problem, "give one target for each row"));
    }
    Ok(())
}

impl fmt::Debug for Dataset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Dataset"))
            .field("features", &self.features)
            .field("target", &self.target)
            .field("rows", &self.rows)
            .finish_non_exhaustive()
    }
}
