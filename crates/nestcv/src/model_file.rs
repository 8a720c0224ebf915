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

use std::fs;
use std::path::Path;

use ndarray::Array2;
use nestcv_core::{
    Classes, Column, Error, ErrorKind, Features, Result, Saved, limits, read_versioned,
};
use nestcv_learners::load_model;
use nestcv_prep::load_mapping;
use nestcv_search::{Calibration, Pipeline, Profile};
use serde::{Deserialize, Serialize};

/// Format 2 adds a calibration, a profile and the notation of columns. A model with none of them is
/// still written as format 1.
const FORMAT: u32 = 2;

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
}

/// The contents of a `model.json`. Only the built-in learners and steps can be read back.
pub fn to_json(pipeline: &Pipeline) -> Result<String> {
    let is_plain = pipeline.columns().iter().all(|column| column.notation.is_plain());
    let file = ModelFile {
        format: if is_plain && pipeline.profile().is_none() && pipeline.calibration().is_none() {
            1
        } else {
            FORMAT
        },
        columns: pipeline.columns().to_vec(),
        classes: pipeline.classes().cloned(),
        steps: pipeline.mappings().iter().map(|mapping| mapping.save()).collect::<Result<_>>()?,
        model: pipeline.model().save()?,
        calibration: pipeline.calibration().cloned(),
        profile: pipeline.profile().cloned(),
    };
    let json = serde_json::to_string(&file).expect("a model file is plain data");
    limits::MODEL_BYTES.check(json.len()).map(|()| json)
}

/// Reads what [`to_json`] wrote, in this or any earlier release. It predicts the same bits.
pub fn from_json(json: &[u8]) -> Result<Pipeline> {
    limits::MODEL_BYTES.check(json.len())?;
    let ModelFile { columns, classes, steps, model, calibration, profile, .. } =
        read_versioned(json, "model", FORMAT)?;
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
    let input = Features::from_columns(Array2::zeros((0, columns.len())), columns)?;
    let (mut x, mut mappings) = (input.clone(), Vec::new());
    for step in &steps {
        let mapping = load_mapping(step, x.columns())?;
        x = mapping.apply(&x).map_err(|error| inconsistent(error.problem()))?;
        mappings.push((mapping, x.columns().clone()));
    }
    let class_count = classes.as_ref().map(|classes| classes.names.len());
    let model = load_model(&model, x.ncols(), class_count)?;
    if let Some(calibration) = &calibration {
        calibration.check(class_count)?;
    }
    let pipeline = Pipeline::new(input.columns().clone(), classes, mappings, model);
    let pipeline = pipeline.with_calibration(calibration);
    Ok(match profile {
        Some(profile) => pipeline.with_profile(profile),
        None => pipeline,
    })
}

/// Reads a `model.json`.
pub fn load(path: impl AsRef<Path>) -> Result<Pipeline> {
    let unreadable = |error: std::io::Error| {
        Error::new(ErrorKind::InvalidFile, error.to_string(), "give the path of a model.json")
    };
    let read = |path: &Path| {
        limits::MODEL_BYTES.check(fs::metadata(path).map_err(unreadable)?.len() as usize)?;
        from_json(&fs::read(path).map_err(unreadable)?)
    };
    read(path.as_ref()).map_err(|error| error.within(path.as_ref().display()))
}
