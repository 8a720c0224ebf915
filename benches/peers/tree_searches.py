"""Each library's way to score a grid of forests or boosters on some splits."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from job import Job
from joblib import Parallel, delayed
from sklearn import ensemble
from sklearn.model_selection import GridSearchCV

# The training and the test rows.
Split = tuple[Any, Any]
# A candidate's parameters, by nestcv's names.
Params = dict[str, Any]


class Cores(NamedTuple):
    workers: int
    # The library's own threads in each worker.
    threads: int


# The score, with higher as better, of each candidate (in columns) on each split (in rows).
Search = Callable[[Job, list[Split], list[Params], Cores], Any]
# Trains a booster on one fold, and gives the test rows' margins after each number of rounds.
Boost = Callable[[Params, list[int]], list[Any]]

SCIKIT_LEARN_NAMES = {
    "forest": {
        "trees": "n_estimators",
        "max_depth": "max_depth",
        "min_samples_split": "min_samples_split",
        "min_samples_leaf": "min_samples_leaf",
        "max_features": "max_features",
    },
    "boosting": {
        "trees": "max_iter",
        "learning_rate": "learning_rate",
        "max_leaves": "max_leaf_nodes",
        "min_samples_leaf": "min_samples_leaf",
    },
}
BINS = 255


def for_scikit_learn(job: Job, params: Params) -> dict[str, Any]:
    translated = {}
    for ours, theirs in SCIKIT_LEARN_NAMES[job.first["model"]].items():
        value = params[ours]
        if ours == "max_features" and value == 1:
            value = 1.0  # To scikit-learn, a whole number is a count and not a share.
        translated[theirs] = None if value == "none" else value
    return translated


def forest(job: Job, library: Any, threads: int) -> Any:
    classes = job.workload["classes"]
    kind = library.RandomForestClassifier if classes else library.RandomForestRegressor
    return kind(n_jobs=threads, random_state=0)


def grid_search(job: Job, splits: list[Split], grid: list[Params], cores: Cores) -> Any:
    if job.first["model"] == "forest":
        model = forest(job, ensemble, cores.threads)
    else:
        # It takes all cores, unless it is in a worker, where joblib holds it to its share.
        categories = job.is_categorical if job.is_categorical.any() else None
        model = ensemble.HistGradientBoostingClassifier(
            early_stopping=False, max_bins=BINS, categorical_features=categories
        )
    # A grid for each candidate keeps them in nestcv's order.
    grids = [{name: [value] for name, value in for_scikit_learn(job, p).items()} for p in grid]
    search = GridSearchCV(
        model,
        grids,
        scoring=job.scoring,
        cv=splits,
        refit=False,
        n_jobs=cores.workers,
        error_score="raise",
    )
    results = search.fit(job.x, job.y).cv_results_
    return np.array([results[f"split{split}_test_score"] for split in range(len(splits))])


def lightgbm_fold(job: Job, train: Any, test: Any, threads: int) -> Boost:
    import lightgbm

    shared = {"max_bin": BINS, "num_threads": threads, "verbose": -1, "objective": "binary"}
    if job.workload["classes"] > 2:
        shared |= {"objective": "multiclass", "num_class": job.workload["classes"]}
    categories = np.flatnonzero(job.is_categorical).tolist()
    bins = lightgbm.Dataset(job.x[train], job.y[train], categorical_feature=categories)
    new = job.x[test]

    def boost(params: Params, rounds: list[int]) -> list[Any]:
        settings = {
            "learning_rate": params["learning_rate"],
            "num_leaves": params["max_leaves"],
            "min_data_in_leaf": params["min_samples_leaf"],
        }
        booster = lightgbm.train(shared | settings, bins, rounds[-1], keep_training_booster=True)
        parts: list[Any] = [
            booster.predict(new, start, end - start, raw_score=True, num_threads=threads)
            for start, end in pairwise([0, *rounds])
        ]
        return list(np.cumsum(parts, axis=0))

    return boost


def xgboost_fold(job: Job, train: Any, test: Any, threads: int) -> Boost:
    import xgboost

    shared = {"max_bin": BINS, "nthread": threads, "objective": "binary:logistic"}
    shared |= {"tree_method": "hist", "grow_policy": "lossguide", "max_depth": 0, "lambda": 0}
    if job.workload["classes"] > 2:
        shared |= {"objective": "multi:softprob", "num_class": job.workload["classes"]}
    bins = xgboost.QuantileDMatrix(
        job.x[train],
        job.y[train],
        max_bin=BINS,
        nthread=threads,
        feature_types=["c" if is_category else "q" for is_category in job.is_categorical],
        enable_categorical=True,
    )
    new = job.x[test]

    def boost(params: Params, rounds: list[int]) -> list[Any]:
        settings = {"eta": params["learning_rate"], "max_leaves": params["max_leaves"]}
        booster = xgboost.train(shared | settings, bins, rounds[-1])
        margin, margins = None, []
        for span in pairwise([0, *rounds]):
            margin = booster.inplace_predict(
                new, iteration_range=span, predict_type="margin", base_margin=margin
            )
            margins.append(margin)
        return margins

    return boost


def accuracies(
    prepare: Callable[..., Boost], job: Job, split: Split, grid: list[Params], threads: int
) -> list[float]:
    """Bins one fold, and grows one booster for the candidates that differ only in their rounds."""
    train, test = split
    boost = prepare(job, train, test, threads)
    boosters: dict[str, list[int]] = {}
    for index in sorted(range(len(grid)), key=lambda index: grid[index]["trees"]):
        boosters.setdefault(str(grid[index] | {"trees": None}), []).append(index)
    scores = [0.0] * len(grid)
    for members in boosters.values():
        margins = boost(grid[members[0]], [grid[index]["trees"] for index in members])
        for index, margin in zip(members, margins, strict=True):
            predicted = margin > 0 if margin.ndim == 1 else margin.argmax(axis=1)
            scores[index] = float(np.mean(predicted == job.y[test]))
    return scores


def by_hand(
    prepare: Callable[..., Boost], job: Job, splits: list[Split], grid: list[Params], cores: Cores
) -> Any:
    tasks = (delayed(accuracies)(prepare, job, split, grid, cores.threads) for split in splits)
    return np.array(Parallel(cores.workers)(tasks))


SEARCHES: dict[str, Search] = {
    "GridSearchCV": grid_search,
    "LightGBM": partial(by_hand, lightgbm_fold),
    "XGBoost": partial(by_hand, xgboost_fold),
}
