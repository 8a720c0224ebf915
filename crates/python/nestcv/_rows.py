"""Cuts rows out of whatever the user's estimators take, and copies it for them."""

import copy
import pickle
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import _safe_indexing, get_tags, indexable

from ._data import Array


def rows_of(table: Any, rows: Array) -> Any:
    if type(table) is np.ndarray:
        return table[rows]
    if hasattr(table, "iloc") and rows.dtype.kind == "i":
        # scikit-learn ends up here too, after checks that take longer than this does.
        return table.take(rows)
    return None if table is None else _safe_indexing(table, rows)


def with_donated_cells(X: Any, rows: Array, columns: Array, donors: Array) -> Any:
    """Some rows, each with the cell in its entry of `columns` taken from its entry of `donors`."""
    if isinstance(X, list | tuple):
        X = np.asarray(X, object)
    if issparse(X) or len(getattr(X, "shape", ())) != 2:
        raise ValueError("only a dense table has columns to shuffle")
    table = rows_of(X, rows)
    if isinstance(table, np.ndarray):
        table[np.arange(len(rows)), columns] = X[donors, columns]
        return table
    table = table.copy() if hasattr(table, "iloc") else table.clone()
    for column in np.unique(columns).tolist():
        sources = np.where(columns == column, donors, rows)
        if hasattr(table, "iloc"):
            table.isetitem(column, X.iloc[sources, column].array)
        else:
            table.replace_column(column, X[:, column].gather(sources))
    return table


def is_pairwise(estimator: Any) -> bool:
    """Whether it takes a precomputed kernel or distances. A step need not have tags."""
    try:
        return bool(get_tags(estimator).input_tags.pairwise)
    except (AttributeError, TypeError, ValueError):
        return False


def kernel_of(X: Any, rows: Array, train: Array) -> Any:
    """The part of such a matrix that is between `rows` and the training rows."""
    if not hasattr(X, "shape"):
        raise ValueError("a precomputed kernel must be an array or a sparse matrix")
    if X.shape[0] != X.shape[1]:
        raise ValueError("X should be a square kernel matrix")
    return X.iloc[rows, train] if hasattr(X, "iloc") else X[np.ix_(rows, train)]


def row_count(value: Any) -> int | None:
    """None for what has no rows, such as a number or a function."""
    if shape := getattr(value, "shape", None):
        return int(shape[0])
    try:
        return len(value)
    except TypeError:
        return len(np.atleast_1d(value)) if hasattr(value, "__array__") else None


def params_of(params: dict[str, Any], X: Any, rows: Array) -> dict[str, Any]:
    """Cuts each parameter that has an entry for every row of `X`, as scikit-learn does."""
    cut = dict(params)
    for name, value in params.items():
        if not isinstance(value, str | dict) and row_count(value) == row_count(X):
            cut[name] = rows_of(indexable(value)[0], rows)
    return cut


def is_table(value: Any) -> bool:
    return isinstance(value, np.ndarray) or issparse(value) or hasattr(value, "iloc")


def copied(value: Any) -> Any:
    """A copy that an estimator may change in place."""
    if isinstance(value, np.ndarray):
        if value.dtype == object and _has_containers(value[:1].flat):
            return copy.deepcopy(value)
        # The layout decides the order of sums, and so the last bits of a fit.
        return value.copy(order="K")
    if not is_table(value) or not hasattr(value, "copy"):
        return copy.deepcopy(value)
    if hasattr(value, "dtypes") and (_is_by_row(value) or _has_containers(_first_objects(value))):
        # pandas' deep copy neither keeps the layout nor goes into the cells.
        return pickle.loads(pickle.dumps(value))
    return value.copy()


def _is_by_row(frame: Any) -> bool:
    """Whether a pandas frame lies on a row-major array, as one from `set_output` may."""
    if not hasattr(frame, "iloc") or frame.ndim != 2 or frame.shape[1] < 2:
        return False
    first = frame.iloc[:, 0].values
    return isinstance(first, np.ndarray) and not first.flags.contiguous


def _has_containers(cells: Iterable[Any]) -> bool:
    return any(isinstance(cell, np.ndarray | list | dict | set) for cell in cells)


def _first_objects(frame: Any) -> Iterable[Any]:
    """The first row of a pandas frame or series, if it can hold any kind of object."""
    types = frame.dtypes.tolist() if frame.ndim == 2 else [frame.dtype]
    return frame.iloc[:1].to_numpy(object).ravel() if np.dtype(object) in types else ()
