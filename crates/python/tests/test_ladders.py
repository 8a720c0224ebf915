"""Values of a setting that are read from one fit must have the scores of separate fits."""

from functools import partial
from unittest.mock import patch

import joblib
import numpy as np
import pandas as pd
import pytest
from common import INNER, classes, values
from nestcv import GridSearchCV
from numpy.testing import assert_array_equal
from sklearn import ensemble
from sklearn import feature_selection as selection
from sklearn import model_selection as sk
from sklearn.base import is_classifier
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline

ROUNDS = {"n_estimators": [4, 12, 1]}


def fits_for_equal_scores(estimator, grid, counted=None, count=2, fit=None):
    """How many times our search fits the `counted` type in a fold, on all the columns."""
    X, y = classes(count) if is_classifier(estimator) else values()
    scoring = ["neg_log_loss", "accuracy"] if is_classifier(estimator) else ["r2"]
    settings = {"scoring": scoring, "refit": False, "cv": INNER, "error_score": "raise"}
    theirs = sk.GridSearchCV(estimator, grid, **settings).fit(X, y, **fit or {})
    counted, widths = counted or type(estimator), []
    original = counted.fit

    def spy(self, X, y, sample_weight=None, **params):
        widths.append(X.shape[1])
        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        return original(self, X, y, **weights, **params)

    with patch.object(counted, "fit", spy):
        ours = GridSearchCV(estimator, grid, native=False, **settings).fit(X, y, **fit or {})
    for key in (f"mean_test_{name}" for name in scoring):
        assert_array_equal(ours.cv_results_[key], theirs.cv_results_[key])
    assert len(set(ours.cv_results_[f"mean_test_{scoring[0]}"])) > 1
    return widths.count(X.shape[1]) / INNER.n_splits


@pytest.mark.parametrize(
    "estimator",
    [
        ensemble.GradientBoostingClassifier(subsample=0.5, max_features=2),
        ensemble.GradientBoostingRegressor(n_iter_no_change=1, learning_rate=0.6),
        ensemble.RandomForestClassifier(),
        ensemble.ExtraTreesRegressor(),
        ensemble.AdaBoostClassifier(),
        ensemble.AdaBoostRegressor(),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_scikit_learns_ensembles(estimator):
    assert fits_for_equal_scores(estimator.set_params(random_state=0), ROUNDS, count=3) == 1


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("kind", "settings", "count", "fits"),
    [
        ("XGBClassifier", {"subsample": 0.5, "colsample_bynode": 0.5}, 2, 1),
        ("XGBClassifier", {"num_parallel_tree": 2, "subsample": 0.5}, 3, 1),
        ("XGBRegressor", {"objective": "reg:absoluteerror"}, 0, 1),
        ("XGBRegressor", {"booster": "dart", "rate_drop": 0.5}, 0, 3),
        ("XGBRegressor", {"booster": "gblinear"}, 0, 3),
        ("LGBMClassifier", {"subsample": 0.7, "subsample_freq": 1, "colsample_bytree": 0.5}, 3, 1),
        ("LGBMRegressor", {"boosting_type": "goss", "learning_rate": 0.5}, 0, 1),
        ("LGBMRegressor", {"boosting_type": "dart", "skip_drop": 0}, 0, 3),
        ("LGBMRegressor", {"boosting": "dart", "skip_drop": 0}, 0, 3),
    ],
)
def test_other_libraries_boosters(kind, settings, count, fits):
    is_xgboost = kind.startswith("XGB")
    library = pytest.importorskip("xgboost" if is_xgboost else "lightgbm")
    small = {} if is_xgboost else {"verbose": -1, "min_child_samples": 3}
    estimator = getattr(library, kind)(n_jobs=1, random_state=0, **settings, **small)
    assert fits_for_equal_scores(estimator, ROUNDS, count=count) == fits


@pytest.mark.parametrize(
    "settings",
    [{}, {"monotone_constraints": {"x0": -1}}, {"interaction_constraints": [["x0", "x1"]]}],
)
def test_xgboost_gives_the_scores_that_it_would_on_a_frame(settings):
    booster = pytest.importorskip("xgboost").XGBRegressor(n_jobs=1, n_estimators=5, **settings)
    X, y = values()
    X = pd.DataFrame(X).add_prefix("x").assign(count=(y * 3).astype(int), flag=y > 1)
    X.loc[::7, "x1"] = np.nan
    ours, theirs = (
        search(booster, {"max_depth": [1, 3]}, cv=INNER, error_score="raise").fit(X, y)
        for search in (partial(GridSearchCV, native=False), sk.GridSearchCV)
    )
    assert_array_equal(*(it.cv_results_["mean_test_score"] for it in (ours, theirs)))
    assert ours.feature_names_in_.tolist() == X.columns.tolist()


def test_rounds_are_shared_with_weights_but_not_with_early_stopping():
    booster = pytest.importorskip("xgboost").XGBRegressor(n_jobs=1)
    grid = ROUNDS | {"max_depth": [1, 3]}
    assert fits_for_equal_scores(booster, grid, fit={"sample_weight": np.arange(120) + 1.0}) == 2
    stopping = {"eval_set": [values(rows=40, seed=1)], "verbose": False}
    booster.set_params(early_stopping_rounds=2)
    assert fits_for_equal_scores(booster, ROUNDS, fit=stopping) == 3


@pytest.mark.parametrize(
    ("selector", "setting", "sizes"),
    [
        (selection.SelectKBest(), "k", [2, 7, 4]),
        (selection.SelectPercentile(), "percentile", [20, 90, 50]),
        (selection.SelectFromModel(LinearDiscriminantAnalysis()), "max_features", [1, 8, 2]),
        (selection.RFE(LinearDiscriminantAnalysis()), "n_features_to_select", range(1, 9)),
        (selection.RFE(LinearDiscriminantAnalysis(), step=3), "n_features_to_select", range(1, 6)),
        (selection.RFE(LinearDiscriminantAnalysis(), step=0.3), "n_features_to_select", [3, 5, 6]),
    ],
)
def test_selectors(selector, setting, sizes):
    estimator = Pipeline([("select", selector), ("model", GaussianNB())])
    assert fits_for_equal_scores(estimator, {f"select__{setting}": sizes}, type(selector)) == 1


def test_a_selector_that_predicts_is_fitted_for_each_size():
    estimator = selection.RFE(LinearDiscriminantAnalysis())
    assert fits_for_equal_scores(estimator, {"n_features_to_select": [2, 4, 6]}) == 3


@pytest.mark.parametrize(("last_fold_favours", "refits"), [(12, [12]), (1, [12, 1])])
def test_an_idle_worker_means_that_the_leader_is_refitted_early(last_fold_favours, refits):
    X, y = values()
    last = list(INNER.split(X))[-1][1]
    booster = ensemble.GradientBoostingRegressor(random_state=0)
    if last_fold_favours == 1:
        y[last] *= -3
    fitted, original = [], type(booster).fit

    def spy(self, X_train, y_train):
        fitted.extend([self.n_estimators] if len(X_train) == len(X) else [])
        return original(self, X_train, y_train)

    # The first two folds keep clear of the rows of the last.
    rest = np.setdiff1d(np.arange(len(y)), last)
    splits = [(rest[:50], rest[50:]), (rest[30:], rest[:30]), (rest, last)]
    settings = {"cv": splits, "scoring": "neg_mean_squared_error"}
    with patch.object(type(booster), "fit", spy), joblib.parallel_config(backend="threading"):
        ours = GridSearchCV(booster, ROUNDS, n_jobs=2, **settings).fit(X, y)
    assert fitted == refits
    theirs = sk.GridSearchCV(booster, ROUNDS, **settings).fit(X, y)
    assert_array_equal(ours.predict(X), theirs.predict(X))
