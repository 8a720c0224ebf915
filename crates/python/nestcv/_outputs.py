"""Predictions as Rust holds them, and as scikit-learn's methods give them."""

from collections.abc import Collection
from contextlib import suppress
from enum import IntEnum
from typing import Any, NamedTuple, TypedDict

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import ClassifierTags, RegressorTags, Tags
from sklearn.utils.metaestimators import available_if

from ._data import Array
from ._survival import Curves, curves, gives_curves, is_survival_estimator, risk_scores

#: The margin of a class that had no training rows: finite, and below any other.
UNSEEN_MARGIN = -1e100


class Needs(IntEnum):
    """What a metric reads, or the most that a model gives."""

    PLAIN = 0
    MARGINS = 1
    PROBABILITIES = 2


class Source(NamedTuple):
    """Which rows a prediction is of and, for a scorer that must have them, what made it."""

    rows: Array
    estimator: Any = None
    X: Any = None


class Outputs(NamedTuple):
    """A prediction. Scores have a column for every class of the whole target."""

    answers: Array
    probabilities: Array | None
    margins: Array | None
    source: Source | None
    converged: bool = True
    #: Whether the answers rank the rows by how soon they will have an event.
    are_risk_scores: bool = False
    curves: Curves | None = None


class Fields(TypedDict):
    """The arguments of `Outputs`, as Rust gives them."""

    answers: Array
    probabilities: Array | None
    margins: Array | None
    source: Source | None


def offered(estimator: Any) -> Needs:
    """For a time to an event, risk scores count as margins, and curves as probabilities."""
    if is_survival_estimator(estimator):
        return Needs.PROBABILITIES if gives_curves(estimator) else Needs.MARGINS
    if hasattr(estimator, "predict_proba"):
        return Needs.PROBABILITIES
    return Needs.MARGINS if hasattr(estimator, "decision_function") else Needs.PLAIN


def outputs_of(
    estimator: Any, X: Any, classes: Array | None, needs: Collection[Needs], source: Source
) -> Outputs:
    """Calls only the methods that `needs` asks for. Without `PLAIN`, the answers are all 0."""
    count = len(source.rows)
    answers = np.zeros(count, np.float64 if classes is None else np.intp)
    if Needs.PLAIN in needs:
        predicted = np.asarray(estimator.predict(X)).reshape(count)
        if classes is None:
            answers = predicted.astype(np.float64)
        else:
            answers = class_indices(classes, predicted)
    if classes is None:
        return Outputs(answers, None, None, source)

    def spread(scores: Array, unseen: float) -> Array:
        full = np.full((count, len(classes)), unseen)
        full[:, class_indices(classes, np.asarray(estimator.classes_))] = scores
        return full

    probabilities = margins = None
    if Needs.MARGINS in needs and hasattr(estimator, "decision_function"):
        scores = np.asarray(estimator.decision_function(X)).reshape(count, -1)
        margins = spread(scores * [-1, 1] if scores.shape[1] == 1 else scores, UNSEEN_MARGIN)
    if Needs.PROBABILITIES in needs or (Needs.MARGINS in needs and margins is None):
        probabilities = spread(estimator.predict_proba(X), 0.0)
    return Outputs(answers, probabilities, margins, source)


def survival_outputs_of(
    estimator: Any, X: Any, needs: Collection[Needs], source: Source
) -> Outputs:
    """The risk scores, and any curves if `needs` asks for probabilities."""
    outputs = Outputs(risk_scores(estimator, X), None, None, source, are_risk_scores=True)
    if Needs.PROBABILITIES in needs and gives_curves(estimator):
        return outputs._replace(curves=curves(estimator, X))
    return outputs


def class_indices(classes: Array, labels: Array) -> Array:
    if classes.dtype == object and labels.ndim == 1:
        # NumPy would compare the labels one by one, through Python.
        index_of = {label: index for index, label in enumerate(classes.tolist())}
        with suppress(KeyError, TypeError):
            return np.fromiter(map(index_of.__getitem__, labels.tolist()), np.intp, len(labels))
    indices = np.searchsorted(classes, labels).clip(max=len(classes) - 1)
    if (classes[indices] != labels).any():
        raise ValueError("it predicted a label that is not among the classes")
    return indices


class Predictor(BaseEstimator):
    """scikit-learn's prediction methods, for anything that can give `Outputs`."""

    _classes: Array | None
    _has_probabilities: bool
    _has_margins: bool

    def _outputs(self, X: Any) -> Outputs:
        raise NotImplementedError

    @property
    def classes_(self) -> Array:
        if self._classes is None:
            raise AttributeError("a regression model has no classes")
        return self._classes

    def predict(self, X: Any) -> Array:
        """The class or value of each row."""
        answers = self._outputs(X).answers
        return answers if self._classes is None else self._classes[answers]

    @available_if(lambda self: self._has_probabilities)
    def predict_proba(self, X: Any) -> Array:
        """The probability of each class, for each row."""
        return np.asarray(self._outputs(X).probabilities)

    @available_if(lambda self: self._has_margins)
    def decision_function(self, X: Any) -> Array:
        """A score for each class or, with two classes, for the later one."""
        margins = np.asarray(self._outputs(X).margins)
        return margins[:, 1] if margins.shape[1] == 2 else margins

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self._classes is None:
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        else:
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        return tags


class Replay(Predictor):
    """Gives a scorer a prediction that has already been made."""

    def __init__(self, outputs: Outputs, classes: Array | None) -> None:
        self._recorded, self._classes = outputs, classes
        self._has_probabilities = outputs.probabilities is not None
        self._has_margins = outputs.margins is not None

    def _outputs(self, X: Any) -> Outputs:
        return self._recorded
