//! The inner loop of a search that calibrates, or has a threshold. It makes no more fits than
//! any other.

use ndarray::{Array2, ArrayViewMut1};
use nestcv_core::{Context, Dataset, Error, Learner, Output, Prediction, Result, Split};
use nestcv_metrics::Metric;
use rayon::prelude::*;

use super::fit::{Example, fit};
use super::held_out::HeldOut;
use super::map::{Calibrate, Calibration, Input};
use crate::threshold::{Case, cut, no_risks};
use crate::{Space, Threshold, Trial, grade};

/// One candidate in one fold.
struct Outcome {
    score: Score,
    converged: bool,
    /// What is calibrated, if anything.
    input: Option<Input>,
    /// For each part of the fold, a sample of those scores or else of the model's probabilities.
    samples: Vec<Vec<f64>>,
}

enum Score {
    Known(Result<f64>),
    /// It waits for the other folds.
    Pending(Box<Prediction>),
}

struct Grader<'a> {
    folds: Vec<HeldOut>,
    metric: &'a dyn Metric,
    which: Calibrate,
    threshold: Option<Threshold>,
    classes: usize,
    positive: usize,
    has_times: bool,
}

impl Space {
    /// The trial of each candidate, with a calibration for those that `which` covers, and the
    /// value of any threshold.
    pub(crate) fn calibrated_trials(
        &self,
        data: &Dataset,
        splits: &[Split],
        metric: &dyn Metric,
        which: Calibrate,
        threshold: Option<Threshold>,
        cx: &Context,
    ) -> Result<Vec<Trial>> {
        self.check_cells(data.features())?;
        let grader = Grader {
            folds: HeldOut::all(data, splits, self.len()),
            classes: data.target().class_counts().len(),
            positive: data.target().classes().map_or(0, |classes| classes.positive),
            has_times: data.rows().times().is_some(),
            metric,
            which,
            threshold,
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

    /// The threshold, if it bears on the scores.
    fn graded_threshold(&self) -> Option<Threshold> {
        self.threshold.filter(|_| self.metric.needs() == Output::Plain)
    }

    fn outcome(&self, fold: &HeldOut, prediction: Prediction, are_votes: bool) -> Result<Outcome> {
        let converged = prediction.converged();
        let graded = |prediction| Score::Known(grade(self.metric, &fold.truth, &prediction));
        let input = Input::of(&prediction, are_votes, self.which);
        if input.is_none() && self.threshold.is_none() {
            let score = graded(prediction);
            return Ok(Outcome { score, converged, input, samples: Vec::new() });
        }
        prediction.check(&fold.truth)?;
        let scores = match input {
            Some(input) => input.scores(&prediction, self.classes)?,
            None => prediction.probabilities().ok_or_else(|| no_risks("the model"))?.to_owned(),
        };
        let samples: Vec<_> = fold.parts.iter().map(|part| part.sample(&scores)).collect();

        let reads_calibration =
            input.is_some() && (self.relabels() || self.metric.needs() == Output::Probabilities);
        let score = if !reads_calibration && self.graded_threshold().is_none() {
            graded(prediction)
        } else if fold.parts.len() == 1 {
            Score::Pending(Box::new(prediction))
        } else {
            graded(self.by_halves(fold, prediction, input, scores, &samples)?)
        };
        Ok(Outcome { score, converged, input, samples })
    }

    /// The prediction, with each half of the fold calibrated and cut as the other half suggests.
    fn by_halves(
        &self,
        fold: &HeldOut,
        mut prediction: Prediction,
        input: Option<Input>,
        mut scores: Array2<f64>,
        samples: &[Vec<f64>],
    ) -> Result<Prediction> {
        let mut thresholds = [None; 2];
        for (half, other) in [(0, 1), (1, 0)] {
            let mut examples = Vec::new();
            if !self.has_times || other < half {
                let rows = fold.parts[other].examples(&samples[other], self.classes);
                examples.extend(rows.map(|(_, example)| example));
            }
            let calibration = self.calibration(input, &examples);
            if let Some(calibration) = &calibration {
                for &position in &fold.parts[half].positions {
                    calibration.softmax.apply(scores.row_mut(position));
                }
            }
            thresholds[half] = self.threshold_to_grade_at(&examples, calibration.as_ref());
        }
        if input.is_some() {
            prediction = prediction.calibrated(scores, self.relabels());
        }
        for (part, threshold) in fold.parts.iter().zip(thresholds) {
            if let Some(threshold) = threshold {
                let rows = part.positions.iter().copied();
                prediction = cut(prediction, rows, self.positive, threshold)?;
            }
        }
        Ok(prediction)
    }

    /// Takes one candidate's outcome in each fold.
    fn trial(&self, outcomes: &[&Outcome], cx: &Context) -> Result<Trial> {
        let mut held_out = Vec::new();
        for (fold, outcome) in self.folds.iter().zip(outcomes) {
            for (part, sample) in fold.parts.iter().zip(&outcome.samples) {
                held_out.extend(part.examples(sample, self.classes));
            }
        }
        let examples_among = |is_usable: &dyn Fn(usize) -> bool| {
            let mut examples: Vec<Example> = Vec::with_capacity(held_out.len());
            let usable = held_out.iter().filter(|(row, _)| is_usable(*row));
            examples.extend(usable.map(|(_, example)| example));
            examples
        };

        let mut trial = Trial::untried();
        for (fold, outcome) in self.folds.iter().zip(outcomes) {
            cx.check()?;
            let score = match &outcome.score {
                Score::Known(score) => score.clone(),
                Score::Pending(prediction) => {
                    let examples = examples_among(&|row| fold.trains_on[row]);
                    self.adjusted(Prediction::clone(prediction), outcome.input, &examples)
                        .and_then(|prediction| grade(self.metric, &fold.truth, &prediction))
                }
            };
            trial.record(score, outcome.converged);
        }
        if trial.failure.is_some() {
            return Ok(trial);
        }
        let examples = examples_among(&|_| true);
        trial.calibration = self.calibration(outcomes[0].input, &examples);
        if let Some(threshold) = self.threshold {
            match threshold.choose(self.cases(&examples, trial.calibration.as_ref())) {
                Ok(threshold) => trial.threshold = Some(threshold),
                Err(error) => trial.failure = Some(error),
            }
        }
        Ok(trial)
    }

    /// The prediction, calibrated and cut as the `examples` suggest.
    fn adjusted(
        &self,
        mut prediction: Prediction,
        input: Option<Input>,
        examples: &[Example],
    ) -> Result<Prediction> {
        let calibration = self.calibration(input, examples);
        if let Some(calibration) = &calibration {
            prediction = calibration.apply(prediction)?;
        }
        if let Some(threshold) = self.threshold_to_grade_at(examples, calibration.as_ref()) {
            let rows = 0..prediction.len();
            prediction = cut(prediction, rows, self.positive, threshold)?;
        }
        Ok(prediction)
    }

    fn calibration(&self, input: Option<Input>, examples: &[Example]) -> Option<Calibration> {
        let relabels = self.relabels();
        input.map(|input| Calibration { input, softmax: fit(examples, self.classes), relabels })
    }

    /// Where the examples lack a class, a rule gives none, and the model's own labels are graded.
    fn threshold_to_grade_at(
        &self,
        examples: &[Example],
        calibration: Option<&Calibration>,
    ) -> Option<f64> {
        self.graded_threshold()?.choose(self.cases(examples, calibration)).ok()
    }

    /// The risk that the finished model would give each example, of two classes.
    fn cases(
        &self,
        examples: &[Example],
        calibration: Option<&Calibration>,
    ) -> impl Iterator<Item = Case> {
        examples.iter().map(move |&Example { label, weight, scores }| {
            let mut shares = [scores[0], scores[1]];
            if let Some(calibration) = calibration {
                calibration.softmax.apply(ArrayViewMut1::from(&mut shares));
            }
            Case { risk: shares[self.positive], is_positive: label == self.positive, weight }
        })
    }
}
