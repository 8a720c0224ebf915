//! Fitted models, with all their preprocessing, as versioned JSON.
//!
//! ```
//! use nestcv::{model_file, ndarray::array, prelude::*};
//!
//! let data = Dataset::regression(array![[1.0], [2.0], [4.0]], [2.0, 4.1, 7.9])?;
//! let model = Space::grid([Ridge::new(0.1)]).after(Standardize).fit(0, &data, &Context::new())?;
//! let loaded = model_file::from_json(model_file::to_json(&model)?.as_bytes())?;
//! assert_eq!(loaded.predict(data.x())?, model.predict(data.x())?);
//! # Ok::<(), nestcv::Error>(())
//! ```

mod kinds;

use std::fs;
use std::path::Path;
use std::sync::Arc;

use ndarray::Array2;
use nestcv_core::{
    Classes, Column, CumulativeHazard, Error, ErrorKind, Features, Mapping, Model, Result, Saved,
    limits, read_versioned,
};
use nestcv_search::{Calibration, Pipeline, Profile, Training};
use serde::{Deserialize, Serialize};

use self::kinds::Kinds;

/// Format 2 adds a calibration, the notation of columns and what is known of the training rows.
/// Format 3 adds a threshold, format 4 models of survival, and format 5 the roles of columns.
const FORMAT: u32 = 5;

#[derive(Serialize, Deserialize)]
struct ModelFile {
    format: u32,
    columns: Vec<Column>,
    classes: Option<Classes>,
    steps: Vec<Saved>,
    model: Saved,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    calibration: Option<Calibration>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    profile: Option<Profile>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    threshold: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    training: Option<Training>,
    /// Every model of survival has it, and no other.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    censoring: Option<Arc<CumulativeHazard>>,
}

/// The earliest format that holds all of a model. Older programs then read what they can, and
/// refuse what they would apply wrongly.
fn format_of(pipeline: &Pipeline) -> u32 {
    let is_plain = pipeline.columns().iter().all(|column| column.notation.is_plain());
    let knows_its_rows = pipeline.profile().is_some() || pipeline.training().is_some();
    if pipeline.columns().iter().any(|column| !column.role.is_ordinary()) {
        5
    } else if pipeline.censoring().is_some() {
        4
    } else if pipeline.threshold().is_some() {
        3
    } else if is_plain && !knows_its_rows && pipeline.calibration().is_none() {
        1
    } else {
        2
    }
}

/// The contents of a `model.json`. Reading back a model or step of your own takes a [`Loader`].
pub fn to_json(pipeline: &Pipeline) -> Result<String> {
    let file = ModelFile {
        format: format_of(pipeline),
        columns: pipeline.columns().to_vec(),
        classes: pipeline.classes().cloned(),
        steps: pipeline.mappings().iter().map(|mapping| mapping.save()).collect::<Result<_>>()?,
        model: pipeline.model().save()?,
        calibration: pipeline.calibration().cloned(),
        profile: pipeline.profile().cloned(),
        threshold: pipeline.threshold(),
        training: pipeline.training().cloned(),
        censoring: pipeline.censoring().cloned(),
    };
    let json = serde_json::to_string(&file).expect("a model file is plain data");
    limits::MODEL_BYTES.check(json.len()).map(|()| json)
}

/// Reads what [`to_json`] wrote, in this or any earlier release. It predicts the same bits.
pub fn from_json(json: &[u8]) -> Result<Pipeline> {
    Loader::new().read(json)
}

fn read(json: &[u8], kinds: &Kinds) -> Result<Pipeline> {
    limits::MODEL_BYTES.check(json.len())?;
    let ModelFile {
        columns,
        classes,
        steps,
        model,
        calibration,
        profile,
        threshold,
        training,
        censoring,
        ..
    } = read_versioned(json, "model", FORMAT)?;
    let inconsistent = |problem: &str| {
        let problem = format!("the model file is inconsistent: {problem}");
        Error::new(ErrorKind::InvalidFile, problem, "save the model again")
    };
    if classes.as_ref().is_some_and(|c| c.names.len() < 2 || c.positive >= c.names.len()) {
        return Err(inconsistent("it has too few classes"));
    }
    if profile.as_ref().is_some_and(|profile| profile.ncols() != columns.len()) {
        return Err(inconsistent("its profile is of other columns"));
    }
    if training.as_ref().is_some_and(|it| !it.table.fits(&columns, classes.as_ref())) {
        return Err(inconsistent("its summary of the training rows is of other columns"));
    }
    let input = Features::from_columns(Array2::zeros((0, columns.len())), columns)?;
    let (mut x, mut mappings) = (input.clone(), Vec::new());
    for step in &steps {
        let mapping = kinds.load_mapping(step, x.columns())?;
        x = mapping.apply(&x).map_err(|error| inconsistent(error.problem()))?;
        mappings.push((mapping, x.columns().clone()));
    }
    if kinds.is_for_survival(&model).is_some_and(|it| it != censoring.is_some())
        || (censoring.is_some() && classes.is_some())
    {
        return Err(inconsistent("its model is for another task"));
    }
    let class_count = classes.as_ref().map(|classes| classes.names.len());
    let model = kinds.load_model(&model, x.ncols(), classes.as_ref())?;
    if let Some(calibration) = &calibration {
        calibration.check(class_count)?;
    }
    if threshold.is_some_and(|risk| class_count != Some(2) || !(0.0..=1.0).contains(&risk)) {
        return Err(inconsistent("its threshold is not a risk of one of two classes"));
    }
    let pipeline = Pipeline::new(input.columns().clone(), classes, mappings, model);
    let mut pipeline = pipeline.with_calibration(calibration).with_threshold(threshold);
    pipeline = pipeline.with_censoring(censoring);
    if let Some(profile) = profile {
        pipeline = pipeline.with_profile(profile);
    }
    if let Some(training) = training {
        pipeline = pipeline.with_training(training);
    }
    Ok(pipeline)
}

/// Reads a `model.json`.
pub fn load(path: impl AsRef<Path>) -> Result<Pipeline> {
    Loader::new().load(path)
}

/// Reads files that have models or steps of your own, beside the built-in ones.
///
/// ```
/// use nestcv::{model_file, prelude::*};
///
/// #[derive(Clone)]
/// struct First;
/// struct Constant(f64);
///
/// impl Learner for First {
///     type Model = Constant;
///     fn fit(&self, train: &Dataset, _: &Context) -> Result<Constant> {
///         Ok(Constant(train.values()?[0]))
///     }
/// }
///
/// impl Model for Constant {
///     fn predict(&self, x: ArrayView2<f64>) -> Result<Prediction> {
///         Ok(Prediction::from_values(vec![self.0; x.nrows()]))
///     }
///     fn save(&self) -> Result<Saved> {
///         Saved::new("constant", &self.0)
///     }
/// }
///
/// let data = Dataset::regression([[1.0], [2.0]], [7.0, 9.0])?;
/// let json = model_file::to_json(&Space::grid([First]).fit(0, &data, &Context::new())?)?;
/// let loader = model_file::Loader::new().model("constant", |saved| Ok(Constant(saved.state()?)));
/// assert_eq!(loader.read(json.as_bytes())?.model_as::<Constant>().unwrap().0, 7.0);
/// # Ok::<(), nestcv::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct Loader {
    kinds: Kinds,
}

impl Loader {
    /// A loader of the built-in models and steps.
    pub fn new() -> Self {
        Self::default()
    }

    /// Says how to restore the models that [`Model::save`] stores under the name `kind`.
    #[must_use]
    pub fn model<M: Model>(
        mut self,
        kind: impl Into<String>,
        load: impl Fn(&Saved) -> Result<M> + Send + Sync + 'static,
    ) -> Self {
        self.kinds.models.insert(kind.into(), Box::new(move |saved| Ok(Box::new(load(saved)?))));
        self
    }

    /// Says how to restore the steps that [`Mapping::save`] stores under the name `kind`.
    #[must_use]
    pub fn step<M: Mapping>(
        mut self,
        kind: impl Into<String>,
        load: impl Fn(&Saved) -> Result<M> + Send + Sync + 'static,
    ) -> Self {
        self.kinds.steps.insert(kind.into(), Box::new(move |saved| Ok(Box::new(load(saved)?))));
        self
    }

    /// Reads what [`to_json`] wrote.
    pub fn read(&self, json: &[u8]) -> Result<Pipeline> {
        read(json, &self.kinds)
    }

    /// Reads a `model.json`.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Pipeline> {
        let unreadable = |error: std::io::Error| {
            let remedy = "give the path of a model.json";
            Error::new(ErrorKind::InvalidFile, error.to_string(), remedy)
        };
        let read = |path: &Path| {
            limits::MODEL_BYTES.check(fs::metadata(path).map_err(unreadable)?.len() as usize)?;
            self.read(&fs::read(path).map_err(unreadable)?)
        };
        read(path.as_ref()).map_err(|error| error.within(path.as_ref().display()))
    }
}
