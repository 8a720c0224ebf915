import pickle
import warnings

import nestcv
import numpy as np
import pandas as pd
import pytest
import sklearn
from common import INNER, classes, scaled, values, visits
from nestcv import GridSearchCV
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import model_selection as sk
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer
from sklearn.decomposition import PCA
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("estimator", "grid"),
    [(Ridge(), {"alpha": [0.1, 1.0]}), (LogisticRegression(), {"C": [0.1, 1.0]})],
)
def test_it_passes_the_estimator_checks_that_scikit_learns_does(estimator, grid):
    def failures(search):
        results = check_estimator(search(estimator, grid, cv=2), on_fail=None)
        assert len(results) > 40
        return {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}

    ours = failures(GridSearchCV)
    excused = failures(sk.GridSearchCV) if ours else {}
    assert {name: error for name, error in ours.items() if name not in excused} == {}


class MyRidge(Ridge):
    pass


@pytest.mark.parametrize(
    ("estimator", "reason"),
    [
        (MyRidge(), "MyRidge"),
        (Ridge(fit_intercept=False), "fit_intercept=False"),
        (Ridge(positive=True), "positive=True"),
        (Lasso(0.01, tol=0.5), "tol=0.5"),
        (Lasso(0.01, max_iter=999), "max_iter=999"),
        (make_pipeline(StandardScaler(with_std=False), Ridge()), "with_std=False"),
        (make_pipeline(PCA(3, whiten=True), Ridge()), "whiten=True"),
        (make_pipeline(PCA("mle"), Ridge()), "n_components='mle'"),
        (LogisticRegression(max_iter=50), "max_iter=50"),
        (KNeighborsClassifier(p=3), "p=3"),
        (SVC(kernel="sigmoid"), "sigmoid"),
        (GaussianNB(), "GaussianNB"),
    ],
)
def test_what_is_not_on_the_list_runs_as_it_is(estimator, reason):
    X, y = classes()
    ours = GridSearchCV(estimator, {}, cv=INNER).fit(X, y)
    theirs = sk.GridSearchCV(estimator, {}, cv=INNER).fit(X, y)
    assert reason in ours.path_reason_
    if isinstance(estimator, Pipeline):
        assert (ours.path_, ours.best_score_) == ("mixed", pytest.approx(theirs.best_score_))
    else:
        assert (ours.path_, ours.best_score_) == ("python", theirs.best_score_)


def test_weights_and_callable_scorers_run_as_they_are():
    X, y = values()
    weights, grid = np.arange(len(y)) + 1.0, {"alpha": [1, 1000]}
    for scoring, params in [
        (None, {"sample_weight": weights}),
        (lambda estimator, X, y: estimator.score(X, y), {}),
    ]:
        ours = GridSearchCV(Ridge(), grid, scoring=scoring).fit(X, y, **params)
        theirs = sk.GridSearchCV(Ridge(), grid, scoring=scoring).fit(X, y, **params)
        assert (ours.path_, ours.best_score_) == ("python", theirs.best_score_)


def test_a_misspelt_setting_is_an_error():
    with pytest.raises(ValueError, match="alhpa"):
        GridSearchCV(Ridge(), {"alhpa": [1]}).fit(*values())


def test_the_best_estimator_is_the_converged_model_that_was_scored():
    X, y = load_breast_cancer(return_X_y=True)
    search = GridSearchCV(LogisticRegression(), {"C": [1.0]}).fit(X, y)
    best = search.best_estimator_
    assert (search.path_, type(best)) == ("native", LogisticRegression)
    assert best.get_params() == LogisticRegression(C=1.0).get_params()
    optimum = LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(X, y)
    assert_allclose(best.predict_proba(X), optimum.predict_proba(X), atol=0.01)


def test_a_best_estimator_that_would_be_another_model_sends_the_search_to_python():
    rng = np.random.default_rng(0)
    X, y = rng.integers(2, size=(400, 3)), rng.integers(2, size=400)
    ours = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [3, 5]}).fit(X, y)
    theirs = sk.GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [3, 5]}).fit(X, y)
    assert "predicts otherwise" in ours.path_reason_
    assert ours.best_score_ == theirs.best_score_


@pytest.mark.parametrize("model", [Lasso(0.01), LogisticRegression(), SVC()])
def test_frames_of_single_precision_work_and_pickle(model):
    X, y = classes()
    frame = pd.DataFrame(X.astype(np.float32), columns=list("abcdefgh"))
    with warnings.catch_warnings(action="error"):
        # scikit-learn 1.7 gives SciPy an option that it is retiring.
        warnings.filterwarnings("ignore", "scipy.optimize", DeprecationWarning)
        search = clone(GridSearchCV(scaled(model), {})).fit(frame, pd.Series(y))
    assert search.path_ == "native"
    assert list(search.feature_names_in_) == list("abcdefgh")
    assert_array_equal(pickle.loads(pickle.dumps(search)).predict(frame), search.predict(frame))


def test_rounding_does_not_break_a_tie():
    def score(estimator, X, y):
        return {1: 0.3, 2: 0.1 + 0.2}[estimator.alpha]

    search = GridSearchCV(Ridge(), {"alpha": [1, 2]}, scoring=score, cv=2).fit(*values())
    means = search.cv_results_["mean_test_score"]
    assert means[1] > means[0]
    assert (search.best_index_, list(search.cv_results_["rank_test_score"])) == (0, [1, 1])


@pytest.mark.parametrize("estimator", [KNeighborsClassifier(1), DecisionTreeClassifier()])
def test_groups_bind_the_splits(estimator):
    X, y, groups = visits()
    assert GridSearchCV(estimator, {}, cv=INNER).fit(X, y).best_score_ > 0.85
    assert GridSearchCV(estimator, {}).fit(X, y, groups=groups).best_score_ < 0.75
    with warnings.catch_warnings(action="ignore"), pytest.raises(nestcv.Error, match="group"):
        GridSearchCV(estimator, {}, cv=INNER).fit(X, y, groups=groups)


def test_groups_are_routed_inside_cross_val_score():
    X, y, groups = visits()
    grid, cv = {"n_neighbors": [1, 5]}, sk.GroupKFold(3)
    with sklearn.config_context(enable_metadata_routing=True):
        ours, theirs = (
            sk.cross_val_score(
                search(KNeighborsClassifier(), grid, cv=cv), X, y, cv=cv, params={"groups": groups}
            )
            for search in (GridSearchCV, sk.GridSearchCV)
        )
    assert_allclose(ours, theirs)


@pytest.mark.parametrize("estimator", [SVC(), DecisionTreeClassifier()])
def test_splits_may_come_from_a_generator(estimator):
    X, y = classes()
    assert GridSearchCV(estimator, {}, cv=INNER.split(X)).fit(X, y).n_splits_ == 3


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [SVC(), DecisionTreeClassifier()])
def test_an_undefined_score_is_refused(estimator):
    X, y = classes()[0], np.arange(120) < 3
    with pytest.raises(nestcv.Error, match="undefined") as refused:
        GridSearchCV(estimator, {}, scoring="roc_auc").fit(X, y)
    assert refused.value.kind == "undefined-score"


@pytest.mark.filterwarnings("ignore:One or more")
def test_no_candidate_wins_without_a_score():
    search = GridSearchCV(Ridge(), {"alpha": [1, 2]}, scoring=lambda *_: np.nan)
    with pytest.raises(nestcv.Error, match="no candidate"):
        search.fit(*values())
    assert not hasattr(search, "best_estimator_")


@pytest.mark.filterwarnings("ignore:One or more")
def test_a_failed_candidate_is_out():
    X, y = classes()
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [500, 3]})
    with pytest.warns(UserWarning, match="(?s)Scoring failed.*500"):
        search.fit(X, y)
    assert np.isnan(search.cv_results_["mean_test_score"][0])
    assert list(search.cv_results_["rank_test_score"]) == [2, 1]
    with pytest.raises(ValueError, match="500"):
        search.set_params(error_score="raise").fit(X, y)


def test_refit_and_verbose_follow_scikit_learn(capsys):
    X, y = values()
    grid = {"alpha": [1, 1000]}
    search = GridSearchCV(Ridge(), grid, refit=lambda results: 1, verbose=1).fit(X, y)
    assert search.best_estimator_.alpha == 1000
    assert (
        capsys.readouterr().out == "Fitting 5 folds for each of 2 candidates, totalling 10 fits\n"
    )
    search = GridSearchCV(Ridge(), grid, scoring={"fit": "r2"}, refit=False).fit(X, y)
    assert not hasattr(search, "best_index_")
    assert list(pd.DataFrame(search.cv_results_)["rank_test_fit"]) == [1, 2]


@pytest.mark.parametrize("scale", [False, True])
def test_a_balanced_svc_with_a_loose_intercept_gives_one_answer_on_every_route(scale):
    X, y = load_breast_cancer(return_X_y=True)
    X = StandardScaler().fit_transform(X) if scale else X
    svc, grid = SVC(class_weight="balanced"), {"C": [0.001]}
    refitted = GridSearchCV(svc, grid).fit(X, y)
    assert refitted.best_score_ == GridSearchCV(svc, grid, refit=False).fit(X, y).best_score_

    # Only the intercept departs from scikit-learn's, and labels follow the moved margins.
    margins = refitted.decision_function(X)
    theirs = clone(svc).set_params(C=0.001).fit(X, y).decision_function(X)
    assert np.ptp(margins - theirs) < 1e-9
    assert_array_equal(refitted.predict(X), margins > 0)
