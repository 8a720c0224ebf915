"""The user's features, targets, groups and times, in the forms that Rust takes."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._native import Error

Array: TypeAlias = NDArray[Any]
#: The training rows and the test rows of a split.
Pair: TypeAlias = tuple[Array, Array]


class NotNative(Exception):
    """Says why a job must run as the user's own Python objects."""


def refusal(kind: str, problem: str, remedy: str) -> Error:
    """An error like those that come from Rust."""
    error = Error(f"{problem}; {remedy}")
    error.kind = kind
    return error


@dataclass(frozen=True)
class Target:
    """An index into `classes` for each row or, with no classes, a number."""

    answers: Array
    classes: Array | None
    #: The target as it was given, if it has an index that scorers might use.
    series: Any = None

    @classmethod
    def read(cls, y: Any, *, as_classes: bool) -> "Target":
        series = y if hasattr(y, "iloc") and y.ndim == 1 else None
        values = _column(y, "target")
        if not as_classes:
            return cls(np.asarray(values, np.float64), None, series)
        if (missing := _missing(values)).any():
            problem = f"the target of row {missing.argmax()} is missing"
            raise refusal("invalid-data", problem, "leave that row out")
        if values.dtype.kind == "f" and (values != values.round()).any():
            problem = "the target is continuous, but the estimator is a classifier"
            raise refusal("invalid-data", problem, "use a regressor")
        classes, labels = np.unique(values, return_inverse=True)
        return cls(labels, classes, series)

    @property
    def names(self) -> list[str]:
        return [] if self.classes is None else [str(name) for name in self.classes]

    def restore(self, answers: Array, rows: Array | None = None) -> Any:
        """Answers in the user's own terms, indexed like `rows` of the given target."""
        values = answers if self.classes is None else self.classes[answers]
        if rows is None or self.series is None:
            return values
        return type(self.series)(values, index=self.series.index[rows], name=self.series.name)


@dataclass(frozen=True)
class Table:
    """What a Rust dataset is made from."""

    cells: Array
    names: list[str] | None
    target: Target
    groups: Array | None = None
    times: Array | None = None


def column_names(X: Any) -> list[str] | None:
    return [str(name) for name in X.columns] if hasattr(X, "columns") else None


def dense_cells(X: Any) -> Array:
    """A table of plain numbers as doubles, with no copy if it already is one."""
    if hasattr(X, "iloc") and X.ndim == 2:
        if not all(dtype.kind in "biuf" for dtype in set(X.dtypes)):
            raise NotNative("the frame has columns that are not numbers")
        X = X.to_numpy(dtype=np.float64, na_value=np.nan)
    if type(X) not in (np.ndarray, np.memmap, list, tuple):
        raise NotNative(f"X is a {type(X).__name__}")
    # A list of documents would take the room of its longest one for each of them.
    is_text = isinstance(X, list | tuple) and any(isinstance(row, str) for row in X[:1])
    with suppress(ValueError):
        if not is_text and (cells := np.asarray(X)).ndim == 2 and cells.dtype.kind in "biuf":
            return np.asarray(cells, np.float64)
    raise NotNative("X is not a matrix of numbers")


def ranks(given: Any, what: str) -> Array | None:
    """The place of each value among the sorted ones, or NaN where it is missing."""
    if given is None:
        return None
    values = _column(given, what)
    present = ~_missing(values)
    ranked = np.full(len(values), np.nan)
    ranked[present] = np.unique(values[present], return_inverse=True)[1]
    return ranked


def time_ranks(time: Any) -> Array | None:
    """As `ranks`, but text is never put in alphabetical order, which could leak the future."""
    if time is None:
        return None
    categories = getattr(time, "cat", time)
    if getattr(categories, "ordered", False):
        return ranks(np.where(np.asarray(categories.codes) < 0, np.nan, categories.codes), "time")
    values = _column(time, "time")
    if values.dtype.kind in "OSUT" and any(isinstance(value, str | bytes) for value in values):
        try:
            values = np.where(_missing(values), "NaT", values).astype("datetime64[us]")
        except ValueError as error:
            remedy = "give numbers, datetimes or dates such as 2024-01-31"
            raise refusal("invalid-data", f"the times are not in order: {error}", remedy) from None
    return ranks(values, "time")


def _column(given: Any, what: str) -> Array:
    values = np.asarray(given)
    if values.ndim == 0 or values.shape[1:] not in ((), (1,)):
        problem = f"the {what} has shape {values.shape}"
        raise refusal("invalid-data", problem, f"give one {what} for each row")
    return values.reshape(-1)


def _missing(values: Array) -> Array:
    if values.dtype != object:
        return np.asarray(values != values)
    # Comparing pandas' NA with itself gives NA, which is neither true nor false.
    sameness = (value is not None and value == value for value in values)
    return np.array([same is not True and same is not np.True_ for same in sameness], bool)
