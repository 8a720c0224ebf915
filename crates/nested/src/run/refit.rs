//! The second stage: the jobs that fit the final candidate, on all rows and in each outer fold,
//! and those that give each outer fold's own model if that is to be kept.

use nestcv_core::{Context, Result, Split};
use nestcv_search::{Pipeline, Trial};
use rayon::prelude::*;

use super::progress::counted;
use super::work::{FirstStage, FoldWork};
use crate::plan::Procedure;
use crate::statistics::Graded;

/// The final candidate, and what its jobs gave.
pub(crate) struct SecondStage {
    pub(crate) candidate: usize,
    /// The trials of the final search that it was chosen from.
    pub(crate) trials: Vec<Trial>,
    pub(crate) model: Pipeline,
    pub(crate) fold_models: Vec<Pipeline>,
    /// Its grades in each outer fold, by each metric but the headline. There are none if no
    /// interval needs them, or if it cannot be fitted in some fold.
    pub(crate) other_grades: Option<Vec<Vec<Graded>>>,
}

/// The number of jobs, each of which is one fit.
pub(crate) fn fits(procedure: &Procedure) -> usize {
    let in_each_fold =
        usize::from(needs_other_grades(procedure)) + usize::from(procedure.keeps_fold_models);
    1 + in_each_fold * procedure.loops.splits.len()
}

fn needs_other_grades(procedure: &Procedure) -> bool {
    procedure.loops.metrics.len() > 1 && !procedure.uncertainty.is_withheld()
}

pub(crate) fn run(procedure: &Procedure, first: &FirstStage, cx: &Context) -> Result<SecondStage> {
    let trials = final_trials(first);
    let candidate = procedure.search.choose(&Vec::from_iter(0..trials.len()), &trials)?;
    let (model, other_grades) = rayon::join(
        || counted(1, cx, |cx| final_model(procedure, first, candidate, cx)),
        || other_grades(procedure, &first.folds, candidate, cx),
    );
    let fold_models = fold_models(procedure, &first.folds, cx)?;
    Ok(SecondStage { candidate, trials, model: model?, fold_models, other_grades: other_grades? })
}

/// A model that was lost when its job was stored is fitted again, to the same bits.
fn fold_models(procedure: &Procedure, folds: &[FoldWork], cx: &Context) -> Result<Vec<Pipeline>> {
    if !procedure.keeps_fold_models {
        return Ok(Vec::new());
    }
    let job = |(split, fold): (&Split, &FoldWork)| {
        counted(1, cx, |cx| match &fold.model {
            Some(model) => Ok(model.clone()),
            None => {
                let train = procedure.data.subset(&split.train);
                procedure.search.refit(fold.chosen, &fold.trials, &train, cx)
            }
        })
    };
    procedure.loops.splits.par_iter().zip(folds).map(job).collect()
}

/// A candidate that needs more rows than any outer fold had, such as a large k, was never part of
/// the procedure that was graded. So it is out of the final search as well.
fn final_trials(FirstStage { final_search, folds, .. }: &FirstStage) -> Vec<Trial> {
    let mut trials = final_search.trials.clone();
    for (index, trial) in trials.iter_mut().enumerate() {
        if folds.iter().all(|fold| fold.trials[index].failure.is_some()) {
            trial.failure.clone_from(&folds[0].trials[index].failure);
        }
    }
    trials
}

fn final_model(
    procedure: &Procedure,
    FirstStage { final_search, .. }: &FirstStage,
    candidate: usize,
    cx: &Context,
) -> Result<Pipeline> {
    match &final_search.model {
        Some(model) if final_search.chosen == candidate => Ok(model.clone()),
        _ => procedure.final_search.refit(candidate, &final_search.trials, &procedure.data, cx),
    }
}

fn other_grades(
    procedure: &Procedure,
    folds: &[FoldWork],
    candidate: usize,
    cx: &Context,
) -> Result<Option<Vec<Vec<Graded>>>> {
    if !needs_other_grades(procedure) {
        return Ok(None);
    }
    let job = |(split, fold): (&Split, &FoldWork)| {
        counted(1, cx, |cx| {
            if fold.chosen == candidate {
                return Ok(Some(fold.by_metric[1..].to_vec()));
            }
            let grades = grade_in_fold(procedure, split, &fold.trials, candidate, cx);
            cx.check()?;
            Ok(grades.ok())
        })
    };
    let by_fold = procedure.loops.splits.par_iter().zip(folds).map(job);
    let by_fold: Vec<Option<Vec<Graded>>> = by_fold.collect::<Result<_>>()?;
    Ok(by_fold.into_iter().collect())
}

fn grade_in_fold(
    Procedure { data, search, loops, uncertainty, .. }: &Procedure,
    split: &Split,
    trials: &[Trial],
    candidate: usize,
    cx: &Context,
) -> Result<Vec<Graded>> {
    let (train, test) = (data.subset(&split.train), data.subset(&split.test));
    let prediction =
        search.refit(candidate, trials, &train, cx)?.predict_features(test.features())?;
    loops.metrics[1..].iter().map(|metric| uncertainty.grade(metric, &test, &prediction)).collect()
}
