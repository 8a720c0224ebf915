"""Grows one of scikit-learn's forests on several cores, with the very trees that one would give.

A forest draws a seed for each tree before it grows any, so it does not matter where they are grown.
"""

import copy
from functools import partial
from typing import Any

import numpy as np
from joblib import parallel_config
from sklearn import ensemble
from sklearn.utils import check_random_state
from sklearn.utils.parallel import Parallel, delayed

from . import _workers
from ._parallel import Cores
from ._rows import row_count

FORESTS = (
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
)
#: With fewer rows, much of a tree's time is Python's, which threads cannot share.
_MANY_ROWS = 2000
#: About the seconds that scikit-learn takes for a tree of a few hundred rows.
_TREE = 0.001
#: This process grows this many more trees than a worker, whose own must travel there and back.
_HEAD_START = 6


def grow(forest: Any, X: Any, y: Any, cores: Cores) -> None:
    """Fits a forest, whose settings are known to be valid."""
    if cores.threads != 1 and (row_count(X) or 0) >= _MANY_ROWS:
        # A forest that has an `n_jobs` of its own keeps to that.
        with parallel_config("threading", n_jobs=cores.threads or -1):
            forest.fit(X, y)
    elif _is_worth_dividing(forest, cores.workers):
        _grow_in_parts(forest, X, y, cores.workers)
    else:
        forest.fit(X, y)


def _is_worth_dividing(forest: Any, workers: int) -> bool:
    # An out-of-bag score needs all the trees at once.
    if forest.n_jobs is not None or forest.oob_score or not _workers.are_processes():
        return False
    sent = _trees_of_worker(forest, workers) * (workers - 1)
    return _workers.are_worth(sent * _TREE)


def _trees_of_worker(forest: Any, workers: int) -> int:
    return int(forest.n_estimators - _HEAD_START) // workers


def _grow_in_parts(forest: Any, X: Any, y: Any, workers: int) -> None:
    """This process takes the place of one worker."""
    sizes = [_trees_of_worker(forest, workers)] * (workers - 1)
    seeds = check_random_state(forest.random_state)
    own, *others = (_part(forest, it, seeds) for it in [forest.n_estimators - sum(sizes), *sizes])
    trees_of = _workers.packed(partial(_trees_of, X, y), X)
    parallel = Parallel(workers, return_as="generator")
    outcomes = parallel(delayed(trees_of)(it) for it in others)
    with _workers.stopped_on_error(outcomes):
        own.fit(X, y)
        _workers.wait_for(parallel, len(others))
    for trees in outcomes:
        own.estimators_ += trees
    own.n_estimators, own.random_state = forest.n_estimators, forest.random_state
    vars(forest).update(vars(own))


def _part(forest: Any, size: int, seeds: np.random.RandomState) -> Any:
    """A forest of the next `size` trees. Their seeds are skipped as `warm_start` skips them."""
    part = copy.copy(forest)
    part.n_estimators, part.random_state = size, copy.deepcopy(seeds)
    seeds.randint(np.iinfo(np.int32).max, size=size)
    return part


def _trees_of(X: Any, y: Any, part: Any) -> Any:
    return part.fit(X, y).estimators_
