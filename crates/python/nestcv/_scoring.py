"""Turns scikit-learn's scorers into metrics."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Any

from sklearn.metrics import get_scorer, get_scorer_names

from . import _native
from ._data import Array, Target
from ._outputs import Fields, Needs, Outputs, Replay
from ._scorer_facts import MadeScorer, name_of, positive_class, range_of

# scikit-learn's names of scorers, each with the built-in metric that computes the same.
_REGRESSION = {
    "r2": "r2",
    "neg_mean_squared_error": "mse",
    "neg_root_mean_squared_error": "rmse",
    "neg_mean_absolute_error": "mae",
}
_ANY_CLASSES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced_accuracy",
    "matthews_corrcoef": "mcc",
    "neg_log_loss": "log_loss",
    "neg_brier_score": "brier",
}
_TWO_CLASSES = {"roc_auc": "roc_auc"}
# These are about the label 1, so they need it to be one of the two.
_ONE_AND_ANOTHER = {name: name for name in ("f1", "precision", "recall", "average_precision")}
_MORE_CLASSES = {
    "f1_macro": "f1",
    "precision_macro": "precision",
    "recall_macro": "recall",
    "roc_auc_ovr": "roc_auc",
}

_BUILT_IN = {name: Needs(needs) for name, needs in _native.built_in_metrics()}
_SCIKIT_LEARN = frozenset(get_scorer_names())

_NEEDS_OF_METHODS = {
    "predict": Needs.PLAIN,
    ("decision_function", "predict_proba"): Needs.MARGINS,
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

    @property
    def sign(self) -> int:
        """What turns Rust's number into the one that the label stands for."""
        return -1 if self.is_loss else 1


def native_metric(label: str, name: str) -> Metric:
    """The built-in metric called `name`, which the user calls `label`."""
    needs = _BUILT_IN[name]
    if label != name:
        # scikit-learn's scorer may insist on probabilities where margins would do.
        needs = max(needs, _needs_of(get_scorer(label)) or needs)
    return Metric(label, name, needs, is_loss=label.startswith("neg_"))


def metric(scoring: Any, target: Target) -> Metric:
    """The native metric that means just what `scoring` does, or else the scorer itself."""
    if not isinstance(scoring, str):
        if not callable(scoring):
            raise TypeError(f"scoring must be a name or a callable, not {scoring!r}")
        name = name_of(scoring)
        negated = type(scoring) is MadeScorer and scoring._sign < 0
        return _python_metric(f"neg_{name}" if negated else name, scoring, target, negated)
    if scoring in _BUILT_IN and scoring not in _SCIKIT_LEARN:
        return native_metric(scoring, scoring)
    if equivalent := _equivalents(target).get(scoring):
        return native_metric(scoring, equivalent)
    return _python_metric(scoring, get_scorer(scoring), target, scoring.startswith("neg_"))


def _equivalents(target: Target) -> dict[str, str]:
    if target.classes is None:
        return _REGRESSION
    if len(target.classes) > 2:
        return _ANY_CLASSES | _MORE_CLASSES
    return _ANY_CLASSES | _TWO_CLASSES | (_ONE_AND_ANOTHER if 1 in target.classes.tolist() else {})


def _needs_of(scorer: Any) -> Needs | None:
    """What a scorer reads of a prediction, or None if it must have the estimator itself."""
    if type(scorer) is not MadeScorer:
        return None
    methods = scorer._response_method
    return _NEEDS_OF_METHODS.get(tuple(methods) if isinstance(methods, list) else methods)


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
