//! Native twins of scikit-learn's splitters, and splitters written in Python.

use std::sync::Arc;

use nestcv::folds::{
    GroupKFold, KFold, LeaveOneGroupOut, LeaveOneOut, ShuffleSplit, Splitter, StratifiedGroupKFold,
    StratifiedKFold,
};
use nestcv::{Result, Rows, Split};
use pyo3::prelude::*;

use crate::arrays::{SplitSpec, index_array, splits};
use crate::session::Caller;

/// Python's `Twin` or `Foreign`.
#[derive(FromPyObject)]
pub(crate) enum SplitterSpec {
    Twin { kind: String, folds: usize, seed: Option<u32>, repeats: usize, share: f64 },
    Foreign { description: String, gap: usize, split: Py<PyAny> },
}

impl SplitterSpec {
    pub(crate) fn splitter(self, caller: &Caller) -> Arc<dyn Splitter> {
        let (kind, folds, seed, repeats, share) = match self {
            Self::Twin { kind, folds, seed, repeats, share } => (kind, folds, seed, repeats, share),
            Self::Foreign { description, gap, split } => {
                let (split, caller) = (Arc::new(split), caller.clone());
                return Arc::new(Foreign { description, gap, split, caller });
            }
        };
        macro_rules! k_fold {
            ($splitter:ident) => {{
                let splitter = $splitter::new(folds).repeats(repeats);
                Arc::new(match seed {
                    Some(seed) => splitter.seed(seed),
                    None => splitter.unshuffled(),
                })
            }};
        }
        let shuffled = ShuffleSplit::new(repeats, share).seed(seed.unwrap_or(0));
        match kind.as_str() {
            "ShuffleSplit" => Arc::new(shuffled),
            "StratifiedShuffleSplit" => Arc::new(shuffled.stratified()),
            "KFold" => k_fold!(KFold),
            "StratifiedKFold" => k_fold!(StratifiedKFold),
            "GroupKFold" => k_fold!(GroupKFold),
            "StratifiedGroupKFold" => k_fold!(StratifiedGroupKFold),
            "LeaveOneOut" => Arc::new(LeaveOneOut),
            "LeaveOneGroupOut" => Arc::new(LeaveOneGroupOut),
            _ => unreachable!("{kind} has no twin"),
        }
    }
}

struct Foreign {
    description: String,
    gap: usize,
    split: Arc<Py<PyAny>>,
    caller: Caller,
}

impl Splitter for Foreign {
    fn split(&self, rows: &Rows) -> Result<Vec<Split>> {
        let (split, count, rows) = (self.split.clone(), rows.len(), rows.clone());
        let mut splits = self.caller.call(move |py| {
            let numbers = index_array(py, &rows.numbers());
            let labels = rows.labels().map(|labels| index_array(py, labels));
            let specs: Vec<SplitSpec> = split.bind(py).call1((numbers, labels))?.extract()?;
            Ok(splits(&specs))
        })?;
        number_repeats(&mut splits, count);
        Ok(splits)
    }

    fn describe(&self, _: &Rows) -> String {
        self.description.clone()
    }

    fn gap(&self) -> usize {
        self.gap
    }
}

/// Starts a new repeat wherever a row is tested again, so that the interval does not take repeats
/// for fresh evidence.
fn number_repeats(splits: &mut [Split], rows: usize) {
    let (mut tested_in, mut repeat) = (vec![None; rows], 0);
    for split in splits {
        // A row that is out of range is for the design check to refuse.
        let tested = || split.test.iter().copied().filter(|&row| row < rows);
        if tested().any(|row| tested_in[row] == Some(repeat)) {
            repeat += 1;
        }
        for row in tested() {
            tested_in[row] = Some(repeat);
        }
        split.repeat = repeat;
    }
}
