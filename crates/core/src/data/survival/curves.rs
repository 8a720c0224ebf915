use std::sync::Arc;

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use super::CumulativeHazard;
use crate::data::rows::gather;
use crate::{Error, Result};

/// Each row's probability of surviving past any time.
///
/// A row has a cumulative hazard H, which it may share with others, and a log ratio r of its own.
/// Its survival is exp(-H exp(r)). A Cox model thus takes one hazard, and one number for each row.
///
/// ```
/// use nestcv_core::{CumulativeHazard, SurvivalCurves};
///
/// let baseline = CumulativeHazard::new(vec![12.0], vec![2f64.ln()])?;
/// let curves = SurvivalCurves::proportional(baseline.into(), vec![0.0, 2f64.ln()]);
/// assert_eq!(curves.at(1, 6.0), 1.0);
/// assert!((curves.at(1, 12.0) - 0.25).abs() < 1e-12);
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct SurvivalCurves {
    hazards: Vec<Arc<CumulativeHazard>>,
    /// Each row's position in `hazards`.
    hazard_of: Vec<usize>,
    log_ratios: Vec<f64>,
}

#[derive(Deserialize)]
struct Unchecked {
    hazards: Vec<Arc<CumulativeHazard>>,
    hazard_of: Vec<usize>,
    log_ratios: Vec<f64>,
}

impl TryFrom<Unchecked> for SurvivalCurves {
    type Error = &'static str;

    fn try_from(stored: Unchecked) -> Result<Self, Self::Error> {
        let Unchecked { hazards, hazard_of, log_ratios } = stored;
        if hazard_of.len() != log_ratios.len() || hazard_of.iter().any(|&at| at >= hazards.len()) {
            return Err("a row has no survival curve");
        }
        Ok(Self { hazards, hazard_of, log_ratios })
    }
}

impl SurvivalCurves {
    /// The most times that [`from_probabilities`](Self::from_probabilities) keeps.
    pub const MOST_TIMES: usize = 200;

    /// Proportional hazards: each row's is the `baseline` times the exponential of its log ratio.
    pub fn proportional(baseline: Arc<CumulativeHazard>, log_ratios: Vec<f64>) -> Self {
        Self { hazards: vec![baseline], hazard_of: vec![0; log_ratios.len()], log_ratios }
    }

    /// A curve of any shape for each row, as a forest gives: its survival past each of the rising
    /// `times`, rows by times.
    ///
    /// So that memory grows with the rows alone, it keeps at most [`MOST_TIMES`](Self::MOST_TIMES)
    /// of the times, evenly spaced in their order and with the last among them.
    pub fn from_probabilities(times: &[f64], probabilities: ArrayView2<f64>) -> Result<Self> {
        let remedy = "give each row a probability from 0 to 1 for each time";
        if probabilities.ncols() != times.len() {
            let (columns, times) = (probabilities.ncols(), times.len());
            let problem = format!("the survival curves have {columns} values for {times} times");
            return Err(Error::data(problem, remedy));
        }
        // The mean of a forest's curves can pass its bounds by rounding.
        if let Some(odd) = probabilities.iter().find(|it| !(-1e-6..=1.0 + 1e-6).contains(*it)) {
            return Err(Error::data(format!("a survival probability is {odd}"), remedy));
        }
        let count = times.len().min(Self::MOST_TIMES);
        let kept: Vec<usize> = (1..=count).map(|nth| nth * times.len() / count - 1).collect();
        let mut hazards = Vec::with_capacity(probabilities.nrows());
        for row in probabilities.rows() {
            let points = kept.iter().map(|&at| (times[at], row[at].max(0.0)));
            hazards.push(Arc::new(CumulativeHazard::of_survival(points)?));
        }
        let rows = hazards.len();
        Ok(Self { hazards, hazard_of: (0..rows).collect(), log_ratios: vec![0.0; rows] })
    }

    /// The rows of several, end to end.
    pub fn joined<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut whole = Self::default();
        for part in parts {
            let earlier = whole.hazards.len();
            whole.hazards.extend_from_slice(&part.hazards);
            whole.hazard_of.extend(part.hazard_of.iter().map(|at| earlier + at));
            whole.log_ratios.extend_from_slice(&part.log_ratios);
        }
        whole
    }

    /// The curves of `rows`, in that order.
    ///
    /// # Panics
    /// If a row is out of range.
    #[must_use]
    pub fn subset(&self, rows: &[usize]) -> Self {
        let hazard_of = gather(&self.hazard_of, rows);
        let mut used = hazard_of.clone();
        used.sort_unstable();
        used.dedup();
        Self {
            hazards: used.iter().map(|&at| self.hazards[at].clone()).collect(),
            hazard_of: hazard_of.iter().map(|at| used.partition_point(|it| it < at)).collect(),
            log_ratios: gather(&self.log_ratios, rows),
        }
    }

    /// The probability that `row` has had no event by `time`.
    ///
    /// # Panics
    /// If the row is out of range.
    pub fn at(&self, row: usize, time: f64) -> f64 {
        let hazard = self.hazards[self.hazard_of[row]].at(time);
        // In logarithms, a ratio that overflows still meets a hazard of 0 as it should.
        (-(hazard.ln() + self.log_ratios[row]).exp()).exp()
    }

    /// The last time for which every row's curve is given. Past it, a curve only stays level.
    pub fn last_time(&self) -> Option<f64> {
        let ends = self.hazards.iter().filter_map(|hazard| hazard.times().last());
        ends.copied().reduce(f64::min)
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.log_ratios.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.log_ratios.is_empty()
    }

    pub(crate) fn is_finite(&self) -> bool {
        self.log_ratios.iter().all(|log_ratio| log_ratio.is_finite())
    }
}
