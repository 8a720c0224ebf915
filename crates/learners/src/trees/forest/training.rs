//! The training rows as every tree sees them.

use nestcv_core::{Context, Features, Result, Target};

use super::column::SortedColumn;
use crate::input::check_uncensored;
use crate::trees::ranks::rank_columns;

/// What all the trees on one training set share.
pub(super) struct Training<'a> {
    pub(super) columns: Vec<SortedColumn>,
    pub(super) target: &'a Target,
}

impl<'a> Training<'a> {
    pub(super) fn new(features: &Features, target: &'a Target, cx: &Context) -> Result<Self> {
        check_uncensored(target.task())?;
        let columns = rank_columns(features, cx, |_, ranks| SortedColumn::new(ranks))?;
        Ok(Self { columns, target })
    }
}
