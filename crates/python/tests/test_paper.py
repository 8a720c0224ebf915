"""Thresholds, risks, subgroups and importance, as Python gives them on each path."""

import nestcv
import numpy as np
import pandas as pd
import pytest
from common import classes, scaled, values
from nestcv import nested_cv
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import mean_absolute_error, recall_score
from sklearn.svm import SVC
from test_command_line import study

SMALL = {"outer": 3, "inner": 2}


@pytest.mark.parametrize("native", [True, False])
def test_every_model_predicts_at_the_threshold_that_it_was_graded_at(native):
    X, labels = classes()
    y = np.array(["ill", "well"])[labels]
    given = {"threshold": "sensitivity:0.95", "positive": "ill", "scoring": "accuracy"}
    model, grid = scaled(LogisticRegression()), {"model__C": [0.1, 1]}
    result = nested_cv(model, grid, X, y, outer=3, fold_models=True, native=native, **given)
    assert result.threshold < 0.5
    for fitted in (result.model, clone(result.model).fit(X, y)):
        is_ill = fitted.predict_proba(X)[:, 0] >= result.threshold
        assert (fitted.predict(X) == "ill").tolist() == is_ill.tolist()

    predictions = pd.DataFrame(result.predictions)
    for fold, (_, rows) in zip(result.fold_models, predictions.groupby("fold"), strict=True):
        assert fold.graded.predict(X[fold.test]).tolist() == rows["prediction"].tolist()
        assert isinstance(fold.model[-1], LogisticRegression)
    measures = pd.DataFrame(result.at_threshold).set_index("measure")["estimate"]
    recall = recall_score(predictions["truth"], predictions["prediction"], pos_label="ill")
    assert measures["sensitivity"] == pytest.approx(recall)


def test_the_risks_are_those_of_the_predictions_whatever_the_sign_of_the_score():
    X, y = classes()
    result = nested_cv(LogisticRegression(), {}, X, y, scoring="neg_log_loss", **SMALL)
    risks = pd.DataFrame(result.predictions).sort_values("row")["probability_1"].to_numpy()
    ratio = pd.DataFrame(result.calibration).set_index("measure").loc["observed_over_expected"]
    assert ratio["low"] < ratio["estimate"] == pytest.approx(y.sum() / risks.sum())
    assert result.risks_by_outcome["mean"][0] == pytest.approx(risks[y == 1].mean())
    assert sum(result.calibration_curve["share"]) == pytest.approx(1)
    point = pd.DataFrame(result.decision_curve).iloc[10]
    treated, odds = risks >= point["threshold"], point["threshold"] / (1 - point["threshold"])
    assert point["model"] == pytest.approx(np.mean(treated * (y - odds * (1 - y))))
    assert result.at_threshold is None and result.subgroups is None
    assert "better" in result.verdict
    assert nested_cv(Ridge(), {}, *values(), **SMALL).calibration is None


@pytest.mark.parametrize("estimator", [Ridge(), "ridge"], ids=["estimator", "family"])
def test_subgroups_have_the_user_s_labels_and_signs(estimator):
    X, y = values()
    site = pd.Series(np.resize([7, 10, 7, np.nan], len(y)), name="site")
    result = nested_cv(estimator, None, X, y, by=site, scoring="neg_mean_absolute_error", **SMALL)
    assert "site" not in result.features["feature"]
    table = pd.DataFrame(result.subgroups).query("metric == 'neg_mean_absolute_error'")
    assert table["subgroup"].fillna("none").tolist() == ["7", "10", "none"]
    rows = pd.DataFrame(result.predictions).query("row % 4 == 1")
    error = mean_absolute_error(rows["truth"], rows["prediction"])
    assert table["low"].iloc[1] < table["mean"].iloc[1] == pytest.approx(-error)
    with pytest.raises(nestcv.Error, match="clinic"):
        nestcv.plan(estimator, None, X, y, by="clinic")


def test_features_come_strongest_first():
    result = nested_cv("logistic", None, study(), "outcome", **SMALL)
    assert result.features["feature"][0] == "age"
    assert result.resolved_params.keys() <= result.best_params.keys()

    X, y = values()
    y = y + 3 * X[:, 5]
    result = nested_cv(Ridge(), {}, X, y, importance=True, **SMALL)
    table = pd.DataFrame(result.features).set_index("feature")
    expected = Ridge().fit(X, y).coef_
    np.testing.assert_allclose(table["coefficient"][[f"x{j}" for j in range(8)]], expected)
    assert table["importance"].idxmax() == "x5"


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_an_svc_that_was_asked_for_probabilities_gives_them_out_of_fold():
    result = nested_cv(SVC(probability=True), {"C": [1, 2]}, *classes(), scoring="roc_auc", **SMALL)
    assert result.path == "mixed"
    assert "probability_1" in result.predictions
