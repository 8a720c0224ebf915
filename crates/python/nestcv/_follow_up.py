"""A time to an event as users give it: `y` and `event`, or one array that holds both."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypedDict

import numpy as np

from . import _native
from ._arguments import Notation
from ._data import Array, Target, check_length, is_structured, refusal
from ._frames import Frame, cells_of
from ._provenance import EventColumn, name_of


@dataclass(frozen=True)
class Field:
    """One field of a structured array. Like a pandas series, it has a name."""

    name: str
    values: Array

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.values, dtype)

    def __len__(self) -> int:
        return len(self.values)


def outcome_arguments(y: Any, event: Any, positive: Any) -> dict[str, Any]:
    """`y`, `event` and `positive`, with scikit-survival's array of events and times taken apart."""
    if not is_structured(y):
        return {"y": y, "event": event, "positive": positive}
    if event is not None:
        problem = "y is a structured array, which holds the events, and there is also event="
        raise refusal("invalid-setting", problem, "leave out event=, or give only the times as y")
    if len(y.dtype.names) != 2:
        problem = f"y has the fields {list(y.dtype.names)}"
        raise refusal("invalid-data", problem, "give two: the event, and then the time")
    events, times = (Field(name, np.asarray(y[name])) for name in y.dtype.names)
    if times.values.dtype == bool:
        events, times = times, events
    # In such an array True is the event, even under a name such as "cens".
    if positive is None and events.values.dtype == bool and events.values.any():
        positive = True
    return {"y": times, "event": events, "positive": positive}


def event_values(positive: Any) -> str | None:
    """The value or values that are the event, as the reader takes them."""
    if positive is None:
        return None
    is_several = isinstance(positive, Iterable) and not isinstance(positive, str | bytes)
    return ",".join(map(str, positive)) if is_several else str(positive)


class ReadFollowUp(TypedDict):
    """What Rust's reader makes of the two columns."""

    answers: Array
    rows: Array
    event: list[str]
    censored: list[str]
    account: str
    notes: list[str]


class FollowUp(NamedTuple):
    """The times and events of a run or an evaluation whose features stay in Python."""

    #: Of the rows that have both.
    target: Target
    rows: Array
    column: EventColumn
    #: Which value was taken for the event, in a line.
    account: str
    notes: list[str]

    @classmethod
    def read(
        cls, y: Any, event: Any, positive: Any, in_training: EventColumn | None = None
    ) -> "FollowUp":
        times, events = cells_of(y, "y"), cells_of(event, "event")
        check_length("event", events, len(times), of="y")
        time_name, event_name = name_of(y) or "y", name_of(event) or "event"
        if time_name == event_name:
            time_name, event_name = "y", "event"
        frame = Frame([(time_name, times), (event_name, events)], Notation([], None, None, None))
        read = _native.read_follow_up(
            frame, time_name, event_name, event_values(positive), in_training
        )
        target = Target(read["answers"], None, fields=(event_name, time_name))
        column = EventColumn(name_of(event), read["event"], read["censored"])
        return cls(target, read["rows"], column, read["account"], read["notes"])
