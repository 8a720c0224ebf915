"""Removes confounds before an estimator that runs in Python, as Rust does before its own."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from . import _native
from ._contents import external_table
from ._data import Array, Column, Table, Target, column_names, refusal


class RemoveConfounds(TransformerMixin, BaseEstimator):
    """Takes the columns called `confounds` out of a table, and their effect out of the others.

    A frame stays a frame. Its categories come back as text, and its dates as days since 1970.
    """

    def __init__(self, confounds: Sequence[str]) -> None:
        self.confounds = confounds

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Unlike `transform`, it spreads tied values by draws that no new row shares."""
        table = _described(X)
        self.columns_ = table.columns or []
        self.n_features_in_ = len(self.columns_)
        self.fitted_, cells = _native.fit_confounds(self._with_roles(table.cells))
        return _like(X, cells, self._left)

    def transform(self, X: Any) -> Any:
        table = _described(X)
        if table.names != [column.name for column in self.columns_]:
            remedy = "give the columns of the training data, confounds included, in order"
            raise refusal("invalid-data", "the columns are not those that the model knows", remedy)
        cells = np.array(table.cells)
        for position, column in enumerate(table.columns or []):
            cells[:, position] = _recoded(cells[:, position], column, self.columns_[position])
        return _like(X, _native.remove_confounds(self.fitted_, self._with_roles(cells)), self._left)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        return np.array([column.name for column in self._left], object)

    @property
    def _left(self) -> list[Column]:
        return [column for column in self.columns_ if column.name not in self.confounds]

    def _with_roles(self, cells: Array) -> Table:
        no_target = Target(np.zeros(len(cells)), None)
        return Table(cells, self.columns_, no_target, confounds=self.confounds)


def _described(X: Any) -> Table:
    return external_table(X, Target(np.zeros(0), None))


def _recoded(cells: Array, given: Column, known: Column) -> Array:
    """The cells of a column of new rows, with each level at its index in training."""
    is_known = ~np.isnan(cells)
    if not is_known.any() or (given.levels is None and known.levels is None):
        return cells
    if given.levels is None or known.levels is None:
        problem = f"column {known.name!r} has text in only one of the new and the training rows"
        raise refusal("invalid-data", problem, "give it the type that it had in training")
    index_of = {level: index for index, level in enumerate(known.levels)}
    indices = np.array([index_of.get(level, len(index_of)) for level in given.levels])
    cells[is_known] = indices[cells[is_known].astype(int)]
    return cells


def _like(X: Any, cells: Array, columns: list[Column]) -> Any:
    """The `cells` as the same kind of table as `X`."""
    values = {column.name: _values(cells[:, at], column) for at, column in enumerate(columns)}
    if column_names(X) is None:
        return np.column_stack(list(values.values()))
    if not hasattr(X, "iloc"):
        return type(X)({name: column.tolist() for name, column in values.items()})
    frame = type(X)(values, index=X.index)
    labels = dict(zip(map(str, X.columns), X.columns, strict=True))
    for column in columns:
        if column.levels is not None and str(X[labels[column.name]].dtype) == "category":
            frame[column.name] = frame[column.name].astype(
                type(X[labels[column.name]].dtype)(column.levels)
            )
    return frame.rename(columns=labels)


def _values(cells: Array, column: Column) -> Array:
    if column.levels is None:
        return cells
    # A missing cell picks the None at the end.
    labels = np.array([*column.levels, None], object)
    return np.asarray(labels[np.nan_to_num(cells, nan=-1).astype(int)])
