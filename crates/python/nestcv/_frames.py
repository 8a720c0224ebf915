"""Frames and arrays as the table reader takes them: each column as numbers or as text.

No type is decided here. The reader does that, by the rules that it has for files.
"""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import issparse

from ._arguments import Notation
from ._data import Array, Cells, as_text, column_names, is_missing, numbered, refusal

#: From here on a double cannot tell whole numbers apart, as it must for identifiers.
_FIRST_INEXACT = 2**53

_MANY_COLUMNS = 500


@dataclass(frozen=True)
class Frame:
    """Named columns, each of numbers or of text, with NaN or "" where a cell is missing."""

    columns: list[tuple[str, Array | list[str]]]
    notation: Notation
    #: The features, if they are sparse. The reader then gets only a stand-in for them.
    sparse: Cells | None = None


def columns_of(X: Any) -> list[tuple[str, Any]]:
    """The columns as the user holds them. Those of an array are called `x0`, `x1` and so on."""
    if (names := column_names(X)) is not None:
        if hasattr(X, "iloc"):
            return list(zip(names, _pandas_columns(X), strict=True))
        return [(name, X[name]) for name in names]
    if issparse(X):
        raise refusal("invalid-data", "a sparse table cannot be read here", "give its toarray()")
    # NumPy would turn rows that mix numbers with text into text, NaN and all.
    cells = np.array(X, object) if isinstance(X, list | tuple) else np.asarray(X)
    if cells.ndim != 2:
        problem = f"X is a {type(X).__name__} of shape {cells.shape}"
        raise refusal("invalid-data", problem, "give a frame, or an array of rows and columns")
    return list(zip(numbered(cells.shape[1]), cells.T, strict=True))


def _pandas_columns(X: Any) -> list[Any]:
    """A series takes longer to make than a short column does to read, so the numbers of a wide
    frame are taken out as one array."""
    types = list(X.dtypes)
    if len(types) > _MANY_COLUMNS:
        usual = Counter(types).most_common(1)[0][0]
        if isinstance(usual, np.dtype) and usual.kind in "iuf":
            places = [j for j, own in enumerate(types) if own is usual]
            numbers = dict(zip(places, X.iloc[:, places].to_numpy().T, strict=True))
            return [numbers[j] if j in numbers else X.iloc[:, j] for j in range(len(types))]
    return [column for _, column in X.items()]


def named_columns(X: Any, names: list[str], *, by_name: bool) -> list[tuple[str, Any]]:
    """The columns of `X` for a model. Where either has no names, they are matched by position."""
    columns = columns_of(X)
    if by_name and column_names(X) is not None:
        return columns
    if len(columns) != len(names):
        problem = f"X has {len(columns)} columns, but the model takes {len(names)}"
        raise refusal("invalid-data", problem, "give the columns of the training data")
    return [(name, column) for name, (_, column) in zip(names, columns, strict=True)]


def is_category(column: Any) -> bool:
    """Whether its type declares it categorical, in pandas or in polars."""
    if isinstance(column, np.ndarray):
        return False
    return str(getattr(column, "dtype", "")).startswith(("category", "Categorical", "Enum"))


def values_of(column: Any, what: str) -> Array:
    """One column as an array, with its values as the user has them."""
    is_list = isinstance(column, list | tuple)
    values = np.array(column, object) if is_list else np.asarray(column)
    if values.ndim == 0 or values.shape[1:] not in ((), (1,)):
        problem = f"{what} has shape {values.shape}"
        raise refusal("invalid-data", problem, "give one value for each row")
    return values.reshape(-1)


def cells_of(column: Any, what: str) -> Array | list[str]:
    """Numbers as they are, and anything else as a CSV file would spell it."""
    values = values_of(column, what)
    if values.dtype.kind in "iuf":
        numbers = np.asarray(values, np.float64)
        if not (abs(numbers) >= _FIRST_INEXACT).any():
            return numbers
        if hasattr(column, "to_list"):
            # Whole numbers with a missing cell among them have just been rounded.
            values = np.array(column.to_list(), object)
    elif values.dtype.kind in "Mm":
        # In microseconds these become Python's own dates and durations.
        values = values.astype(f"{values.dtype.kind}8[us]")
    values = values.astype(object)
    values[is_missing(values)] = ""
    return [as_text(value) for value in values]
