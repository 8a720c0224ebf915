"""What goes into the fits of a fold, and what comes out."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ._data import Array, Target
from ._frame_reader import FrameReader
from ._outputs import Needs, Outputs
from ._stages import Candidate
from ._translate import Translator


@dataclass(frozen=True)
class Work:
    """What all the folds of a search have in common."""

    estimator: Any
    X: Any
    #: The target `without_rows`. Absent, and nothing is native, unless it is classes or numbers.
    target: Target | None
    translator: Translator
    #: What the scorers read of a prediction.
    needs: frozenset[Needs]
    #: Whether a scorer must have each candidate whole, as the user's own fitted estimator.
    whole_estimators: bool
    #: Whether a `ConvergenceWarning` is recorded in place of being shown.
    records_convergence: bool

    @cached_property
    def reader(self) -> FrameReader:
        return FrameReader(self.X)


def without_rows(target: Target) -> Target:
    """Its classes alone, so that whatever fits candidates can reach no held-out answer."""
    return Target(np.empty(0), target.classes, positive=target.positive)


class Fold(NamedTuple):
    position: int
    train: Array
    #: The target and the fit parameters of the training rows.
    y: Any
    params: dict[str, Any]
    #: Each set of rows that is to be predicted. Their targets are not here.
    held_out: list[Array]


class Task(NamedTuple):
    """Candidates that may share work, on one fold."""

    fold: Fold
    candidates: list[Candidate]
    #: Whether they take a precomputed kernel, whose columns are rows too.
    is_pairwise: bool
    #: The positions of those that it is to fit, if several workers divide them. Candidates that
    #: one fit or one native sweep serves all go with the first of them.
    share: Collection[int] | None = None
    #: Whether an earlier walk found that they need Python's learners, and left them for a worker.
    was_postponed: bool = False


class Fit(NamedTuple):
    """One candidate on one fold. It has an error, or native outputs, or a model and tables."""

    candidate: int
    #: Its equal part of the time of all the work that it shared.
    seconds: float
    converged: bool = True
    error: Exception | None = None
    #: The prediction of each set of held-out rows.
    outputs: list[Outputs] | None = None
    #: A fitted Python estimator, and each set of held-out rows as it takes them.
    model: Any = None
    tables: tuple[Any, ...] = ()
    #: Whether it shared work with other candidates, so that scoring is much of what is left.
    is_shared: bool = False


class Started(NamedTuple):
    """A native sweep that runs until its fits are read."""

    #: About how many numbers it holds until then.
    size: int
    fits: Iterator["Fit | Started"]
