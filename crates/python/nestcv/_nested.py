"""Nested cross-validation of a scikit-learn estimator, or of nestcv's own families."""

import inspect
from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from sklearn import get_config

from . import _native
from ._arguments import Arguments
from ._identity import identity
from ._outcome import result_of
from ._plan import Plan
from ._progress import Progress
from ._result import NestedResult
from ._run import Prepared, prepare


def nested_cv(
    estimator: Any,
    param_grid: Any,
    X: Any,
    y: Any,
    *,
    event: Any = None,
    transpose: bool = False,
    join: Any = None,
    on: str | None = None,
    groups: Any = None,
    time: Any = None,
    positive: Any = None,
    keep: str | Iterable[str] = (),
    always: str | Iterable[str] = (),
    confounds: str | Iterable[str] = (),
    audit: bool = True,
    n_iter: int | None = None,
    select: str = "best",
    split: str = "auto",
    outer: Any = None,
    inner: Any = None,
    folds: Any = None,
    repeats: int = 1,
    gap: int = 0,
    seed: int = 0,
    inner_seed: int | None = None,
    scoring: Any = None,
    tune: Any = None,
    threshold: float | str | None = None,
    horizon: float | None = None,
    interval: str | None = None,
    level: float | None = None,
    permutations: int = 0,
    by: Any = None,
    importance: bool | int | None = None,
    fold_models: bool = False,
    out: str | PathLike[str] | None = None,
    force: bool = False,
    progress: bool | None = None,
    n_jobs: int | None = None,
    params: dict[str, Any] | None = None,
    native: bool = True,
    steps: str | Iterable[str] = (),
    scale: bool = True,
    task: str | None = None,
    drop: str | Iterable[str] = (),
    categorical: str | Iterable[str] = (),
    missing: Any = (),
    decimal: str | None = None,
    date_order: str | None = None,
    century_start: int | None = None,
) -> NestedResult:
    """Estimates how well tuning `estimator` over `param_grid` does on rows that it never saw.

    Parameters
    ----------
    estimator, param_grid
        A classifier, a regressor, one of scikit-survival's estimators or a pipeline, and a grid or
        a list of grids, in which a value may be a distribution. Or nestcv's own families and None:
        "auto" for those that suit the table, or text such as "svc c=0.1,1,10", or a list of such
        texts.
    X, y
        The features, and one target for each row. `y`, `event`, `groups`, `time` and `folds` may
        each be the name of a column of `X`, which is then no feature.
    event
        For survival analysis, whether each row had the event or was censored. `y` is then how long
        it was followed. In the place of both, `y` may be scikit-survival's structured array.
    transpose
        Whether the samples are the columns of `X`, and the features its rows.
    join, on
        A frame with a row for each sample, and its column of their names, by default its index.
        Samples are matched by name, and those that it lacks are left out and counted. Its columns
        are used only where they are named, as in `y` or `always`.
    groups
        A label for each row. No split in either loop may part the rows that share one.
    time
        A number or date for each row. Every split in both loops must train before it tests.
    positive
        The positive class of two. By default the one that the scorers are about; else never one
        that means "no"; else the rarer one. With `event`, the value or values that are the event,
        where their names do not tell.
    keep
        The names of columns to use, whatever they look like: `x0`, `x1` and so on in an array.
    always
        The names of columns that pass every selection and PCA, and that linear models do not
        penalise. The result's `added_value` tests what the other columns add to them.
    confounds
        The names of columns that are no features. Their effect is removed from every feature, as
        measured on each set of training rows, and `confounds_alone` is what they score alone.
    audit
        Whether to look for leaks in `X`. Repeated rows are then kept in one fold, unless a
        splitter is given; a clear leak is refused, and a possible one is noted.
    n_iter
        Try this many candidates, drawn at random with `seed`. By default all of them, or 10 if
        the grid has a distribution.
    select
        "best", or "one-se" for the simplest candidate within a standard error of the best.
    split
        "kfold", "stratified", "loo", "holdout", or "auto", which shuffles, stratifies and follows
        `groups` and `time`.
    outer, inner
        A splitter, or a number of folds. By default 10 and 5 folds, or as many as the data allows.
    folds
        The outer fold of each row, in the place of `outer`.
    repeats
        The number of passes of the outer loop, on new folds each time.
    gap
        The number of distinct times to leave out before each test period.
    seed, inner_seed
        As scikit-learn's `random_state`. By default the inner loop's is the same as `seed`.
    scoring
        A scorer or its name, or a list or dict of them of which the first is the headline. By
        default AUC for two classes, balanced accuracy for more, RMSE for regression and "c_index"
        for a time to an event, which also has "uno_c".
    tune
        The scorer by which the inner loop chooses. By default the first of `scoring`, or without
        that, log loss for classes and the partial likelihood for Cox models.
    threshold
        The risk from which the positive class is predicted: a number, or a rule that is applied
        within each training set: "youden", or a least sensitivity such as "sensitivity:0.9".
    horizon
        For a time to an event, the time at which calibration is assessed. By default a round time
        near the middle of the follow-up.
    interval, level
        The method of the intervals: "influence" (the default), "corrected" or "bates"; and their
        level, by default 0.95.
    permutations
        The number of reruns on shuffled targets, for a p-value.
    by
        Also score each subgroup: a label for each row, a frame or dict of such, or the names of
        columns of `X`, which stay features.
    importance
        Whether to measure each column's importance, or how often to shuffle it in each fold. By
        default, only for nestcv's own families.
    fold_models
        Whether to keep each outer fold's fitted model, as `fold_models` of the result.
    out, force
        A folder for the result, the report and the model, from which the same call resumes; and
        whether it may replace a different run there.
    progress
        Whether to show a progress bar. By default, in terminals and notebooks.
    n_jobs
        Threads for native fits, by default all cores, and joblib workers for Python's, by default
        one.

    Parameters for scikit-learn's estimators
    ----------------------------------------
    params
        Arguments of the estimator's `fit`, such as `sample_weight`. One that has an entry for each
        row is cut to the training rows. Scores are not weighted.
    native
        False keeps the whole search on your own objects, with no native twin.

    Parameters for nestcv's own families
    ------------------------------------
    steps, scale
        Tuned steps, such as "select k=10,50" or "pca components=5"; and whether to standardise.
    task
        "classification" or "regression", where the target does not make it plain.
    drop, categorical
        Columns to leave out, and columns whose codes are levels.
    missing
        Codes for a missing value: -999 in every column, or {"age": 99} in one.
    decimal, date_order, century_start
        For text that reads in several ways: "point" or "comma"; "day-first", "month-first" or
        "year-first"; and the first of the 100 years that two-digit years lie in.

    Raises
    ------
    Error
        If the data, a setting or the design is unsound, or no candidate can be fitted.
    """
    prepared = prepare(Arguments.of(locals(), _DEFAULTS))
    run, engine = prepared.run, prepared.engine
    destination = _destination(prepared)
    with Progress(progress) as bar, engine.running():
        outcome = _native.nested_cv(run, engine.pool, engine.dispatcher(run), destination, bar)
    return result_of(outcome, prepared)


_SIGNATURE = inspect.signature(nested_cv)
_DEFAULTS = {name: parameter.default for name, parameter in _SIGNATURE.parameters.items()}


def plan(estimator: Any, param_grid: Any, X: Any, y: Any, **keywords: Any) -> Plan:
    """Says what `nested_cv` would do with the same arguments, after all the same checks.

    Nothing is fitted, and nothing is written.
    """
    given = _SIGNATURE.bind(estimator, param_grid, X, y, **keywords).arguments
    prepared = prepare(Arguments.of(_DEFAULTS | given, _DEFAULTS))
    engine = prepared.engine
    return Plan(
        *_native.plan(prepared.run, engine.pool), engine.path, engine.reason, prepared.reading
    )


@dataclass(frozen=True)
class Destination:
    """A run's folder."""

    path: Path
    force: bool
    #: A hash of the Python objects that the scores depend on, of which Rust knows only names.
    objects: str | None


def _destination(prepared: Prepared) -> Destination | None:
    given = prepared.given
    if given.out is None:
        return None
    objects: list[Any] = [metric.score for metric in prepared.scoring.all if metric.score]
    if prepared.engine.objects is not None:
        objects += [given.estimator, prepared.grid, given.X, given.y, given.params, given.native]
    digest = identity([objects, get_config()]) if objects else None
    return Destination(Path(given.out).expanduser(), given.force, digest)
