//! A saved model on a table with outcomes: reading the table, and the files that this leaves.

use std::path::Path;

use nestcv::nested::{Evaluation, Evaluator};
use nestcv::search::Pipeline;
use nestcv::{Column, Error, Result, RunSetting, Task, report};
use nestcv_table::{Cohort, Loaded};

use crate::folder::{self, Folder};
use crate::outputs::READING;
use crate::{Wording, notes, sheets, write_json};

/// What the user says of a new table's outcome. Each part is needed only if the model does not
/// remember it, or if the table differs.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The column of outcomes, or of times.
    pub target: Option<String>,
    /// The column of events.
    pub event: Option<String>,
    /// The value there that is the event.
    pub positive: Option<String>,
}

/// What the reader must know of a model.
pub fn cohort(model: &Pipeline, outcome: Outcome) -> Result<Cohort<'_>> {
    let remembered = model.training().and_then(|training| training.outcome.as_ref());
    let Some(name) = outcome.target.as_deref().or(remembered.map(|column| column.name.as_str()))
    else {
        let problem = "the model does not record the name of its outcome";
        return Err(Error::setting(problem, "name that column").about(RunSetting::Target));
    };
    let notation = remembered.map(|column| column.notation.clone()).unwrap_or_default();
    let event_in_training = model.training().and_then(|training| training.event.as_ref());
    let event = outcome.event.or_else(|| event_in_training?.name.clone());
    if model.task() == Task::Survival {
        if event.is_none() {
            let problem = "the model does not record the name of its column of events";
            return Err(Error::setting(problem, "name that column").about(RunSetting::Event));
        }
    } else if event.is_some() || outcome.positive.is_some() {
        let problem =
            format!("the model is for {}, and not for the time to an event", model.task());
        let setting = if event.is_some() { RunSetting::Event } else { RunSetting::Positive };
        return Err(Error::setting(problem, "name no event").about(setting));
    }
    Ok(Cohort {
        event,
        positive: outcome.positive,
        event_in_training,
        outcome: Column { notation, ..Column::numeric(name) },
        group_in_training: model.training().and_then(|training| training.group.clone()),
        ..Cohort::new(model.columns(), model.classes(), name)
    })
}

/// Adds the subgroups of a table that was read, and what only the user can judge in it.
pub fn with_table(mut evaluator: Evaluator, table: &Loaded, wording: Wording) -> Evaluator {
    for subgroups in &table.subgroups {
        evaluator = evaluator.by(subgroups.clone());
    }
    for note in notes::on_cohort(table, wording) {
        evaluator = evaluator.note(note);
    }
    evaluator
}

/// Refuses the folder of a run, whose files not even force may replace with an evaluation's.
pub fn refuse_a_runs_folder(path: &Path) -> Result<()> {
    for name in [folder::MODEL, folder::CANDIDATES, folder::FEATURES] {
        if path.join(name).symlink_metadata().is_ok() {
            let problem = format!("{} has a {name}, as a run's folder does", path.display());
            return Err(Error::setting(problem, folder::ANOTHER_FOLDER).about(RunSetting::Out));
        }
    }
    Ok(())
}

/// Takes a folder for an evaluation. Without `force`, it must hold no other files of these names
/// than those of the same predictions and outcomes.
pub fn open(evaluation: &Evaluation, path: &Path, force: bool) -> Result<Folder> {
    refuse_a_runs_folder(path)?;
    Folder::open(path, &evaluation.fingerprint(), force)
}

/// Writes the result, the report with its figures, and the predictions.
pub fn save(
    evaluation: &Evaluation,
    table: Option<&Loaded>,
    wording: Wording,
    folder: &Folder,
) -> Result<()> {
    let reading = table.map(|table| &table.reading);
    let account = reading.map(|reading| reading.worded(wording));
    let details = account.as_deref().map(|account| (READING, account));

    let mut drafts =
        folder.draft_report(&report::render_evaluation(evaluation, details.as_slice()));
    drafts.push(folder.draft(folder::PREDICTIONS, |out| sheets::evaluated(out, evaluation, table)));
    drafts.push(folder.draft(folder::RESULT, |out| write_json(out, evaluation, reading)));
    folder.publish(drafts)
}
