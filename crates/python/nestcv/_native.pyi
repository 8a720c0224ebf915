from collections.abc import Callable, Sequence
from typing import Self, final

from ._data import Array, Pair, Table, Target
from ._nested import Run
from ._outputs import Fields
from ._scoring import Metric
from ._translate import Part

__all__ = [
    "MAX_LEVELS",
    "MAX_MAGNITUDE",
    "VERSION",
    "Error",
    "Findings",
    "Model",
    "Search",
    "check_candidates",
    "check_design",
    "nested_cv",
    "rank",
    "run_jobs",
]

VERSION: str
MAX_LEVELS: int
MAX_MAGNITUDE: float

class Error(ValueError):
    kind: str

@final
class Findings:
    def __new__(cls, json: str) -> Self: ...
    def __getnewargs__(self) -> tuple[str]: ...
    def to_json(self) -> str: ...
    def headline(self) -> str: ...
    def summary(self) -> str: ...
    def html(self, details: Sequence[tuple[str, str]]) -> str: ...

@final
class Model:
    def __new__(cls, json: str) -> Self: ...
    def __getnewargs__(self) -> tuple[str]: ...
    def to_json(self) -> str: ...
    def predict(self, cells: Array, threads: int) -> Fields: ...
    def weights(self) -> tuple[Array, list[float]]: ...

@final
class Search:
    def __new__(cls, table: Table, candidates: list[list[Part]], threads: int) -> Self: ...
    def test_scores(
        self, pairs: list[Pair], specs: list[Metric]
    ) -> list[list[tuple[list[float | None], str | None, bool]]]: ...
    def train_scores(
        self, pairs: list[Pair], specs: list[Metric]
    ) -> list[list[list[float | None]]]: ...
    def fit(self, candidate: int) -> Model: ...

def check_candidates(count: int) -> None: ...
def check_design(
    rows: int, groups: Array | None, pairs: list[Pair], target: Target | None, metrics: list[str]
) -> None: ...
def rank(means: list[float]) -> list[int]: ...
def nested_cv(
    run: Run, threads: int, dispatch: Callable[[int], list[bytes]] | None
) -> tuple[Findings, Model | None]: ...
def run_jobs(run: Run, jobs: list[int], threads: int) -> list[bytes]: ...
