/// A setting of a run that an [`Error`](crate::Error) can be about. Each front end has its own
/// name for it, such as an option or a keyword argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RunSetting {
    /// The column to predict.
    Target,
    /// The column that says whether the target's time ended in the event.
    Event,
    /// Whether the target holds classes or values.
    Task,
    /// The positive class.
    Positive,
    /// The rows that belong together.
    Group,
    /// The times of the rows.
    Time,
    /// The column that names the rows in the predictions.
    Id,
    /// The columns to leave out.
    Drop,
    /// The columns to use, whatever they look like.
    Keep,
    /// The columns that are in every model, unpenalised.
    Always,
    /// The columns whose effect is removed from the features.
    Confounds,
    /// The columns whose cells are levels.
    Categorical,
    /// Whether the table is audited for leaks.
    Audit,

    /// Where the results are written.
    Out,
    /// Whether they may replace those of another run.
    Force,

    /// The sheet of a workbook.
    Sheet,
    /// The encoding of a text file.
    Encoding,
    /// The decimal mark.
    Decimal,
    /// The order of day, month and year in dates.
    DateOrder,
    /// The first of the 100 years that two-digit years lie in.
    CenturyStart,
    /// The codes for a missing value.
    Missing,
    /// Whether the samples are in columns.
    Transpose,
    /// A second table, with the outcomes.
    Join,
    /// The column that names the samples there.
    On,

    /// The families and their grids.
    Model,
    /// The tuned preprocessing steps.
    Step,
    /// Whether every candidate is tried, or some at random.
    Search,
    /// The rule by which the inner loop chooses.
    Selection,

    /// The kind of splits.
    Split,
    /// The outer splitter, or its number of folds.
    Outer,
    /// The inner splitter, or its number of folds.
    Inner,
    /// Each row's outer fold.
    Folds,
    /// The number of passes of the outer loop.
    Repeats,
    /// The times left out before each test period.
    Gap,

    /// The metrics.
    Metric,
    /// The metric by which the inner loop chooses.
    Tune,
    /// The method of the interval.
    Interval,
    /// The level of the interval.
    Level,
    /// The number of reruns in the permutation test.
    Permutations,
    /// The risk from which a row is predicted to be positive.
    Threshold,
    /// The column whose subgroups are scored apart.
    By,
    /// The shuffles behind the importance of each column.
    Importance,
    /// The time at which predicted survival is compared with the observed.
    Horizon,
    /// The times at which survival is predicted.
    At,
}
