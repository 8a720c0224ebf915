"""The arguments of `nested_cv`, checked and sorted by who reads them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any, TypeVar

from ._data import refusal

_Group = TypeVar("_Group")

_MOST_SEED = 2**32 - 1
#: The least and the most of each argument that is a whole number.
_WHOLE_NUMBERS = {
    "n_iter": (1, 2**63),
    "repeats": (1, 2**63),
    "gap": (0, 2**63),
    "seed": (0, _MOST_SEED),
    "inner_seed": (0, _MOST_SEED),
    "permutations": (0, 2**63),
    "importance": (0, 2**63),
    "century_start": (1000, 2900),
}
_WORDS = ("split", "select", "interval", "task", "decimal", "date_order")
#: Each of these takes one name or several.
_LISTS = ("steps", "keep", "always", "confounds", "drop", "categorical", "missing")
_SWITCHES = ("scale", "audit", "fold_models", "native", "force", "transpose")


@dataclass(frozen=True)
class Options:
    """The plain settings, which `src/options.rs` applies as they are."""

    split: str
    repeats: int
    gap: int
    seed: int
    inner_seed: int | None
    select: str
    interval: str | None
    level: float | None
    permutations: int
    threshold: str | None
    horizon: float | None
    importance: bool | int | None
    audit: bool
    fold_models: bool


@dataclass(frozen=True)
class Notation:
    """How to read the cells of a frame, where they do not say so themselves."""

    missing: list[str]
    decimal: str | None
    date_order: str | None
    century_start: int | None

    @classmethod
    def of(cls, **given: Any) -> "Notation":
        """Takes every field, as the user gave it."""
        return cls(
            missing=checked("missing", given.pop("missing")),
            **{name: None if it is None else checked(name, it) for name, it in given.items()},
        )


@dataclass(frozen=True)
class Arguments:
    """All that one call was given. `nested_cv` says what each means."""

    estimator: Any
    param_grid: Any
    X: Any
    y: Any
    transpose: bool
    join: Any
    on: str | None
    event: Any
    groups: Any
    time: Any
    folds: Any
    by: Any
    outer: Any
    inner: Any
    scoring: Any
    tune: Any
    positive: Any
    n_iter: int | None
    params: dict[str, Any] | None
    native: bool
    steps: list[str]
    scale: bool
    task: str | None
    keep: list[str]
    always: list[str]
    confounds: list[str]
    drop: list[str]
    categorical: list[str]
    out: Any
    force: bool
    progress: bool | None
    n_jobs: int | None
    options: Options
    notation: Notation

    @classmethod
    def of(cls, given: dict[str, Any], defaults: dict[str, Any]) -> "Arguments":
        """Takes every argument by its name, and the defaults of those that have one."""
        values = {}
        for name, value in given.items():
            is_default = name in defaults and value is defaults[name] is None
            values[name] = None if is_default else checked(name, value)
        values["options"] = _picked(Options, values)
        values["notation"] = _picked(Notation, values)
        return _picked(cls, values)

    def unnamed_among(self, columns: list[str]) -> list[str]:
        """Those that no argument names as features or confounds."""
        named = self.keep + self.always + self.confounds + self.categorical
        return [name for name in columns if name not in named]

    def only_for_families(self) -> list[str]:
        """The arguments that were given, and that scikit-learn's estimators have no use for."""
        given = {"steps": self.steps, "task": self.task, "drop": self.drop}
        given |= {"categorical": self.categorical, **vars(self.notation)}
        return [name for name, value in given.items() if value] + ([] if self.scale else ["scale"])


def _picked(group: type[_Group], values: dict[str, Any]) -> _Group:
    return group(**{field.name: values[field.name] for field in fields(group)})  # type: ignore[arg-type]


def checked(name: str, value: Any) -> Any:
    """The value in the one form that the rest of the package expects."""

    def refuse(remedy: str) -> Exception:
        return refusal("invalid-setting", f"{name} is {value!r}", remedy)

    if name == "importance" and isinstance(value, bool):
        return value
    if name == "threshold":
        return str(value)
    if name in _WHOLE_NUMBERS:
        least, most = _WHOLE_NUMBERS[name]
        if not isinstance(value, Integral) or not least <= int(value) <= most:
            span = f"of at least {least}" if most > _MOST_SEED else f"from {least} to {most}"
            raise refuse(f"give a whole number {span}")
        return int(value)
    if name == "level" and not isinstance(value, Real):
        raise refuse("give a number between 0 and 1, such as 0.95")
    if name == "horizon" and not isinstance(value, Real):
        raise refuse("give one number, in the unit of the times")
    if name in _WORDS and not isinstance(value, str):
        raise refuse("give the name of a choice, as text")
    if name == "missing" and isinstance(value, Mapping):
        return [f"{column}={code}" for column in value for code in checked(name, value[column])]
    if name in ("always", "confounds") and _holds_cells(value):
        problem = f"{name}= takes the names of columns, not their values"
        remedy = 'put the columns in X and name them: those of an array are "x0", "x1" and so on'
        raise refusal("invalid-setting", problem, remedy)
    if name in _LISTS:
        if value is None:
            return []
        is_one = isinstance(value, str) or not isinstance(value, Iterable)
        return [str(item) for item in ([value] if is_one else value)]
    return bool(value) if name in _SWITCHES else value


def _holds_cells(value: Any) -> bool:
    """Whether it is a table or a column of one. Unlike a column's cells, names do not repeat, and
    are no fractions."""
    shape = getattr(value, "shape", ())
    if len(shape) != 1:
        return len(shape) > 1
    return len(set(value)) < len(value) or any(isinstance(item, float) for item in value)
