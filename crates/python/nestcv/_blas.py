"""Keeps BLAS and OpenMP to one thread in the Python fits that more threads only slow down.

NumPy and SciPy each bring a BLAS, whose idle threads spin. An iterative solver goes back and forth
between the two with little work for either, so their threads fight for the cores.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import lru_cache
from math import prod
from typing import Any

from scipy.sparse import issparse
from sklearn.pipeline import Pipeline
from threadpoolctl import ThreadpoolController

from ._stages import parts_of

#: Up to this many cells, a product with the table takes less than a millisecond on one core.
_FEW_CELLS = 1_000_000
#: These too make many small calls, whose threads would spin on the cores of the next native fits.
_IMPUTERS = ("IterativeImputer", "KNNImputer")


def blas_threads_for(estimator: Any, X: Any) -> AbstractContextManager[None]:
    """Goes around the fit of `estimator` to `X`. Only the shape decides, never a timing."""
    return one_blas_thread_if_small(X) if _is_linear(estimator) else nullcontext()


def one_blas_thread_if_small(X: Any) -> AbstractContextManager[None]:
    """Goes around any work on `X` that is to leave no thread spinning."""
    return _LIMIT.held() if is_small(X) else nullcontext()


def is_small(X: Any) -> bool:
    # Documents have no shape, and will become a sparse table.
    return issparse(X) or prod(getattr(X, "shape", ())) < _FEW_CELLS


def _is_linear(estimator: Any) -> bool:
    """Whether it is a linear model, or fits one as `RFE` and pipelines may."""
    kind = type(estimator)
    if kind.__module__.startswith("sklearn.linear_model") or kind.__name__ in _IMPUTERS:
        return True
    if isinstance(estimator, Pipeline):
        return any(_is_linear(part) for part in parts_of(estimator) if part is not estimator)
    inner = getattr(estimator, "__dict__", {}).get("estimator")
    return inner is not None and _is_linear(inner)


def one_openmp_thread() -> AbstractContextManager[object]:
    """Goes around work of this thread that has just one core to run on."""
    limit: AbstractContextManager[object] = _libraries("openmp", len(sys.modules)).limit(limits=1)
    return limit


@lru_cache(4)
def _libraries(kind: str, modules: int = 0) -> ThreadpoolController:
    """Finding them is slow, so it is done again only for a new count of imported `modules`."""
    return ThreadpoolController().select(user_api=kind)


class _Limit:
    """The limit is the whole process's, so the last of our threads to leave lifts it."""

    def __init__(self) -> None:
        self._lock, self._holders = threading.Lock(), 0
        self._limiter: Any = None

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            if self._holders == 0:
                self._limiter = _libraries("blas").limit(limits=1)
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if self._holders == 0:
                    self._limiter.restore_original_limits()


_LIMIT = _Limit()
