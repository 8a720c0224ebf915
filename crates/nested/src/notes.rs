//! What a reader should know before quoting the estimate.

use nestcv_core::{Error, Param};
use nestcv_search::{Trial, at_least};
use serde::{Deserialize, Serialize};

use crate::design::Sound;
use crate::scheme::{INNER_FOLDS, OUTER_FOLDS};
use crate::statistics::PROCEDURE;
use crate::text::{count, short};
use crate::{Design, Findings, NestedCv, Plan, Rival, rounded};

/// A remark on a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    /// What it is about.
    pub kind: NoteKind,
    /// One or two sentences.
    pub message: String,
}

/// What a [`Note`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum NoteKind {
    /// The best value of a parameter is the lowest or highest that was tried.
    GridEdge,
    /// Some candidates, a family or a baseline could not be fitted or graded.
    Failed,
    /// Some solvers stopped short of their tolerance.
    NotConverged,
    /// The estimate does not clearly beat a baseline.
    NoBetterThanBaseline,
    /// The design allows no interval that can be trusted.
    NoInterval,
    /// Copies of test rows were trained on.
    RepeatedRows,
    /// Some rows are never tested.
    UntestedRows,
    /// A default number of folds was lowered to suit the data.
    FewerFolds,
    /// Some of the default families do not suit the table.
    FamiliesLeftOut,
    /// How the data was read or prepared.
    Data,
}

impl Note {
    /// A note of the given kind.
    pub fn new(kind: NoteKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }
}

pub(crate) fn on_design(cv: &NestedCv, sound: &Sound, design: &Design) -> Vec<Note> {
    let (outer, inner) = sound.counts;
    let shrunk = outer < cv.splitting.outer_folds.unwrap_or(OUTER_FOLDS)
        || inner < cv.splitting.inner_folds.unwrap_or(INNER_FOLDS);
    let fewer_folds = shrunk.then(|| {
        let (outer, inner) = (design.outer_splits / cv.splitting.repeats, design.inner_splits);
        let message =
            format!("The data allows fewer folds than usual: {outer} outer and {inner} inner.");
        Note::new(NoteKind::FewerFolds, message)
    });
    let untested = (design.untested_rows > 0).then(|| {
        let rows = count(design.untested_rows, "row");
        Note::new(NoteKind::UntestedRows, format!("These splits never test {rows}."))
    });
    fewer_folds.into_iter().chain(untested).collect()
}

pub(crate) fn ungraded(name: &str, error: &Error) -> Note {
    let message = format!("There is no score for {name}, which failed in an outer fold: {error}.");
    Note::new(NoteKind::Failed, message)
}

pub(crate) fn on_findings(plan: &Plan, findings: &Findings, parted_twins: usize) -> Vec<Note> {
    let baselines = findings.baseline.iter().chain(&findings.no_change);
    let no_interval = findings.estimate.interval.is_none().then(|| {
        let message = format!("There is no interval, because {}.", plan.uncertainty.why_none());
        Note::new(NoteKind::NoInterval, message)
    });
    let repeated = (parted_twins > 0).then(|| {
        let message = format!(
            "An exact copy of {} was among the training rows. Unless that is coincidence, \
             declare the copies as one group, or the score is too good.",
            count(parted_twins, "test row"),
        );
        Note::new(NoteKind::RepeatedRows, message)
    });
    (baselines.filter_map(|baseline| unbeaten(findings, baseline)))
        .chain(repeated)
        .chain(no_interval)
        .chain(grid_edges(plan, findings))
        .chain(failures(findings))
        .chain(failed_reruns(findings))
        .chain(unconverged(findings))
        .collect()
}

fn unbeaten(findings: &Findings, baseline: &Rival) -> Option<Note> {
    let estimate = &findings.estimate;
    let mut comparisons = findings.comparisons.iter();
    let versus = comparisons.find(|pair| pair.first == PROCEDURE && pair.second == baseline.model);
    let doubt =
        versus.and_then(|pair| pair.interval).is_some_and(|[lo, hi]| lo <= 0.0 && 0.0 <= hi);
    let verdict = match at_least(estimate.direction, baseline.mean, estimate.mean) {
        true => "no better",
        false if doubt => "not clearly better",
        false => return None,
    };
    let (ours, theirs, name) = (rounded(estimate.mean), rounded(baseline.mean), &baseline.model);
    let message = format!("The estimate, {ours}, is {verdict} than the {name} baseline, {theirs}.");
    Some(Note::new(NoteKind::NoBetterThanBaseline, message))
}

/// Every search's trials, the final one first.
fn searches(findings: &Findings) -> impl Iterator<Item = &[Trial]> + Clone {
    let folds = findings.folds.iter().map(|fold| fold.trials.as_slice());
    [findings.flat.trials.as_slice()].into_iter().chain(folds)
}

/// The edges at which the final search's best candidate lies, or those of most outer folds.
fn grid_edges(plan: &Plan, findings: &Findings) -> Vec<Note> {
    let mut notes = Vec::new();
    for (family, members) in plan.search.families() {
        let params: Vec<_> = members.iter().map(|&m| plan.search.space().params(m)).collect();
        let winners = [findings.flat.candidate].into_iter();
        let winners = winners.chain(findings.folds.iter().map(|fold| fold.candidate));
        for Edge { param, upper, inside, on_edge } in edges(members, &params) {
            let best = |among: &[usize], trials: &[Trial]| {
                let means = among.iter().filter_map(|&index| trials[index].mean());
                let direction = findings.estimate.direction;
                means.reduce(|a, b| if at_least(direction, a, b) { a } else { b })
            };
            // An edge that only ties with the inside is a plateau, with nothing beyond it.
            let pressed = |(trials, winner): (&[Trial], usize)| {
                (on_edge.contains(&winner) || inside.contains(&winner))
                    && (best(&inside, trials).zip(best(&on_edge, trials))).is_some_and(
                        |(inside, edge)| !at_least(findings.estimate.direction, inside, edge),
                    )
            };
            let pressed: Vec<bool> = searches(findings).zip(winners.clone()).map(pressed).collect();
            let folds = pressed[1..].iter().filter(|&&pressed| pressed).count();
            if pressed[0] || 2 * folds > findings.folds.len() {
                let (end, way) = if upper { ("highest", "higher") } else { ("lowest", "lower") };
                let place = match pressed[0] {
                    true => "on all rows".into(),
                    false => format!("in {folds} of {} outer folds", findings.folds.len()),
                };
                let (name, value) = (&param.name, short(&param.value));
                let message = format!(
                    "The best {family} {name} {place} is {value}, the {end} tried. \
                     Extend the grid to {way} values."
                );
                notes.push(Note::new(NoteKind::GridEdge, message));
            }
        }
    }
    notes
}

/// The lowest or highest value of a parameter, with the candidates that have it and that do not.
struct Edge<'a> {
    param: &'a Param,
    upper: bool,
    on_edge: Vec<usize>,
    inside: Vec<usize>,
}

/// The edges of a family's grid that could be moved outwards.
fn edges<'a>(members: &[usize], params: &'a [Vec<Param>]) -> Vec<Edge<'a>> {
    let mut axes: indexmap::IndexMap<_, Vec<(f64, usize, &Param)>> = Default::default();
    for (&member, params) in members.iter().zip(params) {
        for param in params {
            let Some(number) = param.value.number() else { continue };
            let axis = (&param.name, param.value.unit());
            axes.entry(axis).or_default().push((number, member, param));
        }
    }
    let mut edges = Vec::new();
    for mut axis in axes.into_values() {
        axis.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (upper, &(end, _, param)) in [(false, &axis[0]), (true, &axis[axis.len() - 1])] {
            let members = |on_edge: bool| -> Vec<usize> {
                axis.iter()
                    .filter(|point| (point.0 == end) == on_edge)
                    .map(|point| point.1)
                    .collect()
            };
            let has_room =
                if upper { end < *param.range.end() } else { end > *param.range.start() };
            if has_room {
                edges.push(Edge { param, upper, on_edge: members(true), inside: members(false) });
            }
        }
    }
    edges
}

/// The candidates that are `troubled` in any search, each with the first such trial.
fn troubled(findings: &Findings, troubled: fn(&Trial) -> bool) -> Vec<(usize, &Trial)> {
    let first = |index: usize| {
        searches(findings).map(|trials| &trials[index]).find(|t| troubled(t)).map(|t| (index, t))
    };
    (0..findings.candidates.len()).filter_map(first).collect()
}

fn failures(findings: &Findings) -> Option<Note> {
    let failed = troubled(findings, |trial| trial.failure.is_some());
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
    let stopped = troubled(findings, |trial| trial.unconverged);
    let won = |fold: &&crate::Fold| {
        fold.trials[fold.candidate].unconverged || !fold.prediction.converged()
    };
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
