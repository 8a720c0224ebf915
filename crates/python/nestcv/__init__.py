"""Fast, leak-proof nested cross-validation for scikit-learn estimators."""

from ._model import NativeModel
from ._native import VERSION, Error
from ._nested import nested_cv
from ._result import NestedResult
from ._search import GridSearchCV

__all__ = ["Error", "GridSearchCV", "NativeModel", "NestedResult", "nested_cv"]
__version__ = VERSION
