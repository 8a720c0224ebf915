//! The sizes past which a job is refused, before anything is allocated for it.

use crate::{Error, ErrorKind, Result};

/// The most of something that nestcv takes on.
///
/// ```
/// use nestcv_core::limits;
///
/// assert!(limits::CANDIDATES.check(10_000).is_ok());
/// assert!(limits::CANDIDATES.check(1_000_000_000_000).is_err());
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    /// The largest count that is accepted.
    pub most: usize,
    /// What is counted, in the plural.
    pub unit: &'static str,
    /// How to get under the limit.
    pub remedy: &'static str,
}

impl Limit {
    /// Refuses a count above the limit. Work the count out with saturating arithmetic.
    pub fn check(&self, count: usize) -> Result<()> {
        if count <= self.most {
            return Ok(());
        }
        let problem = format!("{count} {} is over the limit of {}", self.unit, self.most);
        Err(Error::new(ErrorKind::LimitExceeded, problem, self.remedy))
    }
}

/// The cells that a table stores: rows times columns, unless it is sparse.
pub const CELLS: Limit =
    Limit { most: 1_000_000_000, unit: "cells", remedy: "use fewer rows or columns" };

/// Levels of one categorical column.
pub const LEVELS: Limit =
    Limit { most: 20_000, unit: "levels", remedy: "merge rare levels or drop the column" };

/// Classes of a target.
pub const CLASSES: Limit =
    Limit { most: 1_000, unit: "classes", remedy: "merge rare classes, or use regression" };

/// Candidates in one search.
pub const CANDIDATES: Limit =
    Limit { most: 200_000, unit: "candidates", remedy: "use a coarser grid or a random search" };

/// Inner fits in one nested run, not counting permutations or the Bates interval.
pub const FITS: Limit =
    Limit { most: 50_000_000, unit: "fits", remedy: "use fewer candidates, folds or repeats" };

/// Reruns in one permutation test.
pub const PERMUTATIONS: Limit =
    Limit { most: 1_000_000, unit: "permutations", remedy: "use fewer; 999 is usual" };

/// The size of a model file.
pub const MODEL_BYTES: Limit = Limit {
    most: 1 << 30,
    unit: "bytes of model",
    remedy: "use a linear model, which does not store its training rows",
};

/// Rows times splits, for one splitter.
pub const SPLIT_ROWS: Limit =
    Limit { most: 200_000_000, unit: "rows times splits", remedy: "use fewer folds or repeats" };

/// The largest size of a feature or a target value. Sums of squares of such numbers stay finite.
pub const MAGNITUDE: f64 = 1e100;
