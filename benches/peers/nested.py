"""Times one Python contestant on one workload: nested.py CONTESTANT FOLDER. Prints JSON."""

import json
import math
import sys
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from job import Job, first_best
from joblib import Parallel, cpu_count, delayed
from sklearn.linear_model import LassoCV, LogisticRegressionCV, RidgeCV
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, ParameterGrid
from timing import peak_megabytes, start_workers, timed, trial


class Setting(NamedTuple):
    """How a peer runs. With one worker in each loop, the libraries' own threads use the cores."""

    outer_workers: int
    inner_workers: int
    caches: bool = False

    def __str__(self) -> str:
        loop = "outer" if self.outer_workers > 1 else "inner" if self.inner_workers > 1 else None
        cores = f"parallel {loop} loop" if loop else "library threads"
        return f"{cores}, cached steps" if self.caches else cores


# An outer fold's score, choice and inner means, all with higher as better.
Fold = tuple[float, int, Any]
Tune = Callable[[Job, Any, Any, list[Any], Setting], Fold]
CORES = cpu_count()


def refit(results: dict[str, Any]) -> int:
    return first_best(results["mean_test_score"])


def grid_search(
    job: Job, train: Any, test: Any, grid: Any, setting: Setting, model: Any = None
) -> Fold:
    groups = {} if job.groups is None else {"groups": job.groups[train]}
    options = {"scoring": job.scoring, "cv": job.inner, "n_jobs": setting.inner_workers}
    with TemporaryDirectory() as cache:
        pipeline = job.pipeline(model, cache if setting.caches else None)
        search = GridSearchCV(pipeline, grid, refit=refit, **options)
        search.fit(job.x[train], job.y[train], **groups)
    means = search.cv_results_["mean_test_score"]
    return search.score(job.x[test], job.y[test]), search.best_index_, means


def intelex(job: Job, train: Any, test: Any, grid: Any, setting: Setting) -> Fold:
    from sklearnex.svm import SVC

    return grid_search(job, train, test, grid, setting, SVC())


def fitted(job: Job, train: Any, test: Any, pipeline: Any) -> float:
    pipeline.fit(job.x[train], job.y[train])
    return float(get_scorer(job.scoring)(pipeline, job.x[test], job.y[test]))


def ridge_cv(job: Job, train: Any, test: Any, _grid: Any, _setting: Setting) -> Fold:
    return fitted(job, train, test, job.pipeline(RidgeCV(job.values("alpha")))), 0, np.zeros(1)


def lasso_cv(job: Job, train: Any, test: Any, _grid: Any, setting: Setting) -> Fold:
    model = LassoCV(alphas=job.values("alpha"), cv=job.inner, n_jobs=setting.inner_workers)
    score = fitted(job, train, test, job.pipeline(model))
    means = -model.mse_path_.mean(axis=1)
    return score, first_best(means), means


def logistic_cv(job: Job, train: Any, test: Any, _grid: Any, setting: Setting) -> Fold:
    options = {"l1_ratios": [0], "use_legacy_attributes": False, "scoring": job.scoring}
    model = LogisticRegressionCV(
        Cs=job.values("c"), cv=job.inner, n_jobs=setting.inner_workers, **options
    )
    score = fitted(job, train, test, job.pipeline(model))
    means = model.scores_.mean(axis=0).ravel()
    return score, first_best(means), means


def ridge_errors(x: Any, y: Any, train: Any, test: Any, alphas: Any) -> Any:
    """The mean squared error of every alpha, from one eigendecomposition."""
    fit, new = x[train], x[test]
    mean = fit.mean(axis=0)
    fit -= mean
    scale = 1 / np.sqrt(np.einsum("ij,ij->j", fit, fit) / len(fit))
    fit *= scale
    new -= mean
    new *= scale
    target = y[train] - y[train].mean()
    if fit.shape[0] >= fit.shape[1]:
        gram, right = fit.T @ fit, fit.T @ target
    else:
        gram, right, new = fit @ fit.T, target, new @ fit.T
    values, vectors = np.linalg.eigh(gram)
    weights = vectors @ ((vectors.T @ right)[:, None] / (values[:, None] + alphas))
    return ((new @ weights + (y[train].mean() - y[test])[:, None]) ** 2).mean(axis=0)


def numpy_ridge(job: Job, train: Any, test: Any, _grid: Any, _setting: Setting) -> Fold:
    alphas, splits = job.values("alpha"), job.inner.split(train)
    means = -np.mean([ridge_errors(job.x, job.y, train[a], train[b], alphas) for a, b in splits], 0)
    best = first_best(means)
    return -ridge_errors(job.x, job.y, train, test, alphas[[best]])[0], best, means


PEERS: dict[str, Tune] = {
    "GridSearchCV": grid_search,
    "Intelex": intelex,
    "NumPy": numpy_ridge,
    "RidgeCV": ridge_cv,
    "LassoCV": lasso_cv,
    "LogisticRegressionCV": logistic_cv,
}


def outer_loop(
    job: Job, tune: Tune, grid: list[Any], setting: Setting, folds: int | None = None
) -> list[Fold]:
    splits = islice(job.outer.split(job.x, job.y, job.groups), folds)
    tasks = (delayed(tune)(job, train, test, grid, setting) for train, test in splits)
    return list(Parallel(setting.outer_workers)(tasks))


def caching_pays(job: Job) -> bool:
    """Whether the steps of one inner fold take less time, over all candidates, with a cache."""
    rows, _ = next(job.outer.split(job.x, job.y, job.groups))
    groups = None if job.groups is None else job.groups[rows]
    train = rows[next(job.inner.split(rows, job.y[rows], groups))[0]]
    x, y = job.x[train], job.y[train]
    step_settings = [
        {name: value for name, value in params.items() if not name.startswith("model__")}
        for params in ParameterGrid(job.grid)
    ]

    def fit_steps(cache: str | None) -> None:
        job.pipeline("passthrough", cache).set_params(**step_settings[0]).fit(x, y)

    with TemporaryDirectory() as cache:
        (miss,), _ = timed(partial(fit_steps, cache), seconds=0)
        hit = trial(partial(fit_steps, cache))
    misses = len({str(settings) for settings in step_settings})
    cached = misses * miss + (len(job.grid) - misses) * hit
    return cached < len(job.grid) * trial(partial(fit_steps, None))


def forecast(job: Job, tune: Tune, setting: Setting) -> float:
    """The seconds of all outer folds on two candidates, judged by the first folds."""
    rounds: int = math.ceil(job.outer.get_n_splits(job.x) / setting.outer_workers)
    tried = max(1, rounds // 100)
    # Only a grid search heeds the shorter grid.
    sample = [job.grid[0], job.grid[len(job.grid) // 2]]
    seconds = trial(partial(outer_loop, job, tune, sample, setting, tried * setting.outer_workers))
    return seconds * rounds / tried


def scores_of_our_choices(job: Job, folds: list[Fold]) -> list[float]:
    """The peer's outer scores, with a further fit wherever they are not those of our choice."""
    # On sparse columns ridge is solved by iteration, which by default stops short of the optimum.
    # So does logistic regression on word counts, at a weak penalty.
    is_iterated_ridge = job.first["model"] == "ridge" and job.workload["levels"]
    is_inexact = is_iterated_ridge or job.workload["cells"] == "Words"
    splits, scores = job.outer.split(job.x, job.y, job.groups), []
    for (train, test), (score, theirs, _), ours in zip(
        splits, folds, job.our_choices(), strict=True
    ):
        if theirs != ours or is_inexact:
            pipeline = job.pipeline().set_params(**ParameterGrid(job.grid[ours])[0])
            if is_inexact:
                pipeline.set_params(model__tol=1e-12, model__max_iter=10_000)
            score = fitted(job, train, test, pipeline)
        scores.append(job.sign * score)
    return scores


def peer(job: Job, tune: Tune) -> dict[str, Any]:
    start_workers("sklearn.ensemble")
    caches = tune in (grid_search, intelex) and caching_pays(job)
    settings = [Setting(1, CORES, caches), Setting(1, 1, caches)]
    # A lone outer fold takes hardly longer than a trial would, so it runs whole in each setting.
    if job.outer.get_n_splits(job.x) > 1:
        settings.append(Setting(CORES, 1, caches))
        settings = [min(settings, key=partial(forecast, job, tune))]
    runs = {it: timed(partial(outer_loop, job, tune, job.grid, it)) for it in settings}
    best = min(runs, key=lambda setting: min(runs[setting][0]))
    times, folds = runs[best]
    return {
        "times": times,
        "peak_megabytes": peak_megabytes(),
        "method": str(best),
        "scores": [job.sign * score for score, _, _ in folds],
        "chosen": [int(chosen) for _, chosen, _ in folds],
        "inner": [(job.sign * means).tolist() for _, _, means in folds],
        "scores_of_our_choices": [] if tune is ridge_cv else scores_of_our_choices(job, folds),
    }


def ours(job: Job) -> dict[str, Any]:
    import nestcv

    if job.first["model"] == "cox":
        estimator, grid = job.workload["model"], None
    else:
        estimator, grid = job.pipeline(), job.grid
        if "l1_ratio=1" in job.workload["model"]:
            estimator.set_params(model__solver="saga")
    settings = {"groups": job.groups, "outer": job.outer, "inner": job.inner}
    times, result = timed(
        lambda: nestcv.nested_cv(estimator, grid, job.x, job.y, scoring=job.scoring, **settings)
    )
    signed = result.scores if job.sign > 0 else np.abs(result.scores)
    return {"times": times, "peak_megabytes": peak_megabytes(), "scores": list(map(float, signed))}


def main(name: str, folder: str) -> dict[str, Any] | None:
    if name == "Intelex" and not find_spec("sklearnex"):
        return None
    job = Job(Path(folder))
    return ours(job) if name == "nestcv" else peer(job, PEERS[name])


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
