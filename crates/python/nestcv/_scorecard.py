"""Scores one fit of a search, by its scorers and with scikit-learn's handling of errors."""

from contextlib import suppress
from dataclasses import dataclass
from functools import wraps
from numbers import Number
from time import perf_counter
from traceback import format_exception
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer

from . import _native
from ._data import Array, Target
from ._ladders import RESPONSES
from ._outputs import Needs, Outputs, Replay, Source, outputs_of
from ._rows import params_of, rows_of
from ._scoring import Metric
from ._work import Fit, Fold

#: The `score` methods that are accuracy and R².
_USUAL_SCORES = (ClassifierMixin.score, RegressorMixin.score)


class Scorecard(NamedTuple):
    """How one candidate did in one split."""

    candidate: int
    split: int
    fit_time: float
    score_time: float = 0.0
    #: For the test rows and perhaps the training rows, the score by each key that gave one.
    scores: tuple[dict[str, float], ...] = ()
    #: The tracebacks of a failed fit, and of failed scorers.
    fit_error: str | None = None
    score_errors: tuple[str, ...] = ()
    converged: bool = True
    gave_dict: bool = False


@dataclass(frozen=True)
class Scorer:
    """Its fields are those of the search's `Job`."""

    X: Any
    y: Any
    target: Target | None
    scorers: dict[str, Any]
    metrics: dict[str, Metric]
    score_params: dict[str, dict[str, Any]]
    raises: bool
    native: bool

    def __call__(self, fold: Fold, fit: Fit) -> Scorecard:
        card = Scorecard(fit.candidate, fold.position, fit.seconds, converged=fit.converged)
        if fit.error is not None:
            return card._replace(fit_error=self._traceback(fit.error))
        start, errors, gave_dict = perf_counter(), [], False
        all_scores, times = [], []
        for which, rows in enumerate(fold.held_out):
            scores, graded = {}, _Graded(self, fit, which, rows)
            for key in self.scorers:
                try:
                    score = graded.score(key)
                except Exception as error:
                    errors.append(self._traceback(error))
                    continue
                is_dict = isinstance(score, dict) and list(self.scorers) == ["score"]
                gave_dict |= is_dict
                for name, value in (score if is_dict else {key: score}).items():
                    scores[name] = _number(value, name if is_dict else self.scorers[key])
            all_scores.append(scores)
            times.append(perf_counter() - start)
        return card._replace(
            score_time=times[0],
            scores=tuple(all_scores),
            score_errors=tuple(errors),
            gave_dict=gave_dict,
        )

    def _traceback(self, error: Exception) -> str:
        if self.raises:
            raise error
        return "".join(format_exception(error))


def _number(score: Any, scorer: Any) -> Any:
    if hasattr(score, "item"):
        with suppress(ValueError):
            score = score.item()
    if not isinstance(score, Number):
        given = f"got {score} ({type(score)}) instead. (scorer={scorer})"
        raise ValueError(f"scoring must return a number, {given}")
    return score


class _Graded:
    """One fit, and one set of rows to score it on."""

    def __init__(self, scorer: Scorer, fit: Fit, which: int, rows: Array) -> None:
        self._of, self._rows = scorer, rows
        self._model, self._is_shared = fit.model, fit.is_shared
        self._outputs = None if fit.outputs is None else fit.outputs[which]
        self._table = fit.tables[which] if fit.outputs is None else None
        self._remembering = _Remembering(fit.model)

    def score(self, key: str) -> Any:
        scorer, metric = self._of.scorers[key], self._of.metrics.get(key)
        params = params_of(self._of.score_params.get(key, {}), self._of.X, self._rows)
        if metric is None or metric.reads_estimator:
            return self._call(scorer, self._model, params)
        if scorer is None:
            is_usual = getattr(type(self._model), "score", None) in _USUAL_SCORES
            if self._outputs is None and (params or not is_usual):
                return self._call(None, self._model, params)
            scorer = metric.label
        if metric.score is None and not params:
            # scikit-learn's scorer has the last word on whatever Rust will not grade.
            with suppress(Exception):
                if (score := self._natively(metric)) is not None:
                    return score
        if self._outputs is None:
            return self._call(scorer, self._remembering, params)
        classes = None if self._of.target is None else self._of.target.classes
        return self._call(scorer, Replay(self._outputs, classes), params)

    def _call(self, scorer: Any, model: Any, params: dict[str, Any]) -> Any:
        data = [self._table]
        if self._of.y is not None:
            data.append(rows_of(self._of.y, self._rows))
        if scorer is None:
            return model.score(*data, **params)
        if isinstance(scorer, str):
            scorer = get_scorer(scorer)
        return scorer(model, *data, **params)

    def _natively(self, metric: Metric) -> float | None:
        """Rust grades in microseconds, where a scorer spends a millisecond on its checks."""
        target = self._of.target
        if target is None:
            return None
        outputs = self._outputs or self._python_outputs(metric, target)
        if outputs is None or (metric.needs_decision_function and outputs.margins is None):
            return None
        # Probabilities can round to 1 and not to 0, and scikit-learn ranks by the later class's.
        is_ranked = metric.name == "roc_auc" and len(target.names) == 2
        positive = target.names[1] if is_ranked else target.positive
        truth = Target(target.answers[self._rows], target.classes, positive=positive)
        return metric.sign * _native.grade(metric.name, truth, outputs)

    def _python_outputs(self, metric: Metric, target: Target) -> Outputs | None:
        """None if the scorer is to give its own last bits. Rust's share of hits has the same."""
        if metric.name != "accuracy" and not (self._of.native and self._is_shared):
            return None
        # A scorer clips and adds in the precision that it is given.
        if metric.needs == Needs.PROBABILITIES:
            return None
        if target.classes is None and getattr(self._of.y, "dtype", None) != np.float64:
            return None
        source = Source(self._rows)
        return outputs_of(self._remembering, self._table, target.classes, {metric.needs}, source)


class _Remembering:
    """Stands for a fitted estimator before several scorers, so that it predicts the rows once."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._answers: dict[str, Any] = {}

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._model, name)
        if name not in RESPONSES:
            return found

        @wraps(found)
        def remembered(X: Any) -> Any:
            if name not in self._answers:
                self._answers[name] = found(X)
            return self._answers[name]

        return remembered
