"""Quantiles of all the columns of a table at once. NumPy skips missing cells column by column."""

import numpy as np

from .._data import Array


class SortedColumns:
    """Each column must have a cell that is not missing."""

    def __init__(self, table: Array) -> None:
        self._sorted = np.sort(table, axis=0)
        self._last = len(table) - 1 - np.isnan(table).sum(axis=0)

    def medians(self) -> Array:
        below, above, _ = self._around(0.5)
        return np.asarray((below + above) / 2)

    def quantiles(self, share: float) -> Array:
        """Interpolates from the nearer cell, as `numpy.quantile` does."""
        below, above, part = self._around(share)
        gap = above - below
        return np.asarray(np.where(part < 0.5, below + gap * part, above - gap * (1 - part)))

    def _around(self, share: float) -> tuple[Array, Array, Array]:
        """The cells on either side of a quantile, and how far it is from the first to the other."""
        places, columns = self._last * share, np.arange(len(self._last))
        below, above = np.floor(places).astype(int), np.ceil(places).astype(int)
        return self._sorted[below, columns], self._sorted[above, columns], places - below
