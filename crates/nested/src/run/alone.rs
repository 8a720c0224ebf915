//! The jobs that grade the always-kept columns alone, or the confounds alone.
//!
//! They only give a comparison, so their failure is kept for a note and does not end the run.

use nestcv_core::{Context, Learner, Output, Prediction, Result};
use nestcv_search::grade;
use serde::{Deserialize, Serialize};

use super::third::{predict_others, storable};
use crate::plan::{Alone, Procedure};
use crate::statistics::OfOthers;

/// What the search on those columns gave in one outer fold.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct AloneFold {
    /// By the headline metric.
    pub(crate) score: f64,
    pub(crate) prediction: Prediction,
}

/// What all the jobs of one such search gave.
#[derive(Default)]
pub(crate) struct AloneWork {
    pub(crate) folds: Vec<Result<AloneFold>>,
    pub(crate) thirds: Vec<Option<Box<OfOthers>>>,
}

pub(super) fn outer_fold(
    procedure: &Procedure,
    Alone { data, search, .. }: &Alone,
    fold: usize,
    cx: &Context,
) -> Result<Result<AloneFold>> {
    let split = &procedure.loops.splits[fold];
    let attempt = search.fit(&data.subset(&split.train), cx).and_then(|tuned| {
        let prediction = storable(&tuned.pipeline, data, &split.test, kept_output(procedure))?;
        let truth = data.target().subset(&split.test);
        Ok(AloneFold { score: grade(procedure.loops.headline(), &truth, &prediction)?, prediction })
    });
    cx.check()?;
    Ok(attempt)
}

pub(super) fn third(
    procedure: &Procedure,
    Alone { data, in_thirds, .. }: &Alone,
    third: usize,
    cx: &Context,
) -> Result<Option<Box<OfOthers>>> {
    let (Some(search), Some(searches)) = (in_thirds, &procedure.thirds) else { return Ok(None) };
    let (rows, others) = (&searches.thirds.0[third], searches.thirds.others(third));
    let attempt = search
        .fit(&data.subset(rows), cx)
        .and_then(|tuned| predict_others(&tuned.pipeline, data, others, kept_output(procedure)));
    cx.check()?;
    Ok(attempt.ok().map(Box::new))
}

/// Margins are kept whatever the metric, to see whether the main search follows the confounds.
fn kept_output(procedure: &Procedure) -> Output {
    procedure.loops.headline().needs().max(Output::Margins)
}
