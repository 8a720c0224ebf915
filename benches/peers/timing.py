"""The timing rule, which is the one that the Rust side uses."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import psutil
from joblib import Parallel, cpu_count, delayed

T = TypeVar("T")


def timed(run: Callable[[], T], seconds: float = 2) -> tuple[list[float], T]:
    """The times of seven tries, or of as many as begin within `seconds`, and the last value."""
    times: list[float] = []
    while True:
        start = time.perf_counter()
        value = run()
        times.append(time.perf_counter() - start)
        if len(times) == 7 or sum(times) >= seconds:
            return times, value


def trial(run: Callable[[], object]) -> float:
    """A quick time, for choosing between a peer's settings."""
    return min(timed(run, seconds=0.2)[0])


def start_workers(module: str) -> None:
    """Starts joblib's workers, and lets each import what it needs."""
    Parallel(-1)(delayed(exec)(f"import {module}") for _ in range(4 * cpu_count()))


def peak_megabytes() -> float | None:
    """The peaks of this process and its workers, added up. Only Linux tells them."""
    if not psutil.LINUX:
        return None
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    lines = "".join(Path(f"/proc/{p.pid}/status").read_text() for p in processes).splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) / 1024
