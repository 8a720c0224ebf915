use std::fmt::Display;

use super::rows::names_and_ranks;
use crate::{Error, Result, RunSetting, limits};

/// The subgroup of each row, such as its site or sex, for scores that are given apart.
///
/// Unlike groups, subgroups have no bearing on the splits or on any fit.
///
/// ```
/// use nestcv_core::Subgroups;
///
/// let sites = Subgroups::new("site", ["Oslo", "Lima", "Oslo"])?;
/// assert_eq!(sites.members(), [(Some("Lima"), vec![1]), (Some("Oslo"), vec![0, 2])]);
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subgroups {
    column: String,
    names: Vec<String>,
    indices: Vec<Option<usize>>,
}

impl Subgroups {
    /// Takes the name of the column, and each row's label in it. Subgroups come in sorted order.
    pub fn new(
        column: impl Into<String>,
        labels: impl IntoIterator<Item: Ord + Display>,
    ) -> Result<Self> {
        let (names, indices) = names_and_ranks(labels);
        Self::from_indices(column, names, indices.into_iter().map(Some).collect())
    }

    /// Takes each row's index into `names`. The rows that have none are a subgroup of their own.
    pub fn from_indices(
        column: impl Into<String>,
        names: Vec<String>,
        indices: Vec<Option<usize>>,
    ) -> Result<Self> {
        let column = column.into();
        limits::LEVELS.check(names.len()).map_err(|error| {
            let error = error.within(format_args!("column {column:?}"));
            error.with_remedy("give scores by a column with fewer values").about(RunSetting::By)
        })?;
        if let Some(row) = indices.iter().position(|index| index.is_some_and(|i| i >= names.len()))
        {
            let problem = format!("row {row} does not have the index of a subgroup");
            return Err(Error::data(problem, "give a name for each subgroup"));
        }
        Ok(Self { column, names, indices })
    }

    /// The name of the column.
    pub fn column(&self) -> &str {
        &self.column
    }

    /// The number of rows.
    pub fn nrows(&self) -> usize {
        self.indices.len()
    }

    /// The name and the rows of each subgroup that has any. The rows that have no label come last,
    /// with no name.
    pub fn members(&self) -> Vec<(Option<&str>, Vec<usize>)> {
        let names = self.names.iter().map(|name| Some(name.as_str())).chain([None]);
        let mut members: Vec<_> = names.map(|name| (name, Vec::new())).collect();
        for (row, index) in self.indices.iter().enumerate() {
            members[index.unwrap_or(self.names.len())].1.push(row);
        }
        members.retain(|(_, rows)| !rows.is_empty());
        members
    }
}
