"""What the validation of a fitted model found."""

from . import _native
from ._data import Array
from ._samples import Samples
from ._scores import Scores, signed_interval
from ._scoring import Metric
from ._tables import Columns


class Evaluation(Scores):
    """How a fitted model did on a table with outcomes.

    Scores have the sign of the name in `metric`, as in a `NestedResult`.
    """

    def __init__(
        self,
        found: "_native.Evaluation",
        metrics: list[Metric],
        classes: Array | None,
        rows: Array,
        reading: str | None,
        samples: Samples,
    ) -> None:
        self._findings, self._classes, self.reading = found, classes, samples.reading(reading)
        self._rows, self._samples = samples.in_given(rows), samples.names
        estimate = self._all["estimate"]
        # A metric that the outcomes leave undefined has a note in the place of an estimate.
        asked = iter(metrics)
        self._signs = []
        for name in (it["metric"] for it in self._estimates):
            labels = ((metric.label, metric.sign) for metric in asked if metric.name == name)
            self._signs.append(next(labels, (name, 1)))
        self.metric, self._sign = self._signs[0]
        self.mean = self._sign * estimate["mean"]
        self.interval = signed_interval(estimate, self._sign)

    @property
    def shift(self) -> Columns | None:
        """A row for the outcome and each feature, beside training, if the model remembers that."""
        return self._table("shift") if self._all["shift"] else None
