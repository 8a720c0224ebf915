"""Native models that predict on frames: those of nestcv's own families, and loaded ones."""

import warnings
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import Tags

from . import _native
from ._arguments import Notation
from ._data import Array, refusal, required_cells
from ._families import Families, NamedColumns, Roles
from ._follow_up import FollowUp, event_values, outcome_arguments
from ._frames import Frame, cells_of, named_columns
from ._model import NativeModel
from ._outputs import Outputs
from ._parallel import threads


@dataclass(frozen=True)
class Inputs:
    """What a model takes."""

    #: The columns of `X`, without those that were the target, the groups, the times or the folds.
    names: list[str]
    is_frame: bool
    notation: Notation


@dataclass(frozen=True)
class Recipe:
    """What a model was fitted by: one candidate, and the roles of the columns."""

    candidate: Families
    roles: Roles


class FamilyModel(NativeModel):
    """A `NativeModel` that finds its columns by name, and reads them as `nestcv predict` does."""

    # A model that was pickled without this is of classes or values.
    _is_survival = False

    def __init__(
        self, model: _native.Model, classes: Array | None, inputs: Inputs, recipe: Recipe | None
    ) -> None:
        self._inputs, self._recipe = inputs, recipe
        self._is_survival = model.task == "survival"
        self._adopt(model, classes, inputs.names if inputs.is_frame else None, len(inputs.names))

    def __repr__(self) -> str:
        if self._recipe is None:
            return "NativeModel(loaded)"
        candidate = self._recipe.candidate
        return f"NativeModel({', '.join(map(repr, candidate.steps + candidate.models))})"

    def _outputs(self, X: Any) -> Outputs:
        fields, messages = self._fitted().predict_frame(self._frame(X), threads(None))
        for message in messages:
            warnings.warn(message, stacklevel=3)
        return Outputs(**fields, are_risk_scores=self._is_survival)

    def predict_survival(self, X: Any, times: Any) -> Array:
        """Each row's probability of having had no event by each of the `times`, rows by times.

        For one time that is not in a list, it gives one number for each row.
        """
        try:
            wanted = np.asarray(times, np.float64)
        except (TypeError, ValueError):
            remedy = "give numbers, in the unit of the training times"
            raise refusal("invalid-setting", f"times is {times!r}", remedy) from None
        survival, messages = self._fitted().predict_survival(
            self._frame(X), wanted.reshape(-1).tolist(), threads(None)
        )
        for message in messages:
            warnings.warn(message, stacklevel=2)
        return survival.reshape(len(survival), *wanted.shape)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy, R² or, for a structured array of events and times, Harrell's C."""
        if not self._is_survival:
            return super().score(X, y, sample_weight)
        outcome = outcome_arguments(y, None, None)
        if outcome["event"] is None or sample_weight is not None:
            problem = "the C index takes a structured array of events and times, and no weights"
            raise refusal("invalid-data", problem, "give that, or use nestcv.evaluate")
        return _native.grade("c_index", FollowUp.read(**outcome).target, self._outputs(X))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self._is_survival:
            tags.estimator_type, tags.regressor_tags = None, None
        return tags

    def _frame(self, X: Any) -> Frame:
        if issparse(X):
            has_every_input = len(self._fitted().column_names) == len(self._inputs.names)
            if has_every_input and not self._inputs.notation.missing:
                return Frame([], self._inputs.notation, required_cells(X))
            # Only a table that is read can lose columns, or have codes for missing cells.
            X = X.toarray()
        columns = [(name, cells_of(it, f"column {name!r}")) for name, it in self._named(X)]
        return Frame(columns, self._inputs.notation)

    def _named(self, X: Any) -> list[tuple[str, Any]]:
        return named_columns(X, self._inputs.names, by_name=self._inputs.is_frame)

    def fit(self, X: Any, y: Any, event: Any = None) -> Self:
        """Fits the same settings to other rows. Any events are coded as they were in the run."""
        if self._recipe is None:
            problem = "a model file does not hold the settings that it was fitted with"
            raise refusal("invalid-setting", problem, "fit the model of a run's result")
        if issparse(X) and not self._inputs.is_frame:
            table = NamedColumns.of_sparse(X)
        else:
            table = NamedColumns([pair for pair in self._named(X) if pair[0] in self._inputs.names])
        before = self._recipe.roles
        outcome = outcome_arguments(y, event, None)
        y, event = outcome["y"], outcome["event"]
        task = "regression" if self._classes is None else "classification"
        roles = Roles(
            table.name_of(y, "y"),
            event=None if event is None else table.name_of(event, "event"),
            positive=event_values(outcome["positive"]) or before.positive,
            task="survival" if self._is_survival else task,
            drop=[name for name in before.drop if table.has(name)],
            keep=before.keep,
            always=before.always,
            confounds=before.confounds,
            categorical=[name for name in before.categorical if table.has(name)],
        )
        read, target = table.read(roles, self._inputs.notation, threads(None))
        model = _native.refit(
            read, self._recipe.candidate, self._is_calibrated, self._threshold, threads(None)
        )
        self._adopt(model, target.classes, self._names, self.n_features_in_)
        return self

    def to_sklearn(self, X: Any, y: Any) -> Any:
        """Refuses, as only a model that came from a scikit-learn estimator can become one."""
        problem = "the model is one of nestcv's own families, or was loaded from a file"
        raise refusal("invalid-setting", problem, "use it as it is, or give nested_cv an estimator")


def load_model(
    path: str | PathLike[str],
    *,
    missing: Any = (),
    decimal: str | None = None,
    date_order: str | None = None,
    century_start: int | None = None,
) -> NativeModel:
    """Opens a `model.json`, or the one in a run's folder.

    The keywords say how to read the frames that it predicts on, as in `nested_cv`.
    """
    file = Path(path).expanduser()
    model = _native.Model((file / "model.json" if file.is_dir() else file).read_text("utf-8"))
    notation = Notation.of(
        missing=missing, decimal=decimal, date_order=date_order, century_start=century_start
    )
    names = model.column_names
    classes = None if model.class_names is None else _labels(model.class_names)
    return FamilyModel(model, classes, Inputs(names, True, notation), None)


def _labels(names: list[str]) -> Array:
    """A file holds classes as text. These are the values that pandas would read them as."""
    if names == ["False", "True"]:
        return np.array([False, True])
    for kind in (int, float):
        with suppress(ValueError):
            numbers = [kind(name) for name in names]
            if len(set(numbers)) == len(names):
                return np.array(numbers)
    return np.array(names, object)
