"""Finds the twins that may be given a sparse table."""

from collections.abc import Iterable
from math import prod
from typing import Any

from scipy.sparse import issparse

from .._data import NotNative
from . import Part

#: The learners that never fill in the zeros. Steps stay in Python: most refuse a sparse table, and
#: a selection among rare words, whose scores tie, follows scikit-learn's rounding. So does
#: `LinearSVC`, as liblinear's dual solver is several times as fast on word counts.
_SPARSE_LEARNERS = {"ridge", "ridge_classifier", "lasso", "enet", "logistic"}
#: For the others, a table is made dense if it has no more cells than this for each one that it
#: stores, as after one-hot encoding. Word counts are far sparser, and are best left as they are.
_CELLS_PER_STORED = 32
#: Nor is it made dense past this many cells, which take 256 MB.
_MOST_FILLED_CELLS = 2**25


def stays_sparse(parts: list[Part]) -> bool:
    return len(parts) == 1 and parts[0].name in _SPARSE_LEARNERS


def is_nearly_dense(X: Any) -> bool:
    return bool(prod(X.shape) <= min(_CELLS_PER_STORED * X.nnz, _MOST_FILLED_CELLS))


def check_sparse(X: Any, candidates: Iterable[list[Part]]) -> None:
    """Raises `NotNative` if `X` is sparse, and some candidate would not keep it so."""
    if issparse(X) and not all(map(stays_sparse, candidates)):
        raise NotNative("X is sparse")
