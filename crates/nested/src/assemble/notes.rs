//! What a reader should know before quoting the estimate.

use nestcv_core::Error;
use nestcv_search::{Trial, at_least};

use super::{grid_edges, uneven_folds};
use crate::plan::Procedure;
use crate::results::{Findings, Fold, ModelScores, Note, NoteKind};
use crate::statistics::PROCEDURE;
use crate::text::{count, rounded};

pub(super) fn ungraded(name: &str, error: &Error) -> Note {
    let message = format!("There is no score for {name}, which failed in an outer fold: {error}.");
    Note::new(NoteKind::Failed, message)
}

pub(super) fn on_findings(procedure: &Procedure, findings: &Findings) -> Vec<Note> {
    let mut notes = Vec::new();
    for baseline in findings.baseline.iter().chain(&findings.no_change) {
        notes.extend(unbeaten(findings, baseline));
    }
    if findings.estimate.interval.is_none() {
        let message =
            format!("There is no interval, because {}.", procedure.uncertainty.why_none());
        notes.push(Note::new(NoteKind::NoInterval, message));
    }
    notes.extend(uneven_folds::note(procedure, findings));
    notes.extend(grid_edges::notes(&procedure.search, findings));
    notes.extend(failures(findings));
    notes.extend(failed_reruns(findings));
    notes.extend(unconverged(findings));
    notes
}

fn unbeaten(findings: &Findings, baseline: &ModelScores) -> Option<Note> {
    let estimate = &findings.estimate;
    let mut comparisons = findings.comparisons.iter();
    let versus = comparisons.find(|pair| pair.first == PROCEDURE && pair.second == baseline.model);
    let doubt =
        versus.and_then(|pair| pair.interval).is_some_and(|[lo, hi]| lo <= 0.0 && 0.0 <= hi);
    let verdict = if at_least(estimate.direction, baseline.mean, estimate.mean) {
        "no better"
    } else if doubt {
        "not clearly better"
    } else {
        return None;
    };
    let (ours, theirs, name) = (rounded(estimate.mean), rounded(baseline.mean), &baseline.model);
    let message = format!("The estimate, {ours}, is {verdict} than the {name} baseline, {theirs}.");
    Some(Note::new(NoteKind::NoBetterThanBaseline, message))
}

/// The candidates that have a matching trial in any search, each with the first such trial.
fn candidates_with(findings: &Findings, matches: fn(&Trial) -> bool) -> Vec<(usize, &Trial)> {
    let mut found = Vec::new();
    for index in 0..findings.candidates.len() {
        let mut trials = findings.searches().map(|(trials, _)| &trials[index]);
        if let Some(trial) = trials.find(|trial| matches(trial)) {
            found.push((index, trial));
        }
    }
    found
}

fn failures(findings: &Findings) -> Option<Note> {
    let failed = candidates_with(findings, |trial| trial.failure.is_some());
    let &(index, trial) = failed.first()?;
    let message = format!(
        "{} failed in an inner fold and could not be chosen there, such as {}: {}.",
        count(failed.len(), "candidate"),
        findings.label(index),
        trial.failure.as_ref()?,
    );
    Some(Note::new(NoteKind::Failed, message))
}

fn failed_reruns(findings: &Findings) -> Option<Note> {
    let scores = &findings.permutation.as_ref()?.scores;
    let failed = scores.iter().filter(|score| score.is_none()).count();
    let message = format!(
        "{failed} of {} permutations could not be fitted or graded. They count against the \
         result, so the p-value is too high. Use fewer folds.",
        scores.len()
    );
    (failed > 0).then(|| Note::new(NoteKind::Failed, message))
}

fn unconverged(findings: &Findings) -> Option<Note> {
    let stopped = candidates_with(findings, |trial| trial.unconverged);
    let won =
        |fold: &&Fold| fold.trials[fold.candidate].unconverged || !fold.prediction.converged();
    let winners: Vec<usize> =
        findings.folds.iter().filter(won).map(|fold| fold.candidate).collect();
    let flat = &findings.flat;
    let flat_won = flat.trials[flat.candidate].unconverged.then_some(flat.candidate);
    let example = flat_won.or(winners.first().copied()).or(stopped.first().map(|first| first.0))?;
    let chosen = match (winners.len(), flat_won) {
        (0, None) => "None of them was chosen".into(),
        (folds, None) => format!("Such a fit was chosen in {}", count(folds, "outer fold")),
        (folds, Some(_)) => {
            format!(
                "Such a fit is the final model, and was chosen in {}",
                count(folds, "outer fold")
            )
        }
    };
    let message = format!(
        "{} did not converge, such as {}. {chosen}. Standardise the features or penalise more.",
        count(stopped.len().max(1), "candidate"),
        findings.label(example),
    );
    Some(Note::new(NoteKind::NotConverged, message))
}
