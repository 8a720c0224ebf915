//! Splitters whose folds are given by the data or by the user.

use nestcv_core::RunSetting;

use crate::partition::Partition;
use crate::splitter::{check_divisible, check_size, checked};
use crate::{Error, Result, Rows, Split, Splitter};

/// Tests each row on its own.
///
/// ```
/// use nestcv_folds::{LeaveOneOut, Rows, Split, Splitter};
///
/// assert_eq!(LeaveOneOut.split(&Rows::new(3))?[1], Split::new(vec![0, 2], vec![1]));
/// # Ok::<(), nestcv_folds::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LeaveOneOut;

impl Splitter for LeaveOneOut {
    fn split(&self, rows: &Rows) -> Result<Vec<Split>> {
        check_divisible(rows.len(), "rows")?;
        check_size(rows, rows.len(), 1)
            .map_err(|error| error.with_remedy("use 10 folds").about(RunSetting::Split))?;
        let each_row = Partition::of(&Vec::from_iter(0..rows.len()));
        checked(each_row.leave_each_out(0).collect(), rows)
    }

    fn describe(&self, _: &Rows) -> String {
        "leave-one-out cross-validation".into()
    }
}

/// Tests each group on its own, in the order of their names.
///
/// ```
/// use nestcv_folds::{LeaveOneGroupOut, Rows, Splitter};
///
/// let rows = Rows::new(3).with_groups(["Oslo", "Bern", "Oslo"])?;
/// assert_eq!(LeaveOneGroupOut.split(&rows)?[1].test, [0, 2]);
/// # Ok::<(), nestcv_folds::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LeaveOneGroupOut;

impl Splitter for LeaveOneGroupOut {
    fn split(&self, rows: &Rows) -> Result<Vec<Split>> {
        let splits = leave_each_out(&Partition::groups(rows)?, "groups", rows)?;
        // These splits part no group, so only times can make them leak.
        if rows.times().is_some() { checked(splits, rows) } else { Ok(splits) }
    }

    fn describe(&self, _: &Rows) -> String {
        "leave-one-group-out cross-validation".into()
    }
}

/// Folds that were settled elsewhere. They are checked against groups and times like any others.
///
/// ```
/// use nestcv_folds::{Predefined, Rows, Splitter};
///
/// let splits = Predefined::new(["b", "a", "b", "a"]).split(&Rows::new(4))?;
/// assert_eq!(splits[0].test, [1, 3]);
/// # Ok::<(), nestcv_folds::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Predefined(Given);

#[derive(Clone, Debug)]
enum Given {
    Folds(Result<Partition>),
    Splits(Vec<Split>),
}

impl Predefined {
    /// Takes the fold of each row. Every distinct value is tested once, in sorted order.
    pub fn new(folds: impl IntoIterator<Item: PartialOrd>) -> Self {
        let folds: Vec<_> = folds.into_iter().collect();
        let ranked = Rows::new(folds.len()).with_groups(folds).map_err(|error| {
            Error::data(error.problem().replace("group", "fold"), "give one fold for each row")
                .about(RunSetting::Folds)
        });
        Self(Given::Folds(ranked.and_then(|rows| Partition::groups(&rows))))
    }

    /// Takes whole splits. Give those that test a row again a later [`Split::repeat`].
    pub fn from_splits(splits: Vec<Split>) -> Self {
        Self(Given::Splits(splits))
    }
}

impl Splitter for Predefined {
    fn split(&self, rows: &Rows) -> Result<Vec<Split>> {
        match &self.0 {
            Given::Folds(Err(error)) => Err(error.clone()),
            Given::Folds(Ok(folds)) if folds.part_of.len() != rows.len() => Err(Error::data(
                format!("folds are given for {} rows, not {}", folds.part_of.len(), rows.len()),
                "give one fold for each row, and use predefined folds for the outer loop only",
            )
            .about(RunSetting::Folds)),
            Given::Folds(Ok(folds)) => checked(leave_each_out(folds, "folds", rows)?, rows),
            Given::Splits(splits) => {
                check_size(rows, splits.len(), 1)?;
                checked(splits.clone(), rows)
            }
        }
    }

    fn describe(&self, _: &Rows) -> String {
        match &self.0 {
            Given::Folds(Ok(folds)) => {
                format!("{}-fold cross-validation (predefined)", folds.len())
            }
            Given::Folds(Err(_)) | Given::Splits(_) => "validation on predefined splits".into(),
        }
    }
}

fn leave_each_out(parts: &Partition, units: &str, rows: &Rows) -> Result<Vec<Split>> {
    check_divisible(parts.len(), units)?;
    check_size(rows, parts.len(), 1)?;
    Ok(parts.leave_each_out(0).collect())
}
