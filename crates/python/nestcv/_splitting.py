"""Turns scikit-learn's splitters into loops that Rust can run."""

from collections.abc import Iterable
from copy import copy, deepcopy
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from sklearn import model_selection as sk
from sklearn.utils import _safe_indexing, check_random_state

from ._data import Array, Split, Target, refusal

_K_FOLDS = (sk.KFold, sk.StratifiedKFold, sk.GroupKFold, sk.StratifiedGroupKFold)
_REPEATED = (sk.RepeatedKFold, sk.RepeatedStratifiedKFold)
_SHUFFLED = (sk.ShuffleSplit, sk.StratifiedShuffleSplit)
_LEAVE_OUT = (sk.LeaveOneOut, sk.LeaveOneGroupOut)


class Twin(NamedTuple):
    """A native splitter that gives the same folds as scikit-learn's of this name."""

    kind: str
    folds: int = 0
    seed: int | None = None
    repeats: int = 1
    share: float = 0.0


@dataclass(frozen=True)
class Foreign:
    """A Python splitter, with the data that it may look at."""

    splitter: Any
    X: Any
    target: Target
    groups: Array | None
    description: str
    gap: int

    def split(self, rows: Array, labels: Array | None) -> list[Split]:
        """Splits the given rows. A permutation test will have moved their labels."""
        y = self.target.restore(self.target.answers[rows] if labels is None else labels, rows)
        groups = None if self.groups is None else self.groups[rows]
        # scikit-learn's own splitters only count the rows, so they need no copy of them.
        is_blind = type(self.splitter).__module__.startswith("sklearn.")
        X = rows if is_blind else _safe_indexing(self.X, rows)
        # Rust asks for the same splits more than once, so a generator's state must not run on.
        splits = deepcopy(self.splitter).split(X, y, groups)
        return as_positions(splits, len(rows))


Loop: TypeAlias = int | Twin | Foreign | None


def as_positions(splits: Iterable[tuple[Any, Any]], count: int) -> list[Split]:
    """Splits as positions, whether they came as positions or as masks."""
    positions = np.arange(count, dtype=np.intp)

    def chosen(rows: Any) -> Array:
        return positions[np.asarray(rows)] if len(rows) else positions[:0]

    return [Split(chosen(train), chosen(test)) for train, test in splits]


def loop(name: str, cv: Any, X: Any, target: Target, groups: Any) -> Loop:
    """The `outer` or `inner` argument as Rust takes it."""
    if cv is None:
        return None
    if isinstance(cv, Integral):
        if int(cv) < 2:
            raise refusal("invalid-setting", f"{name} is {cv}", "use at least 2 folds")
        return int(cv)
    groups = None if groups is None else np.asarray(groups).reshape(-1)
    if not hasattr(cv, "split") or isinstance(cv, str):
        if name == "inner":
            remedy = "give a number of folds or a splitter, which can divide any training set"
            raise refusal("invalid-setting", "inner cannot be a fixed list of splits", remedy)
        return Foreign(sk.check_cv(cv), X, target, groups, "validation on predefined splits", 0)
    cv = _seeded(cv)
    gap = cv.gap if isinstance(cv, sk.TimeSeriesSplit) else 0
    return _twin(cv) or Foreign(cv, X, target, groups, _description(cv), gap)


def _seeded(cv: Any) -> Any:
    """Draws a seed for a splitter that shuffles without one, so that it can be reported."""
    if getattr(cv, "random_state", 0) is None and getattr(cv, "shuffle", True):
        cv = copy(cv)
        cv.random_state = int(check_random_state(None).randint(2**31))
    return cv


def _twin(cv: Any) -> Twin | None:
    kind, seed = type(cv), getattr(cv, "random_state", None)
    if kind in _LEAVE_OUT:
        return Twin(kind.__name__)
    if kind in _K_FOLDS and not cv.shuffle:
        return Twin(kind.__name__, cv.n_splits)
    if not (isinstance(seed, Integral) and 0 <= int(seed) < 2**32):
        return None
    if kind in _K_FOLDS:
        return Twin(kind.__name__, cv.n_splits, int(seed))
    if kind in _REPEATED:
        return Twin(cv.cv.__name__, cv.cvargs["n_splits"], int(seed), cv.n_repeats)
    if kind in _SHUFFLED and isinstance(cv.test_size, float) and cv.train_size is None:
        return Twin(kind.__name__, seed=int(seed), repeats=cv.n_splits, share=cv.test_size)
    return None


def _description(cv: Any) -> str:
    """A phrase that is the same in every run, so it has no address and no array of folds."""
    text = " ".join(repr(cv).split())
    is_plain = " at 0x" not in text and "array(" not in text
    return f"cross-validation by {text if is_plain else type(cv).__name__}"
