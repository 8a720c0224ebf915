"""A search's winner is its own library's fit, however early that was begun."""

import threading
import time

import joblib
import numpy as np
import pandas as pd
import pytest
from common import classes
from nestcv import GridSearchCV, _workers
from nestcv._parallel import Cores
from nestcv._refit import Refit
from nestcv._stages import taken_apart
from nestcv._training import Training
from nestcv._translate import Translator
from nestcv._twins import Facts
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import model_selection as sk
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesRegressor, GradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import BaseDecisionTree, DecisionTreeClassifier

ROWS = 120


class Shift(TransformerMixin, BaseEstimator):
    """Takes long enough to be sent to workers, and changes its input in place."""

    on_all_rows = []  # noqa: RUF012

    def __init__(self, by=1):
        self.by = by

    def fit(self, X, y):
        time.sleep(0.03)
        Shift.on_all_rows += [self.by] * (len(X) == ROWS)
        self.mean_ = X.mean()
        return self

    def transform(self, X):
        X += self.by
        return X


@pytest.mark.parametrize(("winner", "fits"), [(1, [0.5, 1]), (2, [0.5, 1, 2])])
def test_steps_that_were_fitted_early_are_kept_as_far_as_the_winner_has_them(winner, fits):
    X, y = classes(rows=ROWS)
    model = Pipeline([("first", Shift(0.5)), ("second", Shift()), ("model", SVC())])
    [one, other] = taken_apart(model, [{"second__by": 1}, {"second__by": 2}])
    translator = Translator(Facts.of(None, needs_probabilities=False), {}, None)
    given = X.copy()
    refit = Refit(model, Training(given, y, {}), translator, Cores(workers=1, threads=1))
    Shift.on_all_rows.clear()
    refit.begin(one.stages[:-1])
    assert_array_equal(given, X)
    ours = refit.finish(one if winner == 1 else other)
    assert Shift.on_all_rows == fits

    theirs = clone(model).set_params(second__by=winner).fit(X.copy(), y)
    assert ours["second"].mean_ == theirs["second"].mean_
    assert_array_equal(ours.decision_function(X.copy()), theirs.decision_function(X.copy()))


def test_slow_steps_give_the_same_search_whether_or_not_a_fold_is_tried_first():
    X, y = classes(rows=ROWS)
    model = Pipeline([("shift", Shift()), ("model", SVC(tol=1e-9))])
    grid = {"shift__by": [1, 2], "model__C": [0.01, 2]}
    theirs = sk.GridSearchCV(model, grid, cv=3).fit(X.copy(), y)
    for _ in range(2):
        with joblib.parallel_config(backend="threading"):
            ours = GridSearchCV(model, grid, cv=3, n_jobs=2).fit(X.copy(), y)
        assert_allclose(*(it.cv_results_["mean_test_score"] for it in (ours, theirs)))
        assert_array_equal(ours.decision_function(X.copy()), theirs.decision_function(X.copy()))


@pytest.mark.parametrize("first", [StandardScaler(), SimpleImputer(), PCA(3), MinMaxScaler()])
def test_the_winner_knows_the_columns_of_a_frame(first):
    X, y = classes()
    X = pd.DataFrame(X).add_prefix("x")
    model = Pipeline([("inner", make_pipeline(first, "passthrough")), ("model", SVC())])
    ours, theirs = (it(model, {}).fit(X, y) for it in (GridSearchCV, sk.GridSearchCV))
    names = (it.best_estimator_["inner"][0].feature_names_in_ for it in (ours, theirs))
    assert_array_equal(*names, strict=True)
    assert_array_equal(ours.decision_function(X), theirs.decision_function(X))
    with pytest.raises(ValueError, match="feature names"):
        ours.predict(X.iloc[:, ::-1])


@pytest.mark.skipif(joblib.cpu_count() < 2, reason="there is one core")
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_large_forest_is_refitted_on_the_threads_of_the_search(n_jobs, monkeypatch):
    (X, y), forest = classes(rows=2000), RandomForestClassifier(6, max_depth=3, random_state=0)
    theirs, on_main, fit = clone(forest).fit(X, y), set(), DecisionTreeClassifier._fit

    def spy(*arguments, **options):
        on_main.add(threading.current_thread() is threading.main_thread())
        return fit(*arguments, **options)

    monkeypatch.setattr(DecisionTreeClassifier, "_fit", spy)
    ours = GridSearchCV(forest, {}, cv=2, n_jobs=n_jobs).fit(X, y).best_estimator_
    assert on_main == {n_jobs == 1}
    assert ours.get_params() == theirs.get_params()
    assert_array_equal(ours.predict_proba(X), theirs.predict_proba(X))


@pytest.mark.parametrize(
    "forest",
    [
        RandomForestClassifier(41, class_weight="balanced", random_state=3),
        RandomForestClassifier(41, max_samples=0.5, random_state=np.random.RandomState(3)),
        ExtraTreesRegressor(41),
    ],
)
def test_a_small_forest_that_workers_help_to_grow_is_scikit_learns_own(forest, monkeypatch):
    X, y = classes()
    X = pd.DataFrame(X).add_prefix("x")
    np.random.seed(0)
    theirs, next_draw = clone(forest).fit(X, y), np.random.random()
    grown_here, fit = [], BaseDecisionTree._fit

    def spy(tree, *arguments, **options):
        grown_here.append(tree)
        return fit(tree, *arguments, **options)

    monkeypatch.setattr(BaseDecisionTree, "_fit", spy)
    monkeypatch.setattr(_workers, "are_worth", lambda seconds: True)
    # The folds draw too, so the refit alone is given the same state.
    finish = Refit.finish
    monkeypatch.setattr(Refit, "finish", lambda *given: np.random.seed(0) or finish(*given))
    ours = GridSearchCV(forest, {}, cv=2, n_jobs=3).fit(X, y).best_estimator_
    assert 0 < len(grown_here) < 41
    assert np.random.random() == next_draw
    assert vars(ours).keys() == vars(theirs).keys()
    assert joblib.hash(ours.get_params()) == joblib.hash(theirs.get_params())
    assert [it.random_state for it in ours] == [it.random_state for it in theirs]
    assert_array_equal(ours.feature_importances_, theirs.feature_importances_)
    assert_array_equal(ours.predict(X + 0.3), theirs.predict(X + 0.3))


def test_the_winner_has_the_steps_that_the_grid_chose_and_shares_none_with_the_search():
    X, y = classes()
    inner = Pipeline([("scale", StandardScaler()), ("more", MinMaxScaler())])
    model = Pipeline([("inner", "passthrough"), ("reduce", PCA(2)), ("model", SVC())])
    grid = {"inner": [inner], "inner__scale": ["passthrough"], "reduce": [None], "model__C": [3]}
    before = joblib.hash((model, inner))
    ours, theirs = (it(model, grid).fit(X, y) for it in (GridSearchCV, sk.GridSearchCV))
    assert repr(ours.best_estimator_) == repr(theirs.best_estimator_)
    assert_array_equal(ours.decision_function(X), theirs.decision_function(X))
    ours.best_estimator_.set_params(inner__more__clip=True, inner__scale=None, model=SVC(C=9))
    assert joblib.hash((model, inner)) == before


def test_gradient_boosting_still_refuses_a_setting_of_its_trees():
    search = GridSearchCV(GradientBoostingClassifier(), {"max_depth": [0]}, error_score="raise")
    with pytest.raises(ValueError, match="'max_depth' parameter of GradientBoostingClassifier"):
        search.fit(*classes())


def test_a_function_that_picks_columns_sees_no_held_out_row():
    (X, y), seen = classes(rows=ROWS), []

    def pick(frame):
        seen.append(frame.index)
        return ["x0", "x1"]

    model = make_pipeline(make_column_transformer((StandardScaler(), pick)), LogisticRegression())
    splits = list(sk.KFold(3).split(X))
    GridSearchCV(model, {}, cv=splits, refit=False).fit(pd.DataFrame(X).add_prefix("x"), y)
    for rows, (train, _) in zip(seen, splits, strict=True):
        assert np.array_equal(rows, train)
