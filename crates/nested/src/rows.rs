//! Facts about some rows that several parts need.

use nestcv_core::{Rows, Target};

/// Whether the `chosen` rows are one row, or all of one group.
pub(crate) fn is_one_unit(chosen: &[usize], rows: &Rows) -> bool {
    match rows.groups() {
        Some(groups) => chosen.iter().all(|&row| groups[row] == groups[chosen[0]]),
        None => chosen.len() == 1,
    }
}

/// The number of rows that had the event, or that are of the positive class of two.
pub(crate) fn events(target: &Target) -> Option<usize> {
    match target {
        Target::Classes { classes, .. } if classes.names.len() == 2 => {
            Some(target.class_counts()[classes.positive])
        }
        Target::Classes { .. } | Target::Values(_) => None,
        Target::Survival { .. } => Some(target.event_count()),
    }
}

/// The number of rows that set a score's precision: those of the rarest class that occurs, those
/// that had the event, or for values all.
pub(crate) fn scarcest(target: &Target) -> usize {
    match target {
        Target::Classes { .. } => {
            target.class_counts().into_iter().filter(|&count| count > 0).min().unwrap_or(0)
        }
        Target::Values(values) => values.len(),
        Target::Survival { .. } => target.event_count(),
    }
}
