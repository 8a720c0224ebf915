"""What a nested run found."""

import json
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._data import Array
from ._scorers import Scoring
from ._scores import Scores, signed_interval
from ._tables import Columns, Legend
from ._translate import PathName


class FoldModel(NamedTuple):
    """The model that one outer fold chose, fitted on its training rows."""

    repeat: int
    fold: int
    #: The positions in `X` of the rows that it was fitted on, and of those that it never saw.
    train: Array
    test: Array
    #: What the fold's inner loop chose.
    params: dict[str, Any]
    #: Your own kind of estimator or, for nestcv's own families, a `NativeModel`.
    model: Any
    #: The model that gave the fold's score. It differs from `model` for a native twin, and in
    #: having the fold's threshold.
    graded: Any


class Alone(NamedTuple):
    """The score of a model of some columns alone, on the folds of the run."""

    mean: float
    interval: tuple[float, float] | None
    #: The score in each outer fold.
    scores: Array


class AddedValue(NamedTuple):
    """What the other features add to the columns of `always`."""

    alone: Alone
    #: The run's score minus that of those columns alone, with its interval and its paired test.
    difference: float
    interval: tuple[float, float] | None
    p_value: float | None
    #: The answer in a sentence.
    verdict: str


class Models(NamedTuple):
    """What a run fitted, as `NestedResult` offers it."""

    final: Any
    params: dict[str, Any]
    threshold: float | None
    of_folds: list[FoldModel] | None


class NestedResult(Scores):
    """The findings of `nested_cv`, and the final model.

    Scores have the sign of the name in `metric`, so those of `neg_log_loss` are negative. The
    summary, the methods paragraph, the report and the JSON give a loss itself.
    """

    #: That of the score by which candidates were chosen: of `flat_score` and the inner scores.
    tuned_metric: str
    #: The score in each outer fold.
    scores: Array
    #: The winner's own score in the search on all rows. It flatters, so do not report it.
    flat_score: float
    #: The winner of that search.
    best_params: dict[str, Any]
    #: The winner fitted on all rows: a `NativeModel`, or on the other paths the estimator itself.
    model: Any
    #: The risk from which `model` predicts the positive class, if one was asked for.
    threshold: float | None = None
    #: The model of each outer fold, if `fold_models=True` asked for them.
    fold_models: list[FoldModel] | None = None
    #: Which path ran, and why it was not the native one.
    path: PathName
    path_reason: str | None
    _findings: _native.Findings

    def __init__(
        self,
        findings: _native.Findings,
        grid: list[dict[str, Any]],
        scoring: Scoring,
        models: Models,
        *,
        path: PathName,
        path_reason: str | None,
        reading: str | None,
        rows: Array | None,
        samples: Array | None,
    ) -> None:
        self._findings, self._grid, self._classes = findings, grid, scoring.target.classes
        self.model, self.best_params, self.threshold, self.fold_models = models
        self.path, self.path_reason = path, path_reason
        self.reading, self._rows, self._samples = reading, rows, samples
        metrics, tuned = scoring.reported, scoring.tuned
        headline = json.loads(findings.headline())
        estimate, flat = headline["estimate"], headline["flat"]
        self._signs = [(metric.label, metric.sign) for metric in metrics]
        self._signs = self._signs or [(estimate["metric"], 1)]
        self.metric, self._sign = self._signs[0]
        self.mean = self._sign * estimate["mean"]
        self.interval = signed_interval(estimate, self._sign)
        self.scores = self._sign * np.array(estimate["scores"])
        self.tuned_metric, self._tuned_sign = self._signs[0]
        if tuned is not None:
            self.tuned_metric, self._tuned_sign = tuned.label, tuned.sign
        elif headline["tuned"] is not None:
            self.tuned_metric, self._tuned_sign = headline["tuned"]["name"], 1
        self.flat_score = self._tuned_sign * flat["score"]

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A result that names no tuned metric was tuned by its headline.
        defaults = {"tuned_metric": state["metric"], "_tuned_sign": state["_sign"]}
        self.__dict__.update(defaults | state)

    @property
    def p_value(self) -> float | None:
        """That of the permutation test, if one was asked for."""
        test = self._all["permutation"]
        return None if test is None else float(test["p_value"])

    @property
    def added_value(self) -> AddedValue | None:
        """What the other features add to the columns of `always`, if any were given."""
        added = self._all.get("added_value")
        if added is None:
            return None
        comparison = added["verdict"]["comparison"]
        return AddedValue(
            alone=self._alone(added["alone"]),
            difference=self._sign * comparison["difference"],
            interval=signed_interval(comparison, self._sign),
            p_value=comparison["p_value"],
            verdict=added["verdict"]["sentence"],
        )

    @property
    def confounds_alone(self) -> Alone | None:
        """What the `confounds` score alone, if any were given."""
        scores = self._all.get("confounds_alone")
        return None if scores is None else self._alone(scores)

    def _alone(self, scores: dict[str, Any]) -> Alone:
        sign = self._sign
        by_fold = sign * np.array(scores["scores"])
        return Alone(sign * scores["mean"], signed_interval(scores, sign), by_fold)

    @property
    def resolved_params(self) -> dict[str, float]:
        """The real values of the winner's relative settings, such as a gamma of "scale"."""
        return dict(self._all["flat"].get("resolved", {}))

    @property
    def folds(self) -> Columns:
        """A row for each outer fold, with what its inner loop chose, and then every metric."""
        table = self._table("folds")
        for (label, sign), estimate in zip(self._signs, self._estimates, strict=True):
            table[f"test_{label}"] = [sign * score for score in estimate["scores"]]
        return table

    @property
    def candidates(self) -> Columns:
        """A row for each candidate, with its scores in the search on all rows."""
        return self._trials("candidates")

    @property
    def inner_scores(self) -> Columns:
        """A row for each outer fold and candidate, with its scores in the inner loop."""
        return self._trials("inner_scores")

    @property
    def families(self) -> Columns:
        """A row for each model family and each baseline, with its own nested score."""
        return self._table("families")

    @property
    def comparisons(self) -> Columns:
        """A row for each paired comparison on the outer folds, of `first` minus `second`."""
        return self._table("comparisons")

    @property
    def features(self) -> Columns:
        """A row for each column, the strongest first: its importance, and its coefficient."""
        return self._table("features")

    def _trials(self, name: str) -> Columns:
        table = _mean_before_trouble(self._table(name, self._tuned_sign))
        if "metric" in table:
            table["metric"] = [self.tuned_metric] * len(table["metric"])
        return table

    @property
    def _legend(self) -> Legend:
        return Legend(self._classes, self._rows, self._samples, self._described)

    def _described(self, candidates: list[int]) -> Columns:
        """The model of each of these candidates, and its settings as the user gave them."""
        models = self._findings.models()
        table: Columns = {"model": [models[index] for index in candidates]}
        settings = [self._grid[index] for index in candidates]
        for name in dict.fromkeys(name for params in settings for name in params):
            table[f"param_{name}"] = [params.get(name) for params in settings]
        return table

    def _details(self) -> dict[str, str]:
        return {"Path": self._path_text()}

    def _path_text(self) -> str:
        if self.path == "mixed":
            return f"mixed: {self.path_reason}"
        return f"Python objects, because {self.path_reason}" if self.path_reason else "native"


def _mean_before_trouble(table: Columns) -> Columns:
    """Puts a candidate's mean score before the columns that say what went wrong."""
    names = [name for name in table if name != "mean"]
    names.insert(names.index("converged"), "mean")
    return {name: table[name] for name in names}
