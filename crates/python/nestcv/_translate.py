"""Decides which stages of each candidate are native, and keeps the reasons."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Any, Literal, NamedTuple, TypeAlias

from ._data import NotNative, Target
from ._stages import Candidate, Role, Stage, check_settings, is_pipeline
from ._twins import Facts, Part, twin_of

PathName: TypeAlias = Literal["native", "mixed", "python"]

#: A reason names no more causes than this. A random search can have one for each candidate.
_MOST_CAUSES = 3


def veto(native: bool, target: Target | None, whole_estimators: bool) -> str | None:
    """Why a search may use no twin at all, if that is so."""
    if not native:
        return "native=False was given"
    if target is None:
        return "the job is neither classification nor regression of one target"
    if target.fields is not None:
        return "estimators of the time to an event have no native twins"
    return "a scorer needs the fitted estimator itself" if whole_estimators else None


class Ending(NamedTuple):
    """The last stages of a candidate, as far back as they all have twins."""

    #: The position of the first of them. If the learner has no twin, the number of stages.
    start: int
    parts: list[Part]
    #: Why the stage before them has no twin.
    why: str | None


class Translator:
    """Finds the twin of each stage once. With a `veto`, which is a reason, it finds none."""

    def __init__(self, facts: Facts, fit_params: dict[str, Any], veto: str | None) -> None:
        self._facts, self._fit_params, self._veto = facts, fit_params, veto
        self._known: dict[tuple[Stage, bool], Part | str] = {}
        self._endings: dict[tuple[Stage, ...], Ending] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        # Each task takes a copy to its worker, and needs only the twins of its own few stages.
        return Translator, (self._facts, self._fit_params, self._veto)

    def ending(self, candidate: Candidate) -> Ending:
        if candidate.stages not in self._endings:
            self._endings[candidate.stages] = self._find_ending(candidate)
        return self._endings[candidate.stages]

    def _find_ending(self, candidate: Candidate) -> Ending:
        parts: list[Part] = []
        is_resampled = any(stage.role is Role.SAMPLER for stage in candidate.stages)
        for stage in reversed(candidate.stages):
            if (stage, is_resampled) not in self._known:
                self._known[stage, is_resampled] = self._twin(stage, is_resampled)
            twin = self._known[stage, is_resampled]
            if isinstance(twin, str):
                return Ending(len(candidate.stages) - len(parts), parts, twin)
            parts.insert(0, twin)
        return Ending(0, parts, None)

    def allows_shortcuts(self, stage: Stage) -> bool:
        """Whether a Python step's output is all that matters of it, however that is made."""
        is_plain = stage.role is Role.TRANSFORMER and not stage.own(self._fit_params)
        return is_plain and self._veto is None

    def whole(self, candidates: Sequence[Candidate]) -> list[list[Part]]:
        """The parts of each candidate. Raises `NotNative` unless all their stages have twins."""
        endings = [self.ending(candidate) for candidate in candidates]
        for ending in endings:
            if ending.why is not None:
                raise NotNative(ending.why)
        return [ending.parts for ending in endings]

    def _twin(self, stage: Stage, is_resampled: bool) -> Part | str:
        if self._veto is not None:
            return self._veto
        if given := stage.own(self._fit_params):
            return f"{stage.name} is given {next(iter(given))}"
        try:
            if is_pipeline(stage.estimator):
                check_settings(stage.estimator)
                return "the pipeline cannot be taken apart"
            is_step = stage.role is not Role.LEARNER
            facts = self._facts._replace(most_rows=inf) if is_resampled else self._facts
            return twin_of(stage.estimator, stage.changes, facts, is_step=is_step)
        except NotNative as why:
            return str(why)


class _InPython(NamedTuple):
    number: int
    name: str
    why: str


@dataclass
class Trace:
    """What ran where. It does not depend on the order in which the folds were done."""

    any_native: bool = False
    in_python: set[_InPython] = field(default_factory=set)

    def ran_in_python(self, stage: Stage, why: str) -> None:
        self.in_python.add(_InPython(stage.number, stage.name, why))

    def add(self, other: "Trace") -> None:
        self.any_native |= other.any_native
        self.in_python |= other.in_python

    @property
    def path(self) -> PathName:
        if not self.in_python:
            return "native"
        return "mixed" if self.any_native else "python"

    @property
    def reason(self) -> str | None:
        if not self.in_python:
            return None
        stages = sorted(self.in_python)
        causes = "; ".join(_distinct(stage.why for stage in stages)[:_MOST_CAUSES])
        if not self.any_native:
            return causes
        *others, last = _distinct(stage.name for stage in stages)
        names = f"{', '.join(others)} and {last}" if others else last
        return f"{names} ran in Python, because {causes}"


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(texts))
