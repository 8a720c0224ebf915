use std::fmt;
use std::sync::Arc;

use nestcv_core::{Dataset, Error, Prediction, Result, RunSetting, Subgroups, Target, Task};
use nestcv_metrics::{Metric, confusion_matrix};
use nestcv_search::{Pipeline, Training};

use super::checks::{self, Likeness};
use super::metrics::Request;
use crate::assemble::on_squared_errors;
use crate::plan::{check_level, usual_for};
use crate::results::{
    DataSummary, Estimate, Evaluation, ModelScores, Note, NoteKind, Outcome, Verdict, named_class,
};
use crate::risks::{Risks, assess_survival, check_horizon};
use crate::run::baseline;
use crate::statistics::{Sampling, Scored, Tested};
use crate::subgroups::{self, Breakdown};
use crate::text;

/// Scores a fitted model on another table with outcomes. Nothing is fitted.
///
/// ```
/// use nestcv_core::{Dataset, ndarray::Array2};
/// use nestcv_learners::Ridge;
/// use nestcv_metrics::Mae;
/// use nestcv_nested::{Evaluator, NestedCv};
/// use nestcv_search::Space;
///
/// let cohort = |start: f64| {
///     let x = Array2::from_shape_fn((60, 1), |(row, _)| start + row as f64);
///     Dataset::regression(x.clone(), x.iter().map(|x| x + x.sin()))
/// };
/// let result = NestedCv::new(Space::grid([Ridge::new(1.0)])).run(&cohort(1.0)?)?;
/// let evaluation = Evaluator::new().metric(Mae).run(result.model(), &cohort(10.5)?)?;
/// let [low, high] = evaluation.estimate.interval.unwrap();
/// assert!(0.5 < low && high < 0.8);
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Evaluator {
    metrics: Request,
    level: f64,
    horizon: Option<f64>,
    by: Vec<Subgroups>,
    kept: Vec<String>,
    notes: Vec<Note>,
}

impl Evaluator {
    /// Reports the metrics of the model's own run, with 95% intervals.
    pub fn new() -> Self {
        let metrics = Request::default();
        Self {
            metrics,
            level: 0.95,
            horizon: None,
            by: Vec::new(),
            kept: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// The headline metric. By default the built-in metrics of the model's own run are reported,
    /// or else AUC for two classes, balanced accuracy for more and RMSE for values.
    #[must_use]
    pub fn metric(mut self, metric: impl Metric + 'static) -> Self {
        self.metrics.headline = Some(Arc::new(metric));
        self
    }

    /// Another metric to report.
    #[must_use]
    pub fn also_report(mut self, metric: impl Metric + 'static) -> Self {
        self.metrics.others.push(Arc::new(metric));
        self
    }

    /// The first of `metrics` as the [`metric`](Self::metric), and the rest to
    /// [`also_report`](Self::also_report). With none, nothing changes.
    #[must_use]
    pub fn metrics(mut self, metrics: impl IntoIterator<Item = Arc<dyn Metric>>) -> Self {
        let mut metrics = metrics.into_iter();
        self.metrics.headline = metrics.next().or(self.metrics.headline);
        self.metrics.others.extend(metrics);
        self
    }

    /// The level of the intervals. By default 0.95.
    #[must_use]
    pub fn level(mut self, level: f64) -> Self {
        self.level = level;
        self
    }

    /// For a time to an event, the time at which predicted risks are compared with the observed. By
    /// default that of the model's own run, if the table reaches it.
    #[must_use]
    pub fn horizon(mut self, time: f64) -> Self {
        self.horizon = Some(time);
        self
    }

    /// Also scores each of these subgroups. It can be called for several columns.
    #[must_use]
    pub fn by(mut self, subgroups: Subgroups) -> Self {
        self.by.push(subgroups);
        self
    }

    /// Vouches for a feature or the outcome, whose numbers may then be of another order of
    /// magnitude than in training.
    #[must_use]
    pub fn keep(mut self, column: impl Into<String>) -> Self {
        self.kept.push(column.into());
        self
    }

    /// Adds a remark to the evaluation, such as how the data was read.
    #[must_use]
    pub fn note(mut self, note: Note) -> Self {
        self.notes.push(note);
        self
    }

    /// Scores `model` on `data`, which has the model's [columns](Pipeline::columns). Classes are
    /// matched by name, and any groups of the dataset are the units of the intervals.
    ///
    /// It fails if a row is of a class that the model does not know, or if a column seems to be in
    /// another unit than in training.
    pub fn run(&self, model: &Pipeline, data: &Dataset) -> Result<Evaluation> {
        let data = checks::in_terms_of(model, data)?;
        checks::refuse_other_units(model, &data, &self.kept)?;
        let prediction = model.predict_features(data.features())?;
        self.evaluate(&data, prediction, model.training(), model.threshold())
    }

    /// Scores what a model of any kind predicted for `data`, in terms of the dataset's classes. If
    /// it has a `threshold`, that is the risk from which it predicted the positive class.
    pub fn score(
        &self,
        data: &Dataset,
        prediction: Prediction,
        threshold: Option<f64>,
    ) -> Result<Evaluation> {
        self.evaluate(data, prediction, None, threshold)
    }

    fn evaluate(
        &self,
        data: &Dataset,
        prediction: Prediction,
        training: Option<&Training>,
        threshold: Option<f64>,
    ) -> Result<Evaluation> {
        let truth = data.target();
        check_level(self.level)?;
        prediction.check(truth)?;
        let horizon = self.settled_horizon(truth, training)?;
        for subgroups in &self.by {
            subgroups::check(subgroups, data)?;
        }

        let Likeness { shift, rows_seen, mut notes } = Likeness::of(data, training);
        notes.extend(self.notes.iter().cloned());

        let development = training.map(|training| training.scores.clone()).unwrap_or_default();
        let metrics = self.metrics.settle(&development, truth, &prediction, &mut notes)?;
        let sampling = Sampling::new(self.level).with_groups(subgroups::units(data.rows()));
        let mut estimates = Vec::new();
        for metric in &metrics {
            let scored = sampling.score(metric, truth, &prediction).map_err(for_a_fitted_model)?;
            estimates.push(estimate(metric, truth, scored, &mut notes));
        }

        let (baseline, verdict) =
            against_baseline(&metrics[0], truth, &prediction, &sampling).unzip();
        notes.extend(on_errors(truth, &prediction, verdict.as_ref()));

        let rows = Vec::from_iter(0..data.nrows());
        let tested = [Tested { repeat: 0, rows: &rows, prediction: &prediction }];
        let breakdown = Breakdown {
            data,
            tested: &tested,
            metrics: &metrics,
            level: self.level,
            instability: 0.0,
            withheld: None,
        };
        let (risks, risk_groups) = if truth.task() == Task::Survival {
            assess_survival(truth, &tested, horizon, &sampling)
        } else {
            (Risks::of(truth, &prediction, threshold, &sampling), None)
        };
        let mut evaluation = Evaluation {
            format: Evaluation::FORMAT,
            estimate: estimates.remove(0),
            other_metrics: estimates,
            baseline,
            verdict,
            development,
            risks,
            risk_groups,
            subgroups: breakdown.by(&self.by),
            shift,
            rows_seen_in_training: rows_seen,
            confusion: confusion(truth, &prediction),
            notes,
            methods: String::new(),
            level: self.level,
            data: DataSummary::of(data),
            prediction,
        };
        evaluation.methods = text::validation_methods(&evaluation, &metrics);
        Ok(evaluation)
    }

    fn settled_horizon(&self, truth: &Target, training: Option<&Training>) -> Result<Option<f64>> {
        if let Some(horizon) = self.horizon {
            check_horizon(horizon, truth)?;
            return Ok(Some(horizon));
        }
        let remembered = training.and_then(|training| training.horizon);
        Ok(remembered.filter(|&horizon| check_horizon(horizon, truth).is_ok()))
    }
}

/// The baseline knows this very table's class shares or mean, so it is the best constant guess.
/// There is none if that guess is right in every row.
fn against_baseline(
    metric: &dyn Metric,
    truth: &Target,
    prediction: &Prediction,
    sampling: &Sampling,
) -> Option<(ModelScores, Verdict)> {
    let varies = match truth {
        Target::Classes { labels, .. } => labels.iter().any(|&label| label != labels[0]),
        Target::Values(values) => values.iter().any(|&value| value != values[0]),
        Target::Survival { events, .. } => events.contains(&true),
    };
    if !varies {
        return None;
    }
    let ([name, _], constant) = (baseline::names(truth.task()), baseline::constant(truth));
    let Scored { score, interval, .. } = sampling.score(metric, truth, &constant).ok()?;
    let verdict = sampling.verdict(metric, truth, prediction, name, &constant).ok()?;
    Some((ModelScores { model: name.into(), mean: score, interval, scores: vec![score] }, verdict))
}

/// What the model's mistakes say about the table or the intervals.
fn on_errors(truth: &Target, prediction: &Prediction, verdict: Option<&Verdict>) -> Option<Note> {
    match truth {
        Target::Values(values) => {
            let pairs = values.iter().zip(prediction.values()?);
            on_squared_errors(pairs.map(|(value, guess)| (value - guess).powi(2)).collect())
        }
        Target::Classes { classes, .. } => {
            let is_worse = verdict?.outcome == Outcome::Worse && classes.names.len() == 2;
            let usual = usual_for(truth, prediction.ranking().is_some());
            let is_backwards = is_worse && usual.score(truth, prediction).ok()? < 0.5;
            let message = "The model is wrong more often than chance would be. See whether the \
                           outcome is coded the other way round than in training.";
            is_backwards.then(|| Note::new(NoteKind::UnlikeTraining, message))
        }
        Target::Survival { .. } => {
            let is_worse = verdict?.outcome == Outcome::Worse;
            let is_backwards =
                is_worse && usual_for(truth, true).score(truth, prediction).ok()? < 0.5;
            let message = "The rows with higher risk scores had their events later. See whether \
                           the events and the features are coded as in training.";
            is_backwards.then(|| Note::new(NoteKind::UnlikeTraining, message))
        }
    }
}

/// A metric's own remedy may be to try other models, but an evaluation has only the one.
fn for_a_fitted_model(error: Error) -> Error {
    if error.settings().any(|setting| setting == RunSetting::Model) {
        return error.with_remedy("use a metric such as accuracy").about(RunSetting::Metric);
    }
    error
}

fn estimate(
    metric: &dyn Metric,
    truth: &Target,
    scored: Scored,
    notes: &mut Vec<Note>,
) -> Estimate {
    if let Some(why) = &scored.why_no_interval {
        let note = Note::new(NoteKind::NoInterval, format!("There is no interval, because {why}."));
        if !notes.contains(&note) {
            notes.push(note);
        }
    }
    Estimate {
        metric: metric.name().into(),
        title: Estimate::title_to_store(metric),
        positive: named_class(metric, truth),
        direction: metric.direction(),
        mean: scored.score,
        interval: scored.interval,
        instability: None,
        pooled: None,
        scores: vec![scored.score],
    }
}

fn confusion(truth: &Target, prediction: &Prediction) -> Option<Vec<Vec<usize>>> {
    let counts = confusion_matrix(truth, prediction).ok()?;
    Some(counts.rows().into_iter().map(|row| row.to_vec()).collect())
}

impl Default for Evaluator {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Evaluator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Evaluator")
            .field("metric", &self.metrics.headline.as_ref().map(|metric| metric.name()))
            .field("level", &self.level)
            .finish_non_exhaustive()
    }
}
