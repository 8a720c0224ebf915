"""The strict list of the scikit-learn objects and settings that have a native twin.

A rule reads the settings that it understands. Any other must have its default value, or be one
that cannot change the fitted model, so a setting is never ignored.
"""

from collections.abc import Callable, Collection, Sequence
from functools import cache, cached_property
from numbers import Integral, Real
from typing import Any, NamedTuple, NoReturn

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

#: Settings that bear on speed or memory only, given the solvers that the rules accept.
_INERT = {"algorithm", "copy", "copy_X", "leaf_size", "n_jobs", "random_state", "shrinking"}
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


def _candidate(estimator: Any, params: dict[str, Any], facts: _Facts) -> list[Part]:
    *steps, learner = _settings(estimator, params)
    facts.width = facts.cells.shape[1]
    parts = [step.translate(_STEPS, facts) for step in steps]
    rules = _REGRESSORS if facts.classes is None else _CLASSIFIERS
    return [*parts, learner.translate(rules, facts)]


def _settings(estimator: Any, params: dict[str, Any]) -> list["_Settings"]:
    if type(estimator) is not Pipeline:
        return [_Settings(estimator, params)]
    if estimator.memory is not None or estimator.verbose or estimator.transform_input:
        raise NotNative("the pipeline has settings of its own")
    steps = {name: params.get(name, step) for name, step in estimator.steps}
    changes: dict[str, dict[str, Any]] = {name: {} for name in steps}
    for key in params.keys() - steps.keys():
        name, _, setting = key.partition("__")
        if name not in steps:
            raise NotNative(f"the grid sets {key}")
        changes[name][setting] = params[key]
    if not steps or len(steps) < len(estimator.steps):
        raise NotNative("the pipeline does not have distinct steps")
    last = estimator.steps[-1][0]
    used = (name for name in steps if name == last or changes[name] or not is_skip(steps[name]))
    return [_Settings(steps[name], changes[name]) for name in used]


def is_skip(step: Any) -> bool:
    return step is None or (isinstance(step, str) and step == "passthrough")


@cache
def _defaults(kind: type) -> dict[str, Any]:
    return dict(kind().get_params(deep=False))


class _Settings:
    """The settings of one object, each of which is crossed off when it is read."""

    def __init__(self, estimator: Any, changes: dict[str, Any]) -> None:
        self._estimator, self._changes = estimator, changes

    def translate(self, rules: dict[type, "_Rule"], facts: _Facts) -> Part:
        kind: type = type(self._estimator)
        if kind not in rules or getattr(self._estimator, "_skl_callbacks", None):
            raise NotNative(f"{kind.__name__} has no native twin")
        self._defaults = _defaults(kind)
        self._values = {name: getattr(self._estimator, name) for name in self._defaults}
        self._values |= self._changes
        self._unread = self._values.keys() - (_INERT & self._defaults.keys())
        name, settings = rules[kind](self, facts)
        for unread in self._unread:
            if unread not in self._defaults or not self.is_default(unread):
                self.refuse(unread)
        return Part(name, [(key, str(value)) for key, value in settings.items()])

    def __getitem__(self, name: str) -> Any:
        self._unread.discard(name)
        return self._values[name]

    def refuse(self, name: str) -> NoReturn:
        kind = type(self._estimator).__name__
        raise NotNative(f"{kind}({name}={self._values[name]!r}) has no native twin")

    def is_default(self, name: str) -> bool:
        value, default = self._values[name], self._defaults[name]
        return value is default or repr(value) == repr(default)

    def number(self, name: str, least: float = -np.inf, most: float = np.inf) -> float:
        value = self[name]
        if not isinstance(value, Real) or not least <= float(value) <= most:
            self.refuse(name)
        return float(value)

    def count(self, name: str, least: int = 1, most: int = 2**31) -> int:
        if not isinstance(self[name], Integral):
            self.refuse(name)
        return int(self.number(name, least, most))

    def choice(self, name: str, options: Collection[Any]) -> Any:
        value = self[name]
        if not isinstance(value, str | int | None) or value not in options:
            self.refuse(name)
        return value


_Translation = tuple[str, dict[str, Any]]
_Rule = Callable[[_Settings, _Facts], _Translation]


def _standardize(s: _Settings, facts: _Facts) -> _Translation:
    return "standardize", {}


def _impute(s: _Settings, facts: _Facts) -> _Translation:
    if not s.choice("keep_empty_features", (False, True)) and facts.has_empty_column:
        raise NotNative("SimpleImputer would drop a column that has no values")
    strategy = s.choice("strategy", ("mean", "median", "most_frequent"))
    return "impute", {"strategy": strategy.replace("_", "-")}


def _select(s: _Settings, facts: _Facts) -> _Translation:
    if s["score_func"] is not (f_regression if facts.classes is None else f_classif):
        s.refuse("score_func")
    k = facts.width if isinstance(s["k"], str) and s["k"] == "all" else s.count("k")
    facts.width = min(k, facts.width)
    return "select", {"k": k}


def _pca(s: _Settings, facts: _Facts) -> _Translation:
    s.choice("svd_solver", ("auto", "full", "covariance_eigh"))
    facts.width = s.count("n_components")
    return "pca", {"components": facts.width}


def _ridge(s: _Settings, facts: _Facts) -> _Translation:
    s.choice("solver", ("auto", "cholesky", "svd"))
    return "ridge", {"alpha": s.number("alpha", 0, 1e100)}


def _convergence(s: _Settings, default_iterations: int) -> dict[str, Any]:
    """A fit that is told to stop early depends on its solver, so it has no twin."""
    iterations = max(s.count("max_iter", default_iterations), _ITERATIONS)
    return {"tol": s.number("tol", 1e-300, 1e-4), "max_iter": iterations}


def _lasso(s: _Settings, facts: _Facts) -> _Translation:
    return "lasso", {"alpha": s.number("alpha", 1e-300, 1e100)} | _convergence(s, 1000)


def _elastic_net(s: _Settings, facts: _Facts) -> _Translation:
    return "enet", _lasso(s, facts)[1] | {"l1_ratio": s.number("l1_ratio", 0, 1)}


def _logistic(s: _Settings, facts: _Facts) -> _Translation:
    # liblinear is left out because it penalises the intercept.
    solver = s.choice("solver", ("lbfgs", "newton-cg", "newton-cholesky", "sag", "saga"))
    c, ratio = s.number("C", 1e-300), s.number("l1_ratio", 0, 1)
    if not s.is_default("penalty"):
        ratios = {"l2": 0.0, "l1": 1.0, "elasticnet": ratio, None: 0.0}
        penalty = s.choice("penalty", ratios)
        c, ratio = np.inf if penalty is None else c, ratios[penalty]
    if ratio > 0 and solver != "saga":
        s.refuse("solver")
    settings = {"c": c, "l1_ratio": ratio, "class_weight": _class_weight(s, facts)}
    return "logistic", settings | _convergence(s, 100)


def _class_weight(s: _Settings, facts: _Facts) -> str:
    given = s["class_weight"]
    if not isinstance(given, dict) or facts.classes is None:
        return str(s.choice("class_weight", (None, "balanced"))).lower()
    classes = facts.classes.tolist()
    weights = [given.get(label, 1) for label in classes]
    if given.keys() - classes or not all(isinstance(w, Real) and float(w) > 0 for w in weights):
        s.refuse("class_weight")
    return ":".join(str(float(weight)) for weight in weights)


def _neighbors(s: _Settings, facts: _Facts) -> _Translation:
    powers = {"euclidean": 2, "l2": 2, "manhattan": 1, "cityblock": 1, "l1": 1}
    power = powers.get(s.choice("metric", [*powers, "minkowski"]), s.number("p", 0))
    if power not in (1, 2):
        s.refuse("p")
    return "knn", {
        "k": s.count("n_neighbors"),
        "weights": s.choice("weights", ("uniform", "distance")),
        "distance": "manhattan" if power == 1 else "euclidean",
    }


def _machine(s: _Settings, facts: _Facts) -> dict[str, Any]:
    gamma: float | str
    if isinstance(s["gamma"], str):
        gamma = "scale" if s.choice("gamma", ("scale", "auto")) == "scale" else 1 / facts.width
    else:
        gamma = s.number("gamma", 1e-300, 1e100)
    return {
        "c": s.number("C", 1e-300, 1e100),
        "gamma": gamma,
        "kernel": s.choice("kernel", ("rbf", "linear", "poly")),
        "degree": s.count("degree"),
        "coef0": s.number("coef0"),
        "tol": s.number("tol", 1e-300, 1e-3),
    } | ({} if s.is_default("cache_size") else {"cache_size": s.count("cache_size")})


def _svc(s: _Settings, facts: _Facts) -> _Translation:
    s.choice("probability", ("deprecated", False))
    if facts.needs_probabilities:
        raise NotNative("the native SVC gives no probabilities")
    return "svc", _machine(s, facts) | {"class_weight": _class_weight(s, facts)}


def _svr(s: _Settings, facts: _Facts) -> _Translation:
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
