"""`always=` and `confounds=`, with families, native twins and Python objects."""

import pickle

import nestcv
import numpy as np
import pandas as pd
import pytest
from common import INNER, OUTER, scaled
from nestcv import nested_cv
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.feature_selection import RFE
from sklearn.linear_model import HuberRegressor, LinearRegression, Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVR

MSE = "neg_mean_squared_error"
DESIGN = {"outer": OUTER, "inner": INNER, "scoring": MSE}
GRID = {"model__alpha": [1.0, 100.0]}


def cohort(rows=120):
    rng = np.random.default_rng(0)
    age, own = rng.normal(size=rows), rng.normal(size=(rows, 3))
    X = pd.DataFrame(own + age[:, None], columns=["a", "b", "c"]).assign(age=age)
    return X, age + own[:, 0] + 0.5 * rng.normal(size=rows)


@pytest.mark.parametrize("model", [("ridge alpha=1,100", None), (scaled(Ridge()), GRID)])
def test_the_columns_alone_are_a_plain_regression(model):
    X, y = cohort()
    expected = cross_val_score(LinearRegression(), X[["age"]], y, cv=OUTER, scoring=MSE)
    result = nested_cv(*model, X, y, always="age", **DESIGN)
    added = result.added_value
    np.testing.assert_allclose(added.alone.scores, expected)
    assert added.difference == pytest.approx(result.mean - expected.mean())
    assert 0 < added.interval[0] < added.difference and added.p_value < 0.01
    assert result.confounds_alone is None and result.path == "native"
    refitted = clone(result.model).fit(X, y)
    np.testing.assert_allclose(refitted.predict(X), result.model.predict(X))

    removed = nested_cv(*model, X, y, confounds="age", **DESIGN)
    np.testing.assert_allclose(removed.confounds_alone.scores, expected)
    with pytest.raises(nestcv.Error):
        removed.model.to_sklearn(X, y)


@pytest.mark.parametrize("native", [True, False])
def test_confounds_are_regressed_out_within_each_fold(native):
    X, y = cohort()
    expected = []
    for train, test in OUTER.split(X):
        features, age = X[["a", "b", "c"]], X[["age"]]
        fit = LinearRegression().fit(age.iloc[train], features.iloc[train])
        left = features.to_numpy() - fit.predict(age)
        errors = Ridge(5.0).fit(left[train], y[train]).predict(left[test]) - y[test]
        expected.append(-np.mean(errors**2))
    result = nested_cv(Ridge(), {"alpha": [5.0]}, X, y, confounds="age", native=native, **DESIGN)
    np.testing.assert_allclose(result.scores, expected)
    assert result.best_params == {"alpha": 5.0}
    restored = pickle.loads(pickle.dumps(result))
    np.testing.assert_array_equal(restored.model.predict(X), result.model.predict(X))


def test_a_python_pipeline_keeps_its_frame_and_takes_a_new_site():
    X, y = cohort()
    X = X.assign(
        site=np.resize(["p", "q", "r"], len(X)), sex=pd.Categorical(np.resize(["f", "m"], len(X)))
    )
    encode = make_column_transformer((OneHotEncoder(), ["sex"]), remainder="passthrough")
    model = make_pipeline(encode, GradientBoostingRegressor(n_estimators=20, random_state=0))
    result = nested_cv(model, {}, X, y, always="sex", confounds=["site", "age"], **DESIGN)
    assert result.added_value.difference > 0 and result.confounds_alone.mean > result.baseline
    assert any("nestcv's own" in note for note in result.notes)
    assert np.isfinite(result.model.predict(X.head(3).assign(site="new"))).all()


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (HuberRegressor(), "HuberRegressor may drop or penalise"),
        (make_pipeline(RFE(Ridge()), GradientBoostingRegressor()), "RFE may drop"),
        (
            make_pipeline(make_column_transformer(("passthrough", ["a"])), SVR()),
            "ColumnTransformer may drop",
        ),
        (SVR(kernel="linear"), "linear kernel"),
    ],
)
def test_a_promise_that_cannot_be_kept_is_refused(model, words):
    with pytest.raises(nestcv.Error, match=words):
        nested_cv(model, {}, *cohort(), always="age")


@pytest.mark.parametrize("model", ["ridge", Ridge(), GradientBoostingRegressor()])
@pytest.mark.parametrize(
    ("roles", "words"),
    [
        ({"always": "aeg"}, "aeg"),
        ({"confounds": "aeg"}, "aeg"),
        ({"always": "age", "confounds": "age"}, "age.*confound"),
        ({"confounds": "y"}, "give it one role"),
        ({"always": ["a", "b"], "confounds": ["c", "age"]}, "no other feature is left"),
    ],
)
def test_bad_names_are_refused(model, roles, words):
    X, y = cohort()
    with pytest.raises(nestcv.Error, match=words):
        nested_cv(model, None, X.assign(y=y), "y", **roles)


def test_values_in_the_place_of_names_are_refused():
    X, y = cohort()
    for values in (X["age"], X[["age"]], X["age"].to_numpy(), np.resize(["p", "q"], len(X))):
        with pytest.raises(nestcv.Error, match="takes the names of columns"):
            nested_cv("ridge", None, X, y, confounds=values)
    assert nested_cv("ridge", None, X, y, always=X.columns[-1:], **DESIGN).added_value
