"""A `ColumnTransformer` that is taken apart must give just what the real one does."""

import numpy as np
import pandas as pd
import pytest
from nestcv._columns import as_arrays, column_transformed, stacked
from nestcv._data import NotNative
from numpy.testing import assert_array_equal
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    OneHotEncoder,
    RobustScaler,
    StandardScaler,
)

NUMBERS, WORDS = ["age", "dose", "visits", "smokes"], ["site", "sex", "stage", "ward"]


def tables():
    """The held-out rows have a new site, and the only missing stage."""
    rng, rows = np.random.default_rng(0), 60
    frame = pd.DataFrame(
        {
            "age": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(50, 10, rows)),
            "site": pd.Series(rng.choice(list("qZbA9xyw"), rows)).mask(rng.random(rows) < 0.1),
            "dose": rng.random(rows).astype(np.float32),
            "sex": pd.Series(rng.choice(["m", "f"], rows), dtype=object),
            "stage": pd.Categorical(rng.choice(["ii", "i"], rows), ["iv", "ii", "i"]),
            "visits": rng.integers(20, size=rows),
            "smokes": rng.random(rows) < 0.3,
            "ward": rng.choice([10, 9, 100], rows),
        }
    )
    frame.loc[58, "site"], frame.loc[59, "stage"] = "new", np.nan
    return [frame[:45], frame[45:]]


def encoder(**settings):
    return OneHotEncoder(handle_unknown="ignore", **settings)


@pytest.mark.filterwarnings("ignore:Found unknown categories")
@pytest.mark.parametrize("threshold", [0, 0.3, 0.7, 1])
@pytest.mark.parametrize(
    ("parts", "remainder"),
    [
        ([(make_pipeline(SimpleImputer(), RobustScaler()), NUMBERS), (encoder(), WORDS)], "drop"),
        ([(encoder(drop="first"), WORDS), (StandardScaler(), ["dose"])], MinMaxScaler()),
        ([(encoder(drop="if_binary"), WORDS), ("drop", ["smokes"])], "passthrough"),
        ([(encoder(sparse_output=False), [1, 3]), (StandardScaler(), [])], "drop"),
        ([(encoder(), ["age", "ward"]), (OneHotEncoder(), ["sex"])], "drop"),
        ([(make_pipeline(SimpleImputer(strategy="most_frequent"), encoder()), WORDS)], "drop"),
        ([(make_pipeline(SimpleImputer(strategy="constant"), encoder()), WORDS[:3])], "drop"),
        ([(encoder(), make_column_selector(dtype_exclude="number"))], "passthrough"),
    ],
)
@pytest.mark.parametrize("is_direct", [False, True])
def test_the_tables_are_the_real_ones(parts, remainder, threshold, is_direct):
    given = make_column_transformer(*parts, remainder=remainder, sparse_threshold=threshold)
    (train, test), real = tables(), clone(given)
    expected = [real.fit_transform(train), real.transform(test)]
    found = column_transformed(given, *stacked([train, test]), None, is_direct=is_direct)
    for ours, theirs in zip(found, expected, strict=True):
        assert (type(ours), ours.dtype) == (type(theirs), theirs.dtype)
        assert_array_equal(*(it.toarray() if issparse(it) else it for it in (ours, theirs)))


@pytest.mark.parametrize(
    "transformer",
    [
        make_column_transformer((OneHotEncoder(), WORDS)),
        make_column_transformer((encoder(min_frequency=5), WORDS)),
        make_column_transformer((FunctionTransformer(), NUMBERS)),
        make_column_transformer((StandardScaler(), "age")),
        make_column_transformer((StandardScaler(), NUMBERS), remainder="passthrough"),
        make_column_transformer((StandardScaler(), NUMBERS)).set_output(transform="pandas"),
    ],
)
def test_anything_else_is_left_to_the_real_one(transformer):
    with pytest.raises(NotNative):
        column_transformed(transformer, *stacked(tables()), None)


@pytest.mark.parametrize("names", [NUMBERS, ["dose"], ["visits"], ["dose", "smokes"]])
def test_a_scaler_makes_the_same_of_an_array_as_of_its_frame(names):
    frames = [table[names] for table in tables()]
    arrays = as_arrays(StandardScaler(), frames)
    assert type(arrays[0]) is np.ndarray
    ours, theirs = (StandardScaler().fit(train).transform(test) for train, test in (arrays, frames))
    assert_array_equal(ours, theirs, strict=True)
