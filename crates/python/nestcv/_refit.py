"""Fits a search's winner on all rows, and begins on that before the winner is known."""

import pickle
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ._columns import as_arrays, name_columns
from ._forests import FORESTS, grow
from ._parallel import Cores
from ._rows import copied
from ._stages import Candidate, Stage, assembled
from ._training import Training, fit_stage
from ._translate import Translator


class _Fitted(NamedTuple):
    stage: Stage
    estimator: Any
    #: The rows as it leaves them for the next stage.
    X: Any
    y: Any


class Refit:
    """Each stage is its own library's fit, in the order and by the methods of `Pipeline.fit`."""

    def __init__(
        self, estimator: Any, all_rows: Training, translator: Translator, cores: Cores
    ) -> None:
        self._estimator, self._all_rows, self._translator = estimator, all_rows, translator
        self._cores = cores
        #: The first stages of some candidate.
        self._ahead: list[_Fitted] = []

    def begin(self, stages: Sequence[Stage]) -> None:
        """Fits a candidate's first stages, for a winner that may start with some or all of them."""
        self._keep_those_of(stages)
        # A stage that fails will fail again if the winner has it.
        with suppress(Exception):
            for stage in stages[len(self._ahead) :]:
                X, y = self._rows_after(self._ahead)
                # The folds still read the user's table, and another winner may read a step's.
                self._ahead.append(self._fit(stage, X, copied(y), is_shared=True))

    def finish(self, winner: Candidate) -> Any:
        self._keep_those_of(winner.stages)
        X, y = self._rows_after(self._ahead)
        parts = [fitted.estimator for fitted in self._ahead]
        self._ahead = []
        has_twin = bool(self._translator.ending(winner).parts)
        for stage in winner.stages[len(parts) :]:
            if has_twin and type(stage.estimator) in FORESTS:
                estimator = stage.make()
                grow(estimator, X, y, self._cores)
            else:
                _, estimator, X, y = self._fit(stage, X, y)
            parts.append(estimator)
        return assembled(self._estimator, winner, parts)

    def _keep_those_of(self, stages: Sequence[Stage]) -> None:
        for depth, fitted in enumerate(self._ahead):
            if depth == len(stages) or fitted.stage is not stages[depth]:
                del self._ahead[depth:]
                return

    def _rows_after(self, steps: list[_Fitted]) -> tuple[Any, Any]:
        last = steps[-1] if steps else self._all_rows
        return last.X, last.y

    def _fit(self, stage: Stage, X: Any, y: Any, *, is_shared: bool = False) -> _Fitted:
        """If `X` `is_shared`, the stage gets a copy."""
        estimator, cells = stage.make(), X
        if self._translator.allows_shortcuts(stage):
            [cells] = as_arrays(estimator, [X])
        is_read = cells is not X
        if is_shared and not is_read:
            cells = _exact_copy(X)
        training = Training(cells, y, stage.own(self._all_rows.params))
        X_after, y_after = fit_stage(stage, estimator, training)
        if is_read:
            name_columns(estimator, X)
        return _Fitted(stage, estimator, X_after, y_after)


def _exact_copy(table: Any) -> Any:
    """pandas' own copy can have another layout, which would change the last bits of a fit."""
    return pickle.loads(pickle.dumps(table)) if hasattr(table, "iloc") else copied(table)


def shared_steps(candidates: Sequence[Candidate]) -> list[Stage]:
    """The steps that all the candidates start with."""
    shared = []
    for stages in zip(*(candidate.stages[:-1] for candidate in candidates), strict=False):
        if len(set(stages)) > 1:
            break
        shared.append(stages[0])
    return shared
