"""What `evaluate` was given, and the metrics that it asks for."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ._arguments import Notation
from ._data import Target, refusal
from ._samples import Samples
from ._scorers import Scoring
from ._scoring import Metric


@dataclass(frozen=True)
class Request:
    """The settings that `src/evaluate.rs` applies as they are."""

    level: float | None
    horizon: float | None
    keep: list[str]
    out: Path | None
    force: bool
    notes: list[str]
    #: The samples that were left out because the joined table lacks them.
    unmatched: int
    threads: int
    metrics: list[Metric] = field(default_factory=list)


@dataclass(frozen=True)
class Given:
    """All but the model. `evaluate` says what each means."""

    X: Any
    samples: Samples
    y: Any
    event: Any
    groups: Any
    by: Any
    scoring: Any
    positive: Any
    categorical: list[str]
    notation: Notation
    request: Request

    def scorers(self, target: Target, *, is_native: bool) -> Scoring:
        """The metrics, and the target with the class that the user or the scorers make positive."""
        scoring = Scoring.of(self.scoring, None, self.positive, target, for_families=is_native)
        for metric in scoring.reported:
            if metric.reads_estimator:
                problem = f"the scorer {metric.label} takes the estimator, and not its predictions"
                raise refusal(
                    "invalid-setting", problem, "make it with make_scorer, or give a name"
                )
        return scoring
