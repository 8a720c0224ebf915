use std::collections::BTreeMap;

use nestcv_core::{Prediction, Target};
use nestcv_metrics::confusion_matrix;
use nestcv_search::{Candidate, NestedScore, Profile, Training, Trial, grade};

use super::scores::scores;
use super::{explain, notes, risks, subgroups};
use crate::explain::Coefficients;
use crate::plan::Procedure;
use crate::results::{Estimate, FORMAT, Findings, Flat, Fold, NestedResult, Outline};
use crate::run::refit::SecondStage;
use crate::run::{FirstStage, FoldWork};
use crate::statistics::Stability;
use crate::text::{self, Labels};

pub(crate) fn result(
    procedure: &Procedure,
    first: FirstStage,
    second: SecondStage,
) -> NestedResult {
    let SecondStage { candidate, trials, model, fold_models, final_predictions } = second;
    let scores = scores(procedure, &first, final_predictions.as_deref());
    let FirstStage { folds, permutations, .. } = first;
    let Outline { data, mut design, mut notes, candidates } = procedure.outline.clone();
    design.interval = scores.method;
    notes.extend(scores.notes.into_iter().chain(scores.covariates.notes));

    let estimate = scores.estimate;
    let permuter = procedure.permuter.as_ref();
    let permutation = permuter.map(|permuter| {
        permuter.test(estimate.direction, estimate.mean, permutations, data.groups.is_some())
    });

    let mut fold_trials = folds.iter().flat_map(|fold| &fold.trials);
    let calibrates_folds = fold_trials.any(|trial| trial.calibration.is_some());

    let mut findings = Findings {
        format: FORMAT,
        verdict: scores.verdict,
        added_value: scores.covariates.added_value,
        confounds_alone: scores.covariates.confounds_alone,
        other_metrics: scores.other_metrics,
        baseline: scores.baseline,
        no_change: scores.no_change,
        families: scores.families,
        comparisons: scores.comparisons,
        importance: explain::importance(procedure, &folds, &mut notes),
        coefficients: Coefficients::of(&model, &procedure.data),
        stability: stability(&folds, &candidates),
        confusion: confusion(procedure, &folds),
        flat: Flat {
            score: trials[candidate].mean().expect("a winner has a mean"),
            chosen: candidates[candidate].clone(),
            resolved: candidates[candidate].resolved_in(model.model()),
            nested_scores: tuned_scores(procedure, &folds),
            candidate,
            trials: without_calibrations(trials),
        },
        folds: outer_folds(procedure, folds),
        risks: None,
        risk_groups: None,
        subgroups: Vec::new(),
        methods: String::new(),
        estimate,
        permutation,
        notes,
        design,
        data,
        candidates,
    };
    explain::order_used_features(&mut findings);
    let noticed = notes::on_findings(procedure, &findings);
    findings.notes.extend(noticed);
    (findings.risks, findings.risk_groups) = risks::assess(procedure, &findings, model.threshold());
    findings.subgroups = subgroups::scores(procedure, &findings);
    risks::allow_for_final_model(procedure.data.target(), &mut findings);
    findings.notes.extend(findings.risks.as_ref().and_then(|it| risks::note(procedure, it)));
    let run = text::Run {
        space: procedure.search.space(),
        metrics: &procedure.loops.metrics,
        tuned: &procedure.tuning.metric,
        why_no_interval: procedure.uncertainty.why_none(),
        calibrates_folds,
        calibrates_final: model.calibration().is_some(),
    };
    findings.methods = text::methods(&findings, &run);
    let model = model.with_profile(Profile::of(procedure.data.features()));
    let mut training = Training::of(&procedure.data, nested_scores(&findings));
    training.horizon = findings.risk_groups.as_ref().map(|groups| groups.horizon);
    NestedResult { findings, model: model.with_training(training), fold_models }
}

fn nested_scores(findings: &Findings) -> Vec<NestedScore> {
    let score = |it: &Estimate| NestedScore { metric: it.metric.clone(), mean: it.mean };
    findings.estimates().map(score).collect()
}

/// The outer folds' scores by the tuned metric, if that is not the headline.
fn tuned_scores(procedure: &Procedure, folds: &[FoldWork]) -> Option<Vec<f64>> {
    let Procedure { data, loops, tuning, outline, .. } = procedure;
    outline.design.tuned.as_ref()?;
    let mut scores = Vec::new();
    for (split, fold) in loops.splits.iter().zip(folds) {
        let truth = data.target().subset(&split.test);
        if truth.len() == 1 && !tuning.metric.is_row_mean() {
            return None;
        }
        scores.push(grade(&tuning.metric, &truth, &fold.prediction).ok()?);
    }
    Some(scores)
}

/// A calibration or a threshold is of no use without its model, and the findings hold no model.
fn without_calibrations(trials: Vec<Trial>) -> Vec<Trial> {
    trials.into_iter().map(|trial| Trial { calibration: None, threshold: None, ..trial }).collect()
}

fn stability(folds: &[FoldWork], candidates: &[Candidate]) -> Stability {
    let labels = Labels::new(candidates);
    let winners = folds.iter().map(|fold| labels.of(&candidates[fold.chosen]));
    let used: Vec<_> = folds.iter().map(|fold| fold.used_features.as_ref()).collect();
    Stability::of(winners, &used)
}

fn confusion(procedure: &Procedure, folds: &[FoldWork]) -> Option<Vec<Vec<usize>>> {
    let classes = match procedure.data.target() {
        Target::Classes { classes, .. } => classes.names.len(),
        Target::Values(_) | Target::Survival { .. } => return None,
    };
    let mut counts = ndarray::Array2::zeros((classes, classes));
    for (truth, prediction) in procedure.uncertainty.pools(&predictions(folds)) {
        counts += &confusion_matrix(&truth, &prediction).ok()?;
    }
    Some(counts.rows().into_iter().map(|row| row.to_vec()).collect())
}

fn predictions(folds: &[FoldWork]) -> Vec<&Prediction> {
    folds.iter().map(|fold| &fold.prediction).collect()
}

fn outer_folds(procedure: &Procedure, work: Vec<FoldWork>) -> Vec<Fold> {
    let mut folds = Vec::new();
    let mut folds_in_repeat: BTreeMap<usize, usize> = BTreeMap::new();
    for (split, work) in procedure.loops.splits.iter().zip(work) {
        let earlier = folds_in_repeat.entry(split.repeat).or_default();
        folds.push(Fold {
            repeat: split.repeat,
            fold: *earlier,
            score: work.by_metric[0].score,
            chosen: procedure.outline.candidates[work.chosen].clone(),
            resolved: work.resolved,
            candidate: work.chosen,
            threshold: work.trials[work.chosen].threshold,
            train_rows: split.train.len(),
            test: split.test.clone(),
            prediction: work.prediction,
            trials: without_calibrations(work.trials),
        });
        *earlier += 1;
    }
    folds
}
