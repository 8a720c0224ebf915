"""Takes each candidate of a search apart into its steps and its learner."""

import copy
import sys
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from numbers import Number
from typing import Any, NamedTuple

from sklearn import get_config
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from ._data import NotNative
from ._settings import Settings


class Role(Enum):
    TRANSFORMER = auto()
    #: It changes the training rows, and leaves the others alone.
    SAMPLER = auto()
    LEARNER = auto()


@dataclass(frozen=True, eq=False)
class Stage:
    """A step or a learner, with the settings that the grid gives it.

    Candidates that have the same one hold the same object. A pipeline that cannot be taken apart
    is one stage.
    """

    #: Its place among the stages of the search, in order of first appearance.
    number: int
    #: What the names of its settings and fit parameters start with, such as "scale__".
    prefix: str
    role: Role
    estimator: Any
    changes: dict[str, Any]

    @property
    def name(self) -> str:
        return type(self.estimator).__name__

    def make(self) -> Any:
        return configured(self.estimator, self.changes)

    @cached_property
    def unfitted(self) -> Any:
        """The estimator with its settings, to be read and never fitted. Cloning is slow."""
        if self.changes.keys() - vars(self.estimator).keys():
            return self.make()
        changed = copy.copy(self.estimator)
        vars(changed).update(self.changes)
        return changed

    @cached_property
    def takes_sparse(self) -> bool:
        """Whether it is a learner that fits the same model to a sparse table as to a dense one."""
        return self.role is Role.LEARNER and get_tags(self.unfitted).input_tags.sparse

    def own(self, params: dict[str, Any]) -> dict[str, Any]:
        """Those of the whole estimator's fit parameters that are meant for this stage."""
        names = [name for name in params if name.startswith(self.prefix)]
        return {name.removeprefix(self.prefix): params[name] for name in names}


class Candidate(NamedTuple):
    #: Its place in the grid.
    position: int
    params: dict[str, Any]
    #: Its steps, and last its learner.
    stages: tuple[Stage, ...]


def configured(estimator: Any, params: dict[str, Any]) -> Any:
    """An unfitted copy with other settings, which may themselves be estimators."""
    return clone(estimator).set_params(**clone(params, safe=False)) if params else clone(estimator)


def assembled(estimator: Any, candidate: Candidate, parts: Sequence[Any]) -> Any:
    """The candidate as the user's whole estimator, with a fitted part for each of its stages."""
    if not candidate.stages[-1].prefix:
        return parts[-1]
    fitted = {stage.prefix: part for stage, part in zip(candidate.stages, parts, strict=True)}

    def filled(prefix: str, step: Any) -> Any:
        if prefix in fitted:
            return fitted[prefix]
        step = candidate.params.get(prefix.removesuffix("__"), step)
        if is_skip(step):
            return step
        # A clone would have clones of all the steps, which are slow to make.
        pipeline = copy.copy(step)
        pipeline.steps = [(name, filled(f"{prefix}{name}__", it)) for name, it in step.steps]
        return pipeline

    return filled("", estimator)


def is_skip(step: Any) -> bool:
    return step is None or (isinstance(step, str) and step == "passthrough")


def parts_of(estimator: Any) -> list[Any]:
    """The steps that do something, and last the learner."""
    if not isinstance(estimator, Pipeline):
        return [estimator]
    steps = [step for _, step in estimator.steps if not is_skip(step)]
    return [part for step in steps for part in parts_of(step)] or [estimator]


def learner_of(estimator: Any, params: dict[str, Any]) -> Any:
    """That of one candidate. A pipeline's own last step may only hold a place for the grid's."""
    if isinstance(estimator, Pipeline) and estimator.steps:
        return params.get(*estimator.steps[-1])
    return estimator


def taken_apart(
    estimator: Any, grid: Sequence[dict[str, Any]], fit_params: Collection[str] = ()
) -> list[Candidate]:
    """The stages of each candidate. Nothing is cloned, as that is slow."""
    opener = _Opener(fit_params)
    return [
        Candidate(position, params, tuple(opener.stages("", Role.LEARNER, estimator, params)))
        for position, params in enumerate(grid)
    ]


def settings_key(changes: dict[str, Any]) -> Hashable:
    """Equal for settings that are certainly the same."""
    return frozenset((name, _value_key(value)) for name, value in changes.items())


def _value_key(value: Any) -> Hashable:
    if isinstance(value, tuple):
        return type(value), tuple(map(_value_key, value))
    # The type counts: to `max_features`, 1 is one column and 1.0 is all of them.
    return (type(value), value) if isinstance(value, Number | str) else id(value)


class _Opener:
    """Opens pipelines, where fitting their stages one by one is just what they would do.

    Any other, which includes one that is invalid, stays whole and so raises its own errors.
    """

    def __init__(self, fit_params: Collection[str]) -> None:
        self._fit_params = fit_params
        self._stages: dict[Hashable, Stage] = {}
        self._is_plain: dict[tuple[str, int], bool] = {}

    def stages(
        self, prefix: str, role: Role, estimator: Any, changes: dict[str, Any]
    ) -> list[Stage]:
        if (prefix, id(estimator)) not in self._is_plain:
            self._is_plain[prefix, id(estimator)] = self._is_plain_pipeline(prefix, estimator)
        is_plain = self._is_plain[prefix, id(estimator)]
        if is_plain and (stages := self._inside(prefix, role, estimator, changes)):
            return stages
        key = (prefix, role, id(estimator), settings_key(changes))
        if key not in self._stages:
            self._stages[key] = Stage(len(self._stages), prefix, role, estimator, changes)
        return [self._stages[key]]

    def _is_plain_pipeline(self, prefix: str, pipeline: Any) -> bool:
        if not is_pipeline(pipeline):
            return False
        try:
            check_settings(pipeline)
            names = [name for name, _ in pipeline.steps]
        except (NotNative, TypeError, ValueError):
            return False
        if not _are_valid(names, pipeline):
            return False
        given = [name.removeprefix(prefix) for name in self._fit_params if name.startswith(prefix)]
        if given and get_config()["enable_metadata_routing"]:
            return False
        return all("__" in name and name.partition("__")[0] in names for name in given)

    def _inside(
        self, prefix: str, role: Role, pipeline: Any, changes: dict[str, Any]
    ) -> list[Stage] | None:
        steps = {name: changes.get(name, step) for name, step in pipeline.steps}
        own_changes: dict[str, dict[str, Any]] = {name: {} for name in steps}
        for key, value in changes.items():
            if key not in steps:
                name, _, setting = key.partition("__")
                if name not in steps or is_skip(steps[name]):
                    return None
                own_changes[name][setting] = value

        last = pipeline.steps[-1][0]
        if role is not Role.LEARNER and _takes_samplers(pipeline):
            return None
        stages = []
        for name, step in steps.items():
            if is_skip(step) and name != last:
                continue
            step_role = _role(step, pipeline, is_learner=role is Role.LEARNER and name == last)
            if step_role is None:
                return None
            stages += self.stages(f"{prefix}{name}__", step_role, step, own_changes[name])
        return stages


def is_pipeline(estimator: Any) -> bool:
    """A subclass is not one, as it may fit in another way."""
    return type(estimator) is Pipeline or _takes_samplers(estimator)


def check_settings(pipeline: Any) -> None:
    """Raises `NotNative` if a pipeline is set to do more than fit its steps in turn."""
    own = Settings(pipeline)
    own.require(verbose=False)
    own.allow("memory", "steps")
    # The default only names a parameter of `fit`, which metadata routing would have to pass.
    if own.has("transform_input") and own["transform_input"] not in (None, ("X_val",)):
        own.refuse("transform_input")
    own.finish()
    if getattr(pipeline, "_skl_callbacks", None):
        raise NotNative("the pipeline has callbacks")


def _takes_samplers(pipeline: Any) -> bool:
    """Whether it is imbalanced-learn's, which only the user can have imported."""
    return type(pipeline) is getattr(sys.modules.get("imblearn.pipeline"), "Pipeline", None)


def _are_valid(names: list[Any], pipeline: Any) -> bool:
    if not names or not all(isinstance(name, str) and "__" not in name for name in names):
        return False
    return len(set(names)) == len(names) and set(names).isdisjoint(pipeline.get_params(deep=False))


def _role(step: Any, pipeline: Any, *, is_learner: bool) -> Role | None:
    """None for a step that the pipeline would refuse, or treat in a way of its own."""
    if isinstance(step, type) or not hasattr(step, "fit") or not hasattr(step, "get_params"):
        return None
    if is_learner:
        return Role.LEARNER
    transforms = hasattr(step, "transform")
    if _takes_samplers(pipeline):
        if isinstance(step, Pipeline):
            return None
        if hasattr(step, "fit_resample"):
            return None if transforms or hasattr(step, "fit_transform") else Role.SAMPLER
    return Role.TRANSFORMER if transforms else None
