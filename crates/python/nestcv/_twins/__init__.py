"""The strict list of the scikit-learn objects and settings that have a native twin.

A rule accounts for every setting of its object: it translates it, requires the value that the twin
stands for, or allows any value. `_settings.py` refuses whatever is left.
"""

from collections import ChainMap
from typing import Any, NamedTuple

from .._data import NotNative
from .._settings import Settings
from . import latent, linear, neighbors, svm, trees
from .rule import Facts, Rule
from .steps import STEPS

__all__ = ["CLASSIFIERS", "REGRESSORS", "STEPS", "TREES", "Facts", "Part", "twin_of"]

_MODULES = (linear, latent, neighbors, svm, trees)
CLASSIFIERS: dict[type, Rule] = dict(ChainMap(*(module.CLASSIFIERS for module in _MODULES)))
REGRESSORS: dict[type, Rule] = dict(ChainMap(*(module.REGRESSORS for module in _MODULES)))
TREES = (*trees.CLASSIFIERS, *trees.REGRESSORS)


class Part(NamedTuple):
    """A step or a learner, with its settings as text."""

    name: str
    settings: list[tuple[str, str]]


def twin_of(estimator: Any, changes: dict[str, Any], facts: Facts, *, is_step: bool) -> Part:
    """The native step or learner for `estimator`, once a grid has made `changes` to its settings.

    Raises `NotNative`, with the reason, if there is none. Nothing is cloned, as that is slow.
    """
    learners = REGRESSORS if facts.classes is None else CLASSIFIERS
    kind = type(estimator)
    rule = (STEPS if is_step else learners).get(kind)
    if rule is None or getattr(estimator, "_skl_callbacks", None):
        raise NotNative(f"{kind.__name__} has no native twin")
    is_without_margins = kind in TREES or not hasattr(kind, "decision_function")
    if facts.needs_decision_function and not is_step and is_without_margins:
        raise NotNative(f"the native {kind.__name__} has no decision function")
    given = Settings(estimator, changes)
    name, settings = rule(given, facts)
    given.finish()
    return Part(name, [(key, str(value)) for key, value in settings.items()])
