use std::sync::Arc;

use nestcv_core::limits::{self, Limit};
use nestcv_core::{RunSetting, short_type_name};

use crate::{Error, Result, Rows, Split};

/// A rule for dividing rows into training and test sets.
///
/// ```
/// use nestcv_folds::{Result, Rows, Split, Splitter};
///
/// struct OddsAgainstEvens;
///
/// impl Splitter for OddsAgainstEvens {
///     fn split(&self, rows: &Rows) -> Result<Vec<Split>> {
///         let (evens, odds) = (0..rows.len()).partition(|row| row % 2 == 0);
///         Ok(vec![Split::new(evens, odds)])
///     }
/// }
///
/// assert_eq!(OddsAgainstEvens.split(&Rows::new(5))?[0].test, [1, 3]);
/// assert_eq!(OddsAgainstEvens.describe(&Rows::new(4)), "OddsAgainstEvens");
/// # Ok::<(), nestcv_folds::Error>(())
/// ```
pub trait Splitter: Send + Sync {
    /// All splits, repeat by repeat. The same rows must always give the same splits.
    fn split(&self, rows: &Rows) -> Result<Vec<Split>>;

    /// A noun phrase for a methods paragraph. The default is the name of the type.
    fn describe(&self, rows: &Rows) -> String {
        let _ = rows;
        short_type_name::<Self>().into()
    }

    /// The number of distinct times left out before each test period.
    fn gap(&self) -> usize {
        0
    }
}

macro_rules! forward_through {
    ($($pointer:ident),*) => {$(
        impl<S: Splitter + ?Sized> Splitter for $pointer<S> {
            fn split(&self, rows: &Rows) -> Result<Vec<Split>> {
                (**self).split(rows)
            }

            fn describe(&self, rows: &Rows) -> String {
                (**self).describe(rows)
            }

            fn gap(&self) -> usize {
                (**self).gap()
            }
        }
    )*};
}

forward_through!(Arc, Box);

/// A split takes memory however few rows it has.
const SPLITS: Limit = Limit { most: 1_000_000, unit: "splits", remedy: limits::SPLIT_ROWS.remedy };

/// Refuses a plan with no splits, or with more than may be held in memory.
pub(crate) fn check_size(rows: &Rows, folds: usize, repeats: usize) -> Result<()> {
    let splits = folds.saturating_mul(repeats);
    if repeats == 0 {
        let error = Error::setting("the number of repeats is 0", "use at least 1");
        return Err(error.about(RunSetting::Repeats));
    }
    if splits == 0 {
        return Err(Error::setting("the number of splits is 0", "use at least 1"));
    }
    check_repeated(limits::SPLIT_ROWS, rows.len().saturating_mul(splits), repeats)?;
    check_repeated(SPLITS, splits, repeats)
}

/// Refuses a `count` that is over the `limit`, and points to the `repeats` if fewer would lower it.
pub(crate) fn check_repeated(limit: Limit, count: usize, repeats: usize) -> Result<()> {
    limit
        .check(count)
        .map_err(|error| if repeats > 1 { error.about(RunSetting::Repeats) } else { error })
}

/// Refuses to split fewer than two `units`, such as rows or groups.
pub(crate) fn check_divisible(count: usize, units: &str) -> Result<()> {
    if count >= 2 {
        return Ok(());
    }
    let problem = format!("too few {units} to split: {count}");
    Err(Error::design(problem, format!("give at least 2 {units}")))
}

/// Passes on the splits if none of them leaks.
pub(crate) fn checked(splits: Vec<Split>, rows: &Rows) -> Result<Vec<Split>> {
    for split in &splits {
        split.check(rows).map_err(|error| error.about(RunSetting::Split))?;
    }
    Ok(splits)
}

/// The end of a description.
pub(crate) fn repeated(repeats: usize) -> String {
    if repeats > 1 { format!(", repeated {repeats} times") } else { String::new() }
}
