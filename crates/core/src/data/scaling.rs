use serde::{Deserialize, Serialize};

/// Maps each cell of column `j` to `(cell - center[j]) * factor[j]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scaling {
    /// What is subtracted from each column.
    pub center: Vec<f64>,
    /// What each column is then multiplied by.
    pub factor: Vec<f64>,
}
