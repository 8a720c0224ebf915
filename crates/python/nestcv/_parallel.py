"""How many threads and processes to use, and how jobs get to a cluster."""

import multiprocessing
import os
import warnings
from collections.abc import Callable, Iterator
from numbers import Integral
from typing import Any, NamedTuple, TypeVar

from joblib import cpu_count, effective_n_jobs
from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel, delayed

from ._data import refusal

T = TypeVar("T")

#: Each task plans the run afresh, so short jobs are sent together in about this many tasks.
_TASKS = 64


class Cores(NamedTuple):
    #: joblib's workers, for Python's fits.
    workers: int
    #: The threads for native fits in this process, where 0 means one for each core.
    threads: int
    pre_dispatch: int | str = "2*n_jobs"


def threads(n_jobs: int | None) -> int:
    """The threads of a native run, where 0 means one for each core."""
    if n_jobs is None:
        n_jobs = get_active_backend()[1] or -1
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise refusal(
            "invalid-setting", f"n_jobs is {n_jobs!r}", "use a count, or -1 for all cores"
        )
    count = int(n_jobs)
    if count > 0:
        return 1 if count == 1 else min(count, int(cpu_count()))
    share = _share_of_worker()
    if count == -1:
        return share or 0
    return max((share or int(cpu_count())) + 1 + count, 1)


def _share_of_worker() -> int | None:
    """The cores that belong to this worker of joblib or Dask, or None outside a worker."""
    depth = get_active_backend()[0].nesting_level or 0
    # This is how loky and Dask tell their processes.
    told = os.environ.get("OMP_NUM_THREADS", "")
    if multiprocessing.parent_process() is not None and told.isdigit() and depth <= 1:
        return int(told)
    # The threading and multiprocessing backends do not say how many other workers there are.
    return 1 if depth > 0 else None


def on_cluster() -> bool:
    """Whether the active joblib backend is other than its own threads and processes."""
    return type(get_active_backend()[0]).__module__ != "joblib._parallel_backends"


def cluster_workers() -> int:
    """At least two, since joblib would run the jobs of one worker here."""
    return max(int(effective_n_jobs(-1)), 2)


def dispatch(
    work: Callable[[Any, list[int]], T], run: Any, workers: int, jobs: list[int]
) -> Iterator[T]:
    """Has joblib do `work` on shares of these jobs, and yields what each gives as it ends."""
    backend = get_active_backend()[0]
    if client := getattr(backend, "client", None):
        # As the result of a task, the data reaches each Dask worker once, and can be sent again
        # if its holder dies. Data that joblib scatters is lost with its holder.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            run = client.submit(_identity, run, pure=False)
    tasks = min(len(jobs), max(_TASKS, 4 * workers))
    return_as = "generator_unordered" if backend.supports_return_generator else "list"
    parallel = Parallel(workers, batch_size=1, return_as=return_as)
    yield from parallel(delayed(_do)(work, run, jobs[task::tasks]) for task in range(tasks))


def _do(work: Callable[[Any, list[int]], T], run: Any, jobs: list[int]) -> T:
    # If a cluster has just one thread, joblib does the tasks here, and Dask resolves no future.
    return work(run.result() if hasattr(run, "result") else run, jobs)


def _identity(run: Any) -> Any:
    return run
