use serde::{Deserialize, Serialize};

use crate::{Error, Result, Rows};

/// The rows to train on and the rows to test on.
///
/// ```
/// use nestcv_core::{Rows, Split};
///
/// let rows = Rows::new(3).with_groups(["al", "bo", "bo"])?;
/// assert!(Split::new(vec![0], vec![1, 2]).check(&rows).is_ok());
/// assert!(Split::new(vec![0, 1], vec![2]).check(&rows).is_err());
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Split {
    /// Positions of the training rows.
    pub train: Vec<usize>,
    /// Positions of the test rows.
    pub test: Vec<usize>,
    /// Which pass over the data this split belongs to, from 0.
    pub repeat: usize,
}

impl Split {
    /// A split in the first repeat.
    pub fn new(train: Vec<usize>, test: Vec<usize>) -> Self {
        Self { train, test, repeat: 0 }
    }

    /// Refuses a split that has an empty side, or that leaks a row, a group or the future.
    pub fn check(&self, rows: &Rows) -> Result<()> {
        if self.train.is_empty() || self.test.is_empty() {
            let side = if self.train.is_empty() { "training" } else { "test" };
            return Err(Error::design(format!("the split has no {side} rows"), "use fewer folds"));
        }
        if let Some(row) = self.train.iter().chain(&self.test).find(|&&row| row >= rows.len()) {
            let problem = format!("the split names row {row}, but there are {} rows", rows.len());
            return Err(Error::design(problem, "number the rows being split from 0"));
        }
        let parted_group = rows.groups().and_then(|groups| {
            let count = groups.iter().max().map_or(0, |last| last + 1);
            self.on_both_sides(count, |row| groups[row])
        });
        // Where every group is whole, so is every row.
        if (rows.groups().is_none() || parted_group.is_some())
            && let Some(row) = self.on_both_sides(rows.len(), |row| row)
        {
            let problem = format!("row {row} is both trained on and tested");
            return Err(Error::design(problem, "keep the two sides of a split apart"));
        }
        if let Some(times) = rows.times() {
            let last_trained = self.train.iter().map(|&row| times[row]).max();
            if last_trained >= self.test.iter().map(|&row| times[row]).min() {
                return Err(Error::design(
                    "the split trains on rows that are not earlier than its test rows",
                    "use forward splits, or leave the choice of splitter to nestcv",
                ));
            }
        }
        if let Some(row) = parted_group {
            return Err(Error::design(
                format!("the group of row {row} is both trained on and tested"),
                "use a group splitter, or leave the choice of splitter to nestcv",
            ));
        }
        Ok(())
    }

    /// A test row that shares its key with a training row.
    fn on_both_sides(&self, keys: usize, key: impl Fn(usize) -> usize) -> Option<usize> {
        let mut trained = vec![false; keys];
        for &row in &self.train {
            trained[key(row)] = true;
        }
        self.test.iter().copied().find(|&row| trained[key(row)])
    }
}
