"""Evaluates a native model, on a frame that is read as the program reads a file."""

from dataclasses import dataclass, replace
from typing import Any

from . import _native
from ._cohort import Given
from ._data import Target, refusal
from ._evaluation import Evaluation
from ._families import NamedColumns
from ._family_model import FamilyModel
from ._follow_up import event_values
from ._frames import named_columns
from ._model import NativeModel
from ._subgroups import subgroup_columns


@dataclass(frozen=True)
class CohortRoles:
    """The part that each column plays, by its name."""

    outcome: str | None
    event: str | None
    #: The value or values that are the event.
    positive: str | None
    group: str | None
    by: list[str]
    categorical: list[str]


def evaluate_native(model: NativeModel, given: Given) -> Evaluation:
    """Takes the model of a result, or one that was loaded from a file."""
    native, classes = model._fitted(), model._classes
    table = NamedColumns(_named_columns(model, given.X))
    by = subgroup_columns(given.by, given.X)
    is_survival = native.task == "survival"
    roles = CohortRoles(
        outcome=None if given.y is None else table.name_of(given.y, "y"),
        event=None if given.event is None else table.name_of(given.event, "event"),
        positive=event_values(given.positive) if is_survival else None,
        group=None if given.groups is None else table.name_of(given.groups, "groups"),
        by=[name if values is None else table.add(values, name, "by") for name, values in by],
        categorical=given.categorical + table.categories(),
    )
    cohort = _native.ReadCohort(native, table.frame(given.notation), roles, given.request.threads)

    fields = ("event", "time") if is_survival else None
    scoring = given.scorers(Target(cohort.answers, classes, fields=fields), is_native=True)
    if cohort.positive is not None:
        positive = scoring.target.names[cohort.positive]
        if scoring.target.positive not in (None, positive):
            problem = f"the model's positive class is {positive!r}"
            remedy = "leave out positive=, and give that class to each scorer as its pos_label"
            raise refusal("invalid-setting", problem, remedy)
    found = _native.evaluate_model(native, cohort, replace(given.request, metrics=scoring.reported))
    return Evaluation(found, scoring.reported, classes, cohort.rows, cohort.account, given.samples)


def _named_columns(model: NativeModel, X: Any) -> list[tuple[str, Any]]:
    if isinstance(model, FamilyModel):
        return model._named(X)
    return named_columns(X, model._fitted().column_names, by_name=model._names is not None)
