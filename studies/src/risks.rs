//! Whether the default model gives risks that can be used, and one that is chosen by AUC does.

use anyhow::{Context as _, Result};
use nestcv::ndarray::Array2;
use nestcv::prelude::*;
use rand_distr::{Distribution, StandardNormal};
use rand_mt::Mt64;

use crate::study::{Failures, Study, mean, table};

const DATASETS: u64 = 100;
const ROWS: usize = 200;
const NEW_ROWS: usize = 2000;

/// How a final model does on new rows.
struct Outcome {
    predicts_one_class: bool,
    auc: f64,
    log_loss: f64,
}

pub(crate) fn run(study: &Study) -> Result<Failures> {
    let columns = ["Shifted features", "Chosen by", "Predicts one class", "AUC", "Log loss"];
    table("The final model of the default families, on new rows", &columns);
    let mut failures = Vec::new();
    for shifted in [5, 1] {
        for is_default in [true, false] {
            let cell = format!("risks, {shifted} shifted");
            let outcomes =
                study.repeat(&cell, DATASETS, |rng| outcome(shifted, is_default, rng))?;
            let useless = outcomes.iter().filter(|outcome| outcome.predicts_one_class).count();
            println!(
                "| {shifted} | {} | {useless} of {} | {:.3} | {:.3} |",
                if is_default { "log loss (default)" } else { "AUC" },
                outcomes.len(),
                mean(outcomes.iter().map(|outcome| outcome.auc)),
                mean(outcomes.iter().map(|outcome| outcome.log_loss)),
            );
            if is_default && useless > 0 {
                failures.push(format!("{cell}: {useless} default models predict one class"));
            }
        }
    }
    Ok(failures)
}

fn outcome(shifted: usize, is_default: bool, rng: &mut Mt64) -> Result<Outcome> {
    let (data, new) = (sample(ROWS, shifted, rng)?, sample(NEW_ROWS, shifted, rng)?);
    // The final model comes from the search on all rows, so few outer folds will do.
    let cv = SpaceSpec::new().nested_cv(&data)?.outer_folds(2);
    let cv = if is_default { cv } else { cv.metric(RocAuc) };
    let prediction = cv.run(&data)?.model().predict(new.x())?;
    let labels = prediction.labels().context("there are no labels")?;
    Ok(Outcome {
        predicts_one_class: labels.iter().all(|&label| label == labels[0]),
        auc: RocAuc.score(new.target(), &prediction)?,
        log_loss: LogLoss.score(new.target(), &prediction)?,
    })
}

/// Five normal features, of which the first `shifted` are higher by 0.9 in the positive 30%.
fn sample(rows: usize, shifted: usize, rng: &mut Mt64) -> Result<Dataset> {
    let is_positive = |row: usize| row % 10 < 3;
    let x = Array2::from_shape_fn((rows, 5), |(row, feature)| {
        let noise: f64 = StandardNormal.sample(rng);
        noise + if is_positive(row) && feature < shifted { 0.9 } else { 0.0 }
    });
    Ok(Dataset::classification(x, (0..rows).map(is_positive))?)
}
