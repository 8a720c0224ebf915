"""Which of Python's candidates are the simpler ones, for the one-standard-error rule."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

from ._data import refusal
from ._stages import Candidate, Role, Stage

_TREE = "-max_depth +min_samples_leaf +min_samples_split"
_PRUNING = "+ccp_alpha -max_leaf_nodes +min_impurity_decrease"
_ROUNDS = "-n_estimators -learning_rate"

#: For a library's class and its subclasses, the settings that order its candidates, the deciding
#: one first. A minus means that lower is simpler. A type with a twin has the twin's order.
_ORDERS = {
    "sklearn": {
        "SelectKBest": "-k",
        "SelectPercentile": "-percentile",
        "SelectFromModel": "-max_features +threshold",
        "RFE SequentialFeatureSelector": "-n_features_to_select",
        "VarianceThreshold": "+threshold",
        "PCA KernelPCA TruncatedSVD NMF FastICA PLSRegression": "-n_components",
        "PolynomialFeatures": "-degree",
        "SplineTransformer": "-n_knots -degree",
        "CountVectorizer": "-max_features +min_df",
        "Ridge RidgeClassifier HuberRegressor QuantileRegressor": "+alpha",
        "PoissonRegressor GammaRegressor TweedieRegressor": "+alpha",
        "ElasticNet SGDClassifier SGDRegressor": "+alpha +l1_ratio",
        "LogisticRegression": "-C +alpha +l1_ratio",
        "LinearSVC LinearSVR": "-C +epsilon",
        "SVC SVR": "-C -gamma -degree +epsilon",
        "KernelRidge": "+alpha -gamma -degree",
        "KNeighborsClassifier KNeighborsRegressor": "+n_neighbors",
        "MLPClassifier MLPRegressor MultinomialNB BernoulliNB ComplementNB": "+alpha",
        "LinearDiscriminantAnalysis": "+shrinkage",
        "BaseDecisionTree": f"{_TREE} {_PRUNING}",
        "BaseForest": f"{_TREE} -n_estimators -max_samples {_PRUNING}",
        "BaseGradientBoosting": f"{_ROUNDS} {_TREE} {_PRUNING}",
        "AdaBoostClassifier AdaBoostRegressor": _ROUNDS,
        "BaseHistGradientBoosting": (
            "-max_iter -learning_rate -max_leaf_nodes -max_depth +min_samples_leaf "
            "+l2_regularization"
        ),
    },
    "xgboost": {
        "XGBModel": f"{_ROUNDS} -max_depth +min_child_weight +gamma +reg_lambda +reg_alpha",
    },
    "lightgbm": {
        "LGBMModel": f"{_ROUNDS} -num_leaves -max_depth +min_child_samples +reg_lambda +reg_alpha",
    },
    "sksurv": {
        "CoxPHSurvivalAnalysis": "+alpha",
        "GradientBoostingSurvivalAnalysis": f"{_ROUNDS} {_TREE}",
    },
}

#: To scikit-learn, None is no limit at all for these.
_LIMITS = ("max_depth", "max_leaf_nodes", "max_features", "max_samples")
#: A whole number is a count for these, and any other a share.
_COUNTS_OR_SHARES = (
    *("min_samples_leaf", "min_samples_split", "max_samples", "min_df"),
    *("n_components", "n_features_to_select"),
)


class Ordered(NamedTuple):
    """A setting by which candidates are simpler, and one candidate's value of it."""

    name: str
    value: Any
    lower_is_simpler: bool


def ordered_settings(candidates: Sequence[Candidate]) -> list[list[Ordered]]:
    """For each candidate, those that the grid sets: its steps' first, and then its learner's."""
    in_grid = {name for candidate in candidates for name in candidate.params}
    all_ordered = [
        [setting for stage in candidate.stages for setting in _of_stage(stage, in_grid)]
        for candidate in candidates
    ]
    names_by_learner: dict[str, list[str]] = {}
    for candidate, ordered in zip(candidates, all_ordered, strict=True):
        learner, names = candidate.stages[-1].name, [setting.name for setting in ordered]
        if names_by_learner.setdefault(learner, names) != names:
            raise _cannot_tell(f"{learner} comes after different kinds of step")
    if len(candidates) > 1 and not any(all_ordered):
        raise _cannot_tell(f"it knows no order for {', '.join(sorted(in_grid))}")
    _check_units([setting for ordered in all_ordered for setting in ordered])
    return all_ordered


def _of_stage(stage: Stage, in_grid: set[str]) -> list[Ordered]:
    package, order = _order_of(type(stage.estimator))
    if stage.role is Role.LEARNER and not order and stage.changes:
        raise _cannot_tell(f"it does not know the settings of {stage.name}")
    ordered = []
    for signed in order.split():
        setting = signed[1:]
        if stage.prefix + setting in in_grid and hasattr(stage.estimator, setting):
            value = stage.changes.get(setting, getattr(stage.estimator, setting))
            if _is_no_limit(package, setting, value):
                value = "none"
            ordered.append(Ordered(stage.prefix + setting, value, signed[0] == "-"))
    return ordered


def _order_of(kind: type) -> tuple[str, str]:
    for base in kind.__mro__:
        package = base.__module__.partition(".")[0]
        for names, order in _ORDERS.get(package, {}).items():
            if base.__name__ in names.split():
                return package, order
    return "", ""


def _is_no_limit(package: str, setting: str, value: Any) -> bool:
    if package in ("xgboost", "lightgbm"):
        return setting == "max_depth" and isinstance(value, Real) and float(value) <= 0
    if setting == "k":
        return isinstance(value, str) and value == "all"
    return setting in _LIMITS and value is None


def _check_units(settings: list[Ordered]) -> None:
    is_count: dict[str, bool] = {}
    for name, value, _ in settings:
        if name.endswith(_COUNTS_OR_SHARES) and isinstance(value, Real):
            is_whole = isinstance(value, Integral)
            if is_count.setdefault(name, is_whole) != is_whole:
                raise _cannot_tell(f"{name} has both counts and shares")


def _cannot_tell(why: str) -> Exception:
    problem = f"nestcv cannot tell which of your candidates is simpler, as {why}"
    return refusal("invalid-setting", problem, 'use select="best"')
