"""Gives what scikit-learn's steps make of a pandas frame, without their cost of reading it.

A step checks a frame column by column at every call, which takes longer than scaling it. Those that
never look at names get an array instead. A `ColumnTransformer` of such steps and one-hot encoders
is taken apart. Whatever is unusual raises an exception, and is then left to the real one.
"""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.base import clone
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder

from ._data import Array, NotNative
from ._direct import transformed
from ._frame_reader import Coded, FrameReader, numbers_of
from ._settings import Settings, is_stock
from ._stages import check_settings, is_skip

#: scikit-learn's steps that begin by turning their input into an array.
_READ_ARRAYS = frozenset(
    {"StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler", "Normalizer", "PCA"}
    | {"PowerTransformer", "QuantileTransformer", "PolynomialFeatures"}
    | {"SimpleImputer", "KNNImputer", "IterativeImputer"}
    | {"VarianceThreshold", "SelectKBest", "SelectPercentile", "RFE"}
)


def as_arrays(step: Any, tables: Sequence[Any]) -> list[Any]:
    """The training table and the held-out ones, as arrays if `step` would make just those."""
    if reads_arrays(step) and are_alike_frames(tables):
        arrays = [numbers_of(table) for table in tables]
        if all(array is not None for array in arrays):
            return arrays
    return list(tables)


def rows_as_arrays(reader: FrameReader, all_rows: Sequence[Array]) -> list[Array] | None:
    """Each set of rows as `as_arrays` gives it, if the table is a frame of numbers."""
    if not are_alike_frames([reader.frame]) or reader.numbers is None:
        return None
    return _cut(reader.numbers, all_rows)


def name_columns(step: Any, frame: Any) -> None:
    """Tells a step that was fitted to a frame's array what it would have read from the frame."""
    if frame.columns.inferred_type == "string":
        step.feature_names_in_ = frame.columns.to_numpy(object, copy=True)


def stacked(frames: Sequence[Any]) -> tuple[FrameReader, list[Array]]:
    """The frames as one, and the rows that each has there."""
    if not are_alike_frames(frames) or not all(
        frame.dtypes.equals(frames[0].dtypes) for frame in frames
    ):
        raise NotNative("the tables are not frames with the same columns")
    ends = np.cumsum([0, *map(len, frames)])
    whole = sys.modules["pandas"].concat(frames, ignore_index=True)
    return FrameReader(whole), [np.arange(start, end) for start, end in pairwise(ends)]


def column_transformed(
    transformer: ColumnTransformer,
    reader: FrameReader,
    all_rows: Sequence[Array],
    y: Any,
    *,
    is_direct: bool = False,
) -> list[Any]:
    """What it gives for each set of the frame's rows, when it is fitted to the first.

    If it `is_direct`, steps that can be are worked out without being fitted.
    """
    frame = reader.frame
    if not (is_stock(transformer) and gives_arrays(transformer) and are_alike_frames([frame])):
        raise NotNative("it is not known to turn frames into arrays")
    given = Settings(transformer)
    given.require(transformer_weights=None, verbose=False)
    given.allow("n_jobs", "verbose_feature_names_out", "force_int_remainder_cols")
    threshold, remainder = given.number("sparse_threshold", 0, 1), given["remainder"]
    parts = [(step, _names(it, frame, all_rows[0])) for _, step, it in given["transformers"]]
    given.finish()
    used = {name for _, names in parts for name in names}
    parts.append((remainder, tuple(name for name in frame.columns.tolist() if name not in used)))

    def apply(step: Any, tables: list[Array]) -> list[Array]:
        if is_direct:
            with suppress(NotNative):
                return transformed(step, tables)
        step = clone(step)
        return [step.fit_transform(tables[0], y), *map(step.transform, tables[1:])]

    blocks = [
        _through(step, reader, names, all_rows, apply)
        for step, names in parts
        if names and not (isinstance(step, str) and step == "drop")
    ]
    trains = [block[0] for block in blocks]
    # The `size` of a sparse table counts the cells that it stores.
    density = sum(it.size for it in trains) / sum(it.shape[0] * it.shape[1] for it in trains)
    is_sparse = any(map(sparse.issparse, trains)) and density < threshold
    return [_joined(pieces, is_sparse) for pieces in zip(*blocks, strict=True)]


def gives_arrays(step: Any) -> bool:
    """Whether nothing, such as `set_output`, has asked it for frames."""
    own = getattr(step, "_sklearn_output_config", None)
    return not own and get_config()["transform_output"] == "default"


def reads_arrays(step: Any) -> bool:
    """Whether it would make an array of a frame, and look at nothing else of it."""
    return type(step).__name__ in _READ_ARRAYS and is_stock(step) and gives_arrays(step)


def are_alike_frames(tables: Sequence[Any]) -> bool:
    """Whether they are pandas frames with the same distinct names."""
    if not all(hasattr(table, "iloc") and table.ndim == 2 for table in tables):
        return False
    names = tables[0].columns
    is_named = names.is_unique and names.inferred_type in ("string", "integer")
    return is_named and all(table.columns.equals(names) for table in tables)


def _names(columns: Any, frame: Any, train: Array) -> tuple[str, ...]:
    if callable(columns):
        # scikit-learn's selector reads no cell. Any other function sees the training rows alone.
        columns = columns(frame if type(columns) is make_column_selector else frame.take(train))
    if not isinstance(columns, str | tuple):
        if all(isinstance(column, str) for column in columns):
            return tuple(columns)
        if all(type(column) is int for column in columns):
            return tuple(frame.columns[list(columns)])
    raise NotNative("the columns are not a list of names or of positions")


def _through(
    transformer: Any,
    reader: FrameReader,
    names: tuple[str, ...],
    all_rows: Sequence[Array],
    apply: Callable[[Any, list[Array]], list[Array]],
) -> list[Any]:
    """Some columns of each set of rows, after their own transformer."""
    steps = [transformer]
    if type(transformer) is Pipeline:
        check_settings(transformer)
        steps = [step for _, step in transformer.steps]
    steps = [step for step in steps if not is_skip(step)]
    encoder = steps.pop() if steps and type(steps[-1]) is OneHotEncoder else None
    if transformer is None or not all(map(reads_arrays, steps)):
        raise NotNative("a step may read the frame itself")
    if encoder is not None and not steps:
        codes, starts = reader.coded(names)
        return _one_hot(encoder, [codes[rows] for rows in all_rows], starts)

    cells = reader.cells(names)
    takes_text = encoder is not None and all(type(step) is SimpleImputer for step in steps)
    if cells.dtype == object and not takes_text:
        raise NotNative("the columns are not numbers")
    tables = _cut(cells, all_rows)
    for step in steps:
        tables = apply(step, tables)
    if encoder is None:
        return tables
    codes, starts = Coded.of(np.concatenate(tables))
    return _one_hot(encoder, np.split(codes, np.cumsum([len(it) for it in tables[:-1]])), starts)


def _cut(cells: Array, all_rows: Sequence[Array]) -> list[Array]:
    """Keeps the layout, which decides the order of sums, and so the last bits of a fit."""
    is_by_column = cells.flags.f_contiguous
    return [cells.T.take(rows, axis=1).T if is_by_column else cells[rows] for rows in all_rows]


def _one_hot(encoder: OneHotEncoder, tables: list[Array], starts: list[int]) -> list[Any]:
    """Takes tables of the codes of a `Coded`. The first one's are the categories."""
    given = Settings(encoder)
    given.require(categories="auto", dtype=np.float64, min_frequency=None, max_categories=None)
    given.allow("feature_name_combiner")
    drop = given.choice("drop", (None, "first", "if_binary"))
    ignores_unknown = given.choice("handle_unknown", ("error", "ignore")) == "ignore"
    is_sparse = given.choice("sparse_output", (False, True))
    given.finish()
    if not is_stock(encoder) or not gives_arrays(encoder):
        raise NotNative("the encoder is not known to give arrays")

    has_column = np.bincount(tables[0].ravel(), minlength=starts[-1]) > 0
    if not ignores_unknown and not all(has_column[table].all() for table in tables[1:]):
        raise NotNative("a held-out row has an unknown category")
    if drop is not None:
        for start, end in pairwise(starts):
            categories = start + np.flatnonzero(has_column[start:end])
            if drop == "first" or len(categories) == 2:
                has_column[categories[0]] = False
    column_of = has_column.cumsum(dtype=np.int32) - 1

    encoded = []
    for table in tables:
        is_set = has_column[table]
        row_starts = np.append(0, is_set.sum(axis=1).cumsum())
        stored = (np.ones(row_starts[-1]), column_of[table[is_set]], row_starts)
        ones = sparse.csr_matrix(stored, (len(table), has_column.sum()))
        encoded.append(ones if is_sparse else ones.toarray())
    return encoded


def _joined(pieces: Sequence[Any], is_sparse: bool) -> Any:
    if not is_sparse:
        return np.hstack([it.toarray() if sparse.issparse(it) else it for it in pieces])
    joined = sparse.hstack([sparse.csr_matrix(piece) for piece in pieces], format="csr")
    return sparse.csr_array(joined) if get_config().get("sparse_interface") == "sparray" else joined
