"""Times one Python contestant on one workload: nested.py CONTESTANT FOLDER. Prints JSON."""

import json
import sys
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from job import Job, first_best
from joblib import Parallel, delayed
from sklearn.linear_model import LassoCV, LogisticRegressionCV, RidgeCV
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV
from timing import fastest, peak_megabytes

# An outer fold's score, choice and inner means, all with higher as better.
Fold = tuple[float, int, Any]
Tune = Callable[[Job, Any, Any, list[Any], int], Fold]
# Workers for the outer and for the inner loop. With one of each, the libraries' own threads run.
SETTINGS = [(-1, 1), (1, -1), (1, 1)]


def refit(results: dict[str, Any]) -> int:
    return first_best(results["mean_test_score"])


def grid_search(job: Job, train: Any, test: Any, grid: Any, jobs: int, model: Any = None) -> Fold:
    search = GridSearchCV(
        job.pipeline(model), grid, scoring=job.scoring, cv=job.inner, refit=refit, n_jobs=jobs
    )
    groups = {} if job.groups is None else {"groups": job.groups[train]}
    search.fit(job.x[train], job.y[train], **groups)
    means = search.cv_results_["mean_test_score"]
    return search.score(job.x[test], job.y[test]), search.best_index_, means


def intelex(job: Job, train: Any, test: Any, grid: Any, jobs: int) -> Fold:
    from sklearnex.svm import SVC

    return grid_search(job, train, test, grid, jobs, SVC())


def fitted(job: Job, train: Any, test: Any, model: Any) -> float:
    pipeline = job.pipeline(model).fit(job.x[train], job.y[train])
    return float(get_scorer(job.scoring)(pipeline, job.x[test], job.y[test]))


def ridge_cv(job: Job, train: Any, test: Any, _grid: Any, _jobs: int) -> Fold:
    return fitted(job, train, test, RidgeCV(job.values("alpha"))), 0, np.zeros(1)


def lasso_cv(job: Job, train: Any, test: Any, _grid: Any, jobs: int) -> Fold:
    model = LassoCV(alphas=job.values("alpha"), cv=job.inner, n_jobs=jobs)
    score = fitted(job, train, test, model)
    means = -model.mse_path_.mean(axis=1)
    return score, first_best(means), means


def logistic_cv(job: Job, train: Any, test: Any, _grid: Any, jobs: int) -> Fold:
    settings = {"l1_ratios": [0], "use_legacy_attributes": False, "scoring": job.scoring}
    model = LogisticRegressionCV(Cs=job.values("c"), cv=job.inner, n_jobs=jobs, **settings)
    score = fitted(job, train, test, model)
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


def numpy_ridge(job: Job, train: Any, test: Any, _grid: Any, _jobs: int) -> Fold:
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


def peer(job: Job, tune: Tune) -> dict[str, Any]:
    def loop(setting: tuple[int, int], grid: list[Any], most: int | None = None) -> list[Fold]:
        splits = list(job.outer.split(job.x, job.y, job.groups))[:most]
        tasks = (delayed(tune)(job, train, test, grid, setting[1]) for train, test in splits)
        return list(Parallel(setting[0])(tasks))

    # Start the workers, and let each import what it needs.
    Parallel(-1)(delayed(exec)("import sklearn.ensemble") for _ in range(8))
    single = job.outer.get_n_splits(job.x) == 1
    settings = SETTINGS[1:] if single else SETTINGS
    # A grid search finds its best setting on two candidates. The others ignore the shorter grid.
    sample = [job.grid[0], job.grid[len(job.grid) // 2]]
    best = min(settings, key=lambda setting: fastest(partial(loop, setting, sample, 10))[0])
    seconds, folds = fastest(lambda: loop(best, job.grid))
    return {
        "seconds": seconds,
        "scores": [job.sign * score for score, _, _ in folds],
        "chosen": [int(chosen) for _, chosen, _ in folds],
        "inner": [(job.sign * means).tolist() for _, _, means in folds],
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
    seconds, result = fastest(
        lambda: nestcv.nested_cv(estimator, grid, job.x, job.y, scoring=job.scoring, **settings)
    )
    signed = result.scores if job.sign > 0 else np.abs(result.scores)
    return {"seconds": seconds, "scores": [float(score) for score in signed]}


def main(name: str, folder: str) -> dict[str, Any] | None:
    if name == "Intelex" and not find_spec("sklearnex"):
        return None
    job = Job(Path(folder))
    outcome = ours(job) if name == "nestcv" else peer(job, PEERS[name])
    return {**outcome, "peak_megabytes": peak_megabytes()}


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
