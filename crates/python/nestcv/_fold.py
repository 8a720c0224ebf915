"""Fits candidates on one fold, with whatever they have in common done once.

Candidates that start with the same steps form a tree, which is walked from its root. A Python step
is fitted once, on the training rows, for all the candidates under it. Those whose remaining stages
all have twins go to Rust as soon as the steps have given a table of numbers.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from time import perf_counter
from typing import Any, TypeVar

from scipy.sparse import issparse
from sklearn.compose import ColumnTransformer

from . import _native
from ._blas import blas_threads_for
from ._columns import (
    as_arrays,
    column_transformed,
    gives_arrays,
    reads_arrays,
    rows_as_arrays,
    stacked,
)
from ._convergence import converges
from ._data import Array, NotNative
from ._direct import transformed
from ._direct.samplers import resampled
from ._frame_reader import FrameReader
from ._handover import Handover
from ._ladders import ladders, prepare, read_once, rung
from ._rows import copied, is_table, kernel_of, rows_of
from ._settings import is_stock
from ._stages import Candidate, Role, Stage, assembled
from ._training import Training, fit_stage
from ._translate import Trace
from ._twins import Part
from ._twins.precision import check_precision
from ._twins.sparse import is_nearly_dense, stays_sparse
from ._work import Fit, Started, Task, Work

T = TypeVar("T")

#: Stands for a fold's rows before a `ColumnTransformer`, whose shortcut reads them from the frame.
_UNCUT = object()


@dataclass(frozen=True)
class _Node:
    """A fold, after some steps."""

    X: Any
    y: Any
    held_out: list[Any]
    steps: tuple[Any, ...] = ()
    #: The time of those steps, for each candidate that shares them.
    seconds: float = 0.0
    converged: bool = True
    #: Why the native sweep from here failed, for the candidates that are now to do without it.
    failure: str | None = None


class Walk:
    """Does one task. Every estimator gets its own copy of what it reads, and may change it.

    If there is a list of `postponed` tasks, it fits no Python learner but adds them to the list.
    """

    def __init__(
        self,
        work: Work,
        task: Task,
        sweeper: Callable[[], _native.Sweeper],
        trace: Trace,
        postponed: list[Task] | None,
    ) -> None:
        self._work, self._task, self._sweeper = work, task, sweeper
        self._trace, self._postponed = trace, postponed

    def fits(self) -> Iterator[Fit | Started]:
        fold, candidates = self._task.fold, self._task.candidates
        if all(type(it.stages[0].estimator) is ColumnTransformer for it in candidates):
            return self._descend(_Node(_UNCUT, copied(fold.y), []), candidates)
        return self._descend(self._root_of_arrays() or self._root(), candidates)

    def _root_of_arrays(self) -> _Node | None:
        """The fold cut from a frame that is read once, if no first step needs it as a frame."""
        translator, fold, candidates = self._work.translator, self._task.fold, self._task.candidates
        if not all(translator.ending(candidate).parts for candidate in candidates):
            return None
        for stage in {candidate.stages[0] for candidate in candidates}:
            if not translator.allows_shortcuts(stage) or not reads_arrays(stage.estimator):
                return None
        tables = rows_as_arrays(self._work.reader, [fold.train, *fold.held_out])
        return None if tables is None else _Node(tables[0], copied(fold.y), tables[1:])

    def _root(self) -> _Node:
        X, fold = self._work.X, self._task.fold
        all_rows = [fold.train, *fold.held_out]
        if self._task.is_pairwise:
            train, *held_out = (kernel_of(X, rows, fold.train) for rows in all_rows)
        else:
            train, *held_out = (rows_of(X, rows) for rows in all_rows)
        return _Node(train, copied(fold.y), held_out)

    def _lend(self, value: Any) -> Any:
        return copied(value) if len(self._task.candidates) > 1 else value

    def _is_mine(self, node: _Node, candidate: Candidate) -> bool:
        # Only one worker sees a native sweep fail, so it must redo all that failed.
        share = self._task.share
        return share is None or node.failure is not None or candidate.position in share

    def _descend(self, node: _Node, candidates: list[Candidate]) -> Iterator[Fit | Started]:
        depth = len(node.steps)
        native, handover, obstacle = self._ready_for_rust(node, candidates)
        if handover and self._is_mine(node, native[0]):
            yield self._start(node, native, handover)

        taken = {candidate.position for candidate in native}
        users: dict[Stage, list[Candidate]] = {}
        for candidate in candidates:
            if candidate.position not in taken:
                stage, ending = candidate.stages[depth], self._work.translator.ending(candidate)
                users.setdefault(stage, []).append(candidate)
                if not self._task.was_postponed:
                    why = ending.why if ending.why and ending.start > depth else obstacle
                    self._trace.ran_in_python(stage, why)
        if self._postponed is not None:
            learners = [stage for stage in users if stage.role is Role.LEARNER]
            if later := [candidate for stage in learners for candidate in users.pop(stage)]:
                self._postponed.append(self._task._replace(candidates=later, was_postponed=True))

        groups = [[stage] for stage in users]
        if not self._work.whole_estimators:
            groups = ladders(users, self._task.fold.params)
        for ladder in groups:
            under = [candidate for stage in ladder for candidate in users[stage]]
            owners = under[:1] if ladder[0].role is Role.LEARNER else under
            if any(self._is_mine(node, candidate) for candidate in owners):
                yield from self._climb(node, {stage: users[stage] for stage in ladder})

    def _ready_for_rust(
        self, node: _Node, candidates: list[Candidate]
    ) -> tuple[list[Candidate], Handover | None, str]:
        """The candidates that are native from here on, their fold, and what stops any others."""
        work, depth = self._work, len(node.steps)
        ready = [it for it in candidates if work.translator.ending(it).start <= depth]
        if not ready or work.target is None or node.failure or self._task.was_postponed:
            return [], None, node.failure or ""
        handover, obstacle = None, "X is sparse"
        if issparse(node.X):
            ready = [it for it in ready if it.stages[depth].takes_sparse]
            if not is_nearly_dense(node.X):
                ready = [it for it in ready if stays_sparse(self._rest(node, it))]
        try:
            if ready:
                handover = Handover(node.X, node.y, node.held_out, work.target)
                check_precision(handover.train, (self._rest(node, it) for it in ready))
        except NotNative as why:
            obstacle, ready = str(why), []
        if depth > 0:
            obstacle = f"after {candidates[0].stages[depth - 1].name}, {obstacle}"
        return ready, handover if ready else None, obstacle

    def _rest(self, node: _Node, candidate: Candidate) -> list[Part]:
        """The twins of the stages that are left."""
        ending = self._work.translator.ending(candidate)
        return ending.parts[len(node.steps) - ending.start :]

    def _start(self, node: _Node, candidates: list[Candidate], handover: Handover) -> Started:
        work, start = self._work, perf_counter()
        endings = [self._rest(node, candidate) for candidate in candidates]
        outcomes = handover.sweep(self._sweeper(), endings, work.needs)

        def fits() -> Iterator[Fit | Started]:
            failed: dict[str, list[Candidate]] = {}
            for index, outputs in outcomes:
                if isinstance(outputs, str):
                    failed.setdefault(outputs, []).append(candidates[index])
                    continue
                self._trace.any_native = True
                seconds = node.seconds + (perf_counter() - start) / len(candidates)
                converged = node.converged and outputs[0].converged
                yield Fit(candidates[index].position, seconds, converged, outputs=outputs)
            # The user's own objects either manage, or raise the error that the user expects.
            for why in sorted(failed):
                again = sorted(failed[why], key=lambda candidate: candidate.position)
                yield from self._descend(replace(node, failure=why), again)

        return Started(handover.size(len(candidates)), fits())

    def _climb(self, node: _Node, ladder: dict[Stage, list[Candidate]]) -> Iterator[Fit | Started]:
        """Fits the first stage of a ladder, and carries on from each of its rungs."""
        top = next(iter(ladder))
        start = perf_counter()
        after = None
        if self._work.translator.allows_shortcuts(top) and is_stock(top.estimator):
            X, *held_out = as_arrays(top.estimator, [node.X, *node.held_out])
            node = replace(node, X=X, held_out=held_out)
            if len(ladder) == 1:
                after = self._shortcut(top.unfitted, node, ladder[top])
        elif top.role is Role.SAMPLER:
            after = self._resampled(top, node, ladder[top])
        if after:
            seconds = node.seconds + (perf_counter() - start) / len(ladder[top])
            yield from self._descend(replace(after, seconds=seconds), ladder[top])
            return
        if node.X is _UNCUT:
            node = self._root()
        if not self._work.whole_estimators:
            X, *held_out = read_once(top, [node.X, *node.held_out], self._task.fold.params)
            node = replace(node, X=X, held_out=held_out)
        # An invalid name of a setting is an error of the whole search, as in scikit-learn.
        estimator = top.make()
        if len(ladder) > 1:
            prepare(estimator, top)
        try:
            fitted = self._fit(top, estimator, node, transforms=len(ladder) == 1)
        except Exception as error:
            if len(ladder) == 1:
                for candidate in ladder[top]:
                    if top.role is Role.LEARNER or self._is_mine(node, candidate):
                        yield Fit(candidate.position, perf_counter() - start, error=error)
                return
            for stage, candidates in ladder.items():
                yield from self._climb(node, {stage: candidates})
            return
        seconds = (perf_counter() - start) / sum(map(len, ladder.values()))
        fitted = replace(fitted, seconds=node.seconds + seconds)

        for stage, candidates in ladder.items():
            if stage.role is Role.LEARNER:
                model = estimator if stage is top else rung(estimator, stage)
                yield from (self._finished(fitted, it, model) for it in candidates)
                continue
            try:
                step = estimator if stage is top else rung(estimator, stage)
                train = fitted.X if len(ladder) == 1 else step.transform(self._lend(node.X))
                after = self._after(replace(fitted, X=train), stage, step)
            except Exception:
                yield from self._each_whole(node, candidates)
            else:
                yield from self._descend(after, candidates)

    def _shortcut(self, step: Any, node: _Node, candidates: list[Candidate]) -> _Node | None:
        """The fold after a step, if that can be had without fitting the step itself."""
        # Another library's learner gets its numbers from the user's own steps.
        is_direct = all(self._work.translator.ending(it).parts for it in candidates)

        def transform() -> list[Any]:
            if type(step) is ColumnTransformer:
                return column_transformed(step, *self._frame(node), node.y, is_direct=is_direct)
            if not is_direct or not gives_arrays(step):
                raise NotNative("the step itself must be fitted")
            with blas_threads_for(step, node.X):
                return transformed(step, [node.X, *node.held_out])

        try:
            (X, *held_out), converged = self._watched(transform)
        except Exception:
            return None
        after = replace(node, X=X, held_out=held_out, steps=(*node.steps, step))
        return replace(after, converged=node.converged and converged)

    def _resampled(self, stage: Stage, node: _Node, candidates: list[Candidate]) -> _Node | None:
        """The fold after a sampler, if only twins follow it, which do not mind what holds `y`."""
        work, steps = self._work, (*node.steps, stage.unfitted)
        is_last = all(work.translator.ending(it).start == len(steps) for it in candidates)
        if not is_last or work.target is None or stage.own(self._task.fold.params):
            return None
        try:
            X, y = resampled(stage, self._lend(node.X), node.y, work.target.classes)
        except Exception:
            return None
        return replace(node, X=X, y=y, steps=steps)

    def _frame(self, node: _Node) -> tuple[FrameReader, list[Array]]:
        """A frame that has the node's tables, and the rows of each."""
        if node.steps:
            return stacked([node.X, *node.held_out])
        return self._work.reader, [self._task.fold.train, *self._task.fold.held_out]

    def _fit(self, stage: Stage, estimator: Any, node: _Node, *, transforms: bool) -> _Node:
        """Fits as a pipeline does. The training rows are then as a step leaves them."""
        rows = Training(self._lend(node.X), self._lend(node.y), stage.own(self._task.fold.params))
        fit = partial(fit_stage, stage, estimator, rows, transforms=transforms)
        (X, y), converged = self._watched(fit)
        return replace(node, X=X, y=y, converged=node.converged and converged)

    def _watched(self, fit: Callable[[], T]) -> tuple[T, bool]:
        """What `fit` gives, and whether it converged. Unless that is recorded, it warns instead."""
        if not self._work.records_convergence:
            return fit(), True
        outcome: list[T] = []
        converged = converges(lambda: outcome.append(fit()))
        return outcome[0], converged

    def _after(self, node: _Node, stage: Stage, step: Any) -> _Node:
        """Applies a fitted step to the held-out rows. A sampler leaves those as they are."""
        held_out = node.held_out
        if stage.role is Role.TRANSFORMER and not self._work.whole_estimators:
            held_out = [step.transform(self._lend(table)) for table in held_out]
        if not is_table(node.X):
            # What cannot be copied, such as a generator, cannot be shared.
            self._lend(node.X)
        return replace(node, held_out=held_out, steps=(*node.steps, step))

    def _each_whole(self, node: _Node, candidates: list[Candidate]) -> Iterator[Fit | Started]:
        """Starts afresh, so that what went wrong does so just where it would in a pipeline."""
        for position, params, stages in candidates:
            whole = Stage(stages[0].number, "", Role.LEARNER, self._work.estimator, params)
            alone = Candidate(position, params, (whole,))
            if self._is_mine(node, alone):
                yield from self._climb(self._root(), {whole: [alone]})

    def _finished(self, node: _Node, candidate: Candidate, learner: Any) -> Fit:
        model = learner
        if self._work.whole_estimators:
            model = assembled(self._work.estimator, candidate, [*node.steps, learner])
        tables = tuple(self._lend(table) for table in node.held_out)
        fit = Fit(candidate.position, node.seconds, node.converged, model=model, tables=tables)
        return fit._replace(is_shared=len(self._task.candidates) > 1)
