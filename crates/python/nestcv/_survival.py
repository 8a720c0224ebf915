"""What nestcv must know of scikit-survival's estimators. That package is never imported here."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.base import is_classifier, is_regressor

from ._data import Array, refusal
from ._native import MAX_CURVE_TIMES
from ._stages import parts_of

_MIXIN, _WRAPPER, _SEARCH = "SurvivalAnalysisMixin", "_ScoreOverrideMixin", "BaseSearchCV"
_COX_MODELS = ("CoxPHSurvivalAnalysis", "CoxnetSurvivalAnalysis")
_BOOSTING = ("GradientBoostingSurvivalAnalysis", "ComponentwiseGradientBoostingSurvivalAnalysis")


class Curves(NamedTuple):
    """Each row's probability of surviving past each of some rising times."""

    times: Array
    probabilities: Array


def is_survival_estimator(estimator: Any) -> bool:
    learner = _learner(estimator)
    return _is_a(learner, _MIXIN) or hasattr(learner, "predict_survival_function")


def check_takes_censoring(estimator: Any) -> None:
    """Refuses a classifier or a regressor. An estimator that says nothing of itself may try."""
    learner = _learner(estimator)
    if is_survival_estimator(learner) or not hasattr(learner, "__sklearn_tags__"):
        return
    if is_classifier(learner) or is_regressor(learner):
        problem = f"{type(learner).__name__} cannot learn from censored times"
        remedy = 'give one of scikit-survival\'s estimators, or the family "cox"'
        raise refusal("invalid-setting", problem, remedy)


def check_needs_no_events(estimator: Any) -> None:
    if is_survival_estimator(estimator):
        problem = f"{type(_learner(estimator)).__name__} needs to know which times are censored"
        remedy = "give event=, or y as a structured array of events and times"
        raise refusal("invalid-setting", problem, remedy)


def risk_scores(estimator: Any, X: Any) -> Array:
    """Higher is sooner. Some estimators predict a time, which is then turned round."""
    predicted = np.asarray(estimator.predict(X), np.float64).reshape(-1)
    return -predicted if _predicts_times(estimator) else predicted


def gives_curves(estimator: Any) -> bool:
    """Whether it will have survival curves once it is fitted."""
    *outer, learner = _layers(estimator)
    # These have the method whatever their settings, and raise an error from it.
    is_able = (
        getattr(learner, "fit_baseline_model", True)
        and not getattr(learner, "low_memory", False)
        and (not _is_a(learner, *_BOOSTING) or learner.loss == "coxph")
    )
    is_hidden = any(_is_a(layer, _SEARCH) for layer in outer)
    return bool(is_able and not is_hidden and hasattr(learner, "predict_survival_function"))


def gives_log_hazards(estimator: Any) -> bool:
    """Whether its predictions are the logarithms of hazard ratios."""
    learner = _learner(estimator)
    return _is_a(learner, *_COX_MODELS) or (_is_a(learner, *_BOOSTING) and learner.loss == "coxph")


def curves(estimator: Any, X: Any) -> Curves:
    """At no more times than Rust keeps, so that memory grows with the rows alone."""
    functions = estimator.predict_survival_function(X)
    times = np.asarray(functions[0].x, np.float64)
    count = min(len(times), MAX_CURVE_TIMES)
    times = times[np.arange(1, count + 1) * len(times) // count - 1]
    probabilities = np.array([function(times) for function in functions], np.float64)
    return Curves(times, probabilities.reshape(len(functions), count))


def wrappers_scorer(estimator: Any) -> Any:
    """The scorer that a wrapper such as `as_concordance_index_ipcw_scorer` stands for, if any."""
    wrapper = next((layer for layer in _layers(estimator) if _is_a(layer, _WRAPPER)), None)
    if wrapper is None:
        return None
    name = wrapper._score_func.__name__
    if name == "concordance_index_ipcw" and wrapper.tau is None:
        return "uno_c"
    return _OwnScore(name if wrapper._sign > 0 else f"neg_{name}")


class _OwnScore:
    """A scorer that asks the estimator."""

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __call__(self, estimator: Any, X: Any, y: Any) -> float:
        if _predicts_times(estimator):
            name = type(_learner(estimator)).__name__
            raise ValueError(f"{name} predicts times, which its wrapper would score as risks")
        return float(estimator.score(X, y))


def _predicts_times(estimator: Any) -> bool:
    """By the attribute that scikit-survival's own `score` reads."""
    return not getattr(_learner(estimator), "_predict_risk_score", True)


def _layers(estimator: Any) -> list[Any]:
    """Any wrappers and searches, the outermost first, and then the learner within them."""
    layers = [parts_of(estimator)[-1]]
    while _is_a(layer := layers[-1], _WRAPPER, _SEARCH):
        fitted = getattr(layer, "best_estimator_", getattr(layer, "estimator_", None))
        layers.append(parts_of(layer.estimator if fitted is None else fitted)[-1])
    return layers


def _learner(estimator: Any) -> Any:
    return _layers(estimator)[-1]


def _is_a(estimator: Any, *names: str) -> bool:
    return any(kind.__name__ in names for kind in type(estimator).__mro__)
