//! Each risk beside what became of its row.

use nestcv_core::Target;

use crate::statistics::{Tested, count_distinct};

/// One prediction of one class for one row.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Case {
    /// The row's position in the table. Under repeats, several cases share it.
    pub(crate) row: usize,
    /// The position of the fold whose model gave the risk.
    pub(crate) fold: usize,
    pub(crate) risk: f64,
    /// Whether the row is of the class.
    pub(crate) is_event: bool,
}

impl Case {
    /// Every case of `class`, unless some fold has no probabilities or does not fit its rows.
    pub(crate) fn all(truth: &Target, folds: &[Tested], class: usize) -> Option<Vec<Self>> {
        let labels = truth.labels()?;
        let mut cases = Vec::with_capacity(folds.iter().map(|fold| fold.rows.len()).sum());
        for (fold, Tested { rows, prediction, .. }) in folds.iter().enumerate() {
            let probabilities = prediction.probabilities()?;
            for (position, &row) in rows.iter().enumerate() {
                // A sum of shares can round to just beyond 1.
                let risk = probabilities.get((position, class))?.clamp(0.0, 1.0);
                cases.push(Self { row, fold, risk, is_event: *labels.get(row)? == class });
            }
        }
        Some(cases)
    }

    /// Whether the risk is exactly 0 or 1, and so has no log-odds.
    pub(crate) fn is_certain(&self) -> bool {
        self.risk == 0.0 || self.risk == 1.0
    }

    /// 1 for an event, and otherwise 0.
    pub(super) fn outcome(&self) -> f64 {
        f64::from(self.is_event)
    }
}

/// The number of rows among some cases, each counted once.
pub(super) fn distinct_rows<'a>(cases: impl IntoIterator<Item = &'a Case>) -> usize {
    count_distinct(cases.into_iter().map(|case| case.row))
}
