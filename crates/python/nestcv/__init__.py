"""Fast, leak-proof nested cross-validation for scikit-learn estimators."""

from ._evaluate import evaluate
from ._evaluation import Evaluation
from ._family_model import load_model
from ._model import NativeModel
from ._native import VERSION, Error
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
