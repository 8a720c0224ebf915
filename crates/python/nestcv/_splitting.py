"""Turns scikit-learn's splitters into loops that Rust can run."""

from collections.abc import Iterable
from contextlib import suppress
from copy import copy, deepcopy
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from sklearn import model_selection as sk
from sklearn.utils import _safe_indexing, check_random_state

from ._data import Array, NotNative, Split, Target, refusal
from ._settings import RELEASE, Settings

_K_FOLDS = (sk.KFold, sk.StratifiedKFold, sk.GroupKFold, sk.StratifiedGroupKFold)
_REPEATED = (sk.RepeatedKFold, sk.RepeatedStratifiedKFold)
_SHUFFLED = (sk.ShuffleSplit, sk.StratifiedShuffleSplit)
_LEAVE_OUT = (sk.LeaveOneOut, sk.LeaveOneGroupOut)
_ListOfSplits: type = type(sk.check_cv([]))
#: The release from which a splitter deals its folds as the native one does, by whether it shuffles.
_SAME_FOLDS_SINCE = {(sk.GroupKFold, False): (1, 9), (sk.StratifiedGroupKFold, True): (1, 8)}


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
        if self.target.fields is None:
            y = self.target.restore(self.target.answers[rows] if labels is None else labels, rows)
        else:
            # These are the events, by which a splitter can stratify.
            y = labels
        groups = None if self.groups is None else self.groups[rows]
        # scikit-learn's own splitters only count the rows, so they need no copy of them.
        is_blind = type(self.splitter).__module__.startswith("sklearn.")
        X = rows if is_blind else _safe_indexing(self.X, rows)
        if type(self.splitter) is sk.PredefinedSplit:
            # It lists a fold for every row of the data, and would pay no heed to which these are.
            splitter = sk.PredefinedSplit(self.splitter.test_fold[rows])
        else:
            # Rust asks for the same splits more than once, so a generator's state must not run on.
            splitter = deepcopy(self.splitter)
        return as_positions(splitter.split(X, y, groups), len(rows))


Loop: TypeAlias = int | Twin | Foreign | None


def as_positions(splits: Iterable[tuple[Any, Any]], count: int) -> list[Split]:
    """Splits as positions, whether they came as positions or as masks."""
    positions = np.arange(count, dtype=np.intp)

    def chosen(rows: Any) -> Array:
        if len(rows) == 0:
            return positions[:0]
        try:
            return np.asarray(positions[np.asarray(rows)])
        except IndexError as error:
            problem = f"a split does not fit the {count} rows that it divides ({error})"
            remedy = "give positions among those rows, or a mask with one entry for each"
            raise refusal("invalid-setting", problem, remedy) from None

    return [Split(chosen(train), chosen(test)) for train, test in splits]


def check_predefined(cv: Any, count: int) -> None:
    """Refuses a `PredefinedSplit` of another length. A short one would drop rows in silence."""
    if isinstance(cv, sk.PredefinedSplit) and len(cv.test_fold) != count:
        problem = f"the PredefinedSplit has {len(cv.test_fold)} entries for {count} rows"
        raise refusal("invalid-setting", problem, "give a fold for every row of X")


def loop(name: str, cv: Any, X: Any, target: Target, groups: Any) -> Loop:
    """The `outer` or `inner` argument as Rust takes it."""
    if cv is None:
        return None
    if isinstance(cv, Integral):
        # One fold can be right for times, which Rust judges.
        if int(cv) < 1:
            raise refusal("invalid-setting", f"{name} is {cv}", "use at least 2 folds")
        return int(cv)
    groups = None if groups is None else np.asarray(groups).reshape(-1)
    check_predefined(cv, len(target.answers))
    if not hasattr(cv, "split") or isinstance(cv, str | _ListOfSplits):
        if name == "inner":
            remedy = "give a number of folds or a splitter, which can divide any training set"
            raise refusal("invalid-setting", "inner cannot be a fixed list of splits", remedy)
        return Foreign(sk.check_cv(cv), X, target, groups, "validation on predefined splits", 0)
    cv = _seeded(cv)
    with suppress(NotNative):
        return _twin(cv)
    gap = cv.gap if isinstance(cv, sk.TimeSeriesSplit) else 0
    return Foreign(cv, X, target, groups, _description(cv), gap)


def _seeded(cv: Any) -> Any:
    """Draws a seed for a splitter that shuffles without one, so that it can be reported."""
    if getattr(cv, "random_state", 0) is None and getattr(cv, "shuffle", True):
        cv = copy(cv)
        cv.random_state = int(check_random_state(None).randint(2**31))
    return cv


def _twin(cv: Any) -> Twin:
    kind = type(cv)
    if kind in _LEAVE_OUT and not vars(cv):
        return Twin(kind.__name__)
    if kind in _REPEATED:
        # It keeps the number of folds apart, for the splitter that it repeats.
        given = Settings(cv, getattr(cv, "cvargs", None))
        name = kind.__name__.removeprefix("Repeated")
        twin = Twin(name, given.count("n_splits"), _seed(given), given.count("n_repeats"))
    elif kind in _K_FOLDS:
        given = Settings(cv)
        given.allow("random_state")
        seed = _seed(given) if given["shuffle"] else None
        if _SAME_FOLDS_SINCE.get((kind, seed is not None), RELEASE) > RELEASE:
            raise NotNative(f"this scikit-learn's {kind.__name__} deals other folds")
        twin = Twin(kind.__name__, given.count("n_splits"), seed)
    elif kind in _SHUFFLED:
        given = Settings(cv)
        given.require(train_size=None)
        if not isinstance(share := given["test_size"], float):
            given.refuse("test_size")
        twin = Twin(kind.__name__, seed=_seed(given), repeats=given.count("n_splits"), share=share)
    else:
        raise NotNative(f"{kind.__name__} has no native twin")
    given.finish()
    return twin


def _seed(given: Settings) -> int:
    return given.count("random_state", 0, 2**32 - 1)


def _description(cv: Any) -> str:
    """A phrase that is the same in every run, so it has no address and no array of folds."""
    text = " ".join(repr(cv).split())
    is_plain = " at 0x" not in text and "array(" not in text
    return f"cross-validation by {text if is_plain else type(cv).__name__}"
