"""Both paths against scikit-learn, over estimators, converged settings and scorers."""

import nestcv
import numpy as np
import pytest
from common import INNER, OUTER, classes, foreign, nested_scores, scaled, values
from numpy.testing import assert_allclose
from sklearn import model_selection as sk
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import ElasticNet, Lasso, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

TIGHT = {"tol": 1e-10, "max_iter": 100_000}
NEWTON = LogisticRegression(solver="newton-cholesky", tol=1e-10)
NEIGHBOURS = {"n_neighbors": [3, 8], "weights": ["uniform", "distance"], "p": [1, 2]}
ANY = ["accuracy", "balanced_accuracy", "matthews_corrcoef", "f1_weighted"]
ANY += ["f1_macro", "precision_macro", "recall_macro"]
TWO = ["roc_auc", "f1", "precision", "recall", "average_precision"]
SOFT = ["neg_log_loss", "neg_brier_score", "roc_auc_ovr"]
REGRESSION = ["r2", "neg_mean_squared_error", "neg_root_mean_squared_error"]
REGRESSION += ["neg_mean_absolute_error", "neg_median_absolute_error", "explained_variance"]

#: The model, its grid, the number of classes, and how near its scores must be.
CASES = {
    "ridge": (Ridge(), {"alpha": [0.1, 100]}, 0, 1e-9),
    "lasso": (Lasso(**TIGHT), {"alpha": [0.01, 0.2]}, 0, 1e-6),
    "enet": (ElasticNet(**TIGHT), {"alpha": [0.01, 0.2], "l1_ratio": [0.2, 0.9]}, 0, 1e-6),
    "knn-values": (KNeighborsRegressor(), NEIGHBOURS, 0, 1e-9),
    "svr": (SVR(tol=1e-6), {"gamma": ["scale", 0.02], "epsilon": [0.05, 0.3]}, 0, 1e-4),
    "logistic": (NEWTON, {"C": [0.02, 5], "class_weight": ["balanced", {0: 2}]}, 2, 1e-6),
    "logistic-3": (NEWTON, {"C": [0.02, np.inf]}, 3, 1e-6),
    "logistic-l1": (LogisticRegression(solver="saga", **TIGHT), {"l1_ratio": [0.5, 1]}, 2, 1e-6),
    "knn": (KNeighborsClassifier(), {"n_neighbors": [3, 8], "p": [1, 2]}, 2, 1e-9),
    "knn-3": (KNeighborsClassifier(weights="distance"), {"n_neighbors": [4, 9]}, 3, 1e-9),
    "svc": (SVC(tol=1e-6), {"kernel": ["linear", "rbf", "poly"], "gamma": ["auto"]}, 2, 1e-9),
    "svc-3": (SVC(tol=1e-6, class_weight="balanced"), {"C": [0.5, 5]}, 3, 1e-9),
}


def case(name):
    model, grid, count, tolerance = CASES[name]
    seed = list(CASES).index(name)
    X, y = classes(count, seed=seed) if count else values(seed=seed)
    scorers = ANY + TWO * (count == 2) + SOFT * hasattr(model, "predict_proba")
    grid = {f"model__{key}": options for key, options in grid.items()}
    return scaled(model), grid, X, y, scorers if count else REGRESSION, tolerance


@pytest.mark.parametrize("name", CASES)
def test_grid_search_gives_every_score_of_scikit_learn(name):
    estimator, grid, X, y, scorers, tolerance = case(name)
    settings = {"scoring": scorers, "refit": scorers[0], "cv": INNER}
    theirs = sk.GridSearchCV(estimator, grid, **settings).fit(X, y)
    ours = nestcv.GridSearchCV(estimator, grid, **settings).fit(X, y)
    assert ours.path_ == "native", ours.path_reason_
    assert ours.cv_results_.keys() == theirs.cv_results_.keys()
    assert ours.cv_results_["params"] == theirs.cv_results_["params"]
    for key in (key for key in theirs.cv_results_ if key.startswith("split")):
        assert_allclose(ours.cv_results_[key], theirs.cv_results_[key], atol=tolerance, err_msg=key)
    assert ours.best_params_ == theirs.best_params_
    assert_allclose(ours.predict(X), theirs.predict(X), atol=tolerance)


@pytest.mark.parametrize("name", CASES)
def test_nested_cv_gives_the_scores_of_scikit_learn_on_both_paths(name):
    estimator, grid, X, y, scorers, tolerance = case(name)
    scoring = scorers[-1 - list(CASES).index(name) % len(scorers)]
    expected = nested_scores(estimator, grid, X, y, scoring)
    for path, given in (("native", estimator), ("python", foreign(estimator))):
        result = nestcv.nested_cv(given, grid, X, y, outer=OUTER, inner=INNER, scoring=scoring)
        assert (result.path, result.metric) == (path, scoring)
        assert_allclose(result.scores, expected, atol=tolerance, err_msg=path)


@pytest.mark.parametrize("name", ["ridge", "logistic", "logistic-3", "knn", "svc"])
def test_every_scorer_means_the_same_on_the_python_path(name):
    estimator, _, X, y, scorers, _ = case(name)
    expected = sk.cross_validate(estimator, X, y, scoring=scorers, cv=OUTER)
    result = nestcv.nested_cv(foreign(estimator), {}, X, y, outer=OUTER, inner=2, scoring=scorers)
    assert result.metrics["metric"] == scorers
    means = [expected[f"test_{scorer}"].mean() for scorer in scorers]
    assert_allclose(result.metrics["mean"], means, atol=1e-9)


def test_lists_of_grids_keep_their_order_across_steps_and_families():
    X, y = values()
    X[::7, 2] = np.nan
    steps = [("fill", SimpleImputer()), ("scale", StandardScaler())]
    estimator = Pipeline([*steps, ("reduce", "passthrough"), ("model", Ridge())])
    grid = [
        {"reduce": [PCA()], "reduce__n_components": [2, 5], "model__alpha": [1, 30]},
        {"fill__strategy": ["median", "most_frequent"], "model": [KNeighborsRegressor(), Ridge()]},
        {"reduce": [SelectKBest(f_regression)], "reduce__k": [3, "all"], "scale": [None]},
    ]
    theirs = sk.GridSearchCV(estimator, grid, cv=INNER, return_train_score=True).fit(X, y)
    ours = nestcv.GridSearchCV(estimator, grid, cv=INNER, return_train_score=True).fit(X, y)
    assert ours.path_ == "native", ours.path_reason_
    for key in ("mean_test_score", "std_test_score", "rank_test_score", "mean_train_score"):
        assert_allclose(ours.cv_results_[key], theirs.cv_results_[key], atol=1e-9, err_msg=key)


@pytest.mark.parametrize("labels", [(1, 2), (-1, 1), (True, False), (0.0, 1.0)])
def test_the_positive_class_is_the_label_one(labels):
    X, y = classes()
    y, grid = np.array(labels)[y], {"C": [0.1, 1]}
    result = nestcv.nested_cv(NEWTON, grid, X, y, outer=OUTER, inner=INNER, scoring="precision")
    assert_allclose(result.scores, nested_scores(NEWTON, grid, X, y, "precision"))
    assert result.model.predict(X).dtype == y.dtype
