"""Imputation by chained regressions, as `IterativeImputer` does it with its default estimator."""

import warnings
from math import inf

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from .._data import Array, NotNative
from .._settings import Settings
from .imputers import filled, require_plain_imputer

#: `BayesianRidge`'s defaults: each parameter of its two gamma priors, and when it stops.
_PRIOR, _TOLERANCE, _MOST_ITERATIONS = 1e-6, 1e-3, 300


def by_regression(given: Settings, tables: list[Array]) -> list[Array]:
    """Each round predicts every column from the others, the most complete first."""
    require_plain_imputer(given)
    given.require(estimator=None, sample_posterior=False, n_nearest_features=None)
    given.require(imputation_order="ascending", skip_complete=False, fill_value=None, verbose=0)
    given.allow("random_state")
    rounds, tolerance = given.count("max_iter"), given.number("tol", 0, 1e300)
    bounds = given.number("min_value", most=1e300), given.number("max_value", -1e300, inf)
    strategy = given.choice("initial_strategy", ("mean", "median"))
    given.finish()
    if tables[0].shape[1] < 2 or bounds[0] >= bounds[1]:
        raise NotNative("there is nothing to regress on, or no room between the bounds")

    tolerance *= np.nanmax(abs(tables[0]))
    gaps = [np.isnan(table) for table in tables]
    order = np.argsort(gaps[0].sum(axis=0), kind="stable")
    # The model of a column with no gap would never be used.
    order = order[np.concatenate(gaps)[:, order].any(axis=0)]
    tables = filled(tables, strategy)
    for _ in range(rounds):
        before = tables[0].copy()
        for column in order:
            others = np.arange(tables[0].shape[1]) != column
            known = tables[0][~gaps[0][:, column]]
            slopes, intercept = _bayesian_ridge(known[:, others], known[:, column])
            for table, is_missing in zip(tables, gaps, strict=True):
                rows = is_missing[:, column]
                table[rows, column] = (table[rows][:, others] @ slopes + intercept).clip(*bounds)
        if abs(tables[0] - before).sum(axis=1).max() < tolerance:
            return tables
    # Scripts filter this warning by scikit-learn's words.
    message = "[IterativeImputer] Early stopping criterion not reached."
    warnings.warn(message, ConvergenceWarning, stacklevel=1)
    return tables


def _bayesian_ridge(X: Array, y: Array) -> tuple[Array, float]:
    """The slopes and intercept of ridge, with the penalty that maximises the evidence.

    MacKay's (1992) updates run along the principal axes of `X`, where they need no row.
    """
    means, mean = X.mean(axis=0), y.mean()
    left, singular, axes = np.linalg.svd(X - means, full_matrices=False)
    y = y - mean
    along = left.T @ y
    beyond_reach = np.sum((y - left @ along) ** 2)
    squares, products = singular**2, singular * along

    penalty, before = np.mean(y**2) + np.finfo(np.float64).eps, None
    for _ in range(_MOST_ITERATIONS):
        shrinkage = 1 / (squares + penalty)
        slopes, left_over = (products * shrinkage) @ axes, along * shrinkage * penalty
        freedom, error = squares @ shrinkage, beyond_reach + left_over @ left_over
        of_slopes = (freedom + 2 * _PRIOR) / (slopes @ slopes + 2 * _PRIOR)
        of_noise = (len(y) - freedom + 2 * _PRIOR) / (error + 2 * _PRIOR)
        penalty = of_slopes / of_noise
        if before is not None and abs(slopes - before).sum() < _TOLERANCE:
            break
        before = slopes
    slopes = (products / (squares + penalty)) @ axes
    return slopes, mean - means @ slopes
