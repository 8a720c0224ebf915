//! Giving some of a dataset's columns a [`ColumnRole`].

use super::{Dataset, External};
use crate::{ColumnRole, Error, Result, RunSetting};

impl Dataset {
    /// Keeps the columns of these names in every model: they pass each selection and PCA, and
    /// linear models do not penalise them. A nested run then tests what the other columns add.
    ///
    /// ```
    /// use nestcv_core::{ColumnRole, Dataset, ndarray::array};
    ///
    /// let data = Dataset::regression(array![[61.0, 0.2], [45.0, 0.9]], [5.2, 4.1])?
    ///     .with_names(["age", "marker"])?
    ///     .with_always(["age"])?;
    /// assert_eq!(data.features().positions(ColumnRole::Always), [0]);
    /// # Ok::<(), nestcv_core::Error>(())
    /// ```
    pub fn with_always(self, names: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        self.with_role(ColumnRole::Always, names).map_err(|error| error.about(RunSetting::Always))
    }

    /// Makes the columns of these names confounds. No learner sees them: a search removes their
    /// effect from the other columns, as measured on each set of training rows.
    pub fn with_confounds(self, names: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        let data = self.with_role(ColumnRole::Confound, names);
        data.map_err(|error| error.about(RunSetting::Confounds))
    }

    fn with_role(
        mut self,
        role: ColumnRole,
        names: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<Self> {
        let columns = self.contents().columns();
        let mut roles: Vec<ColumnRole> = columns.iter().map(|column| column.role).collect();
        for name in names {
            let name = name.as_ref();
            let Some(position) = columns.iter().position(|column| column.name == name) else {
                let problem = format!("no feature is called {name:?}");
                return Err(Error::setting(problem, "check the name"));
            };
            if roles[position] != ColumnRole::Ordinary && roles[position] != role {
                let problem = format!("column {name:?} is both always kept and a confound");
                let remedy = "keep it to predict from it, or remove its effect, but not both";
                return Err(Error::setting(problem, remedy));
            }
            roles[position] = role;
        }
        if !roles.contains(&ColumnRole::Ordinary) {
            let problem = "every column is always kept or a confound, so no other feature is left";
            return Err(Error::setting(problem, "name fewer columns"));
        }
        match &mut self.external {
            Some(External { contents, .. }) => *contents = contents.with_roles(roles),
            None => self.features = self.features.with_roles(roles),
        }
        Ok(self)
    }

    /// The names of the columns that have this role.
    pub fn names_with(&self, role: ColumnRole) -> Vec<String> {
        let columns = self.contents().columns().iter().filter(|column| column.role == role);
        columns.map(|column| column.name.clone()).collect()
    }

    /// What the model of the columns with this `role` alone is fitted to, if there are any.
    ///
    /// Those columns are all always kept in it. Always-kept columns bring the confounds with them,
    /// to be adjusted as they are in the full model.
    pub fn alone(&self, role: ColumnRole) -> Option<Self> {
        let contents = self.contents();
        if contents.positions(role).is_empty() {
            return None;
        }
        let (mut positions, mut roles) = (Vec::new(), Vec::new());
        for (position, column) in contents.columns().iter().enumerate() {
            if column.role == role {
                positions.push(position);
                roles.push(ColumnRole::Always);
            } else if column.role == ColumnRole::Confound {
                positions.push(position);
                roles.push(ColumnRole::Confound);
            }
        }
        let data = self.with_features(contents.select_columns(&positions).with_roles(roles));
        Some(Self { external: None, ..data.expect("the rows and the target are as they were") })
    }
}
