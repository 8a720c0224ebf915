"""Settles how the candidates of a nested run are fitted, and by how many threads or workers."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

from joblib import effective_n_jobs

from . import _native
from ._contents import external_table
from ._convergence import watching_convergence
from ._data import NotNative, Table, Target
from ._objects import Objects, described
from ._outputs import Needs
from ._own_splits import notes_on_own_splits
from ._parallel import Cores, cluster_workers, dispatch, on_cluster, threads
from ._scoring import Metric
from ._simplicity import ordered_settings
from ._stages import taken_apart
from ._translate import PathName, Trace, Translator, veto
from ._twins import Facts
from ._twins.precision import check_precision
from ._twins.sparse import check_sparse

#: Folds that wait for Python's workers at once. Each holds a thread, which only sleeps.
_FOLDS_IN_FLIGHT = 32


class Engine:
    """If every stage of every candidate is native, Rust has the table, with no `objects`."""

    def __init__(
        self,
        estimator: Any,
        grid: list[dict[str, Any]],
        X: Any,
        target: Target,
        metrics: list[Metric],
        tuned: Metric | None,
        *,
        params: dict[str, Any] | None,
        n_jobs: int | None,
        native: bool,
        needs_simplicity: bool,
    ) -> None:
        params = {name: value for name, value in (params or {}).items() if value is not None}
        candidates = taken_apart(estimator, grid, params)
        scorers = metrics if tuned is None else [*metrics, tuned]
        reads_estimator = any(it.reads_estimator for it in scorers)
        facts = Facts.of(
            target,
            needs_probabilities=any(it.needs == Needs.PROBABILITIES for it in metrics),
            needs_decision_function=any(it.needs_decision_function for it in scorers),
            reads_margins=any(it.needs == Needs.MARGINS for it in scorers),
        )
        vetoed = veto(native, target, reads_estimator)

        self._is_remote = on_cluster()
        self._workers = cluster_workers() if self._is_remote else 1
        #: The threads of Rust's loops.
        self.pool = threads(1 if self._is_remote and n_jobs is None else n_jobs)
        self.objects: Objects | None = None
        self._trace = Trace()
        #: Why the run is not all native.
        self.why_not_native = ""
        try:
            # With no metric named, probabilities are nestcv's own, from a calibration.
            of_winners = facts._replace(reports_probabilities=bool(metrics))
            self.candidates = Translator(of_winners, params, vetoed).whole(candidates)
            check_sparse(X, self.candidates)
            self.table = Table.of_numbers(X, target)
            check_precision(self.table.cells, self.candidates)
            return
        except NotNative as why:
            self.why_not_native = str(why)

        ordered = ordered_settings(candidates) if needs_simplicity else [[] for _ in candidates]
        translator = Translator(facts, params, vetoed)
        endings = [translator.ending(candidate).parts for candidate in candidates]
        self._has_twins = any(endings)
        if not self._is_remote:
            self._workers = effective_n_jobs(n_jobs)
            # A scorer that reads estimators runs where they are fitted, so whole folds go out.
            self._is_remote = self._workers > 1 and reads_estimator
            self.pool = 1 if self._is_remote else self.pool
        cores = Cores(1 if self._is_remote else self._workers, threads=self.pool)
        # One thread asks for the folds in one order, which unseeded estimators need to repeat.
        self.pool = 1 if cores.workers == 1 else max(_FOLDS_IN_FLIGHT, cores.workers)
        self.table = external_table(X, target)
        self.objects = Objects(
            estimator,
            candidates,
            X,
            self.table,
            metrics=metrics,
            tuned=tuned,
            params=params,
            native=native,
            cores=cores,
            twins=[parts[-1].name if parts else None for parts in endings],
            ordered=ordered,
        )
        self.candidates = list(map(described, self.objects.estimators, grid, ordered))

    def notes(self, declared: str) -> list[str]:
        """On estimators whose own splits do not keep to the `declared` "groups" or "times"."""
        estimators = [] if self.objects is None else self.objects.estimators
        return notes_on_own_splits(estimators, declared)

    def running(self) -> AbstractContextManager[None]:
        """Goes around the run. A native one leaves the warning filters, which threads share."""
        return nullcontext() if self.objects is None else watching_convergence()

    def dispatcher(self, run: Any) -> Callable[[list[int]], Iterator[list[bytes]]] | None:
        """What has the run's jobs done elsewhere, unless they are to be done here."""
        return partial(self._dispatch, run) if self._is_remote else None

    def _dispatch(self, run: Any, jobs: list[int]) -> Iterator[list[bytes]]:
        work = partial(_run_jobs, pool=self.pool)
        for records, trace in dispatch(work, run, self._workers, jobs):
            self._trace.add(trace)
            yield records

    @property
    def path(self) -> PathName:
        """What ran natively, once the run is over."""
        if self.objects is None:
            return "native"
        trace = self._whole_trace()
        if not trace.any_native and not trace.in_python:
            # Every search was read from a folder.
            return "mixed" if self._has_twins else "python"
        return "mixed" if trace.any_native else "python"

    @property
    def reason(self) -> str | None:
        if self.objects is None:
            return None
        if self.path == "python":
            return self._whole_trace().reason or self.why_not_native
        return (
            self._whole_trace().reason
            or f"each winner was fitted in Python, because {self.why_not_native}"
        )

    def _whole_trace(self) -> Trace:
        if self.objects is not None:
            self._trace.add(self.objects.trace)
        return self._trace


def _run_jobs(run: Any, jobs: list[int], pool: int) -> tuple[list[bytes], Trace]:
    records = _native.run_jobs(run, jobs, pool)
    return records, Trace() if run.objects is None else run.objects.trace
