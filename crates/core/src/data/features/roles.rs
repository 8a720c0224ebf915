//! The [`ColumnRole`]s of a table's columns.

use super::Features;
use crate::{Column, ColumnRole};

impl Features {
    /// The positions of the columns that have this role, in order.
    pub fn positions(&self, role: ColumnRole) -> Vec<usize> {
        if self.is_plain {
            return if role.is_ordinary() { (0..self.ncols()).collect() } else { Vec::new() };
        }
        (0..self.ncols()).filter(|&j| self.columns[j].role == role).collect()
    }

    /// Whether any column has this role.
    pub fn has(&self, role: ColumnRole) -> bool {
        (role.is_ordinary() || !self.is_plain) && self.columns.iter().any(|it| it.role == role)
    }

    /// The same cells, with one of `roles` for each column.
    ///
    /// # Panics
    /// If there are more or fewer roles than columns.
    #[must_use]
    pub fn with_roles(&self, roles: Vec<ColumnRole>) -> Self {
        assert_eq!(roles.len(), self.ncols(), "one role for each column");
        let with_role = |(column, role): (&Column, ColumnRole)| column.clone().with_role(role);
        self.clone().with_unchecked_columns(self.columns.iter().zip(roles).map(with_role).collect())
    }
}
