"""The twins of trees, linear models and scorers, against scikit-learn itself."""

import nestcv
import numpy as np
import pytest
from common import INNER, OUTER, classes, nested_scores, scaled, values
from nestcv._data import Target
from nestcv._scoring import metric
from nestcv._settings import RELEASE
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble, metrics
from sklearn import model_selection as sk
from sklearn.base import clone
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import FitFailedWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")

TIGHT = {"tol": 1e-9, "max_iter": 100_000, "random_state": 0}
L1 = {"penalty": ["l1", "l2"]} if RELEASE < (1, 8) else {"l1_ratio": [1, 0]}
needs_recent_trees = pytest.mark.skipif(RELEASE < (1, 8), reason="trees split otherwise")
needs_recent_bins = pytest.mark.skipif(RELEASE < (1, 9), reason="boosting had other bins")


def assert_same_search(estimator, grid, X, y, scoring=None, tolerance=1e-9):
    theirs, ours = (
        search(estimator, grid, scoring=scoring, cv=INNER, error_score="raise").fit(X, y)
        for search in (sk.GridSearchCV, nestcv.GridSearchCV)
    )
    assert ours.path_ == "native", ours.path_reason_
    for key in (key for key in theirs.cv_results_ if key.startswith("split")):
        assert_allclose(ours.cv_results_[key], theirs.cv_results_[key], atol=tolerance, err_msg=key)
    expected = clone(estimator).set_params(**ours.best_params_).fit(X, y)
    method = "decision_function" if hasattr(ours, "decision_function") else "predict"
    atol = max(1e3 * tolerance, 1e-4)
    assert_allclose(getattr(ours, method)(X), getattr(expected, method)(X), atol=atol)


def rough(X):
    """Ties, cells midway between others, gaps, and columns that are constant in many nodes."""
    X = np.column_stack([X.round(1), X[:, :3] > 1])
    X[::7, 1] = X[::5, 2] = np.nan
    return X


SIZES = {"max_depth": [3, None], "max_features": [None, "sqrt", 1, 0.5]}
TREES = [
    SIZES,
    {"min_samples_leaf": [4, 0.07], "min_samples_split": [2, 0.2], "random_state": [1, 2**32 - 1]},
    {"ccp_alpha": [0.004, 0.02]},
    {"max_leaf_nodes": [5, 14], "max_features": [None, 3]},
    {"min_impurity_decrease": [0.011]},
]


@pytest.mark.parametrize("count", [2, 4])
@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@needs_recent_trees
def test_a_seed_gives_the_tree_of_scikit_learn(criterion, count):
    X, y = classes(count, rows=200)
    tree = DecisionTreeClassifier(criterion=criterion, random_state=0)
    grid = [*TREES, {"class_weight": [{0: 3}]}]
    assert_same_search(tree, grid, rough(X), y, "neg_log_loss")


@needs_recent_trees
def test_a_seed_gives_the_regression_tree_of_scikit_learn_on_whole_targets():
    X, y = values(rows=200)
    assert_same_search(DecisionTreeRegressor(random_state=0), TREES, rough(X), (3 * y).round())


@needs_recent_bins
@pytest.mark.parametrize("count", [0, 2, 3])
def test_boosting_gives_the_scores_of_scikit_learn(count):
    grid = [
        {"max_iter": [3, 12], "min_samples_leaf": [5]},
        {"learning_rate": [0.4], "max_depth": [3], "l2_regularization": [1.5]},
    ]
    if count:
        X, y = classes(count, rows=450)
        booster, scoring = ensemble.HistGradientBoostingClassifier(max_iter=8), "neg_log_loss"
        grid.append({"class_weight": ["balanced", {1: 2}], "max_leaf_nodes": [6]})
    else:
        X, y = values(rows=450)
        booster, scoring = ensemble.HistGradientBoostingRegressor(max_iter=8), "r2"
    X[::7, 1] = np.nan
    assert_same_search(booster, grid, X, y, scoring)


@needs_recent_bins
def test_boosting_that_stops_early_runs_as_itself():
    X, y = values(rows=10_001)
    booster = ensemble.HistGradientBoostingRegressor(max_iter=1)
    search = nestcv.GridSearchCV(booster, {}, cv=2, refit=False)
    assert "stops early" in search.fit(X, y).path_reason_
    assert search.fit(X[1:], y[1:]).path_ == "native"
    assert search.set_params(estimator__early_stopping=False).fit(X, y).path_ == "native"


FORESTS = {
    "balanced": ensemble.RandomForestClassifier(class_weight="balanced", min_samples_leaf=6),
    "subsample": ensemble.RandomForestClassifier(
        class_weight="balanced_subsample", max_samples=0.3, max_depth=2, criterion="entropy"
    ),
    "extra": ensemble.ExtraTreesClassifier(class_weight={1: 3}, max_features=1, max_depth=4),
    "values": ensemble.RandomForestRegressor(max_features=2, min_samples_split=0.3),
    "extra-values": ensemble.ExtraTreesRegressor(bootstrap=True, min_samples_leaf=0.05),
}


@pytest.mark.parametrize("name", FORESTS)
def test_a_forest_differs_from_that_of_scikit_learn_as_another_seed_would(name):
    forest, is_values = FORESTS[name], name.endswith("values")
    X, y = values(rows=240) if is_values else classes(4, rows=240)
    y = y if is_values else (y == 0).astype(int)
    trees = 200
    theirs = clone(forest).set_params(n_estimators=trees, random_state=0).fit(X[:160], y[:160])
    settings = {"outer": 2, "inner": 2, "scoring": "r2" if is_values else "accuracy"}
    result = nestcv.nested_cv(forest, {"n_estimators": [trees]}, X[:160], y[:160], **settings)
    assert result.path == "native", result.path_reason
    assert "draws, which differ from scikit-learn" in result.methods

    def predicted(model):
        return model.predict(X[160:]) if is_values else model.predict_proba(X[160:])[:, 1]

    ours = result.model._uncalibrated()
    variance = 2 * np.var([predicted(tree) for tree in theirs], axis=0) / trees
    assert np.mean((predicted(ours) - predicted(theirs)) ** 2 / variance) < 2


def test_the_refitted_forest_is_the_fit_of_scikit_learn():
    X, y = classes()
    forest = ensemble.RandomForestClassifier(8, random_state=3, n_jobs=2)
    search = nestcv.GridSearchCV(forest, {"max_depth": [2, None]}).fit(X, y)
    assert search.path_ == "native", search.path_reason_
    expected = forest.set_params(**search.best_params_).fit(X, y)
    assert_allclose(search.predict_proba(X), expected.predict_proba(X))


WEIGHTED = {"C": [0.02, 1], "class_weight": [None, "balanced", {1: 3}]}
SCALING = [{"intercept_scaling": [0.2, 5]}, {"fit_intercept": [False]}]


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("settings", [{}, {"penalty": "l1"}, {"loss": "hinge"}], ids=str)
def test_linear_svc_gives_the_scores_of_scikit_learn(settings, count):
    X, y = classes(count)
    scoring = "roc_auc" if count == 2 else "accuracy"
    assert_same_search(LinearSVC(**settings, **TIGHT), [WEIGHTED, *SCALING], X + 1, y, scoring)


def test_liblinear_penalises_the_intercept():
    X, y = classes()
    grid = [L1 | options for options in [WEIGHTED, *SCALING]]
    logistic = LogisticRegression(solver="liblinear", **TIGHT)
    assert_same_search(logistic, grid, X + 1, y, "neg_log_loss", 1e-6)


@pytest.mark.parametrize(("count", "rows"), [(2, 120), (4, 120), (3, 45)])
def test_the_ridge_classifier_gives_the_scores_of_scikit_learn(count, rows):
    X, y = classes(count, rows)
    X = np.column_stack([X, X**2, X**3, np.sin(X), np.cos(X)])
    grid = {"alpha": [0.1, 3, 30, 1e3], "class_weight": WEIGHTED["class_weight"]}
    assert_same_search(RidgeClassifier(), grid, X, y, "roc_auc" if count == 2 else "accuracy")


@pytest.mark.parametrize("rows", [120, 30])
def test_partial_least_squares_gives_the_scores_of_scikit_learn(rows):
    X, y = values(rows)
    X = np.column_stack([X, X**2, 50 * X**3, np.sin(X), np.cos(X), np.ones(rows)])
    assert_same_search(
        PLSRegression(), {"n_components": range(1, 13), "scale": [True, False]}, X, y
    )


@pytest.mark.filterwarnings("ignore:One or more")
def test_more_components_than_columns_fail_as_in_scikit_learn():
    with pytest.warns(FitFailedWarning, match="upper bound is 8"):
        search = nestcv.GridSearchCV(PLSRegression(), {"n_components": [8, 9]}).fit(*values())
    assert np.isnan(search.cv_results_["mean_test_score"]).tolist() == [False, True]


@pytest.mark.parametrize(("count", "rows"), [(2, 120), (4, 120), (2, 36), (3, 45)])
def test_discriminant_analysis_gives_the_scores_of_scikit_learn(count, rows):
    X, y = classes(count, rows)
    X = np.column_stack([X, X**2, 5 * X**3, np.sin(3 * X), np.cos(3 * X)])
    grid = [{"solver": ["lsqr", "eigen"], "shrinkage": [0.05, 0.6, 1, "auto"]}]
    if RELEASE >= (1, 9):
        grid.append({"solver": ["svd"]})
    assert_same_search(
        LinearDiscriminantAnalysis(), grid, X, y, "neg_brier_score" if count == 2 else "accuracy"
    )


@pytest.mark.parametrize("settings", [{}, {"solver": "lsqr", "shrinkage": 0.2}], ids=str)
def test_the_margins_of_several_classes_are_those_of_the_solver(settings):
    X, y = classes(3)
    lda = LinearDiscriminantAnalysis(**settings)
    ours, theirs = (
        search(lda, {}, scoring="average_precision", cv=INNER).fit(X + 3, y)
        for search in (nestcv.GridSearchCV, sk.GridSearchCV)
    )
    assert_allclose(ours.best_score_, theirs.best_score_)


@pytest.mark.skipif("probability" not in SVC().get_params(), reason="the setting is gone")
def test_an_svc_with_probabilities_is_native_unless_they_are_scored():
    svc, grid = SVC(probability=True, tol=1e-6, random_state=0), {"C": [0.3, 3]}
    assert_same_search(svc, grid, *classes(), "roc_auc")
    search = nestcv.GridSearchCV(svc, grid, scoring="neg_log_loss").fit(*classes())
    assert "probabilities" in search.path_reason_


@pytest.mark.parametrize("function", [metrics.roc_auc_score, metrics.hinge_loss])
@pytest.mark.parametrize("learner", [LinearSVC(**TIGHT), LogisticRegression(**TIGHT)])
def test_a_scorer_of_the_decision_function_alone_is_native(learner, function):
    scorer = metrics.make_scorer(function, response_method="decision_function")
    ours, theirs = (
        search(learner, {"C": [0.03, 3]}, scoring=scorer, cv=INNER).fit(*classes())
        for search in (nestcv.GridSearchCV, sk.GridSearchCV)
    )
    assert ours.path_ == "native"
    assert_allclose(*(it.cv_results_["mean_test_score"] for it in (ours, theirs)), atol=1e-5)


@pytest.mark.filterwarnings("ignore:One or more")
def test_such_a_scorer_fails_on_a_learner_that_has_no_decision_function():
    scorer = metrics.make_scorer(metrics.roc_auc_score, response_method="decision_function")
    grid = {"model": [KNeighborsClassifier(), KNeighborsClassifier(3), RidgeClassifier()]}
    with pytest.warns(UserWarning, match="(?s)Scoring failed.*decision_function"):
        search = nestcv.GridSearchCV(scaled(SVC()), grid, scoring=scorer).fit(*classes())
    assert np.isnan(search.cv_results_["mean_test_score"]).tolist() == [True, True, False]


def test_steps_decide_their_width_in_each_fold():
    X, y = classes()
    X[next(INNER.split(X))[0], 0] = np.nan
    pipeline = make_pipeline(SimpleImputer(), PCA(), SVC(gamma="auto", tol=1e-6))
    grid = [
        {"pca__n_components": [0.5, 0.9, 3]},
        {"pca": ["passthrough"], "simpleimputer__keep_empty_features": [False, True]},
    ]
    with pytest.warns(UserWarning, match="without any observed values"):
        assert_same_search(pipeline, grid, X, y, "roc_auc")


@pytest.mark.parametrize(
    ("estimator", "invalid"),
    [
        (KNeighborsClassifier(), {"algorithm": "fastest"}),
        (LinearSVC(), {"loss": "hinge", "dual": False}),
        (LinearSVC(), {"penalty": "l1", "dual": True}),
        (RidgeClassifier(), {"random_state": -1}),
        (DecisionTreeClassifier(), {"min_samples_split": 1}),
        (ensemble.ExtraTreesClassifier(), {"max_samples": 0.5}),
        (ensemble.ExtraTreesClassifier(), {"oob_score": True}),
    ],
    ids=str,
)
def test_what_scikit_learn_refuses_is_not_scored(estimator, invalid):
    with pytest.raises(ValueError) as theirs:
        estimator.set_params(**invalid).fit(*classes())
    with pytest.raises(ValueError) as ours:
        nestcv.GridSearchCV(estimator, {}, refit=False).fit(*classes())
    # A list of the valid options comes in no fixed order.
    assert str(theirs.value).partition("{")[0] in str(ours.value)


PROBABILITIES = {"response_method": "predict_proba"}
#: A function, the arguments of `make_scorer`, and whether two classes and three are scored in Rust.
SCORERS = [
    (metrics.f1_score, {"pos_label": "a"}, [True]),
    (metrics.recall_score, {"pos_label": "b", "zero_division": 0}, [True]),
    (metrics.precision_score, {"pos_label": "a", "zero_division": 1}, [False]),
    (metrics.average_precision_score, {"pos_label": "a", **PROBABILITIES}, [True]),
    (metrics.roc_auc_score, {"multi_class": "ovr", **PROBABILITIES}, [True, True]),
    (metrics.roc_auc_score, {"multi_class": "ovo", **PROBABILITIES}, [True, False]),
    (metrics.log_loss, {"greater_is_better": False, **PROBABILITIES}, [True, True]),
    (metrics.log_loss, PROBABILITIES, [False]),
    (metrics.balanced_accuracy_score, {"adjusted": True}, [False]),
    (metrics.f1_score, {"average": "macro", "labels": ["a"], "pos_label": None}, [False, False]),
    *[
        (function, {"average": average, "pos_label": None}, [True, True])
        for function in (metrics.f1_score, metrics.precision_score, metrics.recall_score)
        for average in ("micro", "macro", "weighted")
    ],
]


@pytest.mark.parametrize(("function", "arguments", "in_rust"), SCORERS)
def test_a_made_scorer_keeps_its_meaning_on_text_labels(function, arguments, in_rust):
    scorer = metrics.make_scorer(function, **arguments)
    estimator, grid = KNeighborsClassifier(), {"n_neighbors": [3, 9]}
    for count, is_in_rust in enumerate(in_rust, 2):
        X, y = classes(count)
        y = np.array(["a", "b", "c"])[y]
        target = Target.read(y, as_classes=True).with_positive(arguments.get("pos_label") == "b")
        assert (metric(scorer, target).score is None) == is_in_rust
        theirs = sk.GridSearchCV(estimator, grid, scoring=scorer, cv=INNER).fit(X, y)
        ours = nestcv.GridSearchCV(estimator, grid, scoring=scorer, cv=INNER).fit(X, y)
        assert_allclose(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])
        result = nestcv.nested_cv(estimator, grid, X, y, outer=OUTER, inner=INNER, scoring=scorer)
        assert (ours.path_, result.path) == ("native", "native")
        assert_allclose(result.scores, nested_scores(estimator, grid, X, y, scorer))


def test_a_polars_frame_is_native():
    polars = pytest.importorskip("polars")
    X, y = values()
    frame = polars.DataFrame(X).with_columns(
        count=polars.Series([None, 1, 2] * 40), flag=polars.Series([True, None, False, False] * 30)
    )
    pipeline = make_pipeline(SimpleImputer(), scaled(Ridge()))
    assert_same_search(pipeline, {"pipeline__model__alpha": [1, 30]}, frame, polars.Series(y))
    search = nestcv.GridSearchCV(pipeline, {}).fit(frame, y)
    assert_array_equal(search.feature_names_in_, frame.columns)


@pytest.mark.parametrize("steps", [[], [FunctionTransformer()]])
@pytest.mark.parametrize("blurred", [lambda X: X * 1e-9, lambda X: X + 1.7e9])
def test_a_forest_is_not_scored_on_cells_that_scikit_learn_cannot_tell_apart(steps, blurred):
    X, y = classes()
    forest = make_pipeline(*steps, ensemble.RandomForestClassifier(5, random_state=0))
    ours, theirs = (
        search(forest, {}, cv=INNER).fit(blurred(X), y)
        for search in (nestcv.GridSearchCV, sk.GridSearchCV)
    )
    assert ours.best_score_ == theirs.best_score_
    assert nestcv.GridSearchCV(forest, {}, cv=INNER).fit(X, y).path_ != "python"
