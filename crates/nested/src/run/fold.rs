//! The procedure itself.

use nestcv_core::{Context, Dataset, Learner, Prediction, Result, Split};
use nestcv_search::{Search, Tuned, grade};
use rayon::prelude::*;

use super::work::{FinalSearch, FoldWork};
use super::{baseline, family};
use crate::plan::Procedure;
use crate::statistics::Graded;

/// Chooses and fits on the training rows alone, and only then looks at the test features.
fn tune_and_predict(
    search: &Search,
    data: &Dataset,
    split: &Split,
    cx: &Context,
) -> Result<(Tuned, Prediction)> {
    let tuned = search.fit(&data.subset(&split.train), cx)?;
    let prediction = tuned.pipeline.predict_features(&data.features().subset(&split.test))?;
    Ok((tuned, prediction))
}

/// Plain cross-validation of the search: the score of each split.
pub(crate) fn outer_loop(
    procedure: &Procedure,
    data: &Dataset,
    splits: &[Split],
    cx: &Context,
) -> Result<Vec<f64>> {
    let score = |split: &Split| {
        let (_, prediction) = tune_and_predict(&procedure.search, data, split, cx)?;
        grade(procedure.loops.headline(), &data.target().subset(&split.test), &prediction)
    };
    splits.par_iter().with_max_len(1).map(score).collect()
}

/// One turn of the outer loop, with each family and each baseline graded beside the choice.
pub(super) fn outer_fold(procedure: &Procedure, split: &Split, cx: &Context) -> Result<FoldWork> {
    let Procedure { data, search, loops, .. } = procedure;
    let (tuned, prediction) = tune_and_predict(search, data, split, cx)?;
    let (train, test) = (data.subset(&split.train), data.subset(&split.test));
    let mut by_metric = Vec::new();
    for metric in &loops.metrics {
        by_metric.push(Graded::of(metric, test.target(), &prediction)?);
    }

    let grade =
        |prediction: Prediction| Graded::keeping(loops.headline(), test.target(), &prediction);
    let families = family::each_winner(search, &tuned, &train, cx, |model| match model {
        Some(model) => grade(model.predict_features(test.features())?),
        None => Ok(by_metric[0].clone()),
    });
    cx.check()?;

    let baselines = baseline::predictions(data, split, loops.outer.gap());
    let baselines = baselines.into_iter().map(grade).collect();
    let Tuned { trials, chosen, pipeline } = tuned;
    let used_features = pipeline.used_features();
    let resolved = procedure.outline.candidates[chosen].resolved_in(pipeline.model());
    let drops = procedure.shuffling().map(|shuffling| shuffling.drops(&pipeline, split, cx));
    cx.check()?;
    let model = procedure.keeps_fold_models.then_some(pipeline);
    Ok(FoldWork {
        trials,
        chosen,
        used_features,
        resolved,
        drops,
        prediction,
        by_metric,
        families,
        baselines,
        model,
    })
}

/// The same search on all rows. It gives the flat score, and nearly always the final model.
pub(super) fn final_search(procedure: &Procedure, cx: &Context) -> Result<FinalSearch> {
    let Tuned { trials, chosen, pipeline } = procedure.final_search.fit(&procedure.data, cx)?;
    Ok(FinalSearch { trials, chosen, model: Some(pipeline) })
}
