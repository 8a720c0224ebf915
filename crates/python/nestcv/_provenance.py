"""What results call the outcome, the groups and the times: the names that pandas gives them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class EventColumn:
    """A column of events, with the values that were taken for the event and for censoring."""

    name: str | None
    event: list[str]
    censored: list[str]


@dataclass(frozen=True)
class Provenance:
    """The names of the user's columns, and of the distinct times in rising order."""

    outcome: str | None = None
    group: str | None = None
    time: str | None = None
    time_labels: list[str] | None = None
    event: EventColumn | None = None

    @classmethod
    def of(cls, y: Any, groups: Any, time: Any, time_ranks: NDArray[Any] | None) -> "Provenance":
        labels = None
        if time_ranks is not None:
            time = _dates_of_rows(y, time)
            _, first_rows = np.unique(time_ranks, return_index=True)
            labels = _labels(np.asarray(time).reshape(-1)[first_rows])
        return cls(name_of(y), name_of(groups), name_of(time), labels)


def _dates_of_rows(y: Any, time: Any) -> Any:
    """Times that only number the rows say less than an index of dates or periods does."""
    index = y.index if hasattr(y, "iloc") else None
    is_dated = hasattr(index, "year") and getattr(index, "is_monotonic_increasing", False)
    return index if is_dated and np.array_equal(time, np.arange(len(y))) else time


def name_of(column: Any) -> str | None:
    """That of a series or an index, or of a frame's only column."""
    if len(getattr(column, "shape", ())) == 2:
        name = next(iter(getattr(column, "columns", ())), None)
    else:
        name = getattr(column, "name", None)
    # A number is only the position that pandas gives to a column with no name.
    return name if isinstance(name, str) and name else None


def _labels(times: NDArray[Any]) -> list[str]:
    if times.dtype.kind == "M":
        is_whole_days = (times == times.astype("datetime64[D]")).all()
        written = np.datetime_as_string(times, unit="D" if is_whole_days else "s")
        return [label.replace("T", " ") for label in written.tolist()]
    if times.dtype.kind == "f":
        return [str(time).removesuffix(".0") for time in times.tolist()]
    return [str(time) for time in times.tolist()]
