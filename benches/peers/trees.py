"""Times one peer on a forest or boosting workload: trees.py PEER FOLDER PATIENCE. Prints JSON."""

import json
import math
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from job import Job, first_best
from joblib import Parallel, cpu_count, delayed
from sklearn.metrics import get_scorer
from timing import peak_megabytes, timed, trial
from tree_searches import SEARCHES, Cores, Search, Split, for_scikit_learn, forest, grid_search

CORES = cpu_count()


class NestedLoop:
    """A peer's nested loop, in its faster way of using the cores."""

    def __init__(self, job: Job, search: Search) -> None:
        self.job, self.search = job, search
        self.outer: list[Split] = list(job.outer.split(job.x, job.y))
        # The inner splits of each outer fold in turn, in rows of the whole table.
        self.inner: list[Split] = [
            (rows[train], rows[test])
            for rows, _ in self.outer
            for train, test in job.inner.split(rows, job.y[rows])
        ]
        self.inner_folds = len(self.inner) // len(self.outer)
        self.fewest_folds = min(CORES, self.inner_folds)
        self.cores = min([Cores(CORES, 1), Cores(1, CORES)], key=self.trial)

    def trial(self, cores: Cores) -> float:
        """The seconds that the first and the last candidate take with 100 trees."""

        def run(trees: int) -> None:
            ends = [self.job.candidates[0], self.job.candidates[-1]]
            grid = [params | {"trees": trees} for params in ends]
            self.search(self.job, self.inner[:CORES], grid, cores)

        run(1)  # Starts the workers, and lets each import what it needs.
        return trial(lambda: run(100))

    def inner_scores(self, folds: int) -> Any:
        return self.search(self.job, self.inner[:folds], self.job.candidates, self.cores)

    def outer_scores(self, inner_scores: Any) -> list[float]:
        """Refits the best candidate of each outer fold that has inner scores."""
        alone, tasks = Cores(1, self.cores.threads), []
        for fold, start in enumerate(range(0, len(inner_scores), self.inner_folds)):
            means = inner_scores[start : start + self.inner_folds].mean(axis=0)
            best = self.job.candidates[first_best(means)]
            tasks.append(delayed(self.search)(self.job, [self.outer[fold]], [best], alone))
        return [self.job.sign * score.item() for score in Parallel(self.cores.workers)(tasks)]

    def scaled_up(self, folds: int) -> tuple[list[float], Any]:
        """The whole job's times, judged by its first inner folds, and the scores of those."""
        times, scores = timed(lambda: self.inner_scores(folds), seconds=0.3)
        if self.search is not grid_search:
            # Here a worker takes a whole fold, and in a longer job none would have been idle.
            folds = math.ceil(folds / self.cores.workers) * self.cores.workers
        candidates = len(self.job.candidates)
        fits = len(self.inner) * candidates + len(self.outer)
        return [seconds * fits / (folds * candidates) for seconds in times], scores

    def measure(self, patience: float) -> dict[str, Any]:
        method = "workers" if self.cores.workers > 1 else "its own threads"
        times, inner = self.scaled_up(self.fewest_folds)
        if min(times) <= patience:
            times, scores = timed(lambda: self.outer_scores(self.inner_scores(len(self.inner))))
            return {"times": times, "scores": scores, "method": method}
        part = f"{self.fewest_folds} inner folds of one outer fold"
        if min(times) / len(self.outer) <= patience:
            part = "one outer fold"
            times, inner = self.scaled_up(self.inner_folds)
        method += f"; **scaled from {part}**"
        return {"times": times, "scores": self.outer_scores(inner), "method": method}


def one_intelex_forest(job: Job) -> dict[str, Any]:
    from sklearnex import ensemble

    train, test = next(job.outer.split(job.x, job.y))
    x, y = job.x[train], job.y[train]
    model = forest(job, ensemble, CORES).set_params(**for_scikit_learn(job, job.candidates[0]))
    times, _ = timed(lambda: model.fit(x, y))
    # It quietly hands a job that it cannot do to scikit-learn.
    method = None if hasattr(model, "_onedal_estimator") else "**fell back on scikit-learn**"
    score = job.sign * get_scorer(job.scoring)(model, job.x[test], job.y[test])
    return {"times": times, "scores": [score], "method": method}


def main(name: str, folder: str, patience: str) -> dict[str, Any] | None:
    job = Job(Path(folder))
    if name != "Intelex":
        outcome = NestedLoop(job, SEARCHES[name]).measure(float(patience))
    elif find_spec("sklearnex"):
        outcome = one_intelex_forest(job)
    else:
        return None
    return {**outcome, "peak_megabytes": peak_megabytes()}


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
