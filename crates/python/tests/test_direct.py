"""Steps that are worked out in NumPy must give what scikit-learn's own objects do."""

import functools
import warnings
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from nestcv import GridSearchCV
from nestcv._data import NotNative
from nestcv._direct import transformed
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import model_selection as sk
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler

with warnings.catch_warnings(action="ignore"):
    from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer, SimpleImputer

EXACT = [
    StandardScaler(),
    MinMaxScaler(),
    RobustScaler(),
    SimpleImputer(),
    SimpleImputer(strategy="median", copy=False),
    KNNImputer(),
    KNNImputer(n_neighbors=11, weights="distance"),
    KNNImputer(n_neighbors=500),
]


def tables(rows=83, width=9, missing=0.1, order="C"):
    """Columns of all scales, with ties, a constant, repeated rows and a gap only if held out."""
    rng = np.random.default_rng(rows)
    X = rng.normal(size=(rows + 20, width)) + rng.normal(size=(rows + 20, 1))
    X *= np.geomspace(0.01, 1000, width)
    X[:, 0], X[:, 1], X[:, 2] = 0.1, X[:, 1] > 0, (X[:, 2] / X[:, 2].std()).round()
    X[::7] = X[0]
    X[:, 2:-1][rng.random((rows + 20, width - 3)) < missing] = np.nan
    X[-1, -1] = np.nan if missing else X[-1, -1]
    return [np.array(part, order=order) for part in (X[:rows], X[rows:])]


def real(step, train, test):
    step = clone(step)
    return [step.fit_transform(train.copy("K")), step.transform(test.copy("K"))]


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("missing", [0, 0.1])
@pytest.mark.parametrize("step", EXACT, ids=repr)
def test_scalers_and_plain_imputers_agree_to_the_last_bit(step, missing, order):
    for rows in (82, 83, 84, 301):
        given = tables(rows, missing=missing, order=order)
        for ours, theirs in zip(transformed(step, given), real(step, *given), strict=True):
            assert_array_equal(ours, theirs, strict=True)
            assert ours.flags.f_contiguous == theirs.flags.f_contiguous
        assert_array_equal(given[0], tables(rows, missing=missing)[0])


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_columns_that_are_missing_together_are_imputed_to_the_last_bit(weights):
    given, step = tables(missing=0.03), KNNImputer(weights=weights)
    for table in given:
        table[:, 3:7] = np.nan_to_num(table[:, 3:7])
        table[::3, 3:6] = table[::6, 6] = np.nan
    # These two now have the same held-out gaps, but other training rows to take from.
    given[0][1, 5] = np.nan
    for ours, theirs in zip(transformed(step, given), real(step, *given), strict=True):
        assert_array_equal(ours, theirs, strict=True)


@pytest.mark.parametrize("strategy", ["auto", 0.8, {"ill": 70}])
@pytest.mark.parametrize("name", ["SMOTE", "BorderlineSMOTE", "RandomOverSampler"])
def test_a_sampler_gives_the_same_rows_for_labels_of_text(name, strategy):
    samplers = pytest.importorskip("imblearn.over_sampling")
    pipelines = pytest.importorskip("imblearn.pipeline")
    X = np.random.default_rng(0).normal(size=(150, 4))
    y = pd.Series(np.where(X[:, 0] + np.sin(99 * X[:, 1]) > 1, "ill", "well"))
    sampler = getattr(samplers, name)(sampling_strategy=strategy, random_state=0)
    model = pipelines.make_pipeline(sampler, RidgeClassifier())
    grid = {"ridgeclassifier__alpha": [1, 100]}
    ours, theirs = (
        search(model, grid, scoring="roc_auc").fit(X, y)
        for search in (GridSearchCV, sk.GridSearchCV)
    )
    assert ours.path_ == "mixed"
    assert_allclose(*(it.cv_results_["mean_test_score"] for it in (ours, theirs)), rtol=1e-12)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("shape", [(83, 9), (15, 18)])
@pytest.mark.parametrize(
    "settings", [{}, {"initial_strategy": "median", "min_value": 0}, {"max_iter": 3, "tol": 1e-9}]
)
def test_chained_regressions_agree_but_for_rounding(settings, shape):
    step, given = IterativeImputer(**settings), tables(*shape)
    for ours, theirs in zip(transformed(step, given), real(step, *given), strict=True):
        assert_allclose(ours, theirs, rtol=1e-6, atol=1e-9)


def test_chained_regressions_that_do_not_settle_say_so():
    with pytest.warns(ConvergenceWarning, match="Early stopping criterion not reached"):
        transformed(IterativeImputer(max_iter=1), tables())


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("step", [*EXACT, IterativeImputer()], ids=repr)
def test_held_out_rows_change_no_bit_of_the_training_rows(step):
    train, test = tables()
    other = np.nan_to_num(test) * 1e6
    assert_array_equal(transformed(step, [train, test])[0], transformed(step, [train, other])[0])


@pytest.mark.parametrize(
    ("step", "change"),
    [
        (StandardScaler(with_mean=False), np.copy),
        (MinMaxScaler((-1, 1)), np.copy),
        (SimpleImputer(add_indicator=True), np.copy),
        (KNNImputer(n_neighbors=0), np.copy),
        (IterativeImputer(Ridge()), np.copy),
        (type("StandardScaler", (StandardScaler,), {"__module__": "mine"})(), np.copy),
        (StandardScaler(), np.float32),
        (StandardScaler(), lambda X: np.where(X > 100, np.inf, X)),
        (StandardScaler(), lambda X: X * 1e300),
        (SimpleImputer(), lambda X: X + np.r_[np.nan, np.zeros(8)]),
        (KNNImputer(), lambda X: np.vstack([X, np.full(9, np.nan)])),
    ],
)
def test_anything_else_is_left_to_the_real_one(step, change):
    with pytest.raises(NotNative):
        transformed(step, [change(table) for table in tables()])


@pytest.mark.parametrize(
    ("learner", "native", "fits"), [(Ridge(), True, 1), (Ridge(), False, 4), (None, True, 4)]
)
def test_only_a_native_learner_does_without_the_real_step(learner, native, fits):
    X, _ = tables()
    model = make_pipeline(KNNImputer(), learner or LinearRegression())
    # Each fit checks the settings once. A patch of `fit` itself would turn the shortcut off.
    check = KNNImputer._validate_params
    with patch.object(KNNImputer, "_validate_params", autospec=True, side_effect=check) as checks:
        GridSearchCV(model, {}, cv=3, native=native).fit(X, X[:, -1])
    assert checks.call_count == fits


@pytest.mark.parametrize("by_columns", [False, True])
def test_a_step_whose_method_was_replaced_is_really_fitted(by_columns, monkeypatch):
    transform = MinMaxScaler.transform

    @functools.wraps(transform)
    def squared(self, X):
        return transform(self, X) ** 2

    monkeypatch.setattr(MinMaxScaler, "transform", squared)
    X = pd.DataFrame(tables(missing=0)[0]).add_prefix("x")
    step = make_column_transformer((MinMaxScaler(), ["x3", "x4"])) if by_columns else MinMaxScaler()
    ours, theirs = (
        search(make_pipeline(step, Ridge()), {}, cv=3).fit(X, X["x8"]).best_score_
        for search in (GridSearchCV, sk.GridSearchCV)
    )
    assert ours == pytest.approx(theirs)
