"""Evaluates one of scikit-learn's estimators, which makes its own predictions."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import _safe_indexing, indexable
from sklearn.utils.validation import check_is_fitted

from . import _native
from ._cohort import Given
from ._contents import external_table
from ._data import (
    Array,
    Table,
    Target,
    check_length,
    column_names,
    count_rows,
    group_ranks,
    is_missing,
    refusal,
)
from ._evaluation import Evaluation
from ._follow_up import FollowUp
from ._frames import values_of
from ._outputs import Needs, Outputs, Source, outputs_of, survival_outputs_of
from ._provenance import EventColumn, Provenance
from ._result import NestedResult
from ._subgroups import Subgroups, subgroups_of
from ._survival import check_needs_no_events, check_takes_censoring

_MOST_LISTED = 6


@dataclass(frozen=True)
class Predicted:
    """What an estimator said about the rows that have an outcome."""

    table: Table
    rows_without_outcome: int
    outputs: Outputs
    threshold: float | None
    subgroups: list[Subgroups]


def evaluate_estimator(estimator: Any, given: Given, of_run: NestedResult | None) -> Evaluation:
    """`of_run` is the result that the estimator came from, if that is known."""
    _check(estimator, given)
    given, whole = _with_named_columns(estimator, given), given.X
    X, y, groups = given.X, given.y, given.groups
    outcomes, follow_up = values_of(y, "y"), _follow_up(estimator, given, of_run)
    rows = np.flatnonzero(~is_missing(outcomes)) if follow_up is None else follow_up.rows
    if len(rows) == 0:
        raise refusal("invalid-data", "every outcome is missing", "give rows that have one")
    subgroups = [
        it._replace(indices=[it.indices[row] for row in rows])
        for it in subgroups_of(given.by, whole, len(outcomes))
    ]
    if len(rows) < len(outcomes):
        X = _safe_indexing(X, rows)

    target = _target(estimator, outcomes[rows]) if follow_up is None else follow_up.target
    scoring = given.scorers(target, is_native=False)
    target = scoring.target
    positive, threshold = _positive_and_threshold(target, of_run)
    target = target.with_positive(positive)
    table = replace(
        external_table(X, target),
        groups=None if groups is None else group_ranks(values_of(groups, "groups")[rows]),
        provenance=Provenance.of(y, groups, None, None),
    )
    if follow_up is None:
        outputs = outputs_of(estimator, X, target.classes, _needs(estimator), Source(rows))
        notes, reading = [], None
    else:
        outputs = survival_outputs_of(estimator, X, set(Needs), Source(rows))
        table = replace(table, provenance=replace(table.provenance, event=follow_up.column))
        notes, reading = follow_up.notes, follow_up.account
    outputs = outputs._replace(source=None)
    predicted = Predicted(table, len(outcomes) - len(rows), outputs, threshold, subgroups)
    request = replace(given.request, metrics=scoring.reported, notes=given.request.notes + notes)
    found = _native.evaluate_prediction(predicted, request)
    return Evaluation(found, scoring.reported, target.classes, rows, reading, given.samples)


def _check(estimator: Any, given: Given) -> None:
    if not hasattr(estimator, "predict") or isinstance(estimator, type):
        problem = f"the model is a {type(estimator).__name__}, which cannot predict"
        raise refusal("invalid-setting", problem, "give a fitted estimator, a result or a path")
    if isinstance(estimator, BaseEstimator):
        check_is_fitted(estimator)
    if given.y is None:
        raise refusal("invalid-data", "y is None", "give the outcomes, or the name of their column")
    for_native = {"keep": given.request.keep, "categorical": given.categorical}
    for name, value in (for_native | vars(given.notation)).items():
        if value:
            problem = f"{name}= is for native models, and the estimator is scikit-learn's"
            raise refusal("invalid-setting", problem, "leave it out")


def _with_named_columns(estimator: Any, given: Given) -> Given:
    """Takes the columns that are named out of `X`, and any that the estimator does not know."""
    X, names = given.X, column_names(given.X) or []
    named = [name for name in (given.y, given.event, given.groups) if isinstance(name, str)]
    for name in named:
        if name not in names:
            problem = f"X has no column {name!r}"
            raise refusal("invalid-setting", problem, "name a column, or give the values")
    y, event, groups = (
        X[it] if isinstance(it, str) else it for it in (given.y, given.event, given.groups)
    )
    wanted = list(getattr(estimator, "feature_names_in_", ()))
    if not wanted or not set(wanted) <= set(names):
        wanted = [name for name in names if name not in named + given.samples.joined]
    if wanted != names:
        X = _safe_indexing(X, [names.index(name) for name in wanted], axis=1)
    (X,) = indexable(X)
    for argument, values in {"y": y, "groups": groups}.items():
        if values is not None:
            check_length(argument, values_of(values, argument), count_rows(X))
    return replace(given, X=X, y=y, event=event, groups=groups)


def _follow_up(estimator: Any, given: Given, of_run: NestedResult | None) -> FollowUp | None:
    if given.event is None:
        check_needs_no_events(estimator)
        return None
    check_takes_censoring(estimator)
    in_run = None if of_run is None else of_run._all["data"]["provenance"].get("event")
    in_training = None if in_run is None else EventColumn(**in_run)
    return FollowUp.read(given.y, given.event, given.positive, in_training)


def _target(estimator: Any, outcomes: Array) -> Target:
    """The outcomes, matched to the estimator's classes by value or else by spelling."""
    if not hasattr(estimator, "classes_"):
        return Target.read(outcomes, as_classes=False)
    classes = np.sort(np.asarray(estimator.classes_))
    positions: dict[Any, int] = {}
    for position, label in enumerate(classes.tolist()):
        positions[label] = positions[_spelling(label)] = position
    values = outcomes.tolist()
    labels = {it: positions.get(it, positions.get(_spelling(it))) for it in dict.fromkeys(values)}
    if unknown := [value for value, label in labels.items() if label is None]:
        problem = (
            f"the outcomes include {unknown[:_MOST_LISTED]}, but the model's classes are "
            f"{classes.tolist()[:_MOST_LISTED]}"
        )
        raise refusal("invalid-data", problem, "spell them as in training, or leave those rows out")
    return Target(np.array([labels[value] for value in values], np.intp), classes)


def _spelling(label: Any) -> str:
    return str(label).removesuffix(".0") if isinstance(label, Real) else str(label)


def _positive_and_threshold(
    target: Target, of_run: NestedResult | None
) -> tuple[int | None, float | None]:
    """Which class is the rarer can differ between tables, so that never decides here."""
    if target.classes is None or len(target.classes) != 2:
        return None, None
    asked = None if target.positive is None else target.names.index(target.positive)
    if of_run is None:
        return _native.positive_of(target.names) if asked is None else asked, None
    in_run = of_run._all["data"]["target"]["classes"]["classes"]["positive"]
    return (in_run, of_run.threshold) if asked in (None, in_run) else (asked, None)


def _needs(estimator: Any) -> set[Needs]:
    """With more than two classes, margins may be those of pairs, and probabilities serve better."""
    if not hasattr(estimator, "predict_proba"):
        has_margins = hasattr(estimator, "decision_function")
        return {Needs.PLAIN, Needs.MARGINS} if has_margins else {Needs.PLAIN}
    if len(getattr(estimator, "classes_", ())) > 2:
        return {Needs.PLAIN, Needs.PROBABILITIES}
    return set(Needs)
