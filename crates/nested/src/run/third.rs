//! The job that searches on a third of the table, and predicts the other two.

use nestcv_core::{Context, Dataset, Learner, Output, Prediction, Result, Split};
use nestcv_search::Pipeline;
use serde::{Deserialize, Serialize};

use super::{baseline, family};
use crate::plan::{Procedure, ThirdSearches};
use crate::statistics::{OfOthers, reduced};

/// The predictions of the models that were fitted to one third.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ThirdWork {
    pub(crate) chosen: OfOthers,
    pub(crate) families: Vec<FamilyInThird>,
    pub(crate) baseline: OfOthers,
}

/// What became of one family's own choice.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum FamilyInThird {
    Chosen,
    Predicted(Box<OfOthers>),
    Failed,
}

impl ThirdWork {
    pub(crate) fn family(&self, index: usize) -> Option<&OfOthers> {
        match &self.families[index] {
            FamilyInThird::Chosen => Some(&self.chosen),
            FamilyInThird::Predicted(predictions) => Some(predictions),
            FamilyInThird::Failed => None,
        }
    }
}

/// A search may fail on so few rows. That only makes the intervals cautious, so it is no error.
pub(super) fn search_third(
    procedure: &Procedure,
    third: usize,
    cx: &Context,
) -> Result<Option<ThirdWork>> {
    let work = attempt(procedure, third, cx);
    cx.check()?;
    Ok(work.ok())
}

fn attempt(procedure: &Procedure, third: usize, cx: &Context) -> Result<ThirdWork> {
    let Procedure { data, loops, .. } = procedure;
    let ThirdSearches { thirds, search, .. } =
        procedure.thirds.as_ref().expect("the job is listed only if there are thirds");
    let (rows, [next, last]) = (&thirds.0[third], thirds.others(third));
    let train = data.subset(rows);
    let needs =
        loops.metrics.iter().map(|metric| metric.needs()).max().expect("one is the headline");
    let predict = |model: &Pipeline| predict_others(model, data, [next, last], needs);

    let tuned = search.fit(&train, cx)?;
    let families = family::each_winner(search, &tuned, &train, cx, |model| match model {
        Some(model) => Ok(FamilyInThird::Predicted(Box::new(predict(&model)?))),
        None => Ok(FamilyInThird::Chosen),
    });
    let families = families.into_iter().map(|family| family.unwrap_or(FamilyInThird::Failed));
    let constant = |test: &[usize]| {
        let split = Split::new(rows.clone(), test.to_vec());
        reduced(&baseline::predictions(data, &split, 0)[0], loops.headline().needs())
    };
    Ok(ThirdWork {
        chosen: predict(&tuned.pipeline)?,
        families: families.collect(),
        baseline: [next, last].map(constant),
    })
}

/// The predictions for the other two thirds, with only what a metric `needs`.
pub(super) fn predict_others(
    model: &Pipeline,
    data: &Dataset,
    [next, last]: [&[usize]; 2],
    needs: Output,
) -> Result<OfOthers> {
    Ok([storable(model, data, next, needs)?, storable(model, data, last, needs)?])
}

/// The prediction for some rows, as a record keeps it.
pub(super) fn storable(
    model: &Pipeline,
    data: &Dataset,
    rows: &[usize],
    needs: Output,
) -> Result<Prediction> {
    let prediction = model.predict_features(&data.features().subset(rows))?;
    // A record has no way to write a number that is not finite.
    prediction.check(&data.target().subset(rows))?;
    Ok(reduced(&prediction, needs))
}
