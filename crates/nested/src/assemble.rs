//! Turns the jobs' work into findings.

use std::collections::BTreeMap;

use nestcv_core::{Context, Output, Prediction, Result, Split};
use nestcv_metrics::{Metric, confusion_matrix};
use nestcv_search::Trial;
use rayon::prelude::*;

use crate::findings::FORMAT;
use crate::fold::FoldWork;
use crate::record::Work;
use crate::statistics::{Contender, Graded, Stability, compare, hull, mean, scores};
use crate::{
    Estimate, Findings, Flat, Fold, NestedResult, Note, Outline, Plan, Rival, baseline, notes, text,
};

impl Plan {
    /// `work` has one entry for each job, in order.
    pub(crate) fn assemble_work(&self, work: Vec<Work>, cx: &Context) -> Result<NestedResult> {
        let (mut last, mut folds, mut bates, mut reruns) = (None, vec![], vec![], vec![]);
        for work in work {
            match work {
                Work::Final { trials, chosen, parted_twins, pipeline } => {
                    last = Some((trials, chosen, parted_twins, pipeline));
                }
                Work::Fold(fold) => folds.push(*fold),
                Work::Bates(more) => bates.extend(more),
                Work::Permutations(more) => reruns.extend(more),
            }
        }
        let (mut trials, winner, parted_twins, model) = last.expect("the final search is a job");
        let candidate = self.final_choice(&mut trials, &folds)?;
        let model = model.filter(|_| candidate == winner);
        let model = model.map_or_else(|| self.search.refit(candidate, &self.data, cx), Ok)?;
        let Outline { data, design, mut notes, candidates } = self.outline.clone();
        let metric = &*self.sound.metrics[0];

        let mut estimate = self.estimate(0, &folds);
        if let Some(method) = &self.bates {
            // It has folds of its own, so its centre is not quite the estimate.
            let own = method.interval(&bates, metric, &self.uncertainty);
            estimate.interval = Some(hull(own, [estimate.mean; 2]));
        }
        let family_names = self.search.families().map(|(name, _)| name);
        let families = contenders(family_names, &folds, |fold| &fold.families, &mut notes);
        let baseline_names = baseline::names(self.data.task()).into_iter();
        let baselines = contenders(baseline_names, &folds, |fold| &fold.baselines, &mut notes);
        let procedure = Contender::procedure(folds.iter().map(|fold| &fold.by_metric[0]).collect());
        let rival = |contender: &Contender| self.rival(contender);
        let baseline = |index: usize| baselines.get(index)?.as_ref().map(rival);

        let mut findings = Findings {
            format: FORMAT,
            other_metrics: self.other_metrics(candidate, &folds, cx)?,
            baseline: baseline(0),
            no_change: baseline(1),
            families: families.iter().flatten().map(rival).collect(),
            comparisons: compare(&procedure, &families, &baselines, metric, &self.uncertainty),
            permutation: self.permuter.as_ref().map(|permuter| permuter.test(&estimate, reruns)),
            stability: Stability::of(&folds, &candidates),
            confusion: self.confusion(&folds),
            flat: Flat {
                score: trials[candidate].mean().expect("a winner has a mean"),
                chosen: candidates[candidate].clone(),
                candidate,
                trials,
            },
            folds: self.folds(folds),
            methods: String::new(),
            estimate,
            notes,
            design,
            data,
            candidates,
        };
        let noticed = notes::on_findings(self, &findings, parted_twins);
        findings.notes.extend(noticed);
        findings.methods = text::methods(&findings);
        Ok(NestedResult { findings, model })
    }

    /// A candidate that needs more rows than any outer fold had, such as a large k, was never part
    /// of the procedure that was graded. So it is out of the final search as well.
    fn final_choice(&self, trials: &mut [Trial], folds: &[FoldWork]) -> Result<usize> {
        for (index, trial) in trials.iter_mut().enumerate() {
            if folds.iter().all(|fold| fold.trials[index].failure.is_some()) {
                trial.failure = folds[0].trials[index].failure.clone();
            }
        }
        self.search.choose(&Vec::from_iter(0..trials.len()), trials)
    }

    fn estimate(&self, index: usize, folds: &[FoldWork]) -> Estimate {
        let metric = &*self.sound.metrics[index];
        let graded: Vec<&Graded> = folds.iter().map(|fold| &fold.by_metric[index]).collect();
        let scores = scores(&graded);
        Estimate {
            metric: metric.name().into(),
            title: Estimate::title_to_store(metric),
            direction: metric.direction(),
            mean: mean(&scores),
            interval: self.uncertainty.interval(metric, &graded),
            pooled: self.pooled(metric, folds),
            scores,
        }
    }

    /// Candidates that the tuned metric cannot tell apart may differ widely by another, and the
    /// final model is only one of them. So each interval also holds that of the final candidate
    /// on the same folds.
    fn other_metrics(
        &self,
        last: usize,
        folds: &[FoldWork],
        cx: &Context,
    ) -> Result<Vec<Estimate>> {
        let metrics = &self.sound.metrics;
        let mut estimates: Vec<_> = (1..metrics.len()).map(|m| self.estimate(m, folds)).collect();
        if estimates.iter().all(|estimate| estimate.interval.is_none()) {
            return Ok(estimates);
        }
        let regrade = |(split, fold): (&Split, &FoldWork)| -> Result<Vec<Graded>> {
            if fold.chosen == last {
                return Ok(fold.by_metric[1..].to_vec());
            }
            let (train, test) = (self.data.subset(&split.train), self.data.subset(&split.test));
            let prediction =
                self.search.refit(last, &train, cx)?.predict_features(test.features())?;
            let others = metrics[1..].iter();
            others.map(|metric| self.uncertainty.grade(metric, &test, &prediction)).collect()
        };
        let own: Result<Vec<_>> = self.sound.splits.par_iter().zip(folds).map(regrade).collect();
        cx.check()?;
        // A candidate that cannot be fitted in some fold has no interval to add.
        let Ok(own) = own else { return Ok(estimates) };
        for (index, (estimate, metric)) in estimates.iter_mut().zip(&metrics[1..]).enumerate() {
            let graded: Vec<&Graded> = own.iter().map(|fold| &fold[index]).collect();
            let own = self.uncertainty.interval(metric, &graded);
            estimate.interval = estimate.interval.map(|ours| hull(ours, own.unwrap_or(ours)));
        }
        Ok(estimates)
    }

    fn rival(&self, Contender { name, graded }: &Contender) -> Rival {
        let scores = scores(graded);
        let interval = self.uncertainty.interval(&self.sound.metrics[0], graded);
        Rival { model: name.to_string(), mean: mean(&scores), interval, scores }
    }

    /// Scores from different models are on different scales, so ranking metrics are never pooled.
    fn pooled(&self, metric: &dyn Metric, folds: &[FoldWork]) -> Option<f64> {
        if metric.is_row_mean() || metric.needs() > Output::Plain {
            return None;
        }
        self.uncertainty.pooled_score(metric, &predictions(folds))
    }

    fn confusion(&self, folds: &[FoldWork]) -> Option<Vec<Vec<usize>>> {
        self.data.target().classes()?;
        let count = |(truth, prediction)| confusion_matrix(&truth, &prediction).ok();
        let predictions = predictions(folds);
        let counts =
            self.uncertainty.pools(&predictions).map(count).reduce(|a, b| Some(a? + b?))??;
        Some(counts.rows().into_iter().map(|row| row.to_vec()).collect())
    }

    fn folds(&self, work: Vec<FoldWork>) -> Vec<Fold> {
        let mut seen: BTreeMap<usize, usize> = BTreeMap::new();
        let fold = |(split, work): (&Split, FoldWork)| Fold {
            repeat: split.repeat,
            fold: *seen.entry(split.repeat).and_modify(|last| *last += 1).or_default(),
            score: work.by_metric[0].score,
            chosen: self.outline.candidates[work.chosen].clone(),
            candidate: work.chosen,
            train_rows: split.train.len(),
            test: split.test.clone(),
            prediction: work.prediction,
            trials: work.trials,
        };
        self.sound.splits.iter().zip(work).map(fold).collect()
    }
}

fn predictions(folds: &[FoldWork]) -> Vec<&Prediction> {
    folds.iter().map(|fold| &fold.prediction).collect()
}

/// Each family or baseline that was graded in every fold. Survivors are never averaged, so one
/// that failed anywhere gets a note instead.
fn contenders<'a>(
    names: impl Iterator<Item = &'a str>,
    folds: &'a [FoldWork],
    grades: fn(&FoldWork) -> &Vec<Result<Graded>>,
    notes: &mut Vec<Note>,
) -> Vec<Option<Contender<'a>>> {
    let contender = |(index, name): (usize, &'a str)| {
        let graded = folds.iter().map(|fold| grades(fold)[index].as_ref());
        let graded = graded.collect::<Result<_, _>>();
        let graded = graded.inspect_err(|error| notes.push(notes::ungraded(name, error))).ok()?;
        Some(Contender { name, graded })
    };
    (0..grades(&folds[0]).len()).zip(names).map(contender).collect()
}
