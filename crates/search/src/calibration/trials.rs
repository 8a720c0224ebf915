//! The inner loop of a search that calibrates. It makes no more fits than one that does not.

use nestcv_core::{Context, Dataset, Error, Learner, Output, Prediction, Result, Split};
use nestcv_metrics::Metric;
use rayon::prelude::*;

use super::fit::{Example, fit};
use super::held_out::HeldOut;
use super::map::{Calibrate, Calibration, Input};
use crate::{Space, Trial, grade};

/// One candidate in one fold.
struct Outcome {
    score: Score,
    converged: bool,
    /// What was calibrated, and a sample of those scores for each part of the fold.
    input: Option<Input>,
    samples: Vec<Vec<f64>>,
}

enum Score {
    Known(Result<f64>),
    /// It waits for the other folds.
    Pending(Box<Prediction>, Input),
}

struct Grader<'a> {
    folds: Vec<HeldOut>,
    metric: &'a dyn Metric,
    which: Calibrate,
    classes: usize,
    has_times: bool,
}

impl Space {
    /// The trial of each candidate, with a calibration for those that `which` covers.
    pub(crate) fn calibrated_trials(
        &self,
        data: &Dataset,
        splits: &[Split],
        metric: &dyn Metric,
        which: Calibrate,
        cx: &Context,
    ) -> Result<Vec<Trial>> {
        data.features().require(self.accepts())?;
        let grader = Grader {
            folds: HeldOut::all(data, splits, self.len()),
            classes: data.target().class_counts().len(),
            has_times: data.rows().times().is_some(),
            metric,
            which,
        };
        let run_fold = |(split, fold): (&Split, &HeldOut)| {
            self.sweep_split(data, split, cx, |candidate, prediction| {
                let are_votes = self.recipes[candidate].learner.gives_votes();
                let outcome = prediction.and_then(|made| grader.outcome(fold, made, are_votes));
                outcome.unwrap_or_else(Outcome::failed)
            })
        };
        let folds = splits.par_iter().zip(&grader.folds).with_max_len(1);
        let by_fold: Vec<Vec<Outcome>> = folds.map(run_fold).collect::<Result<_>>()?;
        let trial = |candidate: usize| {
            let outcomes: Vec<&Outcome> = by_fold.iter().map(|fold| &fold[candidate]).collect();
            grader.trial(&outcomes, cx)
        };
        (0..self.len()).into_par_iter().map(trial).collect()
    }
}

impl Outcome {
    fn failed(error: Error) -> Self {
        Self { score: Score::Known(Err(error)), converged: true, input: None, samples: Vec::new() }
    }
}

impl Grader<'_> {
    fn relabels(&self) -> bool {
        self.which == Calibrate::MarginsAndVotes
    }

    fn outcome(&self, fold: &HeldOut, prediction: Prediction, are_votes: bool) -> Result<Outcome> {
        let converged = prediction.converged();
        let graded = |prediction| Score::Known(grade(self.metric, &fold.truth, &prediction));
        let Some(input) = Input::of(&prediction, are_votes, self.which) else {
            let score = graded(prediction);
            return Ok(Outcome { score, converged, input: None, samples: Vec::new() });
        };
        prediction.check(&fold.truth)?;
        let mut scores = input.scores(&prediction, self.classes)?;
        let samples: Vec<_> = fold.parts.iter().map(|part| part.sample(&scores)).collect();

        let score = if !self.relabels() && self.metric.needs() < Output::Probabilities {
            graded(prediction)
        } else if fold.parts.len() == 1 {
            Score::Pending(Box::new(prediction), input)
        } else {
            for (half, other) in [(0, 1), (1, 0)] {
                let mut examples = Vec::new();
                if !self.has_times || other < half {
                    let rows = fold.parts[other].examples(&samples[other], self.classes);
                    examples.extend(rows.map(|(_, example)| example));
                }
                let softmax = fit(&examples, self.classes);
                for &position in &fold.parts[half].positions {
                    softmax.apply(scores.row_mut(position));
                }
            }
            graded(prediction.calibrated(scores, self.relabels()))
        };
        Ok(Outcome { score, converged, input: Some(input), samples })
    }

    /// Takes one candidate's outcome in each fold.
    fn trial(&self, outcomes: &[&Outcome], cx: &Context) -> Result<Trial> {
        let mut held_out = Vec::new();
        for (fold, outcome) in self.folds.iter().zip(outcomes) {
            for (part, sample) in fold.parts.iter().zip(&outcome.samples) {
                held_out.extend(part.examples(sample, self.classes));
            }
        }
        let calibration = |input: Input, is_usable: &dyn Fn(usize) -> bool| {
            let mut examples: Vec<Example> = Vec::with_capacity(held_out.len());
            let usable = held_out.iter().filter(|(row, _)| is_usable(*row));
            examples.extend(usable.map(|(_, example)| example));
            Calibration { input, softmax: fit(&examples, self.classes), relabels: self.relabels() }
        };

        let mut trial = Trial::untried();
        for (fold, outcome) in self.folds.iter().zip(outcomes) {
            cx.check()?;
            let score = match &outcome.score {
                Score::Known(score) => score.clone(),
                Score::Pending(prediction, input) => {
                    calibration(*input, &|row| fold.trains_on[row])
                        .apply(Prediction::clone(prediction))
                        .and_then(|prediction| grade(self.metric, &fold.truth, &prediction))
                }
            };
            trial.record(score, outcome.converged);
        }
        if trial.failure.is_none() {
            trial.calibration = outcomes[0].input.map(|input| calibration(input, &|_| true));
        }
        Ok(trial)
    }
}
