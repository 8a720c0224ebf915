"""Reads the settings of a scikit-learn object, so that none of them is ever ignored.

Settings come, go and change their defaults between releases. So each is crossed off as it is read,
and an object has no twin if one that is wanted is absent, or if any is left over.
"""

import re
from collections.abc import Callable, Collection
from functools import cache
from inspect import signature
from math import inf, nextafter
from numbers import Integral, Real
from typing import Any, NoReturn

import numpy as np
import sklearn

from ._data import NotNative

#: The major and minor version of scikit-learn, for the changes that no setting shows.
RELEASE = tuple(int(number) for number in re.findall(r"\d+", sklearn.__version__)[:2])


def _is_deprecated(value: Any) -> bool:
    """Whether it is what scikit-learn gives as the default of a setting that is on its way out."""
    return isinstance(value, str) and value == "deprecated"


def _is_flag(value: Any) -> bool:
    return isinstance(value, bool | np.bool_)


def _is_seed(value: Any) -> bool:
    if isinstance(value, Integral):
        return 0 <= int(value) < 2**32
    return isinstance(value, np.random.RandomState | None)


#: What scikit-learn accepts for the settings that many estimators have, and that no twin reads.
_IS_VALID: dict[str, Callable[[Any], bool]] = {
    "copy": _is_flag,
    "copy_X": _is_flag,
    "probability": _is_flag,
    "shrinking": _is_flag,
    "warm_start": _is_flag,
    "n_jobs": lambda value: isinstance(value, Integral | None),
    "random_state": _is_seed,
}


def is_stock(step: Any) -> bool:
    """Whether it is one of scikit-learn's own steps: no subclass, and with no method replaced."""
    kind = type(step)
    methods = (getattr(kind, name, None) for name in ("fit", "transform", "fit_transform"))
    # A wrapper takes the `__module__` of what it wraps, but keeps its own globals.
    modules = [getattr(method, "__globals__", {}).get("__name__", "") for method in methods]
    return all(module.startswith("sklearn.") for module in [kind.__module__, *modules])


@cache
def _defaults(constructor: Callable[..., None]) -> dict[str, Any]:
    _self, *parameters = signature(constructor).parameters.values()
    return {parameter.name: parameter.default for parameter in parameters}


@cache
def _deprecated(constructor: Callable[..., None]) -> list[str]:
    return [name for name, default in _defaults(constructor).items() if _is_deprecated(default)]


class Settings:
    """The settings of one object, after a grid's `changes`. Any doubt raises `NotNative`."""

    def __init__(
        self, owner: Any, changes: dict[str, Any] | None = None, kind: type | None = None
    ) -> None:
        self._kind: type[Any] = kind or type(owner)
        self._defaults = _defaults(self._kind.__init__)
        self._values = dict(changes or {})
        for name in self._values:
            if name not in self._defaults:
                raise NotNative(f"{self._kind.__name__} has no setting {name}")
        for name in self._defaults.keys() - self._values.keys():
            if not hasattr(owner, name):
                raise NotNative(f"this {self._kind.__name__} lacks its setting {name}")
            self._values[name] = getattr(owner, name)
        for name in _deprecated(self._kind.__init__):
            if _is_deprecated(self._values[name]):
                del self._values[name]
        self._unread = set(self._values)

    def has(self, name: str) -> bool:
        """Whether the setting exists, and is not a deprecated one that was left unset."""
        return name in self._values

    def __getitem__(self, name: str) -> Any:
        if not self.has(name):
            raise NotNative(f"{self._kind.__name__} has no setting {name} in this scikit-learn")
        self._unread.discard(name)
        return self._values[name]

    def number(self, name: str, least: float = -inf, most: float = inf) -> float:
        value = self[name]
        if not isinstance(value, Real) or not least <= float(value) <= most:
            self.refuse(name)
        return float(value)

    def count(self, name: str, least: int = 1, most: int = 2**31) -> int:
        if not isinstance(self[name], Integral):
            self.refuse(name)
        return int(self.number(name, least, most))

    def count_or_share(self, name: str, least: int = 1) -> int | float:
        """A whole number from `least` up, or else a share between 0 and 1."""
        if isinstance(self[name], Integral):
            return self.count(name, least)
        return self.number(name, nextafter(0, 1), nextafter(1, 0))

    def choice(self, name: str, options: Collection[Any]) -> Any:
        value = self[name]
        if not isinstance(value, str | int | None) or value not in options:
            self.refuse(name)
        return value

    def require(self, **wanted: Any) -> None:
        """Each of these must have the value that the twin stands for, if it exists at all."""
        for name, value in wanted.items():
            if self.has(name) and self[name] is not value and repr(self[name]) != repr(value):
                self.refuse(name)

    def allow(self, *names: str) -> None:
        """These may have any valid value, as they cannot change what the twin would do."""
        for name in _IS_VALID.keys() & names:
            if self.has(name) and not _IS_VALID[name](self[name]):
                self.refuse(name)
        self._unread.difference_update(names)

    def finish(self) -> None:
        """Refuses a setting that nothing read. Even its default may mean something new."""
        if self._unread:
            name = min(self._unread)
            raise NotNative(f"{self._shown(name)} has a setting that nestcv does not know")

    def refuse(self, name: str) -> NoReturn:
        raise NotNative(f"{self._shown(name)} has no native twin")

    def _shown(self, name: str) -> str:
        return f"{self._kind.__name__}({name}={self._values[name]!r})"
