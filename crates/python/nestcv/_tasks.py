"""Divides the folds of a search into tasks, and does them here or in joblib's workers."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from math import ceil, inf, log2
from time import perf_counter
from typing import Generic, Protocol, TypeVar

from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel, delayed

from . import _native, _workers
from ._blas import one_openmp_thread
from ._fold import Walk
from ._ladders import ladder_key
from ._parallel import Cores
from ._rows import is_pairwise
from ._stages import Candidate
from ._translate import Trace
from ._work import Fit, Fold, Started, Task, Work

T = TypeVar("T")

#: The last tasks are divided until each worker has this many, so that all end at about one time.
_LAST_TASKS_EACH = 4
#: Python prepares no further fold while native sweeps hold this many numbers, which take 256 MB.
_MOST_IN_FLIGHT = 2**25

#: The seconds of Python's work in each kind of task, as the last search found them. A script's
#: later searches need not try a task that is known to be slow.
_SECONDS: dict[Hashable, float] = {}


class Meanwhile(Protocol):
    """Work that this process could do while it waits for the last fits."""

    def __call__(self, *, may_guess: bool) -> None:
        """If it `may_guess`, enough fits are left to hide one more, so waste costs little."""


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
            (group, key is not None and is_pairwise(group[0].stages[0].unfitted))
            for key, group in groups.items()
        ]

    def run(self, folds: Sequence[Fold], meanwhile: Meanwhile | None = None) -> Iterator[T]:
        """The result of every candidate on every fold, in no stated order."""
        workers = self._cores.workers
        # Candidates that share nothing are thus fitted in scikit-learn's order.
        tasks = [Task(fold, *group) for group in self._groups for fold in folds]
        if workers > 1:
            # Whole folds show early which candidate is likely to win.
            tasks.sort(key=lambda task: task.fold.position)
        # With few fits, a task that is tried here would hold up all the workers.
        is_few = sum(len(task.candidates) for task in tasks) < _LAST_TASKS_EACH * workers
        if workers == 1:
            with _Runner(self._work, self._judge, self._cores.threads, self.trace) as runner:
                yield from runner.finish(tasks, meanwhile)
        elif not self._learners_have_twins or is_few:
            yield from self._in_workers(self._evened_out(tasks), meanwhile)
        elif _workers.are_running() and self._is_worth_sending(tasks, bool(meanwhile)):
            yield from self._in_workers(tasks, meanwhile)
        else:
            yield from self._natively_if_possible(tasks, meanwhile)

    def _kind(self, task: Task) -> Hashable:
        """Equal for tasks that take about as long, such as those of a script's outer folds."""
        stages = {stage for candidate in task.candidates for stage in candidate.stages}
        width = getattr(self._work.X, "shape", ())[1:]
        return tuple(sorted(it.name for it in stages)), round(log2(len(task.fold.train) + 1)), width

    def _is_worth_sending(self, tasks: list[Task], has_refit: bool) -> bool:
        """Whether workers save time, by what is known. An idle core hides the refit's steps."""
        seconds, workers = _SECONDS.get(self._kind(tasks[0]), 0), self._cores.workers
        rounds = ceil(len(tasks) / workers)
        hidden = 1 if has_refit and len(tasks) % workers else 0
        saved = seconds * (len(tasks) + hidden - rounds) - _workers.SENDING * rounds
        return _workers.are_worth(saved)

    def _natively_if_possible(self, tasks: list[Task], meanwhile: Meanwhile | None) -> Iterator[T]:
        """Native fits use threads here. The first task shows what else there is for workers."""
        postponed: list[Task] = []
        first, *rest = tasks
        with _Runner(self._work, self._judge, self._cores.threads, self.trace, postponed) as runner:
            yield from runner.start(first)
            _SECONDS[self._kind(first)] = runner.python_seconds
            if postponed:
                postponed += rest
                yield from runner.finish([])
            elif len(rest) > 1 and self._is_worth_sending(tasks, bool(meanwhile)):
                yield from runner.finish([])
                yield from self._in_workers(rest, meanwhile)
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
        do = _workers.packed(partial(_do_in_worker, self._work, self._judge), self._work.X)
        calls = (delayed(do)(task, threads) for task in tasks)
        outcomes = iter(parallel(calls))
        left_at_refit, may_guess = _time_for_refit(tasks, workers)
        least_seconds = inf
        for left in range(len(tasks), 0, -1):
            if streams:
                with _workers.stopped_on_error(outcomes):
                    if meanwhile and left == left_at_refit:
                        with one_openmp_thread():
                            meanwhile(may_guess=may_guess)
                    # Only the results that the refit or the caller is waiting for are urgent.
                    left_then = left_at_refit if meanwhile and left > left_at_refit else 0
                    if left - left_then <= workers:
                        _workers.wait_for(parallel, len(tasks) - left_then)
            results, trace, seconds = next(outcomes)
            least_seconds = min(least_seconds, seconds)
            self.trace.add(trace)
            yield from results
        # joblib tidies up when it is asked for more.
        next(outcomes, None)
        # A first task also pays for reading the table, and for what libraries load on first use.
        _SECONDS[self._kind(tasks[0])] = least_seconds


def _time_for_refit(tasks: list[Task], workers: int) -> tuple[int, bool]:
    """How many tasks are left when the refit is to begin, and whether it may guess the winner."""
    of_last_fold = sum(task.fold is tasks[-1].fold for task in tasks)
    # Even if no core is idle, a refit that shares one ends sooner than one that starts late.
    if of_last_fold >= 2 * workers:
        return of_last_fold, True
    return len(tasks) % workers or workers, tasks[-1].share is None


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
) -> tuple[list[T], Trace, float]:
    trace = Trace()
    with _Runner(work, judge, threads, trace) as runner:
        return list(runner.finish([task])), trace, runner.python_seconds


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
        #: The time that it has spent on tasks, other than in waiting for their native sweeps.
        self.python_seconds = 0.0

    def __enter__(self) -> "_Runner[T]":
        return self

    def __exit__(self, *raised: object) -> None:
        if self._sweeper is not None:
            self._sweeper.cancel()

    def start(self, task: Task) -> Iterator[T]:
        """Does a task's Python work, and gives what results it need not wait for."""
        start = perf_counter()
        walk = Walk(self._work, task, self._started_sweeper, self._trace, self._postponed)
        yield from self._judged(task.fold, walk.fits())
        self.python_seconds += perf_counter() - start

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
            start = perf_counter()
            while self._is_full():
                yield from self._finish_oldest()
            self.python_seconds -= perf_counter() - start

    def _is_full(self) -> bool:
        # With one thread, Python must wait its turn.
        most = 0 if self._threads == 1 else 2 * self._started_sweeper().threads
        held = sum(started.size for _, started in self._in_flight)
        return len(self._in_flight) > most or held > _MOST_IN_FLIGHT

    def _finish_oldest(self) -> Iterator[T]:
        fold, started = self._in_flight.popleft()
        return self._judged(fold, started.fits)
