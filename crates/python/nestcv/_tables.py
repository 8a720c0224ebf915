"""Rust's tables in the user's terms: their own classes, rows, settings and signs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, TypedDict

from ._data import Array

#: Columns by name. `pandas.DataFrame` takes one as it is.
Columns: TypeAlias = dict[str, list[Any]]


class TableColumn(TypedDict):
    """A column as Rust gives it. Rows, classes and candidates are indices."""

    name: str
    kind: Literal["plain", "rows", "scores", "classes", "candidates"]
    cells: list[Any]


@dataclass(frozen=True)
class Legend:
    """What the indices in a table stand for."""

    classes: Array | None
    #: The positions in `X` of the rows that were used, if the reader may have left some out.
    rows: Array | None
    #: The name of each sample of `X`, if they are known.
    samples: Array | None
    #: Gives the columns that describe some candidates.
    describe: Callable[[list[int]], Columns] | None = None

    def table(self, columns: list[TableColumn], signs: list[int] | int) -> Columns:
        """Scores take one sign, or one for each row."""
        if not isinstance(signs, list):
            signs = [signs] * len(columns[0]["cells"])
        table: Columns = {}
        for column in columns:
            kind, cells = column["kind"], column["cells"]
            if kind == "scores":
                cells = list(map(signed, cells, signs))
            elif kind == "rows" and self.rows is not None:
                cells = self.rows[cells].tolist()
            elif kind == "classes" and self.classes is not None:
                cells = self.classes[cells].tolist()
            table[column["name"]] = cells
            if kind == "rows" and self.samples is not None:
                table["sample"] = self.samples[cells].tolist()
            if kind == "candidates" and self.describe is not None:
                table |= self.describe(cells)
        if "low" in table:
            # Negating an interval turns it round.
            low, high = table["low"], table["high"]
            for row, sign in enumerate(signs):
                if sign < 0:
                    low[row], high[row] = high[row], low[row]
        return table

    def by_metric(self, columns: list[TableColumn], names: dict[str, tuple[str, int]]) -> Columns:
        """For a table with a `metric` column. `names` gives the label and sign of Rust's names."""
        metrics = next(column["cells"] for column in columns if column["name"] == "metric")
        labelled = [names.get(metric, (metric, 1)) for metric in metrics]
        table = self.table(columns, [sign for _, sign in labelled])
        return table | {"metric": [label for label, _ in labelled]}


def signed(score: float | None, sign: int) -> float | None:
    return None if score is None else sign * score
