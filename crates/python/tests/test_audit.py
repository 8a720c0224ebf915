"""The audit sees frames and arrays as it sees the command line's tables."""

import nestcv
import numpy as np
import pandas as pd
import pytest
from common import foreign, scaled
from sklearn.compose import make_column_transformer
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder

GRID = {"model__n_neighbors": [1, 3]}
KNN = scaled(KNeighborsClassifier())


def subjects():
    rng = np.random.default_rng(0)
    who = np.repeat(np.arange(20), 6)
    cells = rng.normal(size=(20, 6))[who] + 0.2 * rng.normal(size=(120, 6))
    return pd.DataFrame(cells).add_prefix("x"), who % 2, who


def test_a_text_column_of_subjects_is_refused_until_it_is_declared_or_vouched_for():
    X, y, who = subjects()
    X["sample"] = [f"P{subject}" for subject in who]
    encode = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["sample"]), remainder="passthrough"
    )
    model = Pipeline([("encode", encode), ("model", KNeighborsClassifier())])
    with pytest.raises(nestcv.Error, match=r'"sample" seems to identify 20 .*groups=.*keep='):
        nestcv.nested_cv(model, GRID, X, y)
    for remedy in [{"groups": who}, {"keep": "sample"}, {"audit": False}]:
        nestcv.nested_cv(model, GRID, X, y, outer=2, inner=2, **remedy)
    with pytest.raises(nestcv.Error, match="no feature is called"):
        nestcv.nested_cv(model, GRID, X, y, keep=["smaple"])


@pytest.mark.parametrize("model", [KNN, foreign(KNN)], ids=["native", "python"])
def test_numbered_subjects_and_rising_numbers_are_refused(model):
    X, y, who = subjects()
    with pytest.raises(nestcv.Error, match='"code" seems to identify'):
        nestcv.nested_cv(model, GRID, X.assign(code=101 + who), y)
    noise = np.random.default_rng(1).normal(size=(120, 3))
    with pytest.raises(nestcv.Error, match='"x3" numbers the rows'):
        nestcv.nested_cv(model, GRID, np.c_[noise, 7 * np.arange(120)], np.arange(120) // 60)


@pytest.mark.parametrize("model", [KNN, foreign(KNN)], ids=["native", "python"])
def test_rounded_copies_stay_together_unless_a_splitter_is_named(model):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(150, 6)), rng.integers(0, 2, 150)
    X, y = np.r_[X, X.round(2)], np.r_[y, y]
    settings = {"inner": 2, "scoring": "accuracy"}
    tied = nestcv.nested_cv(model, GRID, X, y, outer=3, **settings)
    assert abs(tied.mean - 0.5) < 0.12
    assert "150 nearly repeated rows" in str(tied)
    parted = nestcv.nested_cv(model, GRID, X, y, outer=KFold(3), **settings)
    assert parted.mean > 0.9
    assert "had a copy" in " ".join(str(parted).split())
