"""From what Rust returns to a result in the user's terms."""

import json
import warnings
from typing import Any, TypedDict

import numpy as np
from sklearn.base import clone
from sklearn.utils import _safe_indexing

from . import _native
from ._data import Array, Table, column_names
from ._families import Families, FamilyEngine
from ._family_model import FamilyModel, Inputs, Recipe
from ._model import NativeModel, with_threshold
from ._result import FoldModel, Models, NestedResult
from ._run import Prepared


class Winner(TypedDict):
    """The winner of one search."""

    #: A `_native.Model`, or else what holds the user's own fitted `estimator`.
    fitted: Any
    #: The position of the positive class, and the risk from which that is predicted.
    threshold: tuple[int, float] | None


class Outcome(TypedDict):
    findings: _native.Findings
    model: Winner
    #: The model of each outer fold with its training rows, if they were asked for.
    fold_models: list[tuple[Winner, Array]]


def result_of(outcome: Outcome, prepared: Prepared) -> NestedResult:
    findings, engine, winner = outcome["findings"], prepared.engine, outcome["model"]
    read = engine.table if isinstance(engine, FamilyEngine) else None
    rows = prepared.samples.in_given(None if read is None else read.rows)
    maker = _ModelMaker(prepared, findings)
    candidate = json.loads(findings.headline())["flat"]["candidate"]
    models = Models(
        final=maker.graded(winner, candidate),
        params=maker.params(candidate),
        threshold=winner["threshold"][1] if winner["threshold"] else None,
        of_folds=_fold_models(outcome, maker, rows) if outcome["fold_models"] else None,
    )
    return NestedResult(
        findings,
        maker.grid,
        prepared.scoring,
        models,
        path=engine.path,
        path_reason=engine.reason,
        reading=prepared.reading,
        rows=rows,
        samples=prepared.samples.names,
    )


class _ModelMaker:
    """Makes the models of a run into what the user can predict with."""

    def __init__(self, prepared: Prepared, findings: _native.Findings) -> None:
        self._prepared, self._families = prepared, findings.models()
        self.grid: list[dict[str, Any]] = prepared.grid or json.loads(findings.settings())

    def params(self, candidate: int) -> dict[str, Any]:
        if self._prepared.grid is None:
            return {"model": self._families[candidate], **self.grid[candidate]}
        return self.grid[candidate]

    def graded(self, winner: Winner, candidate: int) -> Any:
        """The very model that Rust fitted, or had Python fit, with its threshold."""
        fitted, threshold = winner["fitted"], winner["threshold"]
        if not isinstance(fitted, _native.Model):
            return with_threshold(fitted.estimator, *threshold) if threshold else fitted.estimator
        model = self._native(fitted, candidate)
        if threshold and (rule := self._prepared.given.options.threshold):
            model._threshold = (rule, threshold[0])
        return model

    def _native(self, model: _native.Model, candidate: int) -> NativeModel:
        given, engine = self._prepared.given, self._prepared.engine
        if isinstance(engine, FamilyEngine):
            is_frame = column_names(given.X) is not None
            inputs = Inputs(engine.input_names, is_frame, given.notation)
            recipe = Recipe(self._in_words(candidate), engine.roles)
            return FamilyModel(model, engine.target.classes, inputs, recipe)
        table: Table = engine.table
        return NativeModel(model, table, (clone(given.estimator), self.grid[candidate]))

    def _in_words(self, candidate: int) -> Families:
        """One candidate as a search space. A step's settings have names such as `select.k`."""
        family = self._families[candidate]
        lines = {family: family}
        for name, value in self.grid[candidate].items():
            step, _, setting = name.rpartition(".")
            lines[step or family] = f"{lines.get(step or family, step)} {setting}={value}"
        model = lines.pop(family)
        asked = [text.split()[0].lower() for text in self._prepared.given.steps]
        steps = [lines[step] for step in asked if step in lines]
        return Families([model], steps, self._prepared.given.scale)

    def as_given(self, winner: Winner, model: Any, train: Array) -> Any:
        """A graded model as the user's own kind of estimator, which is all that SHAP knows."""
        if not isinstance(model, NativeModel):
            return winner["fitted"].estimator
        if type(model) is not NativeModel:
            return model
        given = self._prepared.given
        try:
            return model._twin(_safe_indexing(given.X, train), _safe_indexing(given.y, train))
        except _native.Error as error:
            warnings.warn(f"A fold's model stays native: {error}.", stacklevel=5)
            return model


def _fold_models(outcome: Outcome, maker: _ModelMaker, rows: Array | None) -> list[FoldModel]:
    """`rows` are the positions in `X` of the run's rows, if the reader may have left some out."""
    findings = json.loads(outcome["findings"].to_json())
    if rows is None:
        rows = np.arange(findings["data"]["rows"])
    fold_models = []
    for fold, (winner, train) in zip(findings["folds"], outcome["fold_models"], strict=True):
        graded = maker.graded(winner, fold["candidate"])
        fold_models.append(
            FoldModel(
                repeat=fold["repeat"],
                fold=fold["fold"],
                train=rows[train],
                test=rows[fold["test"]],
                params=maker.params(fold["candidate"]),
                model=maker.as_given(winner, graded, train),
                graded=graded,
            )
        )
    return fold_models
