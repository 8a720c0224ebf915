//! The jobs that run the procedure again: on the folds of the Bates interval, or on shuffled targets.

use nestcv_core::{Context, Dataset, Error, Result, RunSetting, Split};
use rayon::prelude::*;

use super::fold::{outer_loop, tune_and_predict};
use crate::plan::Procedure;
use crate::statistics::bates::BatesFold;
use crate::statistics::{Permuter, mean};

/// Shuffles that a rerun draws in search of one that leaves every outer fold gradable.
const ATTEMPTS: usize = 1000;

pub(super) fn bates_repeat(
    procedure: &Procedure,
    repeat: usize,
    cx: &Context,
) -> Result<Vec<BatesFold>> {
    let Procedure { data, search, loops, .. } = procedure;
    let bates = procedure.bates.as_ref().expect("the job is listed only for a Bates interval");
    let row_losses = |split: &Split| {
        let (_, prediction) = tune_and_predict(search, data, split, cx)?;
        let truth = data.target().subset(&split.test);
        loops.headline().row_losses(&truth, &prediction).unwrap_or_else(|| {
            let error = Error::setting("the metric gives no row losses", "implement them");
            Err(error.about(RunSetting::Metric))
        })
    };
    let splits = bates.splits(repeat);
    let losses = splits.par_iter().with_max_len(1).map(row_losses).collect::<Result<_>>()?;
    Ok(bates.folds(repeat, data.rows(), losses))
}

/// The mean score of each rerun in a batch, unless it failed. All that the targets bear on is done
/// again, from the folds onwards.
pub(super) fn permutations(
    procedure: &Procedure,
    batch: usize,
    cx: &Context,
) -> Result<Vec<Option<f64>>> {
    let permuter = procedure.permuter.as_ref().expect("the job is listed only for permutations");
    let mean_score = |rerun: usize| {
        let (data, splits) = gradable_shuffle(procedure, permuter, rerun, cx)?;
        Some(mean(&outer_loop(procedure, &data, &splits, cx).ok()?))
    };
    let scores = permuter.batch(batch).into_par_iter().map(mean_score).collect();
    cx.check()?;
    Ok(scores)
}

/// The real targets left every fold gradable, so the shuffles that they are ranked among must too.
fn gradable_shuffle(
    Procedure { data, loops, .. }: &Procedure,
    permuter: &Permuter,
    rerun: usize,
    cx: &Context,
) -> Option<(Dataset, Vec<Split>)> {
    for attempt in 0..ATTEMPTS {
        cx.check().ok()?;
        if let Ok(shuffled) = data.with_target(permuter.shuffled(data.target(), rerun, attempt))
            && let Some(splits) = loops.splits_of_shuffled(&shuffled)
        {
            return Some((shuffled, splits));
        }
    }
    None
}
