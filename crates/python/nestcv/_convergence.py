"""Tells whether a Python estimator converged, which it says only by a `ConvergenceWarning`."""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from sklearn.exceptions import ConvergenceWarning


class _CurrentFit(threading.local):
    """Warning filters are shared by all threads, so each thread keeps its own record."""

    is_running = False
    converged = True


_current = _CurrentFit()


def converges(fit: Callable[[], object]) -> bool:
    """Runs `fit`, and says whether it did so with no `ConvergenceWarning`."""
    _current.is_running, _current.converged = True, True
    try:
        with watching_convergence():
            fit()
    finally:
        _current.is_running = False
    return _current.converged


@contextmanager
def watching_convergence() -> Iterator[None]:
    """Passes those warnings to `converges`, even if the user has silenced them.

    It also goes around a whole run: a thread whose fit ends puts back the filters that it found,
    and those must still serve the fits of the other threads.
    """
    with warnings.catch_warnings(action="always", category=ConvergenceWarning):
        show = warnings.showwarning

        def divert(message: Warning | str, category: type[Warning], *rest: Any) -> None:
            if _current.is_running and issubclass(category, ConvergenceWarning):
                _current.converged = False
            else:
                show(message, category, *rest)

        warnings.showwarning = divert  # type: ignore[assignment]
        yield
