"""Hands what Python's steps gave to the native ends of candidates, and reads their predictions."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse, vstack

from . import _native
from ._data import Cells, NotNative, Target, column_names, numeric_cells
from ._outputs import Needs, Outputs, class_indices
from ._twins import Part


class Handover:
    """One fold as numbers. Raises `NotNative` unless the estimators would read just those."""

    def __init__(self, X: Any, y: Any, held_out: Sequence[Any], target: Target) -> None:
        self.train = numeric_cells(X)
        tables = [numeric_cells(table) for table in held_out]
        names = column_names(X)
        for table, cells in zip(held_out, tables, strict=True):
            if cells.shape[1] != self.train.shape[1] or column_names(table) != names:
                raise NotNative("the held-out rows have other columns than the training rows")
        self._held_out = tables[0] if len(tables) == 1 else _stacked(tables)
        self._ends: list[int] = np.cumsum([cells.shape[0] for cells in tables]).tolist()
        self._target = _as_target(y, target)

    def size(self, candidates: int) -> int:
        """About how many numbers a sweep holds, from its start until it has been read."""
        scores = 2 * len(self._target.names) + 1
        return self.train.size + self._held_out.size + candidates * self._ends[-1] * scores

    def sweep(
        self, sweeper: _native.Sweeper, candidates: list[list[Part]], needs: Collection[Needs]
    ) -> Iterator[tuple[int, list[Outputs] | str]]:
        """Starts at once. Gives each candidate's prediction of each table, or why there is none."""
        sweep = sweeper.start(candidates, self.train, self._target, self._held_out)
        return _read(sweep, self._ends, needs)


def _stacked(tables: list[Cells]) -> Cells:
    if any(map(issparse, tables)):
        return vstack([csr_array(table) for table in tables], format="csr")
    return np.concatenate(tables)


def _as_target(y: Any, whole: Target) -> Target:
    """`y`, which a sampler may have changed, in the terms of the whole target."""
    values = np.asarray(y)
    if values.shape[1:] == (1,):
        values = values[:, 0]
    try:
        if values.ndim != 1:
            raise ValueError
        if whole.classes is None:
            return Target(values.astype(np.float64), None)
        answers = class_indices(whole.classes, values)
    except (TypeError, ValueError):
        raise NotNative("the target is not one of the known classes or numbers") from None
    if not np.bincount(answers, minlength=len(whole.classes)).all():
        # Estimators differ in what they make of that, and many refuse it.
        raise NotNative("the training rows lack a class")
    return Target(answers, whole.classes, positive=whole.positive)


def _read(
    sweep: _native.Sweep, ends: list[int], needs: Collection[Needs]
) -> Iterator[tuple[int, list[Outputs] | str]]:
    seen, tables = set(), list(map(slice, [0, *ends[:-1]], ends))
    for position, fields, converged in sweep:
        if position in seen:
            continue
        seen.add(position)
        if isinstance(fields, str):
            yield position, fields.partition(";")[0]
        elif Needs.PROBABILITIES in needs and fields["probabilities"] is None:
            yield position, "the native learner gives no probabilities"
        else:
            outputs = Outputs(**fields, converged=converged)
            yield position, [outputs] if len(ends) == 1 else [_part(outputs, it) for it in tables]


def _part(outputs: Outputs, rows: slice) -> Outputs:
    probabilities, margins = outputs.probabilities, outputs.margins
    probabilities = None if probabilities is None else probabilities[rows]
    margins = None if margins is None else margins[rows]
    return Outputs(outputs.answers[rows], probabilities, margins, None, outputs.converged)
