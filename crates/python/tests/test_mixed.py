"""Pipelines that are part Python and part native, against scikit-learn's own search."""

import warnings

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
from common import INNER, OUTER, classes, nested_scores, scaled, values
from nestcv import GridSearchCV, nested_cv
from nestcv._rows import copied
from nestcv._settings import RELEASE
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import model_selection as sk
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import ColumnTransformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import FitFailedWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import BayesianRidge, LogisticRegression, Ridge
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    PowerTransformer,
    StandardScaler,
    TargetEncoder,
)
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_sample_weight

ALPHAS = {"model__alpha": [0.1, 10, 1000]}
NEIGHBOURS = {"model__n_neighbors": [1, 5, 15]}
LOOPS = {"outer": OUTER, "inner": INNER}


def steps(*given, kind=Pipeline):
    *before, model = given
    return kind([*((f"step{at}", step) for at, step in enumerate(before)), ("model", model)])


def same_search(estimator, grid, X, y, fit=None, **settings):
    """Our search, once it is known to have every score, and the winner, of scikit-learn's."""
    ours, theirs = (
        search(estimator, grid, cv=INNER, **settings).fit(X, y, **fit or {})
        for search in (GridSearchCV, sk.GridSearchCV)
    )
    scores = [key for key in theirs.cv_results_ if key.startswith("split")]
    assert scores
    for key in scores:
        assert_allclose(ours.cv_results_[key], theirs.cv_results_[key], atol=1e-9, err_msg=key)
    assert_array_equal(ours.predict(X), theirs.predict(X))
    return ours


def frame():
    X, y = values()
    table = pd.DataFrame(X, columns=list("abcdefgh")).mask(X > 2)
    table["site"] = pd.qcut(y + X[:, 0], 12, labels=list("ABCDEFGHIJKL")).astype(str)
    return table, pd.Series(y)


def columns(encoder, **settings):
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    parts = [("numbers", numbers, list("abcdefgh")), ("words", encoder, ["site"])]
    return ColumnTransformer(parts, **settings)


def test_a_frame_with_text_and_gaps_is_native_after_its_column_transformer():
    (X, y), estimator = frame(), steps(columns(OneHotEncoder(handle_unknown="ignore")), Ridge())
    grid = ALPHAS | {"step0__numbers__simpleimputer__strategy": ["mean", "median"]}
    scoring = ["r2", "explained_variance"]
    search = same_search(
        estimator, grid, X, y, scoring=scoring, refit="r2", return_train_score=True
    )
    assert search.path_ == "mixed"
    assert search.path_reason_.startswith("ColumnTransformer ran in Python")

    result = nested_cv(estimator, grid, X, y, scoring="r2", **LOOPS)
    assert (result.path, result.path_reason) == ("mixed", search.path_reason_)
    assert_allclose(result.scores, nested_scores(estimator, grid, X, y, "r2"))
    assert_array_equal(result.model.predict(X), search.predict(X))


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_training_rows_get_fit_transform_which_a_target_encoder_cross_fits():
    estimator = steps(columns(TargetEncoder(random_state=0)), Ridge())
    assert same_search(estimator, ALPHAS, *frame(), return_train_score=True).path_ == "mixed"


def test_later_steps_get_the_column_names_that_earlier_ones_give():
    first = columns(OneHotEncoder(handle_unknown="ignore", sparse_output=False))
    second = ColumnTransformer([("some", PowerTransformer(), ["numbers__a", "numbers__c"])])
    inner = make_pipeline(first, StandardScaler(), second).set_output(transform="pandas")
    assert same_search(steps(inner, Ridge()), ALPHAS, *frame()).path_ == "mixed"


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_copy_of_a_frame_keeps_the_layout_that_decides_its_last_bits(order):
    cells = np.array(values()[0], order=order)
    copy = copied(pd.DataFrame(cells, copy=False)).to_numpy()
    assert copy.strides == cells.strides
    assert not np.shares_memory(copy, cells)


def test_sparse_output_is_native_only_if_it_is_nearly_dense_and_the_learner_takes_it():
    X, y = classes()
    rng = np.random.default_rng(0)
    texts = [" ".join(f"w{word}" for word in rng.integers(500, size=4)) for _ in y]
    search = same_search(steps(TfidfVectorizer(), SVC()), {"model__C": [1, 10]}, texts, y)
    assert search.path_ == "python"
    assert "after TfidfVectorizer, X is sparse" in search.path_reason_

    X, encoder = X.round(), OneHotEncoder(handle_unknown="ignore")
    assert same_search(steps(encoder, SVC(tol=1e-9)), {}, X, y).path_ == "mixed"
    with pytest.raises(ValueError, match="Cannot center sparse"):
        GridSearchCV(steps(encoder, StandardScaler(), SVC()), {}, refit=False).fit(X, y)


@pytest.mark.filterwarnings("ignore:One or more")
def test_a_candidate_that_is_left_with_missing_cells_fails_as_it_does_in_scikit_learn():
    X, y = values()
    X[X > 2] = np.nan
    grid = ALPHAS | {"step1": ["passthrough", SimpleImputer(), KNNImputer()]}
    with pytest.warns(FitFailedWarning, match="(?s)9 fits failed.*Input X contains NaN") as caught:
        same_search(steps(FunctionTransformer(), "passthrough", Ridge()), grid, X, y)
    assert caught.pop(FitFailedWarning).filename == __file__
    with pytest.raises(ValueError, match="Input X contains NaN"):
        GridSearchCV(steps(FunctionTransformer(), Ridge()), {}, error_score="raise").fit(X, y)


@pytest.mark.filterwarnings("ignore:One or more")
def test_a_step_that_cannot_transform_the_held_out_rows_is_a_failure_of_scoring():
    X, y = frame()
    X.loc[0, "site"] = "rare"
    grid = ALPHAS | {"step0__words__handle_unknown": ["error", "ignore"]}
    with pytest.warns(UserWarning, match="(?s)Scoring failed.*unknown categories"):
        same_search(steps(columns(OneHotEncoder()), Ridge()), grid, X, y)


def test_held_out_rows_whose_columns_have_other_names_are_not_scored():
    def rename(X):
        return pd.DataFrame(X, columns=[f"{len(X)} {at}" for at in range(X.shape[1])])

    search = GridSearchCV(steps(FunctionTransformer(rename), Ridge()), {}, error_score="raise")
    with pytest.raises(ValueError, match="feature names"):
        search.fit(*values())


def test_native_and_python_candidates_compete():
    X, y = classes()
    grid = [
        {"model": [KNeighborsClassifier()], "model__p": [1, 2, 3]},
        {"model": [GaussianNB(), LinearDiscriminantAnalysis()]},
    ]
    scorer = make_scorer(fbeta_score, beta=2)
    search = same_search(scaled(SVC()), grid, X, y, scoring=scorer)
    assert search.path_ == "mixed"
    assert "KNeighborsClassifier(p=3) has no native twin" in search.path_reason_
    result = nested_cv(scaled(SVC()), grid, X, y, scoring=scorer, **LOOPS)
    assert_allclose(result.scores, nested_scores(scaled(SVC()), grid, X, y, scorer))


def test_a_scorer_that_reads_the_estimator_gets_the_whole_fitted_pipeline():
    def score(pipeline, X, y):
        return pipeline.score(X, y) - pipeline[0][1].get_support(indices=True).mean()

    estimator = steps(make_pipeline(StandardScaler(), SelectKBest()), GaussianNB())
    search = same_search(estimator, {"step0__selectkbest__k": [2, 5]}, *classes(), scoring=score)
    assert search.path_ == "python"


@pytest.mark.parametrize("native", [True, False])
def test_the_methods_say_when_a_native_forest_did_the_tuning(native):
    forest = steps(FunctionTransformer(), RandomForestClassifier(3, random_state=0))
    result = nested_cv(forest, {"model__max_depth": [1, 2]}, *classes(), native=native, **LOOPS)
    assert ("other random draws" in result.methods) == native


def test_the_switch_keeps_every_fit_on_the_users_objects():
    (X, y), grid = classes(), {"model__C": [0.1, 10]}
    estimator, settings = scaled(LogisticRegression()), {"scoring": "neg_log_loss", "cv": INNER}
    ours = GridSearchCV(estimator, grid, native=False, **settings).fit(X, y)
    theirs = sk.GridSearchCV(estimator, grid, **settings).fit(X, y)
    assert (ours.path_, ours.best_score_) == ("python", theirs.best_score_)
    result = nested_cv(estimator, grid, X, y, native=False, **LOOPS)
    assert (result.path, type(result.model)) == ("python", Pipeline)


class Spy(TransformerMixin, BaseEstimator):
    """Notes the rows of each fit, by their first cells, and any that are then held out."""

    fits, leaks = [], []  # noqa: RUF012

    def __init__(self, setting=0):
        self.setting = setting

    def fit(self, X, y):
        self.rows_ = frozenset(X[:, 0])
        Spy.fits.append((self.setting, self.rows_))
        return self

    def fit_transform(self, X, y):
        self.fit(X, y)
        return X

    def transform(self, X):
        Spy.leaks.extend(self.rows_.intersection(X[:, 0]))
        return X


class SpySampler(BaseEstimator):
    def fit(self, X, y):
        raise NotImplementedError

    def fit_resample(self, X, y):
        Spy.fits.append(("sampler", frozenset(X[:, 0])))
        return np.vstack([X, X[:30] + 0.01]), np.append(y, y[:30])


def training_sets(X):
    """Those of the inner folds and of the refit, for each outer fold and for all the rows."""
    sets = []
    for rows in [*(train for train, _ in OUTER.split(X)), np.arange(len(X))]:
        sets += [("inner", frozenset(X[rows[train], 0])) for train, _ in INNER.split(rows)]
        sets.append(("refit", frozenset(X[rows, 0])))
    return sets


def test_a_step_and_a_sampler_are_fitted_once_a_fold_on_its_training_rows_alone():
    with_samplers = pytest.importorskip("imblearn.pipeline").Pipeline
    X, y = classes()
    estimator = steps(Spy(), SpySampler(), StandardScaler(), SVC(), kind=with_samplers)
    grid = [
        {"model": [KNeighborsClassifier()], "step2": [StandardScaler(), None]} | NEIGHBOURS,
        {"model": [GaussianNB()]},
    ]
    Spy.fits.clear()
    result = nested_cv(estimator, grid, X, y, scoring="accuracy", **LOOPS)
    assert result.path == "mixed"
    step, sampler = ([rows for who, rows in Spy.fits if who == it] for it in (0, "sampler"))
    assert (step, Spy.leaks) == (sampler, [])
    for kind, rows in training_sets(X):
        assert step.count(rows) == 1 if kind == "inner" else rows in step
    assert_allclose(result.scores, nested_scores(estimator, grid, X, y, "accuracy"))


def test_a_search_fits_a_step_once_a_fold_for_each_of_its_settings():
    X, y = values()
    Spy.fits.clear()
    grid = ALPHAS | {"step0__setting": [1, 2]}
    GridSearchCV(steps(Spy(), Ridge()), grid, cv=INNER, refit=False).fit(X, y)
    folds = [frozenset(X[train, 0]) for train, _ in INNER.split(X)]
    assert Spy.fits == [(setting, rows) for setting in (1, 2) for rows in folds]


def test_a_real_sampler_changes_the_training_rows_only():
    with_samplers = pytest.importorskip("imblearn.pipeline").Pipeline
    smote = pytest.importorskip("imblearn.over_sampling").SMOTE(random_state=0)
    X, y = classes(3)
    y = pd.Series(np.where(y == 0, "ill", "well"))
    estimator = steps(smote, KNeighborsClassifier(), kind=with_samplers)
    grid = NEIGHBOURS | {"step0__k_neighbors": [2, 5]}
    assert same_search(estimator, grid, X, y, return_train_score=True).path_ == "mixed"
    with pytest.raises(ValueError, match="All intermediate steps should be transformers"):
        GridSearchCV(steps(smote, SVC()), {}).fit(X, y)


class Vandal(TransformerMixin, BayesianRidge):
    """As a step or as a learner, ruins everything that it is given once it has used it."""

    def fit(self, X, y, sample_weight=None):
        super().fit(np.array(X), np.array(y), np.array(sample_weight))
        if self.max_iter == 100:
            sample_weight[:] = 1
        return self

    def predict(self, X):
        predicted = super().predict(np.array(X))
        X[:] = 0
        return predicted

    def fit_transform(self, X, y):
        transformed = self.transform(X)
        y[:] = y[::-1].copy() if isinstance(y, np.ndarray) else 0.0
        return transformed

    def transform(self, X):
        X **= 3
        return X


@pytest.mark.parametrize("as_frame", [False, True])
def test_what_changes_its_input_in_place_spoils_no_other_candidate(as_frame):
    X, y = values()
    X, y = (pd.DataFrame(X), pd.Series(y)) if as_frame else (X, y)
    before, weights = (X.copy(), y.copy()), np.arange(len(y)) + 1.0
    estimator = steps(FunctionTransformer(), "passthrough", Ridge())
    grid = {"step1": [Vandal(), None], "model": [Vandal(max_iter=100), Vandal(), Ridge()]}
    fit = {"model__sample_weight": weights}
    ours, theirs = (
        search(estimator, grid, cv=INNER, refit=False).fit(X, y, **fit).cv_results_
        for search in (GridSearchCV, sk.GridSearchCV)
    )
    assert_allclose(ours["mean_test_score"], theirs["mean_test_score"])

    # Here the last candidate is native, and the winner is fitted on all the rows.
    grid = {"step1": [Vandal(), None, FunctionTransformer()]}
    result = nested_cv(estimator, grid, X, y, scoring="r2", **LOOPS)
    assert_allclose(result.scores, nested_scores(estimator, grid, X, y, "r2"))
    assert_array_equal(X, before[0])
    assert_array_equal(y, before[1])


@pytest.mark.parametrize("holder", [pd.Series, lambda rows: pd.Series(rows).to_numpy()])
def test_cells_that_are_arrays_are_copied_too(holder):
    def scale_in_place(rows, factor):
        for row in rows:
            row *= factor
        return np.stack(list(rows))

    split = FunctionTransformer(lambda X: holder(list(X.copy())))
    estimator = steps(split, FunctionTransformer(scale_in_place), Ridge())
    grid = {"step1__kw_args": [{"factor": factor} for factor in (0.1, 0.2, 1)]}
    ours, theirs = (
        search(estimator, grid, cv=INNER, refit=False).fit(*values()).cv_results_
        for search in (GridSearchCV, sk.GridSearchCV)
    )
    assert_allclose(ours["mean_test_score"], theirs["mean_test_score"])


def test_a_step_whose_output_cannot_be_copied_is_not_shared():
    lazily = FunctionTransformer(lambda X: (row for row in X))
    estimator = steps(lazily, FunctionTransformer(lambda rows: np.array(list(rows))), Ridge())
    same_search(estimator, ALPHAS, *values())


def test_fit_parameters_reach_their_step_cut_to_the_training_rows():
    X, y = values()
    weights = np.random.default_rng(0).exponential(size=len(y)) ** 3
    for name, path in [("scale__sample_weight", "mixed"), ("model__sample_weight", "python")]:
        search = same_search(scaled(Ridge()), ALPHAS, X, y, {name: weights.tolist()})
        assert search.path_ == path
        assert "is given sample_weight" in search.path_reason_
        result = nested_cv(
            scaled(Ridge()), ALPHAS, X, y, scoring="r2", params={name: weights}, **LOOPS
        )
        theirs = sk.GridSearchCV(scaled(Ridge()), ALPHAS, cv=INNER)
        expected = sk.cross_val_score(theirs, X, y, cv=OUTER, params={name: weights})
        assert_allclose(result.scores, expected)

    with warnings.catch_warnings(action="ignore"):
        with pytest.raises(ValueError, match="does not accept the sample_weight"):
            GridSearchCV(scaled(Ridge()), {}).fit(X, y, sample_weight=weights)
        with pytest.raises(ValueError, match="does not accept the sample_weight"):
            nested_cv(scaled(Ridge()), {}, X, y, params={"sample_weight": weights})


@pytest.mark.skipif(RELEASE < (1, 8), reason="weights could not be routed to Pipeline.score")
def test_fit_parameters_are_routed_as_they_are_requested():
    X, y = values()
    fit = {"sample_weight": np.arange(len(y)) ** 2.0}
    with sklearn.config_context(enable_metadata_routing=True):
        model = Ridge().set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        estimator = steps(StandardScaler().set_fit_request(sample_weight=False), model)
        assert same_search(estimator, ALPHAS, X, y, fit).path_ == "python"


@pytest.mark.parametrize("of_classes", [True, False])
def test_in_a_permutation_test_weights_stay_with_their_rows_or_else_their_classes(of_classes):
    X, y = classes(3)
    y = y == 0
    X[:, 0] = np.arange(len(y))
    weights = compute_sample_weight("balanced", y) if of_classes else X[:, 0] + 1
    moved = []

    class Checked(GaussianNB):
        def fit(self, X_train, y_train, sample_weight):
            rows = X_train[:, 0].astype(int)
            moved.append((y_train != y[rows]).any())
            by_class = np.where(y_train, weights[y][0], weights[~y][0])
            assert_array_equal(sample_weight, by_class if of_classes else weights[rows])
            return super().fit(X_train, y_train, sample_weight)

    params = {"sample_weight": weights}
    nested_cv(Checked(), {}, X, y, params=params, permutations=2, audit=False, **LOOPS)
    assert any(moved)


@pytest.mark.parametrize("workers", [2, 7])
def test_workers_divide_the_candidates_without_changing_a_score(workers):
    X, y = classes()
    estimator = steps(PowerTransformer(), SelectKBest(), SVC())
    grid = [
        {"step1__k": [2, 4], "model__C": [0.1, 1, 10], "model__kernel": ["rbf", "sigmoid"]},
        {"step1__k": [3], "model": [KNeighborsClassifier()], "model__n_neighbors": [3, 500]},
    ]
    with joblib.parallel_config(backend="threading"), warnings.catch_warnings(action="ignore"):
        one, more = (
            GridSearchCV(estimator, grid, scoring="roc_auc", cv=INNER, n_jobs=n_jobs).fit(X, y)
            for n_jobs in (1, workers)
        )
    assert_array_equal(one.cv_results_["mean_test_score"], more.cv_results_["mean_test_score"])
    assert one.path_reason_ == more.path_reason_
