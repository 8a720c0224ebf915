"""Frames with their samples in columns, and outcomes in a second frame."""

from dataclasses import dataclass, field, replace
from typing import Any, TypedDict

import numpy as np

from . import _native
from ._arguments import Notation
from ._data import Array, column_names, is_missing, refusal
from ._frames import Frame, cells_of, columns_of
from ._subgroups import label_name


class Matched(TypedDict):
    """What Rust makes of two lists of names."""

    #: For each sample its row in the joined table, if it has one.
    partners: list[int | None]
    account: str
    caution: str | None


@dataclass(frozen=True)
class Samples:
    """A table with a row for each sample, and where those were in the user's `X`."""

    X: Any
    #: The name of every sample of the user's `X`, and the position there of each that is used.
    names: Array | None = None
    positions: Array | None = None
    #: The columns of `X` that came from the second frame.
    joined: list[str] = field(default_factory=list)
    #: What was done, for the account of the reading; and what only the user can judge.
    account: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, X: Any, *, transpose: bool, join: Any, on: str | None, groups: Any) -> "Samples":
        if on is not None and join is None:
            raise refusal("invalid-setting", "on is for a second table", "give one as join=")
        if join is None and not transpose:
            return cls(X)
        if join is None and column_names(X) is None:
            return cls(X.T if hasattr(X, "T") else np.array(X).T)
        frame, account = _transposed(_frame(X, "X")) if transpose else (_frame(X, "X"), [])
        if join is None:
            return cls._named(frame, account, on, groups)
        second = _indexed(_frame(join, "join"), on, "join")
        try:
            first = frame if transpose else _indexed(frame, on, "X")
            return cls._named(first, account, on, groups)._with(second)
        except _native.Error:
            # A table that lies the wrong way explains why its samples were not found.
            _native.refuse_misturned(list(frame.columns), _spellings(second.index), transpose)
            raise

    @classmethod
    def _named(cls, frame: Any, account: list[str], on: str | None, groups: Any) -> "Samples":
        """Takes a frame that has the samples' names as its index."""
        if isinstance(groups, str) and groups == on:
            frame = frame.assign(**{groups: frame.index})
        names = _spellings(frame.index)
        if groups is None:
            _native.refuse_repeated_samples(names)
        return cls(frame, np.array(names, object), np.arange(len(names)), account=account)

    def _with(self, second: Any) -> "Samples":
        import pandas as pd

        matched = _native.match_samples(_spellings(self.X.index), _spellings(second.index))
        partners = matched["partners"]
        positions = np.flatnonzero([partner is not None for partner in partners])
        first = self.X.iloc[positions]
        second = second.iloc[[partners[row] for row in positions]].set_axis(first.index)
        shared = [name for name in second.columns if name in first.columns]
        for name in shared:
            cells = _spellings(first[name]), _spellings(second[name])
            _native.refuse_disagreement(name, _spellings(first.index), *cells)
        second = second.drop(columns=shared)
        return replace(
            self,
            X=pd.concat([first, second], axis=1),
            positions=positions,
            joined=list(second.columns),
            account=[*self.account, f"joined: {matched['account']}"],
            notes=[matched["caution"]] if matched["caution"] else [],
        )

    def refuse_joined_columns(self, **given: Any) -> None:
        """A column that was taken out of the second frame would be matched by position."""
        for argument, values in given.items():
            is_joined = hasattr(values, "iloc") and values.ndim == 1 and values.name in self.joined
            if is_joined and not values.index.equals(self.X.index):
                problem = f"{argument} is a column of the joined table, in that table's order"
                remedy = f"give its name, {argument}={values.name!r}, to match it by sample"
                raise refusal("invalid-data", problem, remedy)

    @property
    def unmatched(self) -> int:
        """How many samples the second frame lacks."""
        if self.names is None or self.positions is None:
            return 0
        return len(self.names) - len(self.positions)

    def in_given(self, rows: Array | None) -> Array | None:
        """The positions in the user's `X` of these rows, or of all."""
        if self.positions is None:
            return rows
        return self.positions if rows is None else self.positions[rows]

    def reading(self, of_columns: str | None) -> str | None:
        """The account of how the columns were read, followed by that of the samples."""
        return "\n  ".join(filter(None, [of_columns, *self.account])) or None


def _frame(table: Any, what: str) -> Any:
    """A pandas frame whose columns have text for names."""
    if hasattr(table, "iloc"):
        return (table.to_frame() if table.ndim == 1 else table).rename(columns=str)
    if column_names(table) is None:
        problem = f"{what} is a {type(table).__name__}, which has no names to match samples by"
        raise refusal("invalid-data", problem, "give a data frame")
    import pandas as pd

    return pd.DataFrame({name: np.asarray(column) for name, column in columns_of(table)})


def _has_labels(frame: Any) -> bool:
    """Whether the index names the rows, and does not merely number them as pandas does."""
    return frame.index.name is not None or frame.index.dtype.kind not in "iu"


def _spellings(values: Any) -> list[str]:
    labels = np.asarray(values, object)
    return [
        "" if lacks else label_name(it)
        for it, lacks in zip(labels, is_missing(labels), strict=True)
    ]


def _indexed(frame: Any, on: str | None, what: str) -> Any:
    """With the samples' names as its index."""
    if on in frame.columns:
        return frame.set_index(on)
    if _has_labels(frame):
        return frame
    lacks = "no column is named in on=" if on is None else f"it has no column {on!r}"
    problem = f"the index of {what} only numbers its rows, and {lacks}"
    raise refusal("invalid-setting", problem, "give on= the column of sample names")


def _transposed(frame: Any) -> tuple[Any, list[str]]:
    """Also says which columns were no samples."""
    labels, worded = _non_samples(frame)
    account = []
    if described := [position for position in worded if position != labels]:
        names = ", ".join(map(repr, frame.columns[described]))
        account.append(f"no samples, since they hold words: {names}")
    if labels is not None:
        frame = frame.set_axis(frame.iloc[:, labels])
    if frame.index.has_duplicates:
        problem = f"several features are named {frame.index[frame.index.duplicated()][0]!r}"
        raise refusal("invalid-data", problem, "give each feature a name of its own")
    samples = [it for it in range(frame.shape[1]) if it != labels and it not in worded]
    return frame.iloc[:, samples].T.rename(columns=str).infer_objects(), account


def _non_samples(frame: Any) -> tuple[int | None, list[int]]:
    """The column that names the features, unless the index does, and those that hold words."""
    if frame.empty:
        return None, []
    # The reader sees the frame as pandas would save it, with the index first. Samples may share a
    # name, so it is given none of theirs.
    columns: list[tuple[str, Array | list[str]]] = [("", np.arange(len(frame), dtype=np.float64))]
    for position, (name, column) in enumerate(frame.items()):
        columns.append((f"sample {position}", cells_of(column, f"column {name!r}")))
    labels, worded = _native.non_samples(Frame(columns, Notation([], None, None, None)))
    is_in_index = labels == 0 or _has_labels(frame)
    return None if is_in_index else labels - 1, [position - 1 for position in worded]
