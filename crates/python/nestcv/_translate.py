"""The strict list of the scikit-learn objects and settings that have a native twin.

A rule accounts for every setting of its object: it translates it, requires the value that the twin
stands for, or allows any value. `_settings.py` refuses whatever is left.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, f_classif, f_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import ElasticNet, Lasso, LogisticRegression, Ridge
from sklearn.model_selection import ParameterGrid
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from ._data import NotNative, Table
from ._native import check_candidates
from ._outputs import Needs
from ._scoring import Metric
from ._settings import Settings

#: The native solvers' own budget of iterations.
_ITERATIONS = 1000


class Part(NamedTuple):
    """A step or a learner, with its settings as text."""

    name: str
    settings: list[tuple[str, str]]


def candidates_of(param_grid: Any) -> list[dict[str, Any]]:
    """The settings of each candidate, in scikit-learn's order."""
    grid = ParameterGrid(param_grid)
    # `len` itself cannot return a number past 2**63.
    check_candidates(min(grid.__len__(), 2**63))
    return list(grid)


def translate(
    estimator: Any, grid: Sequence[dict[str, Any]], table: Table, metrics: Sequence[Metric]
) -> list[list[Part]]:
    """The native steps and learner of each candidate. Nothing is cloned, as that is slow."""
    facts = _Facts(table, any(metric.needs == Needs.PROBABILITIES for metric in metrics))
    return [_candidate(estimator, params, facts) for params in grid]


class _Facts:
    """What the rules need to know of the data."""

    def __init__(self, table: Table, needs_probabilities: bool) -> None:
        self.needs_probabilities = needs_probabilities
        self.cells, self.classes = table.cells, table.target.classes
        self.width: int = table.cells.shape[1]

    @cached_property
    def has_empty_column(self) -> bool:
        return bool(np.isnan(self.cells[:, np.isnan(self.cells[:1]).all(axis=0)]).all(axis=0).any())


class _Stage(NamedTuple):
    """A step or a learner, and the settings that the grid gives it."""

    estimator: Any
    changes: dict[str, Any]


def _candidate(estimator: Any, params: dict[str, Any], facts: _Facts) -> list[Part]:
    *steps, learner = _stages(estimator, params)
    facts.width = facts.cells.shape[1]
    parts = [_part(step, _STEPS, facts) for step in steps]
    rules = _REGRESSORS if facts.classes is None else _CLASSIFIERS
    return [*parts, _part(learner, rules, facts)]


def _stages(estimator: Any, params: dict[str, Any]) -> list[_Stage]:
    if type(estimator) is not Pipeline:
        return [_Stage(estimator, params)]
    own = Settings(estimator)
    own.require(memory=None, verbose=False)
    # The default only names a parameter of `fit`, and a native run is given none.
    if own.has("transform_input") and own["transform_input"] not in (None, (), [], ("X_val",)):
        own.refuse("transform_input")
    named = own["steps"]
    own.finish()

    stages = {name: _Stage(params.get(name, step), {}) for name, step in named}
    if not stages or len(stages) < len(named):
        raise NotNative("the pipeline does not have distinct steps")
    for key in params.keys() - stages.keys():
        name, _, setting = key.partition("__")
        if name not in stages:
            raise NotNative(f"the grid sets {key}")
        stages[name].changes[setting] = params[key]
    *steps, learner = stages.values()
    return [*(step for step in steps if step.changes or not is_skip(step.estimator)), learner]


def is_skip(step: Any) -> bool:
    return step is None or (isinstance(step, str) and step == "passthrough")


def _part(stage: _Stage, rules: dict[type, "_Rule"], facts: _Facts) -> Part:
    kind = type(stage.estimator)
    if kind not in rules or getattr(stage.estimator, "_skl_callbacks", None):
        raise NotNative(f"{kind.__name__} has no native twin")
    given = Settings(stage.estimator, stage.changes)
    name, settings = rules[kind](given, facts)
    given.finish()
    return Part(name, [(key, str(value)) for key, value in settings.items()])


_Translation = tuple[str, dict[str, Any]]
_Rule = Callable[[Settings, _Facts], _Translation]


def _standardize(s: Settings, facts: _Facts) -> _Translation:
    s.require(with_mean=True, with_std=True)
    s.allow("copy")
    return "standardize", {}


def _impute(s: Settings, facts: _Facts) -> _Translation:
    s.require(missing_values=np.nan, fill_value=None, add_indicator=False)
    s.allow("copy")
    if not s.choice("keep_empty_features", (False, True)) and facts.has_empty_column:
        raise NotNative("SimpleImputer would drop a column that has no values")
    strategy = s.choice("strategy", ("mean", "median", "most_frequent"))
    return "impute", {"strategy": strategy.replace("_", "-")}


def _select(s: Settings, facts: _Facts) -> _Translation:
    if s["score_func"] is not (f_regression if facts.classes is None else f_classif):
        s.refuse("score_func")
    k = facts.width if isinstance(s["k"], str) and s["k"] == "all" else s.count("k")
    facts.width = min(k, facts.width)
    return "select", {"k": k}


def _pca(s: Settings, facts: _Facts) -> _Translation:
    s.choice("svd_solver", ("auto", "full", "covariance_eigh"))
    s.require(whiten=False, tol=0.0, iterated_power="auto")
    s.require(n_oversamples=10, power_iteration_normalizer="auto")
    s.allow("copy", "random_state")
    facts.width = s.count("n_components")
    return "pca", {"components": facts.width}


def _ridge(s: Settings, facts: _Facts) -> _Translation:
    s.choice("solver", ("auto", "cholesky", "svd"))
    s.require(fit_intercept=True, positive=False, max_iter=None, tol=1e-4)
    s.allow("copy_X", "random_state")
    return "ridge", {"alpha": s.number("alpha", 0, 1e100)}


def _convergence(s: Settings, default_iterations: int) -> dict[str, Any]:
    """A fit that is told to stop early depends on its solver, so it has no twin."""
    iterations = max(s.count("max_iter", default_iterations), _ITERATIONS)
    return {"tol": s.number("tol", 1e-300, 1e-4), "max_iter": iterations}


def _lasso(s: Settings, facts: _Facts) -> _Translation:
    s.require(fit_intercept=True, positive=False, precompute=False)
    s.require(selection="cyclic", warm_start=False)
    s.allow("copy_X", "random_state")
    return "lasso", {"alpha": s.number("alpha", 1e-300, 1e100)} | _convergence(s, 1000)


def _elastic_net(s: Settings, facts: _Facts) -> _Translation:
    return "enet", _lasso(s, facts)[1] | {"l1_ratio": s.number("l1_ratio", 0, 1)}


def _logistic(s: Settings, facts: _Facts) -> _Translation:
    s.require(fit_intercept=True, dual=False, intercept_scaling=1, verbose=0, warm_start=False)
    s.allow("n_jobs", "random_state")
    c, ratio = _inverse_penalty(s), s.number("l1_ratio", 0, 1)
    if s.has("penalty"):
        ratios = {"l2": 0.0, "l1": 1.0, "elasticnet": ratio, None: 0.0}
        penalty = s.choice("penalty", ratios)
        ratio = ratios[penalty]
        if penalty is None:
            c = np.inf

    # liblinear is left out because it penalises the intercept.
    solvers = ["saga"]
    if s.has("alpha"):
        # These came with `alpha`, in scikit-learn 1.10.
        solvers += ["auto", "newton-cd", "newton-cd-gram"]
    if ratio == 0:
        solvers += ["lbfgs", "newton-cg", "newton-cholesky", "sag"]
    s.choice("solver", solvers)
    settings = {"c": c, "l1_ratio": ratio, "class_weight": _class_weight(s, facts)}
    return "logistic", settings | _convergence(s, 100)


def _inverse_penalty(s: Settings) -> float:
    """`C`, which from scikit-learn 1.10 on is given as `alpha`, its reciprocal."""
    if s.has("C"):
        # To set both is an error, which scikit-learn will raise.
        if s.has("alpha"):
            s.number("alpha", 1, 1)
        return s.number("C", 1e-300)
    alpha = s.number("alpha", 0, 1e300)
    return np.inf if alpha == 0 else 1 / alpha


def _class_weight(s: Settings, facts: _Facts) -> str:
    given = s["class_weight"]
    if not isinstance(given, dict) or facts.classes is None:
        return str(s.choice("class_weight", (None, "balanced"))).lower()
    classes = facts.classes.tolist()
    weights = [given.get(label, 1) for label in classes]
    if given.keys() - classes or not all(isinstance(w, Real) and float(w) > 0 for w in weights):
        s.refuse("class_weight")
    return ":".join(str(float(weight)) for weight in weights)


def _neighbors(s: Settings, facts: _Facts) -> _Translation:
    s.require(metric_params=None)
    s.allow("algorithm", "leaf_size", "n_jobs")
    powers = {"euclidean": 2, "l2": 2, "manhattan": 1, "cityblock": 1, "l1": 1}
    power = powers.get(s.choice("metric", [*powers, "minkowski"]), s.number("p", 0))
    if power not in (1, 2):
        s.refuse("p")
    return "knn", {
        "k": s.count("n_neighbors"),
        "weights": s.choice("weights", ("uniform", "distance")),
        "distance": "manhattan" if power == 1 else "euclidean",
    }


def _machine(s: Settings, facts: _Facts) -> dict[str, Any]:
    s.require(max_iter=-1, verbose=False)
    s.allow("shrinking")
    gamma: float | str
    if isinstance(s["gamma"], str):
        gamma = "scale" if s.choice("gamma", ("scale", "auto")) == "scale" else 1 / facts.width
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


def _svc(s: Settings, facts: _Facts) -> _Translation:
    s.require(probability=False, decision_function_shape="ovr", break_ties=False)
    s.allow("random_state")
    if facts.needs_probabilities:
        raise NotNative("the native SVC gives no probabilities")
    return "svc", _machine(s, facts) | {"class_weight": _class_weight(s, facts)}


def _svr(s: Settings, facts: _Facts) -> _Translation:
    return "svr", _machine(s, facts) | {"epsilon": s.number("epsilon", 0, 1e100)}


_STEPS: dict[type, _Rule] = {
    StandardScaler: _standardize,
    SimpleImputer: _impute,
    SelectKBest: _select,
    PCA: _pca,
}
_CLASSIFIERS: dict[type, _Rule] = {
    LogisticRegression: _logistic,
    KNeighborsClassifier: _neighbors,
    SVC: _svc,
}
_REGRESSORS: dict[type, _Rule] = {
    Ridge: _ridge,
    Lasso: _lasso,
    ElasticNet: _elastic_net,
    KNeighborsRegressor: _neighbors,
    SVR: _svr,
}
