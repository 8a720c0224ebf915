"""Imputers that fill each cell in one pass."""

import numpy as np
from sklearn.metrics.pairwise import nan_euclidean_distances

from .._data import Array, NotNative
from .._settings import Settings
from .quantiles import SortedColumns

#: More distances than this, which take 64 MB, are left to scikit-learn to work through in parts.
_MOST_DISTANCES = 2**23


def require_plain_imputer(given: Settings) -> None:
    given.require(missing_values=np.nan, add_indicator=False)
    # No column is empty here.
    given.choice("keep_empty_features", (False, True))
    given.allow("copy")


def simple(given: Settings, tables: list[Array]) -> list[Array]:
    require_plain_imputer(given)
    given.require(fill_value=None)
    strategy = given.choice("strategy", ("mean", "median"))
    given.finish()
    return filled(tables, strategy)


def filled(tables: list[Array], strategy: str) -> list[Array]:
    """Copies, with the training rows' mean or median in each missing cell."""
    train = tables[0]
    fills = np.nanmean(train, axis=0) if strategy == "mean" else SortedColumns(train).medians()
    copies = [table.copy(order="K") for table in tables]
    for table in copies:
        np.copyto(table, fills, where=np.isnan(table))
    return copies


def by_neighbours(given: Settings, tables: list[Array]) -> list[Array]:
    """The mean of the nearest training rows that have the cell (Troyanskaya and others, 2001)."""
    require_plain_imputer(given)
    given.require(metric="nan_euclidean")
    count = given.count("n_neighbors")
    is_weighted = given.choice("weights", ("uniform", "distance")) == "distance"
    given.finish()
    return [_from_neighbours(table, tables[0], count, is_weighted) for table in tables]


def _from_neighbours(table: Array, train: Array, count: int, is_weighted: bool) -> Array:
    # scikit-learn's comes in this layout, which decides the order of later sums.
    table = table.copy(order="F")
    incomplete = np.flatnonzero(np.isnan(table).any(axis=1))
    if len(incomplete) == 0:
        return table
    if len(incomplete) * len(train) > _MOST_DISTANCES:
        raise NotNative("the table is large")
    rows = table[incomplete]
    distances, is_missing = nan_euclidean_distances(rows, train), np.isnan(rows)
    if np.isnan(distances).any():
        raise NotNative("two rows have no column in common")

    # Columns that were measured together have the same gaps, and so the same neighbours.
    alike: dict[bytes, list[int]] = {}
    is_known = ~np.isnan(train)
    for column in np.flatnonzero(is_missing.any(axis=0)).tolist():
        gaps = is_missing[:, column].tobytes() + is_known[:, column].tobytes()
        alike.setdefault(gaps, []).append(column)

    for columns in alike.values():
        takers, donors = is_missing[:, columns[0]], np.flatnonzero(is_known[:, columns[0]])
        to_donors, wanted = distances[takers].take(donors, axis=1), min(count, len(donors))
        nearest = np.argpartition(to_donors, wanted - 1, axis=1)[:, :wanted]
        weights = np.ones(nearest.shape)
        if is_weighted:
            weights = _inverses(np.take_along_axis(to_donors, nearest, axis=1))
        receivers, neighbours, totals = incomplete[takers], donors[nearest], weights.sum(axis=1)
        for column in columns:
            table[receivers, column] = (train[neighbours, column] * weights).sum(axis=1) / totals
    return table


def _inverses(distances: Array) -> Array:
    """Weights for each row's neighbours. Any that are at no distance share all the weight."""
    is_same = distances == 0
    has_same = is_same.any(axis=1, keepdims=True)
    return np.asarray(np.where(has_same, is_same, 1 / (distances + is_same)))
