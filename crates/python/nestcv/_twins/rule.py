"""What a rule is given and what it gives, and the settings that several rules read alike."""

from collections.abc import Callable
from math import inf
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

from .._data import Array, Target
from .._settings import Settings


class Facts(NamedTuple):
    """What a rule may know of a job. That is nothing of the features, which steps can change."""

    #: Absent for regression.
    classes: Array | None
    #: Whether a scorer calls `predict_proba`.
    needs_probabilities: bool
    #: No fit gets more rows than this.
    most_rows: float
    #: Whether a scorer calls `decision_function`, and takes nothing in its place.
    needs_decision_function: bool = False
    #: Whether the twin's probabilities would be reported as those of the user's own estimator.
    reports_probabilities: bool = False
    #: Whether a scorer calls `decision_function` where there is one.
    reads_margins: bool = False

    @classmethod
    def of(
        cls,
        target: Target | None,
        *,
        needs_probabilities: bool,
        needs_decision_function: bool = False,
        reads_margins: bool = False,
    ) -> "Facts":
        classes, rows = (None, inf) if target is None else (target.classes, len(target.answers))
        return cls(
            classes, needs_probabilities, rows, needs_decision_function, reads_margins=reads_margins
        )


#: The name of a native step or family, and its settings.
Translation: TypeAlias = tuple[str, dict[str, Any]]
Rule: TypeAlias = Callable[[Settings, Facts], Translation]


def class_weight(s: Settings, facts: Facts) -> str:
    given = s["class_weight"]
    if not isinstance(given, dict) or facts.classes is None:
        return str(s.choice("class_weight", (None, "balanced"))).lower()
    classes = facts.classes.tolist()
    weights = [given.get(label, 1) for label in classes]
    if given.keys() - classes or not all(isinstance(w, Real) and float(w) > 0 for w in weights):
        s.refuse("class_weight")
    return ":".join(str(float(weight)) for weight in weights)
