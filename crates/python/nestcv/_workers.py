"""What joblib's workers cost, and how work is sent to them."""

import multiprocessing
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from time import perf_counter, sleep
from typing import Any, TypeVar

import numpy as np
from joblib import wrap_non_picklable_objects
from joblib.parallel import get_active_backend

T = TypeVar("T")

#: Workers must save this many seconds to be worth sending tasks to. If they have yet to start, and
#: to import scikit-learn, that takes two seconds, which the five or ten searches of a script share.
_WORTH_SENDING, _WORTH_STARTING = 0.02, 0.3
#: The seconds that it takes to send a task, and to unpack it.
SENDING = 0.004
#: A table of fewer cells is sent with each task. joblib would share it through a file, which it
#: then takes 0.1 s to remove.
_LEAST_SHARED_CELLS = 1_000_000


def are_processes() -> bool:
    """Whether they are joblib's usual ones, which stay on this machine from call to call."""
    return type(get_active_backend()[0]).__name__ == "LokyBackend"


def are_running() -> bool:
    if not are_processes():
        return True
    return any(child.name.startswith("Loky") for child in multiprocessing.active_children())


def are_worth(seconds_saved: float) -> bool:
    return seconds_saved > (_WORTH_SENDING if are_running() else _WORTH_STARTING)


def packed(function: Callable[..., T], X: Any) -> Callable[..., T]:
    """`function`, which holds the table `X`, in the form that reaches a worker soonest."""
    cells = getattr(X, "size", None)
    is_small = isinstance(cells, int | np.integer) and int(cells) < _LEAST_SHARED_CELLS
    if not is_small or not are_processes():
        return function
    # joblib cannot see the arrays inside. Another `max_nbytes` would restart its workers.
    pickled = pickle.dumps(wrap_non_picklable_objects(function, keep_wrapper=False))
    return partial(_call_pickled, pickled)


def _call_pickled(function: bytes, *arguments: Any) -> Any:
    return _unpickled(function)(*arguments)


#: A worker unpacks a search's table, and reads its columns, once for all the tasks that it gets.
_unpickled = lru_cache(1)(pickle.loads)


def wait_for(parallel: Any, tasks: int) -> None:
    """Returns soon after this many tasks have ended. joblib itself looks only every 10 ms."""
    # A task that fails is never counted, and beside a long one joblib's delay is nothing.
    deadline = perf_counter() + 0.25
    while parallel.n_completed_tasks < min(tasks, parallel.n_dispatched_tasks):
        if perf_counter() > deadline:
            return
        sleep(0.0005)


@contextmanager
def stopped_on_error(outcomes: Any) -> Iterator[None]:
    """Goes around work that this process does while workers make `outcomes`."""
    try:
        yield
    except BaseException as error:
        # joblib stops its workers only for an exception that passes through it.
        outcomes.throw(error)
        raise
