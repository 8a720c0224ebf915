"""The twins of support vector machines."""

from typing import Any

from sklearn.svm import SVC, SVR

from .._data import NotNative
from .._settings import Settings
from .rule import Facts, Rule, Translation, class_weight


def _machine(s: Settings, facts: Facts) -> dict[str, Any]:
    s.require(max_iter=-1, verbose=False)
    s.allow("shrinking")
    gamma: float | str
    if isinstance(s["gamma"], str):
        gamma = s.choice("gamma", ("scale", "auto"))
    else:
        gamma = s.number("gamma", 1e-300, 1e100)
    settings = {
        "c": s.number("C", 1e-300, 1e100),
        "gamma": gamma,
        "kernel": s.choice("kernel", ("rbf", "linear", "poly")),
        "degree": s.count("degree"),
        "coef0": s.number("coef0"),
        "tol": s.number("tol", 1e-300, 1e-3),
    }
    # Left alone, the native solver has a cache of its own size.
    if s.has("cache_size") and s.count("cache_size") != 200:
        settings["cache_size"] = s.count("cache_size")
    return settings


def _svc(s: Settings, facts: Facts) -> Translation:
    s.require(decision_function_shape="ovr", break_ties=False)
    s.allow("random_state")
    # libsvm's probabilities come from folds of its own, and change no margin and no class.
    s.allow("probability")
    has_probabilities = s.has("probability") and s["probability"]
    if facts.needs_probabilities or (has_probabilities and facts.reports_probabilities):
        raise NotNative("the native SVC does not give libsvm's probabilities")
    return "svc", _machine(s, facts) | {"class_weight": class_weight(s, facts)}


def _svr(s: Settings, facts: Facts) -> Translation:
    return "svr", _machine(s, facts) | {"epsilon": s.number("epsilon", 0, 1e100)}


CLASSIFIERS: dict[type, Rule] = {SVC: _svc}
REGRESSORS: dict[type, Rule] = {SVR: _svr}
