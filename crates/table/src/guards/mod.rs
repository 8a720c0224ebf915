//! Checks for the columns and rows that are not data.

pub(crate) mod identifiers;
pub(crate) mod stray_rows;
