"""What the result of a run and an evaluation have in common."""

import html
import json
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from . import _native
from ._data import Array
from ._page import framed
from ._tables import Columns, Legend, signed


class Scores:
    """A model's scores on rows that it never saw, with their tables and their report."""

    #: The name of the score that is reported.
    metric: str
    #: The number to report.
    mean: float
    #: The interval of `mean`. Where the design allows none, a note says why.
    interval: tuple[float, float] | None
    #: How the columns were read, if nestcv read them.
    reading: str | None = None

    _findings: "_native.Findings | _native.Evaluation"
    _classes: Array | None
    #: The positions in `X` of the rows that were used, if the reader may have left some out.
    _rows: Array | None = None
    #: The name of each sample of `X`, if it was transposed or joined.
    _samples: Array | None = None
    #: The label and the sign of each metric, and the sign of the headline.
    _signs: list[tuple[str, int]]
    _sign: int

    @cached_property
    def _all(self) -> dict[str, Any]:
        return dict(json.loads(self.to_json()))

    @property
    def _estimates(self) -> list[dict[str, Any]]:
        return [self._all["estimate"], *self._all["other_metrics"]]

    @property
    def baseline(self) -> float | None:
        """The score, on the same rows, of the class prior or the mean."""
        baseline = self._all["baseline"]
        return None if baseline is None else signed(baseline["mean"], self._sign)

    @property
    def verdict(self) -> str | None:
        """Whether the model beats the baseline, in a sentence."""
        verdict = self._all.get("verdict")
        return None if verdict is None else str(verdict["sentence"])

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
        """A row for each scorer, the headline first."""
        labels = [label for label, _ in self._signs]
        return self._table("metrics", [sign for _, sign in self._signs]) | {"metric": labels}

    @property
    def predictions(self) -> Columns:
        """A row for each time that a row was tested."""
        return self._table("predictions")

    @property
    def subgroups(self) -> Columns | None:
        """A row for each subgroup of `by` and each metric."""
        if not self._all.get("subgroups"):
            return None
        names = {it["metric"]: pair for it, pair in zip(self._estimates, self._signs, strict=True)}
        return self._legend.by_metric(self._findings.table("subgroups"), names)

    @property
    def calibration(self) -> Columns | None:
        """The slope, the intercept and observed over expected, if there are probabilities."""
        return self._risk_table("calibration")

    @property
    def calibration_curve(self) -> Columns | None:
        """A row for each bin of predicted risks, with the share that was observed."""
        return self._risk_table("calibration_curve")

    @property
    def risks_by_outcome(self) -> Columns | None:
        """The spread of the predicted risks, among the events and among the other rows."""
        return self._risk_table("risks_by_outcome")

    @property
    def decision_curve(self) -> Columns | None:
        """A row for each threshold, with the net benefit of the model and of treating all."""
        return self._risk_table("decision_curve")

    @property
    def at_threshold(self) -> Columns | None:
        """The sensitivity, the specificity and the predictive values, given a `threshold`."""
        return self._risk_table("at_threshold")

    @property
    def risk_groups(self) -> Columns | None:
        """For a time to an event, what became of each third of the rows by their risk scores."""
        return self._risk_table("risk_groups")

    @property
    def kaplan_meier(self) -> Columns | None:
        """The Kaplan-Meier curve of each of the `risk_groups`."""
        return self._risk_table("kaplan_meier")

    @property
    def figures(self) -> dict[str, str]:
        """Each figure of the report by name, as a complete SVG document."""
        return dict(self._findings.figures())

    def to_json(self) -> str:
        """Everything that was found, in the layout of the command line's `result.json`."""
        return self._findings.to_json()

    def to_html(self) -> str:
        """The report, as one page that needs no other file."""
        reading = [("How the table was read", self.reading)] if self.reading else []
        return self._findings.html([*reading, *self._details().items()])

    def write_html(self, path: str | PathLike[str]) -> None:
        """Writes the report to a file."""
        Path(path).write_text(self.to_html(), encoding="utf-8")

    def __repr__(self) -> str:
        details = (f"{heading}: {text}." for heading, text in self._details().items())
        parts = [self._findings.summary().rstrip(), self.reading, *details]
        return "\n\n".join(part for part in parts if part)

    def _repr_html_(self) -> str:
        report = f"<details><summary>Report</summary>{framed(self.to_html())}</details>"
        return f"<pre>{html.escape(repr(self))}</pre>{report}"

    def _table(self, name: str, signs: list[int] | int | None = None) -> Columns:
        """One of Rust's tables in the user's terms. By default it has the headline's sign."""
        return self._legend.table(self._findings.table(name), signs or self._sign)

    def _risk_table(self, name: str) -> Columns | None:
        columns = self._findings.risk_table(name)
        return self._legend.table(columns, 1) if columns and columns[0]["cells"] else None

    @property
    def _legend(self) -> Legend:
        return Legend(self._classes, self._rows, self._samples)

    def _details(self) -> dict[str, str]:
        """What else ends the summary and the report, by heading."""
        return {}


def signed_interval(estimate: dict[str, Any], sign: int) -> tuple[float, float] | None:
    if estimate["interval"] is None:
        return None
    low, high = sorted(sign * bound for bound in estimate["interval"])
    return low, high
