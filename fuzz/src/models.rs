//! Model files, and all that can be done with a model that loads.

use std::sync::LazyLock;

use nestcv::learners::FAMILIES;
use nestcv::ndarray::Array2;
use nestcv::nested::Evaluation;
use nestcv::prelude::*;
use nestcv::{Result, Target, Task, model_file, report};
use nestcv_frontend::curves::survival_at;
use serde_json::Value;

use crate::data::{CLASSES, EVENTS, VALUES, classes, small_run};
use crate::edits;

pub(crate) fn text(bytes: &[u8]) -> bool {
    let Ok(model) = model_file::from_json(bytes) else { return false };
    // A missing cell, and a level that is unseen if the column has levels.
    for cells in [[0.0, 1.0, 2.0], [f64::NAN, 9.0, 0.0]] {
        let x = Array2::from_shape_fn((3, model.columns().len()), |(row, _)| cells[row]);
        let Ok(x) = Features::from_columns(x, model.columns()) else { continue };
        let _ = model.check(&x);
        if let Ok(prediction) = model.predict_features(&x) {
            assert_is_sound(&prediction, &model);
        }
    }
    let _ = (model.equation(), model.used_features());
    if let Some(evaluation) = evaluated(&model) {
        assert_is_shown_safely(&evaluation);
    }
    true
}

/// A seed with some of its values changed. Unlike most changes to its text, these still parse.
pub(crate) fn edited(bytes: &[u8]) -> bool {
    static FILES: LazyLock<Vec<Value>> = LazyLock::new(|| {
        SEEDS.iter().map(|seed| serde_json::from_slice(seed).expect("JSON")).collect()
    });
    edits::applied(&FILES, bytes).is_some_and(|json| text(json.as_bytes()))
}

fn assert_is_sound(prediction: &Prediction, model: &Pipeline) {
    let classes = model.classes().map_or(0, |classes| classes.names.len());
    assert!(prediction.len() == 3 && prediction.is_finite());
    assert!(prediction.labels().unwrap_or_default().iter().all(|&label| label < classes));
    let is_chance = |chance: &f64| (0.0..=1.0 + 1e-9).contains(chance);
    if let Some(probabilities) = prediction.probabilities() {
        assert!(probabilities.ncols() == classes && probabilities.iter().all(is_chance));
    }
    if let Ok(survival) = survival_at(prediction, &[0.0, 2.0, 12.0]) {
        assert!(survival.iter().all(is_chance));
        assert!(survival.rows().into_iter().all(|row| row[0] >= row[1] && row[1] >= row[2]));
    }
}

/// The model on a few rows of its own columns and task.
pub(crate) fn evaluated(model: &Pipeline) -> Option<Evaluation> {
    let cells = Array2::from_shape_fn((6, model.columns().len()), |(row, _)| (row % 3) as f64);
    let features = Features::from_columns(cells, model.columns()).ok()?;
    let numbers = (1..=6).map(f64::from);
    let target = match model.task() {
        Task::Classification => {
            Target::from_indices(vec![0, 1, 1, 0, 1, 0], model.classes()?.names.clone())
        }
        Task::Regression => Target::from_values(numbers),
        Task::Survival => Target::from_events(numbers, [true, false, true, true, true, false]),
    };
    let data = Dataset::new(features, target.ok()?).ok()?;
    let halves = Subgroups::new("half", (0..6).map(|row| row / 3)).ok()?;
    Evaluator::new().by(halves).run(model, &data).ok()
}

pub(crate) fn assert_is_shown_safely(evaluation: &Evaluation) {
    assert!(!evaluation.to_string().contains('\x1b'));
    assert!(!report::render_evaluation(evaluation, &[]).html.contains("<script"));
}

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    SEEDS.clone()
}

pub(crate) fn edit_seeds() -> Vec<Vec<u8>> {
    edits::seeds(SEEDS.len())
}

static SEEDS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let models = fitted_alone().and_then(|alone| Ok([alone, from_runs()?])).unwrap();
    models.iter().flatten().map(|model| model_file::to_json(model).unwrap().into()).collect()
});

/// Each family on each of its tasks, and each step.
fn fitted_alone() -> Result<Vec<Pipeline>> {
    let fit = |spec: SpaceSpec, data| spec.space(data)?.fit(0, data, &Context::new());
    let (three_classes, mut models) = (classes(3), Vec::new());
    for family in FAMILIES {
        let settings = match family.name {
            "forest" | "extra_trees" => "trees=2 max_depth=3",
            "boosting" => "trees=2 min_samples_leaf=2",
            _ => "",
        };
        for data in [&*CLASSES, &three_classes, &VALUES, &EVENTS] {
            if family.tasks.contains(&data.task()) {
                let model = format!("{} {settings}", family.name);
                models.push(fit(SpaceSpec::new().model(model), data)?);
            }
        }
    }
    for step in ["select k=2", "pca components=1"] {
        models.push(fit(SpaceSpec::new().model("svr c=1 kernel=poly").step(step), &VALUES)?);
    }
    Ok(models)
}

/// Only a run adds a calibration, a threshold, the removal of confounds and the training rows' summary.
fn from_runs() -> Result<Vec<Pipeline>> {
    let runs = [
        ("svc c=1 gamma=0.1", CLASSES.clone(), Some(Threshold::Youden)),
        ("knn k=3", classes(3), None),
        ("cox alpha=0.01", EVENTS.clone().with_always(["age"])?, None),
        ("ridge alpha=1", VALUES.clone().with_confounds(["age"])?, None),
        ("logistic c=1", CLASSES.clone().with_confounds(["site"])?, None),
    ];
    let mut models = Vec::new();
    for (model, data, threshold) in runs {
        let mut cv = small_run(&SpaceSpec::new().model(model), &data)?;
        if let Some(threshold) = threshold {
            cv = cv.threshold(threshold);
        }
        models.push(cv.run(&data)?.model().clone());
    }
    Ok(models)
}

#[test]
fn the_seeds_have_every_format() {
    let format = |seed: &Vec<u8>| serde_json::from_slice::<Value>(seed).unwrap()["format"].as_u64();
    for wanted in 1..=5 {
        assert!(SEEDS.iter().any(|seed| format(seed) == Some(wanted)), "{wanted}");
    }
}
