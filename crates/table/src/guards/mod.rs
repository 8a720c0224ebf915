//! Checks for the columns and rows that would make an estimate too good, or are not data at all.

pub(crate) mod copies;
pub(crate) mod identifiers;
pub(crate) mod repeats;
pub(crate) mod stray_rows;

use std::borrow::Cow;

use nestcv_core::Target;

/// Each row's value or class index.
fn target_values(target: &Target) -> Cow<'_, [f64]> {
    match target {
        Target::Values(values) => values.into(),
        Target::Classes { labels, .. } => labels.iter().map(|&label| label as f64).collect(),
    }
}
