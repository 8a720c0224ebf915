"""The equation of a fitted linear estimator, in the units of the table where that is possible.

Nothing is assumed of its steps. The equation is read off the estimator, by changing one cell at a
time, and is kept only if it then gives the estimator's own output for real rows.
"""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse
from scipy.special import softmax

from ._data import Array, Table, numbered
from ._rows import rows_of, with_donated_cells
from ._stages import parts_of
from ._survival import gives_log_hazards, is_survival_estimator, risk_scores

#: Reading off takes a row for each term, and so cells in proportion to their square.
_MOST_TERMS = 1000
_CHECKED_ROWS = 200
#: A share of the size of the output. It allows for steps that work in single precision.
_TOLERANCE = 1e-5


class Level(NamedTuple):
    column: int
    name: str
    weights: list[float]


class Equation(NamedTuple):
    """Rust's `Equation`. Its weights are sums by columns."""

    weights: Array
    intercepts: list[float]
    levels: list[Level]
    #: The columns that the steps give, unless it is in those of the table.
    names: list[str] | None = None
    is_log_odds: bool = False
    is_log_hazard: bool = False


def equation_of(estimator: Any, X: Any, table: Table) -> Equation | None:
    """None unless the learner is linear. `table` is what Rust knows of `X`."""
    *steps, learner = parts_of(estimator)
    # An estimator may refuse a made-up row, or lack a method. It then has no equation to show.
    with suppress(Exception):
        if not hasattr(learner, "coef_"):
            return None
        equation = None
        with suppress(Exception):
            equation = _in_table_units(estimator, X, table)
        rows = _spread(np.arange(len(table.cells)))
        equation = equation or _after_steps(steps, learner, rows_of(X, rows), table)
        if equation is not None:
            return equation._replace(
                is_log_odds=_gives_log_odds(estimator, rows_of(X, rows)),
                is_log_hazard=gives_log_hazards(estimator),
            )
    return None


def _in_table_units(estimator: Any, X: Any, table: Table) -> Equation | None:
    cells, levels_of = table.cells, [column.levels for column in table.columns or []]
    is_numeric = np.array([names is None for names in levels_of])
    complete = np.flatnonzero(~np.isnan(cells[:, is_numeric]).any(axis=1))
    if len(complete) == 0 or cells.shape[1] > _MOST_TERMS:
        return None
    base = int(complete[0])
    # The first probe is the base row itself. Each other has one cell of a donor.
    columns, donors = [0], [base]
    for j, column in enumerate(cells.T):
        if is_numeric[j]:
            found = [int(np.nanargmax(np.abs(column - column[base])))]
        else:
            found = np.unique(column, return_index=True)[1].tolist()
        columns += [j] * len(found)
        donors += found
    if len(donors) > _MOST_TERMS:
        return None
    probes = with_donated_cells(X, np.full(len(donors), base), np.array(columns), np.array(donors))
    at_base, *at_probes = _sums(estimator, probes)

    checked = _spread(complete)
    weights = np.zeros((len(at_base), cells.shape[1]))
    levels: list[Level] = []
    of_levels = np.zeros((len(checked), len(at_base)))
    for j, donor, sums in zip(columns[1:], donors[1:], at_probes, strict=True):
        # A cell that the model ignores can still change the rounding.
        change = np.where(np.isclose(sums, at_base, rtol=1e-12, atol=0), 0.0, sums - at_base)
        cell, names = cells[donor, j], levels_of[j]
        if names is not None:
            name = "(missing)" if np.isnan(cell) else names[int(cell)]
            levels.append(Level(j, name, change.tolist()))
            of_levels[np.isclose(cells[checked, j], cell, rtol=0, equal_nan=True)] += change
        elif cell != cells[base, j]:
            weights[:, j] = change / (cell - cells[base, j])
    intercepts = at_base - weights[:, is_numeric] @ cells[base, is_numeric]
    expected = cells[np.ix_(checked, is_numeric)] @ weights[:, is_numeric].T + of_levels
    if not _agree(expected + intercepts, _sums(estimator, rows_of(X, checked))):
        return None
    return Equation(weights, intercepts.tolist(), levels)


def _after_steps(steps: list[Any], learner: Any, X: Any, table: Table) -> Equation | None:
    names = table.external_names
    for step in steps:
        if hasattr(step, "transform"):
            X, names = step.transform(X), _names_after(step, names)
    weights = np.atleast_2d(learner.coef_.toarray() if issparse(learner.coef_) else learner.coef_)
    intercepts = np.zeros(len(weights)) + learner.intercept_
    sums = (X if issparse(X) else np.asarray(X)) @ weights.T + intercepts
    if not _agree(sums, _sums(learner, X)):
        return None
    is_table = not steps and weights.shape[1] == table.cells.shape[1]
    names = None if is_table else names or numbered(weights.shape[1])
    return Equation(weights.astype(np.float64), intercepts.tolist(), [], names)


def _names_after(step: Any, names: list[str] | None) -> list[str] | None:
    with suppress(AttributeError, ValueError):
        given = None if hasattr(step, "feature_names_in_") else names
        return [str(name) for name in step.get_feature_names_out(given)]
    return None


def _spread(rows: Array) -> Array:
    return rows[:: max(len(rows) // _CHECKED_ROWS, 1)]


def _sums(estimator: Any, X: Any) -> Array:
    if is_survival_estimator(estimator):
        return risk_scores(estimator, X).reshape(-1, 1)
    output = np.asarray(getattr(estimator, "decision_function", estimator.predict)(X), np.float64)
    return output.reshape(len(output), -1)


def _agree(expected: Array, found: Array) -> bool:
    allowed = _TOLERANCE * np.ptp(found) + 1e-12 * np.abs(found).max()
    return expected.shape == found.shape and bool((np.abs(expected - found) <= allowed).all())


def _gives_log_odds(estimator: Any, X: Any) -> bool:
    if not hasattr(estimator, "predict_proba"):
        return False
    sums = _sums(estimator, X)
    if sums.shape[1] == 1:
        sums = np.column_stack([np.zeros(len(sums)), sums])
    return bool(np.allclose(softmax(sums, axis=1), estimator.predict_proba(X), atol=_TOLERANCE))
