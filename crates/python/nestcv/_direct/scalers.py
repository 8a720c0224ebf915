"""Scalers. Each rounds as scikit-learn's does, so that later steps break ties the same way."""

import numpy as np

from .._data import Array
from .._settings import Settings
from .quantiles import SortedColumns

_EPSILON = np.finfo(np.float64).eps


def standard(given: Settings, tables: list[Array]) -> list[Array]:
    """By the corrected two-pass variance of Chan, Golub and LeVeque (1983)."""
    given.require(with_mean=True, with_std=True)
    given.allow("copy")
    given.finish()
    is_missing = np.isnan(tables[0])
    total = np.nansum if is_missing.any() else np.sum
    counts = len(is_missing) - is_missing.sum(axis=0)
    means = total(tables[0], axis=0) / counts
    deviations = tables[0] - means
    variances = (total(deviations**2, axis=0) - total(deviations, axis=0) ** 2 / counts) / counts
    rounding = counts * _EPSILON * variances + (counts * means * _EPSILON) ** 2
    scales = np.sqrt(np.where(variances <= rounding, 1, variances))
    return [(table - means) / scales for table in tables]


def min_max(given: Settings, tables: list[Array]) -> list[Array]:
    given.require(feature_range=(0, 1), clip=False)
    given.allow("copy")
    given.finish()
    least, most = np.nanmin(tables[0], axis=0), np.nanmax(tables[0], axis=0)
    factors = 1 / _unless_constant(most - least)
    return [table * factors - least * factors for table in tables]


def robust(given: Settings, tables: list[Array]) -> list[Array]:
    given.require(with_centering=True, with_scaling=True, unit_variance=False)
    given.require(quantile_range=(25.0, 75.0))
    given.allow("copy")
    given.finish()
    columns = SortedColumns(tables[0])
    medians = columns.medians()
    scales = _unless_constant(columns.quantiles(0.75) - columns.quantiles(0.25))
    return [(table - medians) / scales for table in tables]


def _unless_constant(spreads: Array) -> Array:
    return np.where(spreads < 10 * _EPSILON, 1, spreads)
