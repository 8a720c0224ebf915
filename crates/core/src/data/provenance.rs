use serde::{Deserialize, Serialize};

use crate::{EventColumn, Notation};

/// Where a dataset came from, in its user's own terms. Results repeat it, and no score depends on it.
///
/// ```
/// use nestcv_core::{Dataset, Provenance, ndarray::array};
///
/// let provenance = Provenance { outcome: Some("glucose".into()), ..Provenance::default() };
/// let data = Dataset::regression(array![[61.0], [45.0]], [5.2, 4.1])?.with_provenance(provenance);
/// assert_eq!(data.provenance().outcome.as_deref(), Some("glucose"));
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Provenance {
    /// The name of the target's column.
    pub outcome: Option<String>,
    /// How that column was written, which a table to validate the model on is read by too.
    #[serde(skip_serializing_if = "Notation::is_plain")]
    pub outcome_notation: Notation,
    /// The column of events, if the target is the time to one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event: Option<EventColumn>,
    /// The name of the column of groups.
    pub group: Option<String>,
    /// The name of the column of times.
    pub time: Option<String>,
    /// The name of the column that gives the outer folds.
    pub folds: Option<String>,
    /// The number of rows that were left out because their outcome is missing.
    pub rows_without_outcome: usize,
}
