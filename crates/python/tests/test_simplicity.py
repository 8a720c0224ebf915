"""The one-standard-error rule, where some or all of a candidate runs in Python."""

import nestcv
import numpy as np
import pytest
from common import INNER, OUTER, classes, scaled, values
from nestcv import nested_cv
from nestcv._settings import RELEASE
from sklearn import model_selection as sk
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

SETTINGS = {"outer": OUTER, "inner": INNER, "select": "one-se"}
SELECTED = Pipeline([("select", SelectKBest(k=3)), ("model", LogisticRegression(tol=1e-9))])


@pytest.mark.parametrize(
    ("estimator", "grid"),
    [
        (SVC(tol=1e-9), {"gamma": [1, 0.1, 0.01, 0.001], "C": [100, 10, 1, 0.1]}),
        (KNeighborsClassifier(), {"n_neighbors": [1, 3, 9, 15, 25]}),
        (SELECTED, {"model__C": [10, 1, 0.01], "select__k": [6, 4, 2, 1]}),
        pytest.param(
            DecisionTreeClassifier(random_state=0),
            {"min_samples_leaf": [1, 5, 10], "max_depth": [None, 4, 2]},
            marks=pytest.mark.skipif(RELEASE < (1, 8), reason="trees split otherwise"),
        ),
    ],
)
def test_the_choice_is_that_of_a_native_run(estimator, grid):
    ours, native = (
        nested_cv(estimator, grid, *classes(), scoring="accuracy", native=it, **SETTINGS)
        for it in (False, True)
    )
    assert (ours.path, native.path) == ("python", "native")
    assert ours.best_params == native.best_params
    assert ours.mean == pytest.approx(native.mean)


def test_a_booster_gets_the_fewest_rounds_within_a_standard_error_of_the_best():
    (X, y), rounds = values(), [160, 120, 80, 40, 10]
    booster = GradientBoostingRegressor(max_depth=1, learning_rate=0.3, random_state=0)
    grid = {"n_estimators": rounds}
    theirs = sk.GridSearchCV(booster, grid, cv=INNER).fit(X, y)
    means, best = theirs.cv_results_["mean_test_score"], theirs.best_index_
    error = theirs.cv_results_["std_test_score"][best] / np.sqrt(INNER.get_n_splits() - 1)
    fewest = min(np.compress(means >= means[best] - error, rounds))
    assert fewest < rounds[best]
    result = nested_cv(booster, grid, X, y, scoring="r2", **SETTINGS)
    assert result.best_params == {"n_estimators": fewest}


@pytest.mark.parametrize(
    ("estimator", "grid", "words"),
    [
        (DummyClassifier(), {"random_state": [1, 2]}, "settings of DummyClassifier"),
        (scaled(SVC()), {"model__tol": [1e-3, 1e-4]}, "no order for model__tol"),
        (DecisionTreeClassifier(), {"min_samples_leaf": [0.1, 5]}, "counts and shares"),
        (SELECTED, [{"select__k": [1, 2]}, {"select": ["passthrough"]}], "kinds of step"),
    ],
)
def test_an_order_is_not_guessed(estimator, grid, words):
    with pytest.raises(nestcv.Error, match=f"simpler.*{words}"):
        nested_cv(estimator, grid, *classes(), native=False, **SETTINGS)
