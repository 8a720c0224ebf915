"""Times to an event: nestcv's own Cox model, and scikit-survival's estimators."""

import pickle

import nestcv
import numpy as np
import pandas as pd
import pytest
from common import INNER, OUTER, nested_scores
from nestcv import evaluate, nested_cv
from sklearn import model_selection as sk
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.metrics import make_scorer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

pytest.importorskip("sksurv")
from sksurv import metrics  # noqa: E402
from sksurv.ensemble import GradientBoostingSurvivalAnalysis, RandomSurvivalForest  # noqa: E402
from sksurv.linear_model import (  # noqa: E402
    CoxnetSurvivalAnalysis,
    CoxPHSurvivalAnalysis,
    IPCRidge,
)
from sksurv.svm import FastSurvivalSVM, NaiveSurvivalSVM  # noqa: E402
from sksurv.util import Surv  # noqa: E402

QUICK = {"outer": OUTER, "inner": INNER}
COX = "cox alpha=0 ties=breslow"


def trial(rows=90, seed=0):
    """Features, and scikit-survival's array. A study's end censors the longest times."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["age", "dose", "noise"])
    until_event = 20 * rng.exponential(size=rows) * np.exp(X["dose"] - X["age"]).to_numpy()
    until_lost = np.minimum(rng.uniform(5, 120, rows), 40)
    died, months = until_event <= until_lost, np.minimum(until_event, until_lost)
    return X, Surv.from_arrays(died, months, "died", "months")


def frame(X, y, event="died", codes=(0, 1)):
    return X.assign(months=y["months"], **{event: np.array(codes)[y["died"].astype(int)]})


def harrell(y, risk):
    return metrics.concordance_index_censored(y["died"], y["months"], risk)[0]


@pytest.mark.parametrize("estimator", [COX, CoxPHSurvivalAnalysis()], ids=["family", "estimator"])
def test_every_way_to_give_the_outcome_gives_scikit_survivals_scores(estimator):
    X, y = trial()
    expected = sk.cross_val_score(CoxPHSurvivalAnalysis(), X, y, cv=OUTER)
    renamed = Surv.from_arrays(y["died"], y["months"], "cens", "time")
    causes = np.where(y["died"], 1 + np.arange(len(y)) % 2, 0)
    for features, outcome, keywords in [
        (X, y, {}),
        (X.to_numpy(), renamed, {}),
        (X, y["months"], {"event": y["died"]}),
        (X, y["months"], {"event": causes, "positive": [1, 2]}),
        (frame(X, y, "status", ("alive", "dead")), "months", {"event": "status"}),
        (frame(X, y, "status", (1, 0)), "months", {"event": "status", "positive": 0}),
    ]:
        result = nested_cv(estimator, None, features, outcome, **keywords, **QUICK)
        assert result.metric == "c_index"
        np.testing.assert_allclose(result.scores, expected, atol=1e-12)
        assert f"in {y['died'].sum()} rows; censored" in result.reading


def test_a_familys_model_gives_risks_and_curves_and_survives_pickling(tmp_path):
    X, y = trial()
    result = nested_cv(COX, None, frame(X, y), "months", event="died", out=tmp_path, **QUICK)
    theirs = CoxPHSurvivalAnalysis().fit(X, y)
    curves = np.array([curve([5, 30]) for curve in theirs.predict_survival_function(X)])
    again = pickle.loads(pickle.dumps(result))
    refitted = clone(result.model).fit(X, y)
    for model in (result.model, again.model, nestcv.load_model(tmp_path), refitted):
        risk = theirs.predict(X)
        np.testing.assert_allclose(model.predict(X), risk - risk.mean(), atol=1e-5)
        np.testing.assert_allclose(model.predict_survival(X, [5, 30]), curves, atol=1e-5)
        assert model.predict_survival(X, 5).shape == (len(X),)
        assert model.score(X, y) == pytest.approx(theirs.score(X, y))
    for times, words in [(-1, "from 0"), ([5, 41], "past 40"), ("soon", "give numbers")]:
        with pytest.raises(nestcv.Error, match=words):
            result.model.predict_survival(X, times)

    held_out = pd.DataFrame(again.predictions)
    for (_, fold), score in zip(held_out.groupby("fold"), result.scores, strict=True):
        assert list(fold["time"]) == list(y["months"][fold["row"]])
        assert harrell(y[fold["row"]], fold["risk"]) == pytest.approx(score)


SEARCHES = {
    "cox": (make_pipeline(StandardScaler(), CoxPHSurvivalAnalysis()), "alpha", [0.1, 50]),
    "coxnet": (CoxnetSurvivalAnalysis(), "alphas", [[0.01], [0.2]]),
    "forest": (RandomSurvivalForest(5, random_state=0), "n_estimators", [2, 5]),
    "boosting": (GradientBoostingSurvivalAnalysis(random_state=0), "n_estimators", [2, 5]),
    "boosted times": (
        GradientBoostingSurvivalAnalysis(loss="squared", random_state=0),
        "n_estimators",
        [2, 5],
    ),
    "svm": (
        make_pipeline(StandardScaler(), FastSurvivalSVM(random_state=0)),
        "rank_ratio",
        [0.5, 1],
    ),
    "ridge of times": (IPCRidge(), "alpha", [1, 100]),
    "naive svm": (NaiveSurvivalSVM(random_state=0), "alpha", [0.001, 0.01]),
}


def search_of(name):
    estimator, setting, values = SEARCHES[name]
    prefix = f"{estimator.steps[-1][0]}__" if hasattr(estimator, "steps") else ""
    return estimator, {prefix + setting: values}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", SEARCHES)
def test_estimators_get_scikit_learns_numbers(name):
    (X, y), (estimator, grid) = trial(), search_of(name)
    result = nested_cv(estimator, grid, X, y, scoring="c_index", **QUICK)
    np.testing.assert_allclose(result.scores, nested_scores(estimator, grid, X, y, None))
    assert result.path == "python" and result.mean > 0.6

    ours, theirs = (it.GridSearchCV(estimator, grid, cv=INNER).fit(X, y) for it in (nestcv, sk))
    np.testing.assert_allclose(*(it.cv_results_["mean_test_score"] for it in (ours, theirs)))
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X))
    new_X, new_y = trial(seed=1)
    assert evaluate(ours, new_X, new_y).mean == pytest.approx(theirs.score(new_X, new_y))


@pytest.mark.parametrize(
    "wrap",
    [
        metrics.as_concordance_index_ipcw_scorer,
        lambda it: metrics.as_concordance_index_ipcw_scorer(it, tau=15),
        lambda it: metrics.as_integrated_brier_score_scorer(it, times=[5, 10, 20]),
    ],
    ids=["uno", "truncated", "brier"],
)
def test_a_wrapper_brings_its_own_score(wrap):
    X, y = trial()
    wrapped, grid = wrap(CoxPHSurvivalAnalysis()), {"estimator__alpha": [0.1, 500]}
    result = nested_cv(wrapped, grid, X, y, **QUICK)
    np.testing.assert_allclose(result.scores, nested_scores(wrapped, grid, X, y, None))
    ours, theirs = (
        it.RandomizedSearchCV(wrapped, grid, n_iter=2, cv=INNER, random_state=0).fit(X, y)
        for it in (nestcv, sk)
    )
    np.testing.assert_allclose(*(it.cv_results_["mean_test_score"] for it in (ours, theirs)))


def test_a_wrapper_never_scores_times_as_risks():
    X, y = trial()
    assert (
        nested_cv(metrics.as_concordance_index_ipcw_scorer(IPCRidge()), {}, X, y, **QUICK).mean
        > 0.6
    )
    with pytest.raises(nestcv.Error, match="IPCRidge predicts times"):
        nested_cv(metrics.as_concordance_index_ipcw_scorer(IPCRidge(), tau=15), {}, X, y, **QUICK)


def test_scorers_splitters_and_permutations_take_the_outcome():
    X, y = trial()
    outer = sk.StratifiedShuffleSplit(2, test_size=30, random_state=0)
    scoring = {"c": "c_index", "own": make_scorer(harrell)}
    result = nested_cv(
        CoxPHSurvivalAnalysis(),
        {},
        X,
        y,
        scoring=scoring,
        outer=outer,
        inner=2,
        permutations=4,
        importance=1,
    )
    assert result.folds["test_own"] == pytest.approx(result.folds["test_c"])
    assert len(set(pd.DataFrame(result.predictions).groupby("fold")["event"].sum())) == 1
    assert result.p_value == 0.2
    features = pd.DataFrame(result.features).set_index("feature")
    np.testing.assert_allclose(features["coefficient"][X.columns], result.model.coef_)
    assert features["importance"].idxmin() == "noise"


def test_a_folder_resumes_and_knows_other_events(tmp_path):
    X, y = trial()
    forest = RandomSurvivalForest(3, random_state=0)
    first, second = (nested_cv(forest, {}, X, y, out=tmp_path, **QUICK) for _ in range(2))
    assert first.to_json() == second.to_json() == pickle.loads(pickle.dumps(first)).to_json()
    with pytest.raises(nestcv.Error, match="force"):
        nested_cv(
            forest, {}, X, y["months"], event=y["died"] | (X["noise"] > 1), out=tmp_path, **QUICK
        )


@pytest.mark.parametrize("estimator", [COX, CoxPHSurvivalAnalysis()], ids=["family", "estimator"])
def test_a_second_cohort_is_read_as_in_training_or_by_its_own_names(estimator):
    (X, y), (new_X, new_y) = trial(), trial(seed=1)
    training = frame(X, y, "status", (1, 0))
    result = nested_cv(estimator, None, training, "months", event="status", positive=0, **QUICK)
    expected = pytest.approx(CoxPHSurvivalAnalysis().fit(X, y).score(new_X, new_y))
    assert evaluate(result, new_X, new_y).mean == expected
    for name, codes in [("status", (1, 0)), ("vital", ("0:LIVING", "1:DECEASED"))]:
        cohort = frame(new_X, new_y, name, codes)
        assert evaluate(result, cohort, "months", event=name).mean == expected
    with pytest.raises(nestcv.Error, match="positive="):
        evaluate(result, frame(new_X, new_y), "months", event="died")


def test_mistakes_are_named():
    X, y = trial()
    months, died, cox = y["months"], y["died"], CoxPHSurvivalAnalysis()
    for estimator, features, outcome, keywords, words in [
        (Ridge(), X, y, {}, "Ridge cannot learn from censored times"),
        ("ridge", X, y, {}, "censored"),
        (cox, X, months, {}, "give event="),
        (cox, X, y, {"event": died}, "leave out event="),
        (cox, X, months, {"event": died[1:]}, "event has 89 rows"),
        (cox, X, months - 5, {"event": died}, "negative time"),
        (cox, X, died, {"event": months}, "swapped"),
        (cox, X, months, {"event": np.arange(90) % 3}, r"3 values.*positive="),
        (cox, X, np.append(np.nan, months[1:]), {"event": died}, "of row 0 is missing"),
        (cox, frame(X, y), y, {}, "outcome too"),
        ("logistic", frame(X, y), "died", {}, r"\(event=\)"),
    ]:
        with pytest.raises(nestcv.Error, match=words):
            nested_cv(estimator, None, features, outcome, **keywords, **QUICK)
