"""A setting that scikit-learn adds, drops or renames never crashes, and is never ignored."""

from inspect import Parameter, signature

import nestcv
import numpy as np
import pytest
from common import INNER, classes, is_too_old_for_twin, native_parts, scaled, values
from nestcv import _splitting, _twins
from nestcv._data import NotNative, Table, Target
from numpy.testing import assert_allclose
from sklearn import model_selection as sk
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import SVC

HAS_ALPHA = "alpha" in LogisticRegression().get_params()
KINDS = [*_twins.STEPS, *_twins.CLASSIFIERS, *_twins.REGRESSORS, Pipeline]
RULES = [kind for kind in KINDS if not is_too_old_for_twin(kind)]
SPLITTERS = [
    sk.KFold(3, shuffle=True, random_state=0),
    sk.RepeatedKFold(random_state=0),
    sk.ShuffleSplit(test_size=0.2, random_state=0),
]


def change_settings(patch, kind, *, drop=None, **defaults):
    """Makes `kind` look as it might in another release: one setting fewer, or other defaults."""
    old = kind.__init__
    known = signature(old).parameters
    kept = [it for name, it in known.items() if name != drop and name not in defaults]
    added = [Parameter(name, Parameter.KEYWORD_ONLY, default=it) for name, it in defaults.items()]

    def init(self, *args, **given):
        given = defaults | given
        old(self, *args, **{name: it for name, it in given.items() if name in known})
        vars(self).update({name: given[name] for name in defaults})

    init.__signature__ = signature(old).replace(parameters=kept + added)
    patch.setattr(kind, "__init__", init)


def translated(kind):
    is_regressor = kind in _twins.REGRESSORS
    X, y = values() if is_regressor else classes()
    if kind is Pipeline:
        estimator = scaled(SVC())
    elif kind in _twins.STEPS:
        estimator = make_pipeline(kind(2) if kind is PCA else kind(), SVC())
    elif kind is LinearDiscriminantAnalysis:
        # Its default solver has no twin before scikit-learn 1.9.
        estimator = kind(solver="lsqr", shrinkage=0.5)
    else:
        estimator = kind()
    table = Table.of_numbers(X, Target.read(y, as_classes=not is_regressor))
    return native_parts(estimator, table)


@pytest.mark.parametrize("kind", RULES, ids=lambda kind: kind.__name__)
def test_a_new_setting_is_not_ignored(kind, monkeypatch):
    translated(kind)
    change_settings(monkeypatch, kind, novelty=0)
    with pytest.raises(NotNative, match=r"novelty=0\) has a setting that nestcv does not know"):
        translated(kind)


@pytest.mark.parametrize("kind", RULES, ids=lambda kind: kind.__name__)
def test_an_absent_or_renamed_setting_gives_the_same_twin_or_none(kind):
    before = translated(kind)
    for name in list(signature(kind).parameters):
        with pytest.MonkeyPatch.context() as patch:
            change_settings(patch, kind, drop=name)
            try:
                assert translated(kind) == before
            except NotNative as why:
                # Before scikit-learn 1.8, `l1_ratio` has no meaning without `penalty`.
                assert "has no setting" in str(why) or "l1_ratio=None" in str(why)
            change_settings(patch, kind, **{f"new_{name}": None})
            with pytest.raises(NotNative):
                translated(kind)


@pytest.mark.parametrize(
    ("kind", "default"),
    [(Ridge, {"fit_intercept": False}), (PCA, {"whiten": True}), (SelectKBest, {"k": "auto"})],
)
def test_a_changed_default_is_not_taken_for_the_old_one(kind, default, monkeypatch):
    change_settings(monkeypatch, kind, **default)
    with pytest.raises(NotNative, match=f"{next(iter(default))}=.* has no native twin"):
        translated(kind)


@pytest.mark.parametrize(
    ("kind", "name"), [(SVC, "probability"), (LogisticRegression, "warm_start")]
)
def test_a_search_stays_native_without_a_setting_that_it_does_not_need(kind, name, monkeypatch):
    before = nestcv.GridSearchCV(scaled(kind()), {}).fit(*classes())
    change_settings(monkeypatch, kind, drop=name)
    after = nestcv.GridSearchCV(scaled(kind()), {}).fit(*classes())
    assert (after.path_, after.best_score_) == ("native", before.best_score_)


def test_a_model_that_an_old_release_fits_otherwise_has_no_twin_there():
    for kind in filter(is_too_old_for_twin, KINDS):
        with pytest.raises(NotNative, match="before scikit-learn"):
            translated(kind)


def test_a_new_setting_of_the_search_itself_is_not_ignored(monkeypatch):
    change_settings(monkeypatch, sk.GridSearchCV, novelty=0)
    assert "novelty" in nestcv.GridSearchCV(Ridge(), {}).fit(*values()).path_reason_


@pytest.mark.parametrize("cv", SPLITTERS, ids=lambda cv: type(cv).__name__)
def test_a_splitter_with_a_new_setting_runs_as_itself(cv, monkeypatch):
    target = Target.read(values()[1], as_classes=False)
    assert isinstance(_splitting.loop("outer", cv, None, target, None), _splitting.Twin)
    change_settings(monkeypatch, type(cv), novelty=0)
    monkeypatch.setattr(cv, "novelty", 0, raising=False)
    assert isinstance(_splitting.loop("outer", cv, None, target, None), _splitting.Foreign)


@pytest.mark.skipif(not HAS_ALPHA, reason="alpha came with scikit-learn 1.10")
@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize(
    "grid",
    [
        {"alpha": [0, 0.5, 30]},
        {"C": [0.03, 2]},
        {"alpha": [5], "l1_ratio": [0.5, 1], "solver": ["auto", "newton-cd", "newton-cd-gram"]},
    ],
    ids=["alpha", "C", "l1"],
)
def test_logistic_regression_takes_alpha_or_c(grid, count):
    estimator = scaled(LogisticRegression(tol=1e-10, max_iter=10_000))
    grid = {f"model__{name}": options for name, options in grid.items()}
    X, y = classes(count)
    ours, theirs = (
        search(estimator, grid, scoring="neg_log_loss", cv=INNER).fit(X, y)
        for search in (nestcv.GridSearchCV, sk.GridSearchCV)
    )
    assert ours.path_ == "native", ours.path_reason_
    assert_allclose(*(it.cv_results_["mean_test_score"] for it in (ours, theirs)), atol=1e-5)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-5)


def test_what_this_release_would_refuse_is_not_run_natively():
    invalid = [{"alpha": [2], "C": [2]}, {"penalty": ["l2"]}]
    for grid in invalid if HAS_ALPHA else [{"alpha": [2]}, {"solver": ["auto"]}]:
        with pytest.raises(ValueError, match="|".join(grid)):
            nestcv.GridSearchCV(LogisticRegression(), grid).fit(*classes())


def test_the_default_pipeline_and_logistic_regression_are_native():
    X, y = classes()
    result = nestcv.nested_cv(scaled(LogisticRegression()), {}, X, y, outer=2, inner=2)
    assert result.path == "native", result.path_reason
    exact = scaled(LogisticRegression(tol=1e-10)).fit(X, y)
    assert np.abs(result.model.predict_proba(X) - exact.predict_proba(X)).max() < 1e-3
