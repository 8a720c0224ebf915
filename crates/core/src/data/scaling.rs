use serde::{Deserialize, Serialize};

/// Maps each cell of column `j` to `(cell - center[j]) * factor[j]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scaling {
    /// What is subtracted from each column.
    pub center: Vec<f64>,
    /// What each column is then multiplied by.
    pub factor: Vec<f64>,
}

impl Scaling {
    /// This scaling and then the `next`, in one. No factor of this one may be 0.
    pub(crate) fn then(&self, next: &Self) -> Self {
        let mut both = self.clone();
        for (j, (center, factor)) in both.center.iter_mut().zip(&mut both.factor).enumerate() {
            *center += next.center[j] / *factor;
            *factor *= next.factor[j];
        }
        both
    }
}
