"""The user's features, targets, groups and times, in the forms that Rust takes."""

import sys
from collections.abc import Sequence, Sized
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse

from ._native import Error, read_times
from ._provenance import Provenance

Array: TypeAlias = NDArray[Any]
#: Doubles, in an array or in compressed rows that have no duplicates.
Cells: TypeAlias = Array | csr_array
#: Dates that are written as numbers take no more values than 200 years have days.
_MOST_PACKED_DATES = 73_500


class Split(NamedTuple):
    """The positions of the training rows and of the test rows."""

    train: Array
    test: Array


class NotNative(Exception):
    """Says why a job must run as the user's own Python objects."""


def refusal(kind: str, problem: str, remedy: str) -> Error:
    """An error like those that come from Rust."""
    error = Error(f"{problem}; {remedy}")
    error.kind = kind
    return error


@dataclass(frozen=True)
class Target:
    """An index into `classes` for each row or, with no classes, a number.

    For a time to an event, each row of `answers` is the time, and then 1 for an event or else 0.
    """

    answers: Array
    classes: Array | None
    #: The target as it was given, if it has an index that scorers might use.
    series: Any = None
    #: The name of the positive class, if a scorer settles it.
    positive: str | None = None
    #: For a time to an event, the names of the event and of the time.
    fields: tuple[str, str] | None = None

    @classmethod
    def read(cls, y: Any, *, as_classes: bool) -> "Target":
        series = y if hasattr(y, "iloc") and hasattr(y, "index") and y.ndim == 1 else None
        values = _column(y, "target")
        if not as_classes:
            try:
                return cls(np.asarray(values, np.float64), None, series)
            except (TypeError, ValueError) as error:
                problem = f"the target is not all numbers ({error})"
                raise refusal("invalid-data", problem, "correct it, or use a classifier") from None
        if (missing := is_missing(values)).any():
            problem = f"the target of row {missing.argmax()} is missing"
            raise refusal("invalid-data", problem, "leave that row out")
        if values.dtype.kind == "f" and (values != values.round()).any():
            problem = "the target is continuous, but the estimator is a classifier"
            raise refusal("invalid-data", problem, "use a regressor")
        classes, labels = _sorted_values(values, "target")
        return cls(labels, classes, series)

    @cached_property
    def names(self) -> list[str]:
        return [] if self.classes is None else [str(name) for name in self.classes]

    def with_positive(self, position: int | None) -> "Target":
        return self if position is None else replace(self, positive=self.names[position])

    def restore(self, answers: Array, rows: Array | None = None) -> Any:
        """Answers in the user's own terms, indexed like `rows` of the given target."""
        if self.fields is not None:
            event, time = self.fields
            restored = np.empty(len(answers), [(event, bool), (time, np.float64)])
            restored[time], restored[event] = answers.T
            return restored
        values = answers if self.classes is None else self.classes[answers]
        if rows is None or self.series is None:
            return values
        return type(self.series)(values, index=self.series.index[rows], name=self.series.name)


@dataclass(frozen=True)
class Column:
    """A feature. The cells of one that has levels are indices into them."""

    name: str
    levels: list[str] | None = None
    #: Whether the cells are days since the start of 1970.
    is_date: bool = False


@dataclass(frozen=True)
class Table:
    """What a Rust dataset is made from."""

    cells: Cells
    #: Absent if they are all numbers, and have no names.
    columns: list[Column] | None
    target: Target
    groups: Array | None = None
    times: Array | None = None
    #: The names of the features, if they stay in Python and `cells` only describes them.
    external_names: list[str] | None = None
    provenance: Provenance = Provenance()
    #: The names of the columns that are always kept, and of the confounds.
    always: Sequence[str] = ()
    confounds: Sequence[str] = ()

    @classmethod
    def of_numbers(cls, X: Any, target: Target) -> "Table":
        """The table of a native run. Raises `NotNative` unless `X` is numbers."""
        names = column_names(X)
        columns = None if names is None else [Column(name) for name in names]
        return cls(numeric_cells(X), columns, target)

    @property
    def names(self) -> list[str] | None:
        return None if self.columns is None else [column.name for column in self.columns]


def is_structured(y: Any) -> bool:
    """Whether it has named fields, as scikit-survival's arrays of events and times do."""
    return isinstance(y, np.ndarray) and y.dtype.names is not None


def column_names(X: Any) -> list[str] | None:
    # The `columns` of an Arrow table are its cells.
    for attribute in ("column_names", "columns"):
        if hasattr(type(X), attribute) or attribute in getattr(X, "__dict__", ()):
            return [str(name) for name in getattr(X, attribute)]
    return None


def numbered(width: int) -> list[str]:
    """The names of columns that came with none."""
    return [f"x{position}" for position in range(width)]


def count_rows(X: Any) -> int:
    return int(X.shape[0]) if hasattr(X, "shape") else len(X)


def check_length(argument: str, values: Sized, rows: int, *, of: str = "X") -> None:
    if len(values) != rows:
        problem = f"{argument} has {len(values)} rows, but {of} has {rows}"
        raise refusal("invalid-data", problem, "give one value for each row")


def numeric_cells(X: Any) -> Cells:
    """As `dense_cells`, but a sparse table stays sparse. The user's own is never changed."""
    if not issparse(X):
        return dense_cells(X)
    if X.ndim != 2 or X.dtype.kind not in "biuf":
        raise NotNative("X is not a matrix of numbers")
    cells = csr_array(X.tocsr(), dtype=np.float64)
    try:
        cells.check_format()
    except ValueError as error:
        raise NotNative(f"X is not a valid sparse matrix ({error})") from None
    if not cells.has_canonical_format:
        cells = cells.copy()
        cells.sum_duplicates()
    return cells


def required_cells(X: Any) -> Cells:
    """As `numeric_cells`, where there is no Python estimator to fall back on."""
    try:
        return numeric_cells(X)
    except NotNative as why:
        raise refusal("invalid-data", str(why), "give a table of numbers") from None


def dense_cells(X: Any) -> Array:
    """A table of plain numbers as doubles, with no copy if it already is one."""
    polars = sys.modules.get("polars")
    if polars is not None and isinstance(X, polars.DataFrame):
        if not all(dtype.is_numeric() or dtype == polars.Boolean for dtype in set(X.dtypes)):
            raise NotNative("the frame has columns that are not numbers")
        X = X.cast(polars.Float64).to_numpy(order="c")
    elif hasattr(X, "iloc") and hasattr(X, "dtypes") and X.ndim == 2:
        if not all(dtype.kind in "biuf" for dtype in set(X.dtypes)):
            raise NotNative("the frame has columns that are not numbers")
        X = X.to_numpy(dtype=np.float64, na_value=np.nan)
    if type(X) not in (np.ndarray, np.memmap, list, tuple):
        raise NotNative(f"X is a {type(X).__name__}")
    # A list of documents would take the room of its longest one for each of them.
    is_text = isinstance(X, list | tuple) and any(isinstance(row, str) for row in X[:1])
    with suppress(ValueError):
        if not is_text and (cells := np.asarray(X)).ndim == 2 and _holds_numbers(cells):
            return np.asarray(cells, np.float64)
    raise NotNative("X is not a matrix of numbers")


def _holds_numbers(cells: Array) -> bool:
    if cells.dtype != object:
        return cells.dtype.kind in "biuf"
    # pandas makes such an array of a frame that has flags beside numbers.
    kinds = set(map(type, cells.flat))
    return all(
        issubclass(kind, int | float | np.integer | np.floating | np.bool_) for kind in kinds
    )


def ranks(given: Any, what: str) -> Array | None:
    """The place of each value among the sorted ones, or NaN where it is missing."""
    if given is None:
        return None
    values = _column(given, what)
    present = ~is_missing(values)
    ranked = np.full(len(values), np.nan)
    ranked[present] = _sorted_values(values[present], what)[1]
    return ranked


def group_ranks(groups: Any) -> Array | None:
    """As `ranks`. A missing label that was turned into text is still missing, and not a group."""
    if groups is None:
        return None
    values = _column(groups, "group")
    if values.dtype.kind in "OU":
        is_written_nan = [isinstance(value, str) and value in ("nan", "<NA>") for value in values]
        if any(is_written_nan):
            values = values.astype(object)
            values[is_written_nan] = None
    if (missing := is_missing(values)).any():
        problem = f"the group of row {missing.argmax()} is missing"
        raise refusal("invalid-data", problem, "give one group for each row")
    return ranks(values, "group")


def _sorted_values(values: Array, what: str) -> tuple[Array, Array]:
    """The distinct values in order, and the index of each value among them."""
    if values.dtype == object and set(map(type, cells := values.tolist())) == {str}:
        # NumPy would sort all the cells, by calls into Python.
        index_of = {text: index for index, text in enumerate(sorted(set(cells)))}
        return np.array(list(index_of), object), np.fromiter(map(index_of.get, cells), np.intp)
    try:
        return np.unique(values, return_inverse=True)
    except TypeError:
        examples = {type(value).__name__: value for value in values[::-1]}
        shown = " and ".join(f"{kind} such as {value!r}" for kind, value in examples.items())
        problem = f"the {what}s cannot be compared with each other: there are {shown}"
        remedy = f"make them all numbers or all text, with one spelling for each {what}"
        raise refusal("invalid-data", problem, remedy) from None


def check_indexes(**given: Any) -> None:
    """Refuses pandas objects that have the same row labels in different orders.

    Rows are matched by position, so each would be paired with another row's target or group.
    Unrelated labels, as after `reset_index` on one of them, say nothing either way.
    """
    frames = {name: it for name, it in given.items() if hasattr(it, "iloc")}
    indexes = {name: it.index for name, it in frames.items() if hasattr(it, "index")}
    for (first, one), (second, other) in combinations(indexes.items(), 2):
        if len(one) != len(other) or one.nlevels != other.nlevels or one.equals(other):
            continue
        # Equal labels can differ in type, such as the same moments in two time zones.
        if one.isin(other).all() and other.isin(one).all() and one.tolist() != other.tolist():
            problem = f"the index of {second} has the labels of that of {first}, in another order"
            remedy = (
                f"match the rows by label with {second}.loc[{first}.index], or, if they already "
                f"match by position, pass {second}.to_numpy()"
            )
            raise refusal("invalid-data", problem, remedy)


def time_ranks(time: Any) -> Array | None:
    """As `ranks`, but by the command line's rules, since a wrong order would leak the future."""
    if time is None:
        return None
    if (places := ordered_places(time)) is not None:
        return ranks(places, "time")
    values = _column(time, "time")
    if values.dtype.kind in "OSUT" and any(isinstance(value, str | bytes) for value in values):
        cells = np.where(is_missing(values), "", values.astype(object))
        values = np.array(read_times([as_text(cell) for cell in cells]))
    elif values.dtype.kind in "iuf":
        _refuse_packed_dates(values)
    return ranks(values, "time")


def ordered_places(column: Any) -> Array | None:
    """For ordered categories, the place of each cell in their order, or NaN if it is missing."""
    categories = getattr(column, "cat", column)
    if not getattr(categories, "ordered", False):
        return None
    codes = np.asarray(categories.codes)
    return np.where(codes < 0, np.nan, codes)


def as_text(cell: Any) -> str:
    return cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)


def _refuse_packed_dates(numbers: Array) -> None:
    """pandas reads the month 03.2021 as a number, which puts it after January 2022."""
    distinct = numbers[np.sort(np.unique(numbers, return_index=True)[1])]
    if np.isfinite(distinct).all() and len(distinct) <= _MOST_PACKED_DATES:
        read_times([str(number).removesuffix(".0") for number in distinct.tolist()])


def _column(given: Any, what: str) -> Array:
    values = np.asarray(given)
    if values.dtype.kind == "T":
        values = values.astype(object)
    elif values.dtype.kind in "SU" and isinstance(given, list | tuple):
        # NumPy turns a list that mixes text with numbers or NaN into text.
        as_given = np.array(given, object)
        if not all(isinstance(value, str | bytes) for value in as_given.flat):
            values = as_given
    if values.ndim == 0 or values.shape[1:] not in ((), (1,)):
        problem = f"the {what} has shape {values.shape}"
        raise refusal("invalid-data", problem, f"give one {what} for each row")
    return values.reshape(-1)


def is_missing(values: Array) -> Array:
    if values.dtype != object:
        return np.asarray(values != values)
    cells = values.tolist()
    if set(map(type, cells)) == {str}:
        return np.zeros(len(cells), bool)
    return np.array([_is_missing_value(value) for value in cells], bool)


def _is_missing_value(value: Any) -> bool:
    if value is None:
        return True
    # NaN and NaT differ from themselves. Comparing pandas' NA gives NA again.
    differs = value != value
    return bool(differs) if isinstance(differs, bool | np.bool_) else differs is value
