"""Scores a fitted model on another table with outcomes."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from scipy.sparse import issparse

from ._arguments import Notation, checked
from ._cohort import Given, Request
from ._data import check_indexes, refusal
from ._evaluate_estimator import evaluate_estimator
from ._evaluate_native import evaluate_native
from ._evaluation import Evaluation
from ._family_model import load_model
from ._follow_up import outcome_arguments
from ._model import NativeModel
from ._parallel import threads
from ._result import NestedResult
from ._samples import Samples


def evaluate(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    event: Any = None,
    transpose: bool = False,
    join: Any = None,
    on: str | None = None,
    groups: Any = None,
    by: Any = None,
    scoring: Any = None,
    positive: Any = None,
    horizon: float | None = None,
    level: float | None = None,
    out: str | PathLike[str] | None = None,
    force: bool = False,
    n_jobs: int | None = None,
    keep: str | Iterable[str] = (),
    categorical: str | Iterable[str] = (),
    missing: Any = (),
    decimal: str | None = None,
    date_order: str | None = None,
    century_start: int | None = None,
) -> Evaluation:
    """Scores a fitted model on rows that it never saw, as in an external validation.

    Parameters
    ----------
    model
        The path of a `model.json` or of a run's folder, a `NestedResult` or its `model`, or any
        fitted classifier, regressor or estimator of scikit-survival. Nothing is fitted.
    X, y
        The features, and the outcome of each row or the name of its column in `X`. A native model
        finds its columns by name, and by default its outcome too. Rows with no outcome are left
        out and counted.
    event
        For a time to an event, whether each row had it, as for `nested_cv`. A native model finds
        the column that it was trained with, and reads the same values in the same way.
    transpose, join, on
        For samples in columns, and outcomes in a second frame, as for `nested_cv`.
    groups
        A label for each row, or the name of a column. Only groups are then independent.
    by
        Also score each subgroup: a label for each row, a frame or dict of such, or the names of
        columns of `X`.
    scoring
        As for `nested_cv`. By default the built-in metrics of a native model's own run; or else AUC
        for two classes, balanced accuracy for more, RMSE for regression and the C index for a
        time to an event.
    positive
        The positive class of two. A native model or a result has its own. For an estimator it is
        by default the one that the scorers are about; else never one that means "no"; else the
        later one. For a time to an event, the value or values that are the event.
    horizon
        For a time to an event, the time at which calibration is assessed. By default that of a
        native model's own run, or else a round time near the middle of the follow-up.
    level
        The level of the intervals, by default 0.95.
    out, force
        A folder for the result, the report and the predictions; and whether they may replace those
        of a different evaluation there.
    n_jobs
        The number of threads, by default all cores.

    Parameters for native models
    ----------------------------
    keep
        Columns to use even if they seem to be in another unit than in training.
    categorical, missing, decimal, date_order, century_start
        How to read `X`, as for `nested_cv`.

    Raises
    ------
    Error
        If a column is absent or in another unit, or an outcome is none of the model's classes.
    """
    samples = Samples.of(X, transpose=transpose, join=join, on=on, groups=groups)
    check_indexes(X=samples.X, y=y, event=event, groups=groups, by=by)
    samples.refuse_joined_columns(y=y, event=event, groups=groups, by=by)
    if force and out is None:
        raise refusal("invalid-setting", "force is for a folder", "give one as out=")
    notation = Notation.of(
        missing=missing, decimal=decimal, date_order=date_order, century_start=century_start
    )
    request = Request(
        level=None if level is None else float(checked("level", level)),
        horizon=None if horizon is None else float(checked("horizon", horizon)),
        keep=checked("keep", keep),
        out=None if out is None else Path(out).expanduser(),
        force=bool(force),
        notes=samples.notes,
        unmatched=samples.unmatched,
        threads=threads(n_jobs),
    )
    categories = checked("categorical", categorical)
    given = Given(
        X=samples.X,
        samples=samples,
        **outcome_arguments(y, event, positive),
        groups=groups,
        by=by,
        scoring=scoring,
        categorical=categories,
        notation=notation,
        request=request,
    )

    of_run = None
    if isinstance(model, NestedResult):
        model, of_run = model.model, model
    if isinstance(model, str | PathLike):
        model = load_model(model)
    # The table reader takes no sparse table, so the model then makes its own predictions.
    if isinstance(model, NativeModel) and not issparse(given.X):
        return evaluate_native(model, given)
    return evaluate_estimator(model, given, of_run)
