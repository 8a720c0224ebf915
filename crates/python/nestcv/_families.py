"""nestcv's own families, named in text, on a frame that is read as the program reads a file."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

import numpy as np
from scipy.sparse import issparse

from . import _native
from ._arguments import Arguments, Notation
from ._data import (
    Array,
    Cells,
    Target,
    check_length,
    numbered,
    ordered_places,
    refusal,
    required_cells,
)
from ._follow_up import event_values
from ._frames import Frame, cells_of, columns_of, is_category, values_of
from ._parallel import cluster_workers, dispatch, on_cluster, threads
from ._subgroups import subgroup_columns


@dataclass(frozen=True)
class Families:
    """A search space in the command line's words. With no models, those that suit the table."""

    models: list[str]
    steps: list[str]
    scale: bool
    draws: int | None = None
    seed: int = 0


@dataclass(frozen=True)
class Roles:
    """The part that each column plays, by its name."""

    target: str
    event: str | None = None
    #: The value or values that are the event.
    positive: str | None = None
    task: str | None = None
    group: str | None = None
    time: str | None = None
    folds: str | None = None
    drop: list[str] = field(default_factory=list)
    keep: list[str] = field(default_factory=list)
    always: Sequence[str] = ()
    confounds: Sequence[str] = ()
    categorical: list[str] = field(default_factory=list)
    #: Columns that are used only if they are named.
    joined: Sequence[str] = ()
    by: list[str] = field(default_factory=list)
    #: Those of these names that are not the user's own, and which no result is to quote.
    stand_ins: list[str] = field(default_factory=list)


def names_families(estimator: Any) -> bool:
    """Whether the first argument of `nested_cv` is text, or a list, and so no estimator."""
    return isinstance(estimator, str | list | tuple)


class FamilyEngine:
    """What `Engine` is for scikit-learn's estimators."""

    path: Literal["native"] = "native"
    reason = None
    objects = None

    def __init__(self, given: Arguments, joined: list[str]) -> None:
        _refuse_what_needs_an_estimator(given)
        self.candidates = Families(
            _models(given.estimator), given.steps, given.scale, given.n_iter, given.options.seed
        )
        self.pool = threads(1 if on_cluster() and given.n_jobs is None else given.n_jobs)

        if issparse(given.X):
            _refuse_what_needs_reading(given)
            table = NamedColumns.of_sparse(given.X)
        else:
            table = NamedColumns(columns_of(given.X))
        by = subgroup_columns(given.by, given.X)
        by_names = [name if it is None else table.add(it, name, "by") for name, it in by]
        # Labels that were given apart from X are no features.
        beside_X = [name for name in by_names if table.was_added(name)]
        unused = given.unnamed_among(joined)
        self.roles = Roles(
            target=table.name_of(given.y, "y"),
            event=None if given.event is None else table.name_of(given.event, "event"),
            positive=None if given.event is None else event_values(given.positive),
            task=given.task,
            group=None if given.groups is None else table.name_of(given.groups, "groups"),
            time=None if given.time is None else table.name_of_times(given.time),
            folds=None if given.folds is None else table.name_of(given.folds, "folds"),
            by=by_names,
            stand_ins=table.stand_ins,
            drop=given.drop + beside_X,
            keep=given.keep,
            always=given.always,
            confounds=given.confounds,
            categorical=given.categorical + [it for it in table.categories() if it not in unused],
            joined=joined,
        )
        self.table, self.target = table.read(self.roles, given.notation, self.pool)
        #: The columns of `X` that are not the outcome, the groups, the times or the folds.
        self.input_names = [name for name in table.input_names() if name not in unused]

    def notes(self, kept_apart: str) -> list[str]:
        return []

    def running(self) -> AbstractContextManager[None]:
        return nullcontext()

    def dispatcher(self, run: Any) -> Callable[[list[int]], Iterator[list[bytes]]] | None:
        if not on_cluster():
            return None
        work = partial(_run_jobs, pool=self.pool)
        return partial(dispatch, work, run, cluster_workers())


def _run_jobs(run: Any, jobs: list[int], pool: int) -> list[bytes]:
    return _native.run_jobs(run, jobs, pool)


class NamedColumns:
    """The columns of `X`, and after them those that were given apart, such as `y`."""

    def __init__(self, columns: list[tuple[str, Any]], sparse: Cells | None = None) -> None:
        self._sparse = sparse
        self._given = list(columns)
        self._cells = [(name, cells_of(it, f"column {name!r}")) for name, it in self._given]
        self._width = len(columns)
        self._with_a_role: dict[str, str] = {}
        #: The names that were made up for columns that came with none.
        self.stand_ins: list[str] = []

    @classmethod
    def of_sparse(cls, X: Any) -> "NamedColumns":
        """A sparse table is numbers already, so one column stands in for it while `y` is read."""
        cells = required_cells(X)
        return cls([("sparse X", np.ones(cells.shape[0]))], cells)

    def name_of(self, column: Any, argument: str) -> str:
        """The name of an argument's column, which is added unless `X` already has it."""
        if isinstance(column, str):
            name = self._find(column)
        else:
            own = getattr(column, "name", None)
            has_name = isinstance(own, str) and own != ""
            name = self.add(column, str(own) if has_name else argument, argument)
            if not has_name:
                self.stand_ins.append(name)
        self._with_a_role[argument] = name
        return name

    def name_of_times(self, time: Any) -> str:
        """As `name_of`. Ordered categories become their places, as text would lose their order."""
        name = self.name_of(time, "time")
        for position, (other, column) in enumerate(self._given):
            if other == name and (places := ordered_places(column)) is not None:
                self._cells[position] = (name, places)
        return name

    def add(self, column: Any, name: str, argument: str) -> str:
        """Adds a column unless it is there already, and gives the name that it has."""
        cells = cells_of(column, argument)
        if self._cells:
            check_length(argument, cells, len(self._cells[0][1]))
        if not any(name == other and _are_equal(cells, its) for other, its in self._cells):
            while any(name.strip() == other.strip() for other, _ in self._cells):
                name += "_"
            self._given.append((name, column))
            self._cells.append((name, cells))
        return name

    def was_added(self, name: str) -> bool:
        return any(name == other for other, _ in self._given[self._width :])

    def _find(self, name: str) -> str:
        """The column's own spelling. A name that fits none is for the reader to refuse."""
        names = [other for other, _ in self._given]
        alike = (other for other in names if other.strip().casefold() == name.strip().casefold())
        return name if name in names else next(alike, name)

    def has(self, name: str) -> bool:
        return any(other == self._find(name) for other, _ in self._given)

    def categories(self) -> list[str]:
        """The columns whose type says that their cells are levels."""
        times = self._with_a_role.get("time")
        return [name for name, column in self._given if is_category(column) and name != times]

    def input_names(self) -> list[str]:
        if self._sparse is not None:
            return numbered(self._sparse.shape[1])
        names = (name for name, _ in self._given[: self._width])
        return [name for name in names if name not in self._with_a_role.values()]

    def frame(self, notation: Notation) -> Frame:
        return Frame(self._cells, notation, self._sparse)

    def read(self, roles: Roles, notation: Notation, pool: int) -> tuple[_native.ReadFrame, Target]:
        """The table, and its target with the classes as the user has them."""
        table = _native.ReadFrame(self.frame(notation), roles, pool)
        if roles.event is not None:
            return table, Target(table.answers, None, fields=(roles.event, roles.target))
        if table.class_names is None:
            return table, Target(table.answers, None)
        given = values_of(dict(self._given)[roles.target], "y")[table.rows]
        return table, Target(table.answers, _classes(given, table.answers, table.class_names))


def _classes(given: Array, answers: Array, names: list[str]) -> Array:
    """One of the user's own values for each class: where it has several spellings, its name."""
    classes = []
    for label, name in enumerate(names):
        values = given[answers == label]
        classes.append(next((value for value in values if str(value) == name), values[0]))
    return np.array(classes, object if all(isinstance(it, str) for it in classes) else None)


def _are_equal(one: Array | list[str], other: Array | list[str]) -> bool:
    if isinstance(one, list) or isinstance(other, list):
        return type(one) is type(other) and one == other
    return np.array_equal(one, other, equal_nan=True)


def _models(estimator: Any) -> list[str]:
    models = [estimator] if isinstance(estimator, str) else list(estimator)
    if not models or not all(isinstance(model, str) for model in models):
        remedy = (
            'give "auto" or names of families, such as ["logistic", "svc c=1,10"]; to compare '
            "scikit-learn's estimators, list them in the grid as the last step of a Pipeline"
        )
        raise refusal("invalid-setting", f"the estimator is {estimator!r}", remedy)
    return [] if models == ["auto"] else models


def _refuse_what_needs_reading(given: Arguments) -> None:
    on_cells = {"drop": given.drop, "categorical": given.categorical}
    for name, value in (on_cells | {"missing": given.notation.missing}).items():
        if value:
            problem = f"{name}= is for a table that is read, and a sparse X is taken as it is"
            raise refusal("invalid-setting", problem, "do that in X")
    for name in ("y", "event", "groups", "time", "folds", "by"):
        if isinstance(getattr(given, name), str):
            problem = f"{name}= names a column, but a sparse X holds only features"
            raise refusal("invalid-setting", problem, "give one value for each row")


def _refuse_what_needs_an_estimator(given: Arguments) -> None:
    if given.param_grid not in (None, {}):
        problem = "there is a param_grid, but a family's values are part of its text"
        raise refusal("invalid-setting", problem, 'give None, and text such as "svc c=0.1,1,10"')
    if given.params or not given.native:
        problem = f"{'params' if given.params else 'native=False'} is for scikit-learn's estimators"
        raise refusal("invalid-setting", problem, "leave it out, or give an estimator")
