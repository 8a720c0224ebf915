//! The map from a model's own scores to probabilities.

use ndarray::{Array2, ArrayViewMut1};
use nestcv_core::{Error, ErrorKind, Prediction, Result, limits};
use serde::{Deserialize, Serialize};

/// The share of the vote that is spread over all classes, so that none has a logarithm of zero.
const SPARE_VOTE: f64 = 0.02;

/// Which candidates a [`Search`](crate::Search) gives a [`Calibration`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Calibrate {
    /// None, as in scikit-learn.
    #[default]
    Never,
    /// Those with only margins. They gain probabilities, and their labels stay as they are.
    Margins,
    /// Those with [votes](nestcv_core::Learner::gives_votes) too. Each then predicts its most
    /// probable class.
    MarginsAndVotes,
}

/// What a calibration reads in a prediction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Input {
    Margins,
    Votes,
    /// A label counts as a unanimous vote. This serves a learner that did not say it has no more.
    Labels,
}

impl Input {
    /// What there is to calibrate in `prediction`, if anything.
    pub(super) fn of(prediction: &Prediction, are_votes: bool, which: Calibrate) -> Option<Self> {
        let (input, least) = if prediction.probabilities().is_some() {
            // Margins keep the differences that probabilities of 0 and 1 have lost.
            let input = if prediction.margins().is_some() { Self::Margins } else { Self::Votes };
            (are_votes.then_some(input)?, Calibrate::MarginsAndVotes)
        } else if prediction.margins().is_some() {
            (Self::Margins, Calibrate::Margins)
        } else {
            (Self::Labels, Calibrate::MarginsAndVotes)
        };
        (which >= least).then_some(input)
    }

    /// Scores on a scale like that of log-odds, rows by classes.
    pub(super) fn scores(self, prediction: &Prediction, classes: usize) -> Result<Array2<f64>> {
        let spare = SPARE_VOTE / classes as f64;
        let no_vote = spare.ln();
        let of_vote = |vote: f64| if vote > 0.0 { (vote + spare).ln() } else { no_vote };
        let scores = match self {
            Self::Margins => prediction.margins().map(|margins| margins.to_owned()),
            Self::Votes => prediction.probabilities().map(|votes| votes.mapv(of_vote)),
            Self::Labels => prediction.labels().map(|labels| {
                let score = |(row, class)| of_vote(f64::from(labels[row] == class));
                Array2::from_shape_fn((labels.len(), classes), score)
            }),
        };
        scores.filter(|scores| scores.ncols() == classes).ok_or_else(|| {
            let problem = "the prediction lacks the scores that were calibrated";
            Error::fit(problem, "give the same kind of scores in every fit")
        })
    }
}

/// Turns a model's margins or votes into probabilities: the softmax of `slope * score + offset`.
///
/// With two classes this is Platt's sigmoid. The slope is positive, and a prediction still
/// [ranks](Prediction::ranking) its rows as it did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    pub(super) input: Input,
    #[serde(flatten)]
    pub(super) softmax: Softmax,
    /// Whether the most probable class replaces the model's own label.
    pub(super) relabels: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Softmax {
    pub(super) slope: f64,
    /// One for each class.
    pub(super) offsets: Vec<f64>,
}

impl Softmax {
    /// Replaces one row's scores by its probabilities.
    pub(super) fn apply(&self, mut row: ArrayViewMut1<f64>) {
        let mut highest = f64::MIN;
        for (cell, offset) in row.iter_mut().zip(&self.offsets) {
            *cell = self.slope * *cell + offset;
            highest = highest.max(*cell);
        }
        let mut total = 0.0;
        for cell in &mut row {
            *cell = if *cell == highest { 1.0 } else { (*cell - highest).exp() };
            total += *cell;
        }
        row /= total;
    }
}

impl Calibration {
    /// The prediction with calibrated probabilities.
    pub fn apply(&self, prediction: Prediction) -> Result<Prediction> {
        let mut scores = self.input.scores(&prediction, self.softmax.offsets.len())?;
        for row in scores.rows_mut() {
            self.softmax.apply(row);
        }
        Ok(prediction.calibrated(scores, self.relabels))
    }

    /// Refuses a stored calibration that no search on this many classes could have made.
    pub fn check(&self, classes: Option<usize>) -> Result<()> {
        let Softmax { slope, offsets } = &self.softmax;
        let is_moderate = |number: &f64| number.abs() <= limits::MAGNITUDE;
        let fault = if Some(offsets.len()) != classes {
            "its classes are not those of the target"
        } else if *slope <= 0.0 {
            "its slope is not positive"
        } else if !is_moderate(slope) || !offsets.iter().all(is_moderate) {
            "its numbers are too large"
        } else {
            return Ok(());
        };
        let problem = format!("the saved calibration is damaged: {fault}");
        Err(Error::new(ErrorKind::InvalidFile, problem, "save the model again"))
    }
}
