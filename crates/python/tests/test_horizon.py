"""Risk groups and calibration at a horizon, against scikit-survival."""

import nestcv
import numpy as np
import pandas as pd
import pytest
from nestcv import evaluate, nested_cv

sksurv = pytest.importorskip("sksurv")


def cohort(rows=120):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(rows, 3)), columns=list("abc"))
    until_event, until_lost = rng.exponential(10 * np.exp(-X["a"])), rng.uniform(0, 30, rows)
    return X, np.minimum(until_event, until_lost), until_event <= until_lost


def test_observed_over_expected_is_kaplan_meier_over_the_mean_predicted_risk():
    from sksurv.linear_model import CoxPHSurvivalAnalysis
    from sksurv.nonparametric import kaplan_meier_estimator
    from sksurv.util import Surv

    X, time, event = cohort()
    y = Surv.from_arrays(event, time)
    model = CoxPHSurvivalAnalysis().fit(X[:60], y[:60])
    found = evaluate(model, X[60:], y[60:], horizon=5)

    times, survival = kaplan_meier_estimator(event[60:], time[60:])
    expected = np.mean([1 - curve(5) for curve in model.predict_survival_function(X[60:])])
    calibration = pd.DataFrame(found.calibration).set_index("measure")
    ratio = calibration.loc["observed_over_expected"]
    assert ratio["estimate"] == pytest.approx((1 - survival[times <= 5][-1]) / expected)
    assert ratio["horizon"] == 5


def test_a_run_has_risk_groups_and_refuses_a_horizon_past_the_follow_up():
    X, time, event = cohort()
    result = nested_cv("cox alpha=0,0.1", None, X, time, event=event, outer=4, horizon=5)
    groups = result.risk_groups
    assert groups["group"] == ["low", "middle", "high"] and sum(groups["events"]) == event.sum()
    assert groups["risk"] == sorted(groups["risk"])
    assert set(result.kaplan_meier["group"]) == set(groups["group"])
    assert "kaplan-meier" in result.figures and result.decision_curve is None
    with pytest.raises(nestcv.Error, match="horizon="):
        nestcv.plan("cox", None, X, time, event=event, horizon=365)
