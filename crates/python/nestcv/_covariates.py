"""What `always=` and `confounds=` ask of an estimator that runs in Python."""

from collections.abc import Iterator, Sequence
from typing import Any

from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from ._confounds import RemoveConfounds
from ._data import refusal
from ._stages import configured, parts_of

#: The modules whose steps keep every column, and whose learners put no penalty on a coefficient.
_HARMLESS_MODULES = (
    "sklearn.preprocessing",
    "sklearn.impute",
    "sklearn.tree",
    "sklearn.ensemble",
    "sklearn.neighbors",
    "sklearn.naive_bayes",
    "sklearn.neural_network",
    "sklearn.gaussian_process",
    "sklearn.svm",
    "sksurv.tree",
    "sksurv.ensemble",
    "imblearn",
    "lightgbm",
    "xgboost",
    "catboost",
    "nestcv._confounds",
)
_HARMLESS_CLASSES = ("LinearRegression", "Pipeline")
#: Those in these modules that may drop a column, or that are linear models after all.
_EXCEPTIONS = (
    "FunctionTransformer",
    "LinearSVC",
    "LinearSVR",
    "NeighborhoodComponentsAnalysis",
    "ComponentwiseGradientBoostingSurvivalAnalysis",
)
_LINEAR_SETTINGS = {"kernel": "linear", "booster": "gblinear"}


def after_removal(
    estimator: Any, grid: list[dict[str, Any]], params: dict[str, Any] | None, names: list[str]
) -> tuple[Pipeline, list[dict[str, Any]], dict[str, Any]]:
    """A pipeline that first removes the confounds, with the grid and `params` renamed for it."""

    def renamed(settings: dict[str, Any]) -> dict[str, Any]:
        return {f"model__{name}": value for name, value in settings.items()}

    pipeline = Pipeline([("confounds", RemoveConfounds(names)), ("model", estimator)])
    return pipeline, [renamed(settings) for settings in grid], renamed(params or {})


def check_keeps(estimator: Any, grid: list[dict[str, Any]], always: list[str], why: str) -> None:
    """Refuses candidates that might drop or penalise a column, as only a native twin can be told
    not to. `why` says why the run is not native."""
    for settings in grid:
        for part in _all_parts(configured(estimator, settings)):
            if not _is_harmless(part, always):
                name = type(part).__name__
                problem = (
                    f"{name} may drop or penalise the columns of always=, and cannot be told not "
                    f"to, as the estimator runs in Python ({why})"
                )
                remedy = 'use nestcv\'s own families, such as "logistic" with steps="select k=20"'
                raise refusal("invalid-setting", problem, remedy)


def _all_parts(estimator: Any) -> Iterator[Any]:
    """The steps and the learner, and the estimators inside those."""
    for part in parts_of(estimator):
        yield part
        # An imputer's own regression is no part of the model.
        if hasattr(part, "get_params") and not type(part).__module__.startswith("sklearn.impute"):
            yield from (inner for inner in part.get_params().values() if hasattr(inner, "fit"))


def _is_harmless(part: Any, always: list[str]) -> bool:
    kind = type(part)
    if kind is ColumnTransformer:
        return all(_passes(part, name) for name in always)
    for setting, linear in _LINEAR_SETTINGS.items():
        if str(getattr(part, setting, None)) == linear:
            return False
    if kind.__name__ in _HARMLESS_CLASSES:
        return True
    return kind.__module__.startswith(_HARMLESS_MODULES) and kind.__name__ not in _EXCEPTIONS


def _passes(transformer: ColumnTransformer, name: str) -> bool:
    """Whether the column of this name plainly goes to some step, or to the remainder."""
    may_be_dropped = transformer.remainder == "drop"
    for _, step, columns in transformer.transformers:
        names = [columns] if isinstance(columns, str) else columns
        are_names = _are_names(names)
        if step != "drop" and are_names and name in names:
            return True
        may_be_dropped |= step == "drop" and (not are_names or name in names)
    return not may_be_dropped


def _are_names(columns: Any) -> bool:
    is_listed = isinstance(columns, Sequence) or hasattr(columns, "tolist")
    return is_listed and all(isinstance(column, str) for column in columns)
