use std::fmt::{self, Display};

use indexmap::IndexMap;
use nestcv_core::Value;
use serde::{Deserialize, Serialize};

/// One point of a [`Space`](crate::Space), as results show it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    /// The learner's family.
    pub model: String,
    /// The steps' settings, under names such as `select.k`, and then the learner's.
    pub params: IndexMap<String, Value>,
    /// The steps that come before the learner, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<String>,
}

impl Display for Candidate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.model)?;
        self.params.iter().try_for_each(|(name, value)| write!(f, " {name}={value}"))
    }
}
