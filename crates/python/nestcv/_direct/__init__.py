"""Works out in NumPy what some of scikit-learn's scalers and imputers make of a fold.

On a small table the real ones spend most of their time checking their input, or in loops over
masked arrays. These give tables and no fitted step, so they serve the inner loop alone. Each takes
the training table first, and learns from no other.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._data import Array, NotNative
from .._settings import Settings, is_stock
from . import chained, imputers, scalers

_STEPS: dict[str, Callable[[Settings, list[Array]], list[Array]]] = {
    "StandardScaler": scalers.standard,
    "MinMaxScaler": scalers.min_max,
    "RobustScaler": scalers.robust,
    "SimpleImputer": imputers.simple,
    "KNNImputer": imputers.by_neighbours,
    "IterativeImputer": chained.by_regression,
}


def transformed(step: Any, tables: Sequence[Any]) -> list[Array]:
    """New tables, as `step` gives when fitted to the first. Raises `NotNative` if in any doubt."""
    kind = type(step)
    if kind.__name__ not in _STEPS or not is_stock(step):
        raise NotNative(f"{kind.__name__} is not worked out directly")
    if getattr(step, "_skl_callbacks", None):
        raise NotNative("the step has callbacks")
    cells = [_doubles(table) for table in tables]
    if any(table.shape[1] != cells[0].shape[1] for table in cells):
        raise NotNative("the tables differ in width")
    if np.isnan(cells[0]).all(axis=0).any():
        raise NotNative("a column is empty")
    try:
        with np.errstate(over="raise", invalid="raise", divide="raise"):
            return _STEPS[kind.__name__](Settings(step), cells)
    except (FloatingPointError, np.linalg.LinAlgError) as error:
        raise NotNative(str(error)) from None


def _doubles(table: Any) -> Array:
    if type(table) is not np.ndarray or table.ndim != 2 or table.size == 0:
        raise NotNative("the table is not a matrix")
    # scikit-learn would stay in single precision.
    if table.dtype not in (np.float64, np.int64) or np.isinf(table).any():
        raise NotNative("the cells are not all finite doubles")
    return table.astype(np.float64, copy=False)
