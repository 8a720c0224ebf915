use std::sync::Arc;

use nestcv_core::{ColumnRole, Subgroups};
use nestcv_metrics::Metric;
use nestcv_search::{Selection, Space, Threshold};

use super::splitting::Splitting;
use crate::audit::Wording;
use crate::explain::Shuffles;
use crate::results::{IntervalMethod, Note};

/// What the user asked for. Whatever is `None` follows the data.
#[derive(Clone)]
pub(crate) struct Settings {
    pub(crate) space: Space,
    /// The candidates for the columns of a role alone, where they are not those of `space`.
    pub(crate) alone: Vec<(ColumnRole, Space)>,
    pub(crate) metric: Option<Arc<dyn Metric>>,
    pub(crate) tuned: Option<Arc<dyn Metric>>,
    pub(crate) calibrates: bool,
    pub(crate) threshold: Option<Threshold>,
    pub(crate) horizon: Option<f64>,
    pub(crate) other_metrics: Vec<Arc<dyn Metric>>,
    pub(crate) splitting: Splitting,
    pub(crate) selection: Selection,
    pub(crate) level: f64,
    pub(crate) interval: IntervalMethod,
    pub(crate) permutations: usize,
    pub(crate) shuffles: Shuffles,
    pub(crate) by: Vec<Subgroups>,
    pub(crate) keeps_fold_models: bool,
    pub(crate) is_audited: bool,
    pub(crate) wording: Wording,
    pub(crate) notes: Vec<Note>,
}

impl Settings {
    pub(crate) fn new(space: Space) -> Self {
        Self {
            space,
            alone: Vec::new(),
            metric: None,
            tuned: None,
            calibrates: true,
            threshold: None,
            horizon: None,
            other_metrics: Vec::new(),
            splitting: Splitting::default(),
            selection: Selection::Best,
            level: 0.95,
            interval: IntervalMethod::default(),
            permutations: 0,
            shuffles: Shuffles::NONE,
            by: Vec::new(),
            keeps_fold_models: false,
            is_audited: true,
            wording: |_| None,
            notes: Vec::new(),
        }
    }
}
