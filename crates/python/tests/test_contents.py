"""What Rust is told of features that stay in Python."""

import gc
import json
import weakref
from datetime import date

import nestcv
import numpy as np
import pandas as pd
import pytest
from common import classes, values
from nestcv._contents import external_table
from nestcv._data import Column, Target
from numpy import nan
from numpy.testing import assert_array_equal
from scipy.sparse import csr_array
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import Ridge

TARGET = Target.read([0, 1, 0], as_classes=True)
DAYS = pd.to_datetime(["1970-01-03 12:00", None, "1969-12-31 00:00"])


@pytest.mark.parametrize(
    ("given", "cells", "column"),
    [
        (["red", None, "blue"], [1, nan, 0], Column("a", ["blue", "red"])),
        (pd.Categorical([5, None, 3]), [1, nan, 0], Column("a", ["3", "5"])),
        (pd.array([True, None, False]), [1, nan, 0], Column("a")),
        (pd.array([7, None, 2]), [7, nan, 2], Column("a")),
        (np.array([7, None, 2.5], object), [7, nan, 2.5], Column("a")),
        ([np.inf, nan, -np.inf], [1e100, nan, -1e100], Column("a")),
        (DAYS, [2.5, nan, -1], Column("a", is_date=True)),
        (DAYS.tz_localize("UTC").tz_convert("+05:00"), [2.5, nan, -1], Column("a", is_date=True)),
        ([date(1970, 1, 3), None, date(1970, 1, 1)], [2, nan, 0], Column("a", is_date=True)),
        (pd.to_timedelta(["12h", None, "48h"]), [0.5, nan, 2], Column("a")),
        ([1, "one", None], [0, 1, nan], Column("a", ["1", "one"])),
    ],
)
def test_a_frame_keeps_its_cells(given, cells, column):
    table = external_table(pd.DataFrame({"a": given, "text": list("xyx")}), TARGET)
    assert table.columns == [column, Column("text", ["x", "y"])]
    assert_array_equal(table.cells, np.transpose([cells, [0, 1, 0]]))


def test_lists_of_mixed_rows_are_a_table():
    table = external_table([[1.5, "b"], [None, "a"], [3, "b"]], TARGET)
    assert table.columns == [Column("x0"), Column("x1", ["a", "b"])]
    assert_array_equal(table.cells, [[1.5, 1], [nan, 0], [3, 1]])


def test_a_column_with_too_many_levels_still_tells_its_values_apart():
    names = [f"n{row // 2}" for row in range(50_000)]
    frame, y = pd.DataFrame({"name": names, "size": 1.0}), np.arange(50_000) // 2 % 2
    assert len(np.unique(external_table(frame, TARGET).cells[:, 0])) == 25_000
    with pytest.raises(nestcv.Error, match="25000 subjects"):
        nestcv.nested_cv(DummyClassifier(), {}, frame, y, outer=2, inner=2)


@pytest.mark.parametrize(
    "X",
    [
        ["some words", "others", "some words"],
        [["some", "words"], ["others"], ["some", "words"]],
        csr_array([[0, 1], [1, 0], [0, 1]]),
        np.array([np.eye(2), np.ones((2, 2)), np.eye(2)]),
        pd.DataFrame({"tags": [["a"], ["a", "b"], ["a"]]}),
    ],
    ids=["documents", "tokens", "sparse", "images", "lists-in-cells"],
)
def test_anything_else_shows_which_rows_are_copies(X):
    (cells,) = external_table(X, TARGET).cells.T
    assert cells[0] == cells[2] != cells[1]


def test_the_result_names_the_real_features():
    X, y = classes()
    result = nestcv.nested_cv(DummyClassifier(), {}, csr_array(X), y, outer=2, inner=2)
    assert json.loads(result.to_json())["data"]["features"] == [f"x{j}" for j in range(8)]


def test_estimators_that_a_scorer_has_read_are_let_go():
    seen, most_alive = weakref.WeakSet(), 0

    def scorer(estimator, X, y):
        nonlocal most_alive
        seen.add(estimator)
        most_alive = max(most_alive, len(seen))
        return estimator.score(X, y)

    result = nestcv.nested_cv(Ridge(), {}, *values(), scoring=scorer, outer=5, permutations=2)
    gc.collect()
    assert 0 < most_alive <= 12
    assert len(seen) == 0 and result.mean > 0
