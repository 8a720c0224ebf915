"""Turns scikit-learn's scorers into metrics."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import inf
from typing import Any

from sklearn.metrics import get_scorer, get_scorer_names

from . import _native
from ._data import Array, Target
from ._outputs import Fields, Needs, Outputs, Replay
from ._scorer_facts import MadeScorer, name_of, positive_class, range_of
from ._twins.scorers import twin_of_scorer

BUILT_IN = {name: Needs(needs) for name, needs in _native.built_in_metrics()}
_SCIKIT_LEARN = frozenset(get_scorer_names())

_NEEDS_OF_METHODS = {
    "predict": Needs.PLAIN,
    ("decision_function", "predict_proba"): Needs.MARGINS,
    "decision_function": Needs.MARGINS,
    "predict_proba": Needs.PROBABILITIES,
}


@dataclass(frozen=True)
class Metric:
    """A scorer as Rust sees it. Rust holds a loss as it is, where scikit-learn negates it."""

    #: What the user calls it.
    label: str
    name: str
    needs: Needs
    #: Gives a score or the reason for having none. A native metric does without.
    score: Callable[[Array, Fields], float | str] | None = None
    bounds: tuple[float, float] = (-inf, inf)
    is_loss: bool = False
    reads_estimator: bool = False
    #: Whether `score` is about the positive class, which results then name.
    depends_on_positive: bool = False
    #: Whether it fails without margins, where most that need those make do with probabilities.
    needs_decision_function: bool = False

    @property
    def sign(self) -> int:
        """What turns Rust's number into the one that the label stands for."""
        return -1 if self.is_loss else 1


def native_metric(label: str, name: str) -> Metric:
    """The built-in metric called `name`, which the user calls `label`."""
    return Metric(label, name, BUILT_IN[name], is_loss=label.startswith("neg_"))


def metric(scoring: Any, target: Target, *, native: bool = True) -> Metric:
    """The native metric that means just what `scoring` does, or else the scorer itself."""
    if isinstance(scoring, str):
        if scoring in BUILT_IN and scoring not in _SCIKIT_LEARN:
            return native_metric(scoring, scoring)
        label, scorer, is_loss = scoring, get_scorer(scoring), scoring.startswith("neg_")
    elif callable(scoring):
        scorer, is_loss = scoring, type(scoring) is MadeScorer and scoring._sign < 0
        label = f"neg_{name_of(scorer)}" if is_loss else name_of(scorer)
    else:
        raise TypeError(f"scoring must be a name or a callable, not {scoring!r}")
    needs = _needs_of(scorer)
    if native and needs is not None and (name := twin_of_scorer(scorer, needs, target)):
        # scikit-learn's scorer may insist on probabilities where margins would do.
        found = Metric(label, name, max(needs, BUILT_IN[name]), is_loss=is_loss)
    else:
        found = _python_metric(label, scorer, target, is_loss)
    return replace(found, needs_decision_function=_methods_of(scorer) == "decision_function")


def _methods_of(scorer: Any) -> Any:
    """The one method that a scorer from `make_scorer` calls, or a tuple of those that it tries."""
    if type(scorer) is not MadeScorer:
        return None
    methods = scorer._response_method
    if isinstance(methods, list | tuple):
        return methods[0] if len(methods) == 1 else tuple(methods)
    return methods


def _needs_of(scorer: Any) -> Needs | None:
    """What a scorer reads of a prediction, or None if it must have the estimator itself."""
    return _NEEDS_OF_METHODS.get(_methods_of(scorer))


def _python_metric(label: str, scorer: Any, target: Target, is_loss: bool) -> Metric:
    needs, bounds = _needs_of(scorer), range_of(scorer)
    score = _Score(scorer, target, -1 if is_loss else 1, reads_estimator=needs is None)
    name = label.removeprefix("neg_") if is_loss else label
    return Metric(
        label,
        name,
        needs or Needs.PLAIN,
        score,
        bounds,
        is_loss,
        reads_estimator=needs is None,
        depends_on_positive=positive_class([scorer], target) is not None,
    )


@dataclass(frozen=True)
class _Score:
    scorer: Any
    target: Target
    sign: int
    reads_estimator: bool

    def __call__(self, truth: Array, fields: Fields) -> float | str:
        outputs = Outputs(**fields)
        rows, estimator, X = outputs.source or (None, None, None)
        if not self.reads_estimator:
            estimator = Replay(outputs, self.target.classes)
        elif estimator is None:
            return "the scorer grades fitted estimators only"
        try:
            return self.sign * float(self.scorer(estimator, X, self.target.restore(truth, rows)))
        except Exception as error:
            return failure(error)


def failure(error: Exception) -> str:
    """An exception as a clause in a note or in an error."""
    return f"{type(error).__name__}: {str(error).strip().rstrip('.')}"
