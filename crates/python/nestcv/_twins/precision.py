"""Finds the tables on which a native forest would see more than scikit-learn's does."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.sparse import issparse

from .._data import Cells, NotNative
from . import Part

#: scikit-learn's trees round to single precision, and then never split cells that are this close.
_LEAST_GAP = 1e-7
#: A column is lost on them if they can split at less than this share of its gaps.
_LEAST_SHARE = 0.9
_SAMPLED_ROWS = 200


def check_precision(cells: Cells, candidates: Iterable[list[Part]]) -> None:
    """Raises `NotNative` if a forest would get a column whose cells differ too little."""
    if not any(map(_is_unscaled_forest, candidates)):
        return
    rows: Any = cells[:: max(cells.shape[0] // _SAMPLED_ROWS, 1)]
    sample = np.sort(rows.toarray() if issparse(rows) else rows, axis=0)
    with np.errstate(over="ignore", invalid="ignore"):
        # Cells that differ by rounding alone, as 0.1 + 0.2 does from 0.3, are one value.
        gaps = np.diff(sample, axis=0) > 1e-12 * np.abs(sample[1:])
        kept = np.diff(sample.astype(np.float32), axis=0) > _LEAST_GAP
    if (kept.sum(axis=0) < _LEAST_SHARE * gaps.sum(axis=0)).any():
        raise NotNative("a column's cells differ by less than scikit-learn's forests can see")


def _is_unscaled_forest(parts: list[Part]) -> bool:
    names = [part.name for part in parts]
    return names[-1] in ("forest", "extra_trees") and "standardize" not in names
