"""The splits of a search, and the checks that they pass before anything is fitted."""

from collections.abc import Iterator
from contextlib import suppress
from numbers import Integral
from typing import Any

import numpy as np
from sklearn import model_selection as sk
from sklearn.base import is_classifier, is_regressor
from sklearn.utils.metadata_routing import get_routing_for_object

from . import _native
from ._data import Split, Target, group_ranks, is_structured
from ._rows import row_count
from ._scorer_facts import positive_class
from ._scoring import Metric, metric
from ._splitting import as_positions, check_predefined
from ._stages import learner_of

#: These native metrics need every class, where scikit-learn averages over those that a fold has.
_MEANS_OF_CLASSES = ("balanced_accuracy", "f1", "precision", "recall")


class Design:
    """Splits that are made once and are known not to leak. It serves as their splitter."""

    def __init__(
        self,
        search: Any,
        X: Any,
        y: Any,
        target: Target | None,
        scorers: dict[str, Any],
        split_params: dict[str, Any],
    ) -> None:
        rows = row_count(X)
        if rows is None:
            raise TypeError(f"X is {X!r}; give a sequence or an array with a row for each sample")
        groups = group_ranks(split_params.get("groups"))
        check_predefined(search.cv, rows)
        self._cv = sk.check_cv(search.cv, y, classifier=is_classifier(search.estimator))
        if groups is not None and isinstance(search.cv, Integral | None):
            is_stratified = type(self._cv) is sk.StratifiedKFold
            grouped = sk.StratifiedGroupKFold if is_stratified else sk.GroupKFold
            self._cv = grouped(self._cv.n_splits)
        self.splits = as_positions(self._cv.split(X, y, **split_params), rows)
        self.target = target
        #: The scorers that can be computed from predictions, by their keys in `cv_results_`.
        self.metrics = _metrics(scorers, self.target, self.splits) if self.target else {}
        native = [it.name for it in self.metrics.values() if it.score is None]
        _native.check_design(rows, groups, self.splits, self.target, native)

    def trains_on_one_class(self) -> bool:
        """Whether the training rows of some split are all of one class."""
        if self.target is None or self.target.classes is None:
            return False
        return any(np.ptp(self.target.answers[train]) == 0 for train, _ in self.splits)

    def split(self, X: Any, y: Any = None, **params: Any) -> Iterator[Split]:
        return iter(self.splits)

    def get_n_splits(self, X: Any, y: Any = None, **params: Any) -> int:
        return int(self._cv.get_n_splits(X, y, **params))

    def get_metadata_routing(self) -> Any:
        return get_routing_for_object(self._cv)


def target_of(
    estimator: Any, candidates: list[dict[str, Any]], y: Any, scorers: dict[str, Any]
) -> Target | None:
    """The target, if all the candidates take it as one class for each row, or all as one number."""
    chosen = [learner_of(estimator, candidate) for candidate in candidates] or [estimator]
    learners = {id(learner): learner for learner in chosen}.values()
    if is_structured(y) or not all(hasattr(learner, "__sklearn_tags__") for learner in learners):
        return None
    as_classes, as_numbers = all(map(is_classifier, learners)), all(map(is_regressor, learners))
    with suppress(TypeError, ValueError):
        values = np.asarray(y)
        is_plain = as_classes or (as_numbers and values.dtype.kind in "biuf")
        if is_plain and values.ndim > 0 and values.shape[1:] in ((), (1,)):
            target = Target.read(y, as_classes=as_classes)
            # The first scorer to name a class decides. One that is about the other is not native.
            named = (positive_class([scorer], target) for scorer in scorers.values())
            return target.with_positive(next((at for at in named if at is not None), None))
    return None


def _metrics(scorers: dict[str, Any], target: Target, splits: list[Split]) -> dict[str, Metric]:
    metrics = {}
    for key, scorer in scorers.items():
        if scorer is None:
            scorer = _default_scorer(target, splits)
        if scorer is None:
            continue
        metrics[key] = metric(scorer, target)
        if metrics[key].name in _MEANS_OF_CLASSES and _lacks_a_rare_class(target, splits):
            metrics[key] = metric(scorer, target, native=False)
    return metrics


def _default_scorer(target: Target, splits: list[Split]) -> str | None:
    """The scorer that means what `estimator.score` does on these splits."""
    if target.classes is not None:
        return "accuracy"
    # `score` has a convention for an exactly constant target, which R² itself lacks.
    varies = all(len(test) and np.var(target.answers[test]) > 0 for _, test in splits)
    return "r2" if varies else None


def _lacks_a_rare_class(target: Target, splits: list[Split]) -> bool:
    """Whether some test fold lacks a class, though each has two or more to tell apart."""
    if target.classes is None or not splits:
        return False
    fewest = min(len(np.unique(target.answers[test])) for _, test in splits)
    return 2 <= fewest < len(target.classes)
