//! The checks that every learner makes of what it is given.

use ndarray::ArrayView2;
use nestcv_core::{ColumnRole, Dataset, Error, Features, Raw, Result, RunSetting, Task, limits};
use nestcv_numeric::vectorized;

/// Refuses a task other than the one that the learner of this `family` is for.
pub(crate) fn check_task(family: &str, suits: Task, task: Task) -> Result<()> {
    if task == suits {
        return Ok(());
    }
    check_uncensored(task)?;
    let problem = format!("{family} is for {suits}, not {task}");
    if suits == Task::Survival {
        let error = Error::setting(problem, "say which times ended in the event");
        return Err(error.about(RunSetting::Event).or(format_args!("use a model for {task}")));
    }
    Err(Error::setting(problem, format!("use a model for {task}")).about(RunSetting::Task))
}

/// Refuses times to an event, for a learner of classes or values.
pub(crate) fn check_uncensored(task: Task) -> Result<()> {
    match task {
        Task::Classification | Task::Regression => Ok(()),
        Task::Survival => Err(Error::setting("this family cannot take censored times", "use cox")),
    }
}

/// Refuses training data that has no rows, or missing or categorical cells, or is sparse and too
/// large to be made dense.
pub(crate) fn check_training(train: &Dataset) -> Result<()> {
    check_sparse_training(train)?;
    train.features().check_dense()
}

/// As [`check_training`], for a learner that keeps a table of mostly zeros sparse.
pub(crate) fn check_sparse_training(train: &Dataset) -> Result<()> {
    check_has_rows(train)?;
    let features = train.features();
    features.require(Raw::NONE)?;
    if features.is_mostly_zeros() { Ok(()) } else { features.check_dense() }
}

/// As [`check_training`], but cells may be missing or categorical.
pub(crate) fn check_raw_training(train: &Dataset) -> Result<()> {
    check_has_rows(train)?;
    train.features().check_dense()
}

/// Refuses training data that has no rows, or still has its confounds.
fn check_has_rows(train: &Dataset) -> Result<()> {
    if train.nrows() == 0 {
        return Err(Error::data("there are no training rows", "give at least one"));
    }
    if train.features().has(ColumnRole::Confound) {
        let remedy = "fit it in a `Space` or a `Search`, which removes them";
        return Err(Error::setting("a learner was given confounds, which are no features", remedy));
    }
    Ok(())
}

/// Refuses rows to predict unless each is `features` numbers of a usable size.
pub(crate) fn check_rows(x: ArrayView2<f64>, features: usize) -> Result<()> {
    check_cells(x, features, is_usable)
}

/// As [`check_rows`], without filling in a sparse table.
pub(crate) fn check_table(x: &Features, features: usize) -> Result<()> {
    if !x.is_sparse() && !x.is_surely_usable() {
        return check_rows(x.par_view(), features);
    }
    check_width(x.ncols(), features)?;
    if x.is_sparse() { x.require(Raw::NONE) } else { Ok(()) }
}

/// Rows to predict, as a table like that of `train`.
pub(crate) fn as_table(x: ArrayView2<f64>, train: &Dataset) -> Result<Features> {
    check_sparse_training(train)?;
    check_rows(x, train.ncols())?;
    train.features().with_cells(x.to_owned())
}

/// As [`check_rows`], but cells may be missing.
pub(crate) fn check_raw_rows(x: ArrayView2<f64>, features: usize) -> Result<()> {
    check_cells(x, features, |cell| cell.is_nan() | is_usable(cell))
}

fn check_width(width: usize, features: usize) -> Result<()> {
    if width == features {
        return Ok(());
    }
    let problem = format!("the model has {features} features, but the rows have {width}");
    Err(Error::data(problem, "give the columns that it was fitted on"))
}

fn check_cells(x: ArrayView2<f64>, features: usize, is_usable: impl Fn(f64) -> bool) -> Result<()> {
    check_width(x.ncols(), features)?;
    // The count has no early exit, so it vectorises; only a fault needs the slow search.
    let all_usable = x.as_slice_memory_order().is_some_and(|cells| {
        vectorized(
            #[inline(always)]
            || cells.iter().map(|&cell| usize::from(is_usable(cell))).sum::<usize>() == cells.len(),
        )
    });
    if !all_usable && let Some(((row, j), cell)) = x.indexed_iter().find(|c| !is_usable(*c.1)) {
        let remedy =
            if cell.is_nan() { "put an imputing step first" } else { "use numbers below 1e100" };
        return Err(Error::data(format!("row {row} of column {j} is {cell:?}"), remedy));
    }
    Ok(())
}

/// Whether a number is small enough that sums of its squares stay finite. NaN is not.
#[inline(always)]
pub(crate) fn is_usable(number: f64) -> bool {
    number.abs() <= limits::MAGNITUDE
}
