"""Describes features that stay in Python, so that Rust can look for leaks in them.

A table keeps its cells, as numbers, dates and categories. Anything else, such as a sparse matrix,
documents or images, is described by a hash of each row, which shows only which rows are copies.
"""

from contextlib import suppress
from datetime import date
from decimal import Decimal
from hashlib import blake2b
from numbers import Real
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import _safe_indexing

from ._data import (
    Array,
    Column,
    NotNative,
    Table,
    Target,
    column_names,
    dense_cells,
    is_missing,
    numbered,
)
from ._native import MAX_LEVELS, MAX_MAGNITUDE


def external_table(X: Any, target: Target) -> Table:
    """The table of a run whose estimators read `X` for themselves."""
    if isinstance(X, list | tuple) and all(isinstance(row, list | tuple) for row in X):
        X = _as_matrix(X)
    shape: tuple[int, ...] = getattr(X, "shape", ())
    width = shape[1] if len(shape) > 1 else 1
    names = column_names(X) or numbered(width)
    if len(shape) == 2 and width > 0 and not issparse(X):
        cells, columns = _cells_and_columns(X, names)
    else:
        cells, columns = _row_hashes(X), [Column("row hash")]
    # The estimator may know what to do with an infinite cell, which Rust would refuse.
    if (cells > MAX_MAGNITUDE).any() or (cells < -MAX_MAGNITUDE).any():
        cells = cells.clip(-MAX_MAGNITUDE, MAX_MAGNITUDE)
    return Table(cells, columns, target, external_names=names)


def _as_matrix(rows: Any) -> Any:
    """Rows of equal length as an array. Others, such as lists of words, stay as they are."""
    if len({len(row) for row in rows}) == 1:
        with suppress(ValueError):
            return np.array(rows, object)
    return rows


def _cells_and_columns(X: Any, names: list[str]) -> tuple[Array, list[Column]]:
    if column_names(X) is None:
        X = np.asarray(X)
    with suppress(NotNative):
        return dense_cells(X), [Column(name) for name in names]
    cells = np.empty((X.shape[0], len(names)), order="F")
    columns = []
    for position, name in enumerate(names):
        given = X.iloc[:, position] if hasattr(X, "iloc") else _safe_indexing(X, position, axis=1)
        cells[:, position], column = _read_column(given, name)
        columns.append(column)
    return cells, columns


def _read_column(given: Any, name: str) -> tuple[Array, Column]:
    is_pandas = hasattr(given, "iloc")
    if not is_pandas:
        given = np.asarray(given)
    kind = given.dtype.kind
    if kind in "biuf":
        numbers = given.to_numpy(np.float64, na_value=np.nan) if is_pandas else given
        return numbers, Column(name)
    if kind == "M":
        return _days(given), Column(name, is_date=True)
    if kind == "m":
        return np.asarray(given, "timedelta64[us]") / np.timedelta64(1, "D"), Column(name)

    codes, values = _distinct(given)
    is_category = str(given.dtype) == "category"
    if not is_category and all(isinstance(value, Real | Decimal) for value in values):
        numbers, column = np.array(values, np.float64), Column(name)
    elif not is_category and all(type(value) is date for value in values):
        numbers, column = _days(values), Column(name, is_date=True)
    else:
        levels = [str(value) for value in values]
        order = sorted(range(len(levels)), key=levels.__getitem__)
        numbers = np.argsort(order).astype(np.float64)
        # Past the limit, the cells still tell the values apart, as their ranks.
        column = Column(name, sorted(levels) if len(levels) <= MAX_LEVELS else None)
    # The code of a missing cell is -1, which picks the NaN at the end.
    return np.append(numbers, np.nan)[codes], column


def _days(times: Any) -> Array:
    if getattr(getattr(times, "dt", None), "tz", None) is not None:
        times = times.dt.tz_convert(None)
    since_1970 = np.asarray(times, "datetime64[us]") - np.datetime64(0, "us")
    return np.asarray(since_1970 / np.timedelta64(1, "D"))


def _distinct(given: Any) -> tuple[Array, list[Any]]:
    """Each cell's index into the distinct values, or -1 if it is missing; and those values."""
    if hasattr(given, "factorize"):
        # pandas does this fastest, but not for cells that have no hash, such as lists.
        with suppress(TypeError, NotImplementedError):
            codes, values = given.factorize()
            return codes, values.tolist()
    cells = np.asarray(given)
    index_of: dict[Any, int] = {}
    codes = np.full(len(cells), -1)
    for row in np.flatnonzero(~is_missing(cells)):
        cell = cells[row]
        key = cell if isinstance(cell, str | Real | Decimal | date) else _hash(cell)
        codes[row] = index_of.setdefault(key, len(index_of))
    return codes, list(index_of)


def _row_hashes(X: Any) -> Array:
    """A column with a number for each row, which only its copies share."""
    if issparse(X):
        X = X.tocsr()
        spans = map(slice, X.indptr[:-1], X.indptr[1:])
        hashes = [_hash(X.indices[span].tobytes() + X.data[span].tobytes()) for span in spans]
    else:
        hashes = [_hash(row) for row in (X if isinstance(X, list | tuple) else np.asarray(X))]
    return np.array([int(text, 16) for text in hashes], np.float64).reshape(-1, 1)


def _hash(value: Any) -> str:
    """Unlike Python's own hash of text, this is the same in every process."""
    if isinstance(value, np.ndarray):
        value = value.tolist() if value.dtype == object else value.tobytes()
    content = value if isinstance(value, bytes) else repr(value).encode(errors="replace")
    return blake2b(content, digest_size=8).hexdigest()
