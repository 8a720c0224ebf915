"""Settings of Python estimators whose values can all be read, exactly, from one fit.

The first 100 rounds of a booster that was fitted for 500 are the booster that is fitted for 100.
Such stages form a ladder: only its top is fitted, and each other rung is cut from that.
"""

import copy
from collections.abc import Callable, Hashable, Iterable
from functools import partial, update_wrapper
from numbers import Integral
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from sklearn.dummy import DummyRegressor
from sklearn.feature_selection import RFE

from ._columns import are_alike_frames
from ._stages import Role, Stage, settings_key

#: The methods by which a learner predicts.
RESPONSES = ("predict", "predict_proba", "decision_function")


def _always(settings: dict[str, Any]) -> bool:
    return True


class _Rule(NamedTuple):
    setting: str
    #: Makes, from the fitted top, an estimator that predicts or transforms as a rung would.
    cut: Callable[[Any, int], Any]
    #: Whether that is exact, given all of the estimator's settings.
    holds: Callable[[dict[str, Any]], bool] = _always
    top_is_least: bool = False
    #: Whether it picks columns by the importances of a model that it fits.
    reads_importances: bool = False


def ladders(stages: Iterable[Stage], fit_params: dict[str, Any]) -> list[list[Stage]]:
    """The stages in groups that one fit serves, which is that of a group's first."""
    groups: dict[Hashable, list[Stage]] = {}
    for stage in stages:
        groups.setdefault(ladder_key(stage, fit_params), []).append(stage)
    for group in groups.values():
        if len(group) > 1:
            rule = _RULES[_kind(group[0])]
            group.sort(key=partial(_height, rule=rule), reverse=not rule.top_is_least)
    return list(groups.values())


def prepare(top: Any, stage: Stage) -> None:
    """Has the unfitted top of a ladder keep what its rungs will need."""
    if _RULES[_kind(stage)].reads_importances:
        top.importance_getter = _Importances(top.importance_getter)


def rung(fitted_top: Any, stage: Stage) -> Any:
    rule = _RULES[_kind(stage)]
    return rule.cut(fitted_top, _height(stage, rule))


def read_once(stage: Stage, tables: list[Any], fit_params: dict[str, Any]) -> list[Any]:
    """A fold's tables as XGBoost would read them, if that is the stage, and nothing needs names.

    It compares a frame's names in every round, and takes longer to read one than to predict it.
    """
    if _RULES.get(_kind(stage)) is not _XGBOOST or not _has_plain_fit(stage, fit_params):
        return tables
    settings = _settings(stage)
    by_name = ("monotone_constraints", "interaction_constraints", "feature_types", "callbacks")
    if any(settings.get(name) is not None for name in by_name) or not are_alike_frames(tables):
        return tables
    dtypes = {dtype for table in tables for dtype in table.dtypes}
    are_numbers = all(isinstance(it, np.dtype) and it.kind in "biuf" for it in dtypes)
    # XGBoost refuses a name with one of these.
    if not are_numbers or set("[]<") & set("".join(map(str, tables[0].columns))):
        return tables
    return [table.to_numpy(np.float32) for table in tables]


def _has_plain_fit(stage: Stage, fit_params: dict[str, Any]) -> bool:
    """Other fit parameters bring in validation sets, callbacks and models to start from."""
    return stage.own(fit_params).keys() <= {"sample_weight"}


def _settings(stage: Stage) -> dict[str, Any]:
    # XGBoost keeps the settings that it does not declare in `kwargs`.
    undeclared: dict[str, Any] = getattr(stage.estimator, "kwargs", None) or {}
    return {**vars(stage.estimator), **undeclared, **stage.changes}


def _height(stage: Stage, rule: _Rule) -> int:
    return int(stage.changes[rule.setting])


def _kind(stage: Stage) -> tuple[str, str]:
    """The package and the name of the exact type. A subclass may fit in another way."""
    return type(stage.estimator).__module__.partition(".")[0], stage.name


def ladder_key(stage: Stage, fit_params: dict[str, Any]) -> Hashable:
    rule = _RULES.get(_kind(stage))
    if rule is None or not _has_plain_fit(stage, fit_params):
        return stage
    # A selector that ends a pipeline predicts with a model of its own for each size.
    if stage.role is Role.LEARNER and hasattr(stage.estimator, "get_support"):
        return stage
    others = dict(stage.changes)
    height = others.pop(rule.setting, None)
    if not isinstance(height, Integral) or isinstance(height, bool) or int(height) < 1:
        return stage
    if not rule.holds(_settings(stage)):
        return stage
    return stage.prefix, id(stage.estimator), settings_key(others)


def _changed(fitted: Any, **attributes: Any) -> Any:
    changed = copy.copy(fitted)
    vars(changed).update(attributes)
    return changed


def _predicting_with(fitted: Any, **options: Any) -> Any:
    methods = {name: getattr(fitted, name) for name in RESPONSES if hasattr(fitted, name)}
    bound = {name: update_wrapper(partial(it, **options), it) for name, it in methods.items()}
    return _changed(fitted, **bound)


def _xgboost_adds_rounds(settings: dict[str, Any]) -> bool:
    """Dropout and a linear booster change earlier rounds, and early stopping picks its own."""
    unset = ["early_stopping_rounds", "callbacks", "rate_drop", "one_drop", "process_type"]
    is_plain = all(settings.get(name) is None for name in unset)
    return is_plain and settings.get("booster") in (None, "gbtree")


#: LightGBM's other names for the kind of booster and the number of rounds, which overrule ours.
_LIGHTGBM_ALIASES = frozenset(
    {"boosting", "boost", "num_iterations", "num_iteration", "n_iter", "num_tree", "num_trees"}
    | {"num_round", "num_rounds", "nrounds", "num_boost_round", "max_iter", "n_iter_no_change"}
)


def _lightgbm_adds_rounds(settings: dict[str, Any]) -> bool:
    if any(name in _LIGHTGBM_ALIASES or "early_stop" in name for name in settings):
        return False
    return settings["boosting_type"] in ("gbdt", "goss")


def _first_xgboost_rounds(fitted: Any, count: int) -> Any:
    return _predicting_with(fitted, iteration_range=(0, count))


def _first_lightgbm_rounds(fitted: Any, count: int) -> Any:
    return _predicting_with(fitted, num_iteration=count)


def _first_members(fitted: Any, count: int) -> Any:
    """Members draw their seeds in turn from one generator, so later ones change no earlier one."""
    return _changed(fitted, n_estimators=count, estimators_=fitted.estimators_[:count])


def _first_weighted_members(fitted: Any, count: int) -> Any:
    weights = fitted.estimator_weights_[:count]
    return _changed(_first_members(fitted, count), estimator_weights_=weights)


def _selection(setting: str, *attributes: str) -> _Rule:
    """For a selector that scores the columns as it is fitted, and picks them as it transforms."""

    def cut(fitted: Any, count: int) -> Any:
        return _changed(fitted, **dict.fromkeys([setting, *attributes], count))

    return _Rule(setting, cut)


class _Importances:
    """A selector's `importance_getter`, which reads each model once and keeps what it read.

    A forest would otherwise go through all its trees whenever the selector transforms a table.
    """

    def __init__(self, getter: str | Callable[[Any], Any]) -> None:
        self._getter = getter
        self._model: Any = None
        self._latest: Any = None
        #: What each model gave, by its number of columns.
        self.by_width: dict[int, Any] = {}

    def __call__(self, model: Any) -> Any:
        if model is not self._model:
            self._model, self._latest = model, self._read(model)
            self.by_width[self._latest.shape[-1]] = self._latest
        return self._latest

    def _read(self, model: Any) -> Any:
        if callable(self._getter):
            return self._getter(model)
        if self._getter != "auto":
            return attrgetter(self._getter)(model)
        return model.coef_ if hasattr(model, "coef_") else model.feature_importances_


def _elimination_to(fitted: Any, count: int) -> Any:
    """Goes back to the last round that had `count` columns or more, and finishes from there."""
    ranks = np.sort(fitted.ranking_)
    support = fitted.ranking_ <= ranks[min(count, len(ranks)) - 1]
    if (width := int(support.sum())) > count:
        # That round's model has been fitted. `RFE` only ranks its importances, ties and all.
        importances = fitted.importance_getter.by_width[width]
        last_round = RFE(
            DummyRegressor(),
            n_features_to_select=count,
            step=width - count,
            importance_getter=lambda _: importances,
        )
        support[support] = last_round.fit(np.zeros((1, width)), np.zeros(1)).support_
    return _changed(fitted, n_features_to_select=count, support_=support)


_XGBOOST = _Rule("n_estimators", _first_xgboost_rounds, _xgboost_adds_rounds)
_LIGHTGBM = _Rule("n_estimators", _first_lightgbm_rounds, _lightgbm_adds_rounds)
_ENSEMBLE = _Rule("n_estimators", _first_members)
_ADABOOST = _Rule("n_estimators", _first_weighted_members)
_FROM_MODEL = _selection("max_features", "max_features_")._replace(reads_importances=True)
_RFE = _Rule("n_features_to_select", _elimination_to, top_is_least=True, reads_importances=True)

_RULES = {
    ("xgboost", "XGBClassifier"): _XGBOOST,
    ("xgboost", "XGBRegressor"): _XGBOOST,
    ("lightgbm", "LGBMClassifier"): _LIGHTGBM,
    ("lightgbm", "LGBMRegressor"): _LIGHTGBM,
    ("sklearn", "GradientBoostingClassifier"): _ENSEMBLE,
    ("sklearn", "GradientBoostingRegressor"): _ENSEMBLE,
    ("sklearn", "RandomForestClassifier"): _ENSEMBLE,
    ("sklearn", "RandomForestRegressor"): _ENSEMBLE,
    ("sklearn", "ExtraTreesClassifier"): _ENSEMBLE,
    ("sklearn", "ExtraTreesRegressor"): _ENSEMBLE,
    ("sklearn", "AdaBoostClassifier"): _ADABOOST,
    ("sklearn", "AdaBoostRegressor"): _ADABOOST,
    ("sklearn", "SelectKBest"): _selection("k"),
    ("sklearn", "SelectPercentile"): _selection("percentile"),
    ("sklearn", "SelectFromModel"): _FROM_MODEL,
    ("sklearn", "RFE"): _RFE,
}
