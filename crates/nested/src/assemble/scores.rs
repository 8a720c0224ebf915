//! Every score of a run with its interval, the paired tests and the verdict.

use nestcv_core::{Output, Prediction, Result};
use nestcv_metrics::Metric;

use super::covariates::{Covariates, covariates};
use super::{notes, uneven_folds};
use crate::plan::Procedure;
use crate::results::{Estimate, IntervalMethod, ModelScores, Note, NoteKind, Verdict, named_class};
use crate::run::{FirstStage, FoldWork, ThirdWork, baseline};
use crate::statistics::{Comparison, Contest, Evidence, Graded, Measured, OfOthers, compare};

pub(super) struct Scores {
    pub(super) estimate: Estimate,
    pub(super) other_metrics: Vec<Estimate>,
    pub(super) families: Vec<ModelScores>,
    pub(super) baseline: Option<ModelScores>,
    pub(super) no_change: Option<ModelScores>,
    pub(super) comparisons: Vec<Comparison>,
    pub(super) verdict: Option<Verdict>,
    pub(super) covariates: Covariates,
    /// The method of the estimate's interval, which may not be the one that was planned.
    pub(super) method: IntervalMethod,
    pub(super) notes: Vec<Note>,
}

/// Takes the final candidate's prediction in each outer fold, if the other metrics need that.
pub(super) fn scores(
    procedure: &Procedure,
    first: &FirstStage,
    of_final: Option<&[Prediction]>,
) -> Scores {
    let mut scorer = Scorer { procedure, first, notes: Vec::new() };
    let (metric, uncertainty) = (procedure.loops.headline(), &procedure.uncertainty);
    let level = uncertainty.level;

    let evidence = scorer.of_procedure(0);
    let (mut whole_search, method) = scorer.measure_procedure(metric, &evidence);
    if let Some(bates) = &procedure.bates {
        uncertainty.use_bates(bates, &first.bates, metric, &mut whole_search);
    }
    let families = scorer.families(method, &whole_search);
    let competing = if procedure.search.families().len() > 1 { &families[..] } else { &[] };
    let [baseline, no_change] = [0, 1].map(|index| scorer.baseline(index, method));
    let baselines: Vec<Measured> = baseline.iter().chain(&no_change).cloned().collect();
    let mut other_metrics = Vec::new();
    for index in 1..procedure.loops.metrics.len() {
        other_metrics.push(scorer.other_estimate(index, of_final));
    }

    let comparisons = compare(&whole_search, competing, &baselines, level);
    let summed_up = |measured: &Measured| ModelScores::of(measured, level);
    Scores {
        estimate: scorer.estimate(metric, evidence, &whole_search),
        other_metrics,
        families: families.iter().map(summed_up).collect(),
        baseline: baseline.as_ref().map(summed_up),
        no_change: no_change.as_ref().map(summed_up),
        verdict: verdict(procedure, &whole_search, &baselines, &comparisons),
        covariates: covariates(procedure, first, &whole_search, method),
        comparisons,
        method: if procedure.bates.is_some() { IntervalMethod::Bates } else { method },
        notes: scorer.notes,
    }
}

/// The verdict against the baseline with the best score.
fn verdict(
    procedure: &Procedure,
    whole_search: &Measured,
    baselines: &[Measured],
    comparisons: &[Comparison],
) -> Option<Verdict> {
    let (metric, uncertainty) = (procedure.loops.headline(), &procedure.uncertainty);
    let merit = |baseline: &Measured| metric.direction().orient(baseline.score);
    let (hardest, comparison) = baselines
        .iter()
        .zip(comparisons)
        .reduce(|best, next| if merit(next.0) > merit(best.0) { next } else { best })?;
    let chance = metric.chance(procedure.data.target());
    let (level, why_none) = (uncertainty.level, uncertainty.why_none());
    let contest = Contest::new(comparison.clone(), whole_search, hardest, chance, level, why_none);
    Some(Verdict::new(metric, contest))
}

struct Scorer<'a> {
    procedure: &'a Procedure,
    first: &'a FirstStage,
    notes: Vec<Note>,
}

impl<'a> Scorer<'a> {
    /// What the whole search gave, by the metric at `index`.
    fn of_procedure(&self, index: usize) -> Evidence<'a> {
        let folds = &self.first.folds;
        Evidence {
            scores: folds.iter().map(|fold| fold.by_metric[index].score).collect(),
            predictions: folds.iter().map(|fold| &fold.prediction).collect(),
            thirds: self.in_thirds(|third| Some(&third.chosen)),
        }
    }

    fn in_thirds(
        &self,
        of: impl Fn(&'a ThirdWork) -> Option<&'a OfOthers>,
    ) -> Option<Vec<&'a OfOthers>> {
        self.first.thirds.iter().map(|third| of(third.as_deref()?)).collect()
    }

    /// By influence, unless the corrected t was asked for or is the only method that holds.
    fn measure_procedure(
        &mut self,
        metric: &dyn Metric,
        evidence: &Evidence,
    ) -> (Measured, IntervalMethod) {
        let Procedure { uncertainty, outline, has_given_folds, .. } = self.procedure;
        let corrected = uncertainty.by_splits(metric, evidence);
        if outline.design.interval == IntervalMethod::Corrected {
            return (corrected, IntervalMethod::Corrected);
        }
        let why = match self.procedure.by_influence(metric, evidence) {
            Ok(measured)
                if *has_given_folds
                    && uncertainty.folds_differ(metric, &evidence.scores, &measured) =>
            {
                "the given folds differ by more than their rows explain, as sites or batches do"
            }
            Ok(measured) => return (measured, IntervalMethod::Influence),
            Err(_) => "the metric cannot score a part of a test set from its predictions",
        };
        if corrected.interval(uncertainty.level).is_some() && self.procedure.bates.is_none() {
            let title = metric.title();
            let message = format!(
                "The interval of {title} is the corrected t of the folds' scores, because {why}."
            );
            self.notes.push(Note::new(NoteKind::IntervalMethod, message));
        }
        (corrected, IntervalMethod::Corrected)
    }

    /// A lone family is the whole search.
    fn families(&mut self, method: IntervalMethod, whole_search: &Measured) -> Vec<Measured> {
        let names: Vec<&str> = self.procedure.search.families().map(|(name, _)| name).collect();
        if let [only] = names[..] {
            return vec![whole_search.clone().named(only)];
        }
        let mut families = Vec::new();
        for (index, name) in names.into_iter().enumerate() {
            let in_fold = |fold: &'a FoldWork| &fold.families[index];
            families.extend(self.other_model(name, method, in_fold, |third| third.family(index)));
        }
        families
    }

    /// The baseline at `index`, if the design has it. Only time-ordered rows have a second,
    /// and they have neither thirds nor intervals.
    fn baseline(&mut self, index: usize, method: IntervalMethod) -> Option<Measured> {
        if index >= self.first.folds[0].baselines.len() {
            return None;
        }
        let name = baseline::names(self.procedure.data.task())[index];
        let in_fold = |fold: &'a FoldWork| &fold.baselines[index];
        let measured = self.other_model(name, method, in_fold, |third| Some(&third.baseline))?;
        Some(measured.of_a_constant())
    }

    /// A family or a baseline, if it was graded in every fold. A mean over the folds
    /// that happened to work would flatter it, so one that failed anywhere gets a note instead.
    fn other_model(
        &mut self,
        name: &str,
        method: IntervalMethod,
        in_fold: impl Fn(&'a FoldWork) -> &'a Result<Graded>,
        in_third: impl Fn(&'a ThirdWork) -> Option<&'a OfOthers>,
    ) -> Option<Measured> {
        let mut evidence = Evidence {
            scores: Vec::new(),
            predictions: Vec::new(),
            thirds: self.in_thirds(in_third),
        };
        for fold in &self.first.folds {
            match in_fold(fold) {
                Ok(graded) => {
                    evidence.scores.push(graded.score);
                    evidence
                        .predictions
                        .push(graded.predicted.as_ref().unwrap_or(&fold.prediction));
                }
                Err(error) => {
                    self.notes.push(notes::ungraded(name, error));
                    return None;
                }
            }
        }
        Some(self.procedure.measure(&evidence, method).named(name))
    }

    /// Candidates that the tuned metric cannot tell apart may differ widely by another, and the
    /// final model is only one of them. So the interval also holds that of the final candidate on
    /// the same folds.
    fn other_estimate(&mut self, index: usize, of_final: Option<&[Prediction]>) -> Estimate {
        let (metric, evidence) = (&self.procedure.loops.metrics[index], self.of_procedure(index));
        let (mut measured, method) = self.measure_procedure(metric, &evidence);
        if let (Some(predictions), IntervalMethod::Influence) = (of_final, method) {
            let predictions: Vec<_> = predictions.iter().collect();
            self.procedure.uncertainty.allow_for(metric, &predictions, &mut measured);
        }
        self.estimate(metric, evidence, &measured)
    }

    fn estimate(&self, metric: &dyn Metric, evidence: Evidence, measured: &Measured) -> Estimate {
        Estimate {
            metric: metric.name().into(),
            title: Estimate::title_to_store(metric),
            positive: named_class(metric, self.procedure.data.target()),
            direction: metric.direction(),
            mean: measured.score,
            interval: measured.interval(self.procedure.uncertainty.level),
            instability: measured.instability(),
            pooled: self.pooled(metric, &evidence),
            scores: evidence.scores,
        }
    }

    fn pooled(&self, metric: &dyn Metric, evidence: &Evidence) -> Option<f64> {
        let splits = &self.procedure.loops.splits;
        if metric.is_row_mean() {
            // In even folds this would only repeat the mean.
            return uneven_folds::are_uneven(splits)
                .then(|| uneven_folds::weighted_mean(&evidence.scores, splits));
        }
        if metric.needs() > Output::Plain {
            // Scores from different models are on different scales, so they cannot be ranked together.
            return None;
        }
        self.procedure.uncertainty.pooled_score(metric, &evidence.predictions)
    }
}
