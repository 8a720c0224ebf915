"""The columns by which scores are also given apart."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ._data import check_length, column_names, count_rows, ranks, refusal
from ._frames import columns_of, values_of


class Subgroups(NamedTuple):
    """Each row's index into `names`, or None where its label is missing."""

    column: str
    names: list[str]
    indices: list[int | None]


def subgroup_columns(by: Any, X: Any) -> list[tuple[str, Any]]:
    """What `by` holds: for each column its name, and its values unless it is one of `X`."""
    if by is None:
        return []
    if isinstance(by, str):
        return [(by, None)]
    if isinstance(by, Mapping):
        return [(str(name), values) for name, values in by.items()]
    if column_names(by) is not None:
        return columns_of(by)
    rows = count_rows(X)
    is_short_list = isinstance(by, list | tuple) and len(by) != rows
    if is_short_list and all(isinstance(name, str) for name in by):
        return [(name, None) for name in by]
    name = getattr(by, "name", None)
    return [(name if isinstance(name, str) and name else "by", by)]


def subgroups_of(by: Any, X: Any, rows: int) -> list[Subgroups]:
    """For scikit-learn's estimators, whose table Rust does not read. Labels are taken as given."""
    found = []
    for name, given in subgroup_columns(by, X):
        if given is None and name not in (column_names(X) or []):
            problem = f"by is {name!r}, but X has no such column"
            raise refusal("invalid-setting", problem, "name a column, or give the values")
        values = values_of(X[name] if given is None else given, "by")
        check_length("by", values, rows)
        ranked = np.asarray(ranks(values, "subgroup"))
        present = np.flatnonzero(~np.isnan(ranked))
        first_rows = present[np.unique(ranked[present], return_index=True)[1]]
        names = [label_name(value) for value in values[first_rows]]
        indices = [None if rank != rank else int(rank) for rank in ranked.tolist()]
        found.append(Subgroups(name, names, indices))
    return found


def label_name(label: Any) -> str:
    """A missing cell turns a column of codes into floats."""
    return str(label).removesuffix(".0") if isinstance(label, float) else str(label)
