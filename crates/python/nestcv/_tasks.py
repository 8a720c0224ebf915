"""Divides the folds of a search into tasks, and does them here or in joblib's workers."""

import multiprocessing
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from math import ceil, log2
from time import perf_counter
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np
from joblib import wrap_non_picklable_objects
from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel, delayed

from . import _native
from ._blas import one_openmp_thread
from ._fold import Walk
from ._ladders import ladder_key
from ._rows import is_pairwise
from ._stages import Candidate
from ._translate import Trace
from ._work import Fit, Fold, Started, Task, Work

T = TypeVar("T")

#: Workers must save this many seconds to be worth sending tasks to. If they have yet to start, and
#: to import scikit-learn, that takes two seconds, which the five or ten searches of a script share.
_WORTH_SENDING, _WORTH_STARTING = 0.02, 0.3
#: The seconds that it takes to send a task, and to unpack it.
_SENDING = 0.004
#: The last tasks are divided until each worker has this many, so that all end at about one time.
_LAST_TASKS_EACH = 4
#: Python prepares no further fold while native sweeps hold this many numbers, which take 256 MB.
_MOST_IN_FLIGHT = 2**25
#: A table of fewer cells is sent with each task. joblib would share it through a file, which it
#: then takes 0.1 s to remove.
_LEAST_SHARED_CELLS = 1_000_000

#: The kinds of task that have proved worth sending. A script's later searches need not try one.
_SLOW_KINDS: set[Hashable] = set()


class Meanwhile(Protocol):
    """Work that this process could do while it waits for the last fits."""

    def __call__(self, *, may_guess: bool) -> None:
        """If it `may_guess`, a core is idle for as long as a fold takes, so waste costs little."""


class Cores(NamedTuple):
    #: joblib's workers, for Python's fits.
    workers: int
    #: The threads for native fits in this process, where 0 means one for each core.
    threads: int
    pre_dispatch: int | str = "2*n_jobs"


class Tasks(Generic[T]):
    """Fits candidates on folds. `judge` makes a small result of each fit, where it was fitted."""

    def __init__(
        self,
        work: Work,
        candidates: Sequence[Candidate],
        judge: Callable[[Fold, Fit], T],
        cores: Cores,
    ) -> None:
        self._work, self._judge, self._cores = work, judge, cores
        self.trace = Trace()
        groups: dict[Hashable, list[Candidate]] = {}
        self._learners_have_twins = True
        for candidate in candidates:
            start = work.translator.ending(candidate).start
            self._learners_have_twins &= start < len(candidate.stages)
            first = None if start == 0 else ladder_key(candidate.stages[0], {})
            groups.setdefault(first, []).append(candidate)
        self._groups = [
            (group, key is not None and is_pairwise(group[0].stages[0].make()))
            for key, group in groups.items()
        ]

    def run(self, folds: Sequence[Fold], meanwhile: Meanwhile | None = None) -> Iterator[T]:
        """The result of every candidate on every fold, in no stated order."""
        # Candidates that share nothing are thus fitted in scikit-learn's order.
        tasks = [Task(fold, *group) for group in self._groups for fold in folds]
        workers = self._cores.workers
        # With few fits, a task that is tried here would hold up all the workers.
        is_few = sum(len(task.candidates) for task in tasks) < _LAST_TASKS_EACH * workers
        if workers == 1:
            with _Runner(self._work, self._judge, self._cores.threads, self.trace) as runner:
                yield from runner.finish(tasks, meanwhile)
        elif not self._learners_have_twins or is_few:
            yield from self._in_workers(self._evened_out(tasks), meanwhile)
        elif self._kind(tasks[0]) in _SLOW_KINDS and _workers_are_running():
            yield from self._in_workers(tasks, meanwhile)
        else:
            yield from self._natively_if_possible(tasks[0], tasks[1:], meanwhile)

    def _kind(self, task: Task) -> Hashable:
        """Equal for tasks that take about as long, such as those of a script's outer folds."""
        stages = {stage for candidate in task.candidates for stage in candidate.stages}
        width = getattr(self._work.X, "shape", ())[1:]
        return tuple(sorted(it.name for it in stages)), round(log2(len(task.fold.train) + 1)), width

    def _natively_if_possible(
        self, first: Task, rest: list[Task], meanwhile: Meanwhile | None
    ) -> Iterator[T]:
        """Native fits use threads here. The first task shows what else there is for workers."""
        postponed: list[Task] = []
        workers, threads = self._cores.workers, self._cores.threads
        with _Runner(self._work, self._judge, threads, self.trace, postponed) as runner:
            start = perf_counter()
            yield from runner.start(first)
            saved = _saved(perf_counter() - start, len(rest) + 1, workers, bool(meanwhile))
            if postponed:
                postponed += rest
                yield from runner.finish([])
            elif len(rest) > 1 and saved > (
                _WORTH_SENDING if _workers_are_running() else _WORTH_STARTING
            ):
                _SLOW_KINDS.add(self._kind(first))
                yield from self._in_workers(rest, meanwhile)
                yield from runner.finish([])
            else:
                yield from runner.finish(rest, meanwhile)
        if postponed:
            yield from self._in_workers(self._evened_out(postponed), meanwhile)

    def _evened_out(self, tasks: list[Task]) -> list[Task]:
        """Divides the last tasks, at the price of fitting their steps again for each share."""
        workers = self._cores.workers
        count = min(len(tasks) % workers or workers, len(tasks))
        shares = ceil(_LAST_TASKS_EACH * workers / count)
        return tasks[:-count] + [part for task in tasks[-count:] for part in _divided(task, shares)]

    def _in_workers(self, tasks: list[Task], meanwhile: Meanwhile | None) -> Iterator[T]:
        workers = self._cores.workers
        streams = get_active_backend()[0].supports_return_generator
        parallel = Parallel(
            workers,
            pre_dispatch=self._cores.pre_dispatch,
            return_as="generator" if streams else "list",
        )
        threads = max(workers // len(tasks), 1)
        do = partial(_do_in_worker, self._work, self._judge)
        if _is_loky() and _is_small(self._work.X):
            # joblib cannot see the arrays inside. Another `max_nbytes` would restart its workers.
            do = wrap_non_picklable_objects(do, keep_wrapper=False)
        calls = (delayed(do)(task, threads) for task in tasks)
        outcomes = iter(parallel(calls))
        for left in range(len(tasks), 0, -1):
            if meanwhile and streams and left == len(tasks) % workers:
                # The tasks that are left are too few for the workers.
                try:
                    with one_openmp_thread():
                        meanwhile(may_guess=tasks[-1].share is None)
                except KeyboardInterrupt as interrupt:
                    # joblib stops its workers only for an exception that passes through it.
                    outcomes.throw(interrupt)
            results, trace = next(outcomes)
            self.trace.add(trace)
            yield from results
        # joblib tidies up when it is asked for more.
        next(outcomes, None)


def _saved(seconds: float, tasks: int, workers: int, has_refit: bool) -> float:
    """What workers save on tasks of this many `seconds`. An idle core hides the refit's steps."""
    rounds = ceil(tasks / workers)
    hidden = 1 if has_refit and tasks % workers else 0
    return seconds * (tasks + hidden - rounds) - _SENDING * rounds


def _is_loky() -> bool:
    return type(get_active_backend()[0]).__name__ == "LokyBackend"


def _is_small(X: Any) -> bool:
    cells = getattr(X, "size", None)
    return isinstance(cells, int | np.integer) and int(cells) < _LEAST_SHARED_CELLS


def _workers_are_running() -> bool:
    if not _is_loky():
        return True
    return any(child.name.startswith("Loky") for child in multiprocessing.active_children())


def _divided(task: Task, shares: int) -> list[Task]:
    """Keeps each ladder in one share, and candidates with the same steps in as few as it can."""
    units: dict[Hashable, list[int]] = {}
    for candidate in sorted(task.candidates, key=lambda it: [s.number for s in it.stages[:-1]]):
        key = tuple(ladder_key(stage, task.fold.params) for stage in candidate.stages)
        units.setdefault(key, []).append(candidate.position)
    positions: dict[int, set[int]] = {}
    for index, unit in enumerate(units.values()):
        positions.setdefault(index * shares // len(units), set()).update(unit)
    if len(positions) == 1:
        return [task]
    return [task._replace(share=share) for share in positions.values()]


def _do_in_worker(
    work: Work, judge: Callable[[Fold, Fit], T], task: Task, threads: int
) -> tuple[list[T], Trace]:
    trace = Trace()
    with _Runner(work, judge, threads, trace) as runner:
        return list(runner.finish([task])), trace


class _Runner(Generic[T]):
    """Does tasks in this process. Python goes on to the next while Rust sweeps the last ones."""

    def __init__(
        self,
        work: Work,
        judge: Callable[[Fold, Fit], T],
        threads: int,
        trace: Trace,
        postponed: list[Task] | None = None,
    ) -> None:
        self._work, self._judge, self._threads, self._trace = work, judge, threads, trace
        self._postponed = postponed
        self._sweeper: _native.Sweeper | None = None
        self._in_flight: deque[tuple[Fold, Started]] = deque()

    def __enter__(self) -> "_Runner[T]":
        return self

    def __exit__(self, *raised: object) -> None:
        if self._sweeper is not None:
            self._sweeper.cancel()

    def start(self, task: Task) -> Iterator[T]:
        """Does a task's Python work, and gives what results it need not wait for."""
        walk = Walk(self._work, task, self._started_sweeper, self._trace, self._postponed)
        return self._judged(task.fold, walk.fits())

    def finish(self, tasks: Iterable[Task], meanwhile: Meanwhile | None = None) -> Iterator[T]:
        """The results of `tasks`, and the rest of those of any that was started before."""
        for task in tasks:
            yield from self.start(task)
        if meanwhile and self._in_flight:
            meanwhile(may_guess=False)
        while self._in_flight:
            yield from self._finish_oldest()

    def _started_sweeper(self) -> _native.Sweeper:
        if self._sweeper is None:
            self._sweeper = _native.Sweeper(self._threads)
        return self._sweeper

    def _judged(self, fold: Fold, fits: Iterable[Fit | Started]) -> Iterator[T]:
        for fit in fits:
            if isinstance(fit, Fit):
                yield self._judge(fold, fit)
                continue
            self._in_flight.append((fold, fit))
            while self._is_full():
                yield from self._finish_oldest()

    def _is_full(self) -> bool:
        # With one thread, Python must wait its turn.
        most = 0 if self._threads == 1 else 2 * self._started_sweeper().threads
        held = sum(started.size for _, started in self._in_flight)
        return len(self._in_flight) > most or held > _MOST_IN_FLIGHT

    def _finish_oldest(self) -> Iterator[T]:
        fold, started = self._in_flight.popleft()
        return self._judged(fold, started.fits)
