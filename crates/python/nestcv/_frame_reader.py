"""Reads the columns of a pandas frame once, for all the folds of a search.

Reading learns nothing from a cell. A category's code is only another name for it, and each fold
finds its own categories among its training rows.
"""

from functools import cached_property
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from ._data import Array, NotNative


class Coded(NamedTuple):
    """Columns of categories. Codes run on from column to column, in sorted order with NaN last."""

    codes: Array
    #: The first code of each column, and last the number of codes.
    starts: list[int]

    @classmethod
    def of(cls, cells: Array) -> "Coded":
        codes, starts = np.empty(cells.shape, np.int32), [0]
        for column in range(cells.shape[1]):
            values = cells[:, column].tolist()
            known = sorted(value for value in set(values) if value == value)
            code_of = {value: code for code, value in enumerate(known, starts[-1])}
            missing = starts[-1] + len(known)
            codes[:, column] = np.fromiter(map(code_of.get, values, repeat(missing)), np.int32)
            starts.append(missing + 1)
        return cls(codes, starts)


class FrameReader:
    """What it gives is of all the rows, and is kept, so it must not be changed."""

    def __init__(self, frame: Any) -> None:
        self.frame = frame
        self._cells: dict[tuple[str, ...], Array] = {}
        self._coded: dict[tuple[str, ...], Coded] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        # A worker reads the frame sooner than it could be sent what was read.
        return FrameReader, (self.frame,)

    @cached_property
    def numbers(self) -> Array | None:
        return numbers_of(self.frame)

    def cells(self, names: tuple[str, ...]) -> Array:
        """Numbers if the columns all hold those, or else objects."""
        if names not in self._cells:
            part = self.frame[list(names)]
            cells = numbers_of(part)
            if cells is None:
                if not all(dtype.kind in "Obiuf" for dtype in set(part.dtypes)):
                    raise NotNative("the columns are neither numbers nor text")
                cells = part.to_numpy(object, copy=True)
            self._cells[names] = cells
        return self._cells[names]

    def coded(self, names: tuple[str, ...]) -> Coded:
        if names not in self._coded:
            self._coded[names] = Coded.of(self.cells(names))
        return self._coded[names]


def numbers_of(frame: Any) -> Array | None:
    """None unless all the columns have NumPy's own types of numbers."""
    dtypes = set(frame.dtypes.tolist())
    if not dtypes or not all(isinstance(it, np.dtype) and it.kind in "biuf" for it in dtypes):
        return None
    common = np.result_type(*dtypes)
    return None if common.kind == "b" else frame.to_numpy(common, copy=True)
