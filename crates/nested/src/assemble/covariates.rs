//! What the other features add to the always-kept ones, and what the confounds alone score.

use ndarray::{Array2, ArrayView2, Axis, concatenate};
use nestcv_core::{ColumnRole, Prediction};

use crate::plan::Procedure;
use crate::results::{AddedValue, IntervalMethod, ModelScores, Note, NoteKind, Verdict};
use crate::run::{AloneFold, AloneWork, FirstStage, FoldWork};
use crate::statistics::{Evidence, Measured, planned, tested_rows, units};
use crate::text::covariates::{alone_name, still_follows};

/// Predictions follow the confounds if their correlation is this many standard errors above 0...
const FOLLOWING_ERRORS: f64 = 3.0;
/// ...and is at least this. A lower one lifts an AUC by under 0.03, however strong the confounds.
const LEAST_FOLLOWING: f64 = 0.1;

#[derive(Default)]
pub(super) struct Covariates {
    pub(super) added_value: Option<AddedValue>,
    pub(super) confounds_alone: Option<ModelScores>,
    pub(super) notes: Vec<Note>,
}

/// Measures each search on some columns alone by the `method` of the `whole_search`.
pub(super) fn covariates(
    procedure: &Procedure,
    first: &FirstStage,
    whole_search: &Measured,
    method: IntervalMethod,
) -> Covariates {
    let (metric, uncertainty) = (procedure.loops.headline(), &procedure.uncertainty);
    let mut found = Covariates::default();
    for (alone, work) in procedure.alone.iter().zip(&first.alone) {
        let name = alone_name(alone.role);
        let folds: Vec<&AloneFold> = match work.folds.iter().map(Result::as_ref).collect() {
            Ok(folds) => folds,
            Err(error) => {
                let error = error.clone().worded(procedure.wording);
                let message = format!("The model of the {name} could not be graded: {error}.");
                found.notes.push(Note::new(NoteKind::Failed, message));
                continue;
            }
        };
        let measured = procedure.measure(&evidence(work, &folds), method).named(name);
        let scores = ModelScores::of(&measured, uncertainty.level);
        if alone.role == ColumnRole::Always {
            let comparison = planned(whole_search, &measured, uncertainty.level);
            let means = [whole_search.score, measured.score];
            let columns = &procedure.outline.data.always;
            let verdict = Verdict::on_added_value(metric, comparison, means, columns, uncertainty);
            found.added_value = Some(AddedValue { alone: scores, verdict });
        } else {
            found.confounds_alone = Some(scores);
            found.notes.extend(on_following(procedure, &first.folds, &folds));
        }
    }
    found
}

fn evidence<'a>(work: &'a AloneWork, folds: &[&'a AloneFold]) -> Evidence<'a> {
    Evidence {
        scores: folds.iter().map(|fold| fold.score).collect(),
        predictions: folds.iter().map(|fold| &fold.prediction).collect(),
        thirds: work.thirds.iter().map(Option::as_deref).collect(),
    }
}

/// A caution if the held-out predictions rise with those of the confounds alone. Removal takes out
/// a shift, and cannot take out a curve, a change of spread, or a site that training never saw.
fn on_following(procedure: &Procedure, main: &[FoldWork], alone: &[&AloneFold]) -> Option<Note> {
    let ours = centred_outputs(main.iter().map(|fold| &fold.prediction))?;
    let theirs = centred_outputs(alone.iter().map(|fold| &fold.prediction))?;
    if ours.dim() != theirs.dim() {
        return None;
    }
    let correlation = (&ours * &theirs).sum() / (ours.pow2().sum() * theirs.pow2().sum()).sqrt();
    let tested = tested_rows(&procedure.loops.splits, procedure.data.nrows());
    let units = units(&procedure.data.rows().subset(&tested)).len() as f64;
    let follows = correlation >= LEAST_FOLLOWING.max(FOLLOWING_ERRORS / units.sqrt());
    follows.then(|| Note::new(NoteKind::PossibleLeak, still_follows(correlation)))
}

/// The numbers by which the predictions rank their rows, each less its mean in its own fold.
fn centred_outputs<'a>(predictions: impl Iterator<Item = &'a Prediction>) -> Option<Array2<f64>> {
    let mut parts = Vec::new();
    for prediction in predictions {
        let outputs = match prediction.values().or(prediction.risk_scores()) {
            Some(numbers) => ArrayView2::from_shape((numbers.len(), 1), numbers).ok()?,
            None => prediction.probabilities().or(prediction.ranking())?,
        };
        parts.push(&outputs - outputs.mean_axis(Axis(0))?);
    }
    concatenate(Axis(0), &parts.iter().map(|part| part.view()).collect::<Vec<_>>()).ok()
}
