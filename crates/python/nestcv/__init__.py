"""Fast, leak-proof nested cross-validation for scikit-learn estimators."""

from importlib import import_module
from typing import TYPE_CHECKING

from ._native import VERSION, Error

if TYPE_CHECKING:
    from ._evaluate import evaluate
    from ._evaluation import Evaluation
    from ._family_model import load_model
    from ._model import NativeModel
    from ._nested import nested_cv, plan
    from ._plan import Plan
    from ._result import AddedValue, Alone, FoldModel, NestedResult
    from ._search import GridSearchCV, RandomizedSearchCV

__all__ = [
    "AddedValue",
    "Alone",
    "Error",
    "Evaluation",
    "FoldModel",
    "GridSearchCV",
    "NativeModel",
    "NestedResult",
    "Plan",
    "RandomizedSearchCV",
    "evaluate",
    "load_model",
    "nested_cv",
    "plan",
]
__version__ = VERSION

# These need scikit-learn, which takes a second to import. Each waits for its first use, so that the
# `nestcv` command starts at once.
_MODULES = {
    "AddedValue": "._result",
    "Alone": "._result",
    "Evaluation": "._evaluation",
    "FoldModel": "._result",
    "GridSearchCV": "._search",
    "NativeModel": "._model",
    "NestedResult": "._result",
    "Plan": "._plan",
    "RandomizedSearchCV": "._search",
    "evaluate": "._evaluate",
    "load_model": "._family_model",
    "nested_cv": "._nested",
    "plan": "._nested",
}


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


# Type checkers would otherwise accept any name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(_MODULES[name], __name__), name)
        return globals()[name]
