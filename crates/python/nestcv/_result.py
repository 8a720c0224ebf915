"""What a nested run found."""

import html
import json
from collections.abc import Callable, Iterable
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np

from . import _native
from ._data import Array
from ._scoring import Metric

#: Columns by name. `pandas.DataFrame` takes one as it is.
Columns: TypeAlias = dict[str, list[Any]]


class NestedResult:
    """The findings of `nested_cv`, and the final model.

    Scores have the sign of the name in `metric`, so those of `neg_log_loss` are negative. The
    summary, the methods paragraph, the report and the JSON give a loss itself.
    """

    #: The name of the score that was tuned.
    metric: str
    #: The number to report: the mean of `scores`.
    mean: float
    #: The 95% interval of `mean`. Where the design allows none, a note says why.
    interval: tuple[float, float] | None
    #: The score in each outer fold.
    scores: Array
    #: The winner's own score in the search on all rows. It flatters, so do not report it.
    flat_score: float
    #: The winner of that search.
    best_params: dict[str, Any]
    #: The winner fitted on all rows: a `NativeModel`, or on the Python path the estimator itself.
    model: Any
    #: Which path ran, and why it was not the native one.
    path: Literal["native", "python"]
    path_reason: str | None

    def __init__(
        self,
        findings: _native.Findings,
        grid: list[dict[str, Any]],
        classes: Array | None,
        metrics: list[Metric],
        final_model: Callable[[int], Any],
        path_reason: str | None,
    ) -> None:
        self._findings, self._grid, self._classes = findings, grid, classes
        estimate, flat = map(json.loads(findings.headline()).get, ("estimate", "flat"))
        self._signs = [(metric.label, metric.sign) for metric in metrics]
        self._signs = self._signs or [(estimate["metric"], 1)]
        self.metric, self._sign = self._signs[0]
        self.mean = self._sign * estimate["mean"]
        self.interval = _interval(estimate, self._sign)
        self.scores = self._sign * np.array(estimate["scores"])
        self.flat_score = self._sign * flat["score"]
        self.best_params = grid[flat["candidate"]]
        self.model = final_model(flat["candidate"])
        self.path, self.path_reason = "python" if path_reason else "native", path_reason

    @cached_property
    def _all(self) -> dict[str, Any]:
        return dict(json.loads(self.to_json()))

    @property
    def baseline(self) -> float | None:
        """The score, on the same folds, of the class prior or the mean."""
        return self._signed((self._all["baseline"] or {}).get("mean"))

    @property
    def p_value(self) -> float | None:
        """That of the permutation test, if one was asked for."""
        test = self._all["permutation"]
        return None if test is None else float(test["p_value"])

    @property
    def notes(self) -> list[str]:
        """What to know before quoting the estimate."""
        return [note["message"] for note in self._all["notes"]]

    @property
    def methods(self) -> str:
        """A paragraph for a paper, about what was run."""
        return str(self._all["methods"])

    @property
    def metrics(self) -> Columns:
        """A row for each scorer, the tuned one first."""
        estimates = [self._all["estimate"], *self._all["other_metrics"]]
        return _columns(
            {"metric": label} | _summary(estimate, sign)
            for (label, sign), estimate in zip(self._signs, estimates, strict=True)
        )

    @property
    def folds(self) -> Columns:
        """A row for each outer fold, with the settings that its inner loop chose."""
        return _columns(
            _place(fold)
            | {
                "score": self._signed(fold["score"]),
                "train_rows": fold["train_rows"],
                "test_rows": len(fold["test"]),
            }
            | self._candidate(fold["candidate"])
            for fold in self._all["folds"]
        )

    @property
    def candidates(self) -> Columns:
        """A row for each candidate, with its scores in the search on all rows."""
        return _columns(self._trials(self._all["flat"]))

    @property
    def inner_scores(self) -> Columns:
        """A row for each outer fold and candidate, with its scores in the inner loop."""
        folds = self._all["folds"]
        return _columns(_place(fold) | trial for fold in folds for trial in self._trials(fold))

    @property
    def predictions(self) -> Columns:
        """A row for each time that a row was tested."""
        target = self._all["data"]["target"]
        truth = np.array(target["values"] if self._classes is None else target["classes"]["labels"])

        def named(answers: Any) -> list[Any]:
            return list(answers if self._classes is None else self._classes[answers].tolist())

        def rows(fold: dict[str, Any]) -> Iterable[dict[str, Any]]:
            test, prediction = fold["test"], fold["prediction"]
            columns = {
                "row": test,
                **{name: [number] * len(test) for name, number in _place(fold).items()},
                "truth": named(truth[test].tolist()),
                "prediction": named(prediction.get("labels") or prediction.get("values")),
            }
            for key, prefix in (("probabilities", "probability"), ("margins", "margin")):
                if key in prediction and self._classes is not None:
                    cells, count = prediction[key]["data"], len(self._classes)
                    for index, name in enumerate(self._classes):
                        columns[f"{prefix}_{name}"] = cells[index::count]
            values = zip(*columns.values(), strict=True)
            return (dict(zip(columns, row, strict=True)) for row in values)

        return _columns(row for fold in self._all["folds"] for row in rows(fold))

    @property
    def families(self) -> Columns:
        """A row for each model family and each baseline, with its own nested score."""
        rivals = [*self._all["families"], self._all["baseline"], self._all["no_change"]]
        return _columns({"model": r["model"]} | _summary(r, self._sign) for r in rivals if r)

    @property
    def comparisons(self) -> Columns:
        """A row for each paired comparison on the outer folds, of `first` minus `second`."""
        return _columns(
            {"first": pair["first"], "second": pair["second"]}
            | _summary(pair, self._sign, "difference")
            | {name: pair[name] for name in ("p_value", "adjusted_p_value")}
            for pair in self._all["comparisons"]
        )

    def _signed(self, score: float | None) -> float | None:
        return None if score is None else self._sign * score

    def _candidate(self, index: int) -> dict[str, Any]:
        params = {f"param_{name}": value for name, value in self._grid[index].items()}
        return {"candidate": index, "model": self._all["candidates"][index]["model"]} | params

    def _trials(self, search: dict[str, Any]) -> Iterable[dict[str, Any]]:
        for index, trial in enumerate(search["trials"]):
            scores, failure = list(map(self._signed, trial["scores"])), trial.get("failure")
            yield (
                self._candidate(index)
                | {
                    "chosen": index == search["candidate"],
                    "mean": None if failure else float(np.mean(np.array(scores))),
                    "converged": not trial.get("unconverged"),
                    "failure": failure and failure["problem"],
                }
                | {f"score_{split}": score for split, score in enumerate(scores)}
            )

    def to_json(self) -> str:
        """Everything that was found, in the layout of the command line's `result.json`."""
        return self._findings.to_json()

    def to_html(self) -> str:
        """The report, as one page that needs no other file."""
        return self._findings.html([("Path", self._path_text())])

    def write_html(self, path: str | PathLike[str]) -> None:
        """Writes the report to a file."""
        Path(path).write_text(self.to_html(), encoding="utf-8")

    def _path_text(self) -> str:
        return f"Python objects, because {self.path_reason}" if self.path_reason else "native"

    def __repr__(self) -> str:
        return f"{self._findings.summary().rstrip()}\n\nPath: {self._path_text()}."

    def _repr_html_(self) -> str:
        # In a frame of its own, the report's styles cannot change the notebook's.
        return (
            f"<pre>{html.escape(repr(self))}</pre><details><summary>Report</summary>"
            f'<iframe title="Report" sandbox srcdoc="{html.escape(self.to_html())}" '
            'style="width: 100%; height: 80vh; border: 0"></iframe></details>'
        )


def _place(fold: dict[str, Any]) -> dict[str, Any]:
    return {"repeat": fold["repeat"], "fold": fold["fold"]}


def _interval(estimate: dict[str, Any], sign: int) -> tuple[float, float] | None:
    if estimate["interval"] is None:
        return None
    low, high = sorted(sign * bound for bound in estimate["interval"])
    return low, high


def _summary(estimate: dict[str, Any], sign: int, key: str = "mean") -> dict[str, Any]:
    low, high = _interval(estimate, sign) or (None, None)
    return {key: sign * estimate[key], "low": low, "high": high}


def _columns(rows: Iterable[dict[str, Any]]) -> Columns:
    rows = list(rows)
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}
