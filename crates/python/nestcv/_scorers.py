"""What `scoring`, `tune` and `positive` ask for, together."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ._data import Target, refusal
from ._scorer_facts import positive_class
from ._scoring import BUILT_IN, Metric, metric, native_metric


@dataclass(frozen=True)
class Scoring:
    """The metrics of a run, and the target with the positive class that they are about."""

    target: Target
    #: The headline first. With none, Rust picks what suits the target.
    reported: list[Metric]
    tuned: Metric | None

    @classmethod
    def of(
        cls, scoring: Any, tune: Any, positive: Any, target: Target, *, for_families: bool
    ) -> "Scoring":
        labelled = _labelled(scoring)
        if isinstance(tune, str):
            # It may be a key of `scoring`.
            to_tune = next((pair for pair in labelled if pair[0] == tune), (None, tune))
        else:
            to_tune = (None, tune)

        # To scikit-learn, "f1" is about the label 1. To nestcv, it is about the positive class.
        has_own_meaning = for_families or positive is not None

        def is_own(scorer: Any) -> bool:
            return has_own_meaning and isinstance(scorer, str) and scorer in BUILT_IN

        foreign = [scorer for _, scorer in [*labelled, to_tune] if not is_own(scorer)]
        target = target.with_positive(_positive(positive, foreign, target))

        def made(label: str | None, scorer: Any) -> Metric:
            made = native_metric(scorer, scorer) if is_own(scorer) else metric(scorer, target)
            return made if label is None else _relabelled(made, label)

        reported = [made(*pair) for pair in labelled]
        return cls(target, reported, None if tune is None else made(*to_tune))

    @property
    def all(self) -> list[Metric]:
        return self.reported if self.tuned is None else [*self.reported, self.tuned]


def _labelled(scoring: Any) -> list[tuple[str | None, Any]]:
    """Each scorer, with its key if they came as a dict."""
    if isinstance(scoring, Mapping):
        return [(str(key), scorer) for key, scorer in scoring.items()]
    scorers = scoring if isinstance(scoring, list | tuple) else [scoring]
    return [(None, scorer) for scorer in scorers if scorer is not None]


def _relabelled(metric: Metric, key: str) -> Metric:
    """A built-in metric keeps its own name in the report. Any other goes by its key there too."""
    if metric.score is None:
        return replace(metric, label=key)
    return replace(metric, label=key, name=key.removeprefix("neg_") if metric.is_loss else key)


def _positive(positive: Any, scorers: list[Any], target: Target) -> int | None:
    """The position of the class that the user named, or else that the scorers are about."""
    of_scorers = positive_class(scorers, target)
    # The value that is an event has been dealt with in reading the target.
    if positive is None or target.fields is not None:
        return of_scorers
    if target.classes is None:
        problem = "the target holds amounts, so it has no positive class"
        raise refusal("invalid-setting", problem, "leave out positive=")
    classes = target.classes.tolist()
    if positive in classes:
        named = classes.index(positive)
    elif str(positive) in target.names:
        named = target.names.index(str(positive))
    else:
        problem = f"the target has no class {positive!r}"
        raise refusal("invalid-setting", problem, f"name one of {classes[:20]} as positive")
    if of_scorers not in (None, named):
        problem = f"positive is {positive!r}, but a scorer is about the other class"
        raise refusal("invalid-setting", problem, "give it that pos_label")
    return int(named)
