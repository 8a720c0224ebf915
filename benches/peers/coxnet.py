"""Times scikit-survival's Coxnet on one workload: coxnet.py FOLDER. Prints JSON.

Each fit is one path, and all its penalties are scored at once in NumPy. A grid search, which the
package's guide uses, would fit a path for every penalty.
"""

import json
import sys
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from job import Job, first_best
from joblib import Parallel, cpu_count, delayed
from sksurv.linear_model import CoxnetSurvivalAnalysis
from timing import peak_megabytes, start_workers, timed, trial

# The training rows, the test rows, and the last penalty of the path.
Fit = tuple[Any, Any, int]


def largest_alpha(x: Any, y: Any) -> float:
    """The weakest penalty that zeroes every coefficient."""
    latest_first = np.argsort(-y["time"])
    events = y["event"][latest_first]
    hazards = events / np.arange(1, len(y) + 1)
    residuals = np.empty(len(y))
    residuals[latest_first] = events - hazards[::-1].cumsum()[::-1]
    return float(np.abs(residuals @ x).max() / len(y))


def gains(x: Any, y: Any, train: Any, test: Any, alphas: Any, **settings: float) -> Any:
    """Each penalty's gain in log partial likelihood per event. No two times are equal."""
    fit = x[train]
    mean, deviation = fit.mean(axis=0), fit.std(axis=0)
    fit -= mean
    fit /= deviation
    # Coxnet gives up after six penalties that leave no coefficient, so it gets only the last such.
    first = max(int((np.asarray(alphas) >= largest_alpha(fit, y[train])).sum()) - 1, 0)
    model = CoxnetSurvivalAnalysis(alphas=alphas[first:], l1_ratio=1.0, copy_X=False, **settings)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "all coefficients are zero")
        model.fit(fit, y[train])
    # The path ends early once the fit has stopped improving, and its last model then stands.
    coefficients = model.coef_[
        :, np.clip(np.arange(len(alphas)) - first, 0, len(model.alphas_) - 1)
    ]
    test = test[np.argsort(-y["time"][test])]
    scores = (x[test] - mean) / deviation @ coefficients
    mean_hazards = np.exp(scores).cumsum(axis=0) / np.arange(1, len(test) + 1)[:, None]
    return (scores - np.log(mean_hazards))[y["event"][test]].mean(axis=0)


def paths(job: Job, fits: list[Fit], workers: int, **settings: float) -> list[Any]:
    alphas, task = job.values("alpha"), delayed(partial(gains, **settings))
    tasks = (task(job.x, job.y, train, test, alphas[: last + 1]) for train, test, last in fits)
    return list(Parallel(workers)(tasks))


def inner_fits(job: Job, folds: Any) -> list[Fit]:
    fits = []
    for fold in folds:
        rows = np.array(fold["outer"]["train"])
        for split in fold["inner"]:
            fits.append((rows[split["train"]], rows[split["test"]], len(job.candidates) - 1))
    return fits


def outer_scores(job: Job, folds: Any, chosen: Any, workers: int, **settings: float) -> Any:
    fits = [
        (np.array(fold["outer"]["train"]), np.array(fold["outer"]["test"]), choice)
        for fold, choice in zip(folds, chosen, strict=True)
    ]
    return [path[-1] for path in paths(job, fits, workers, **settings)]


def nested(job: Job, folds: Any, workers: int, **settings: float) -> dict[str, Any]:
    inner = paths(job, inner_fits(job, folds), workers, **settings)
    means = np.reshape(inner, (len(folds), -1, len(job.candidates))).mean(axis=1)
    chosen = [first_best(mean) for mean in means]
    scores = outer_scores(job, folds, chosen, workers, **settings)
    return {"scores": scores, "chosen": chosen, "inner": means.tolist()}


def main(folder: Path) -> dict[str, Any]:
    job, folds = Job(folder), json.loads((folder / "folds.json").read_text())
    start_workers("sksurv.linear_model")
    sample = inner_fits(job, folds)[: 2 * cpu_count()]
    workers = min((1, -1), key=lambda workers: trial(partial(paths, job, sample, workers)))
    times, _ = timed(partial(nested, job, folds, workers))
    outcome = {"times": times, "peak_megabytes": peak_megabytes()}
    # The time is that of the default tolerance, which on wide tables stops short of the optimum.
    answers = nested(job, folds, -1, tol=1e-12)
    if answers["chosen"] != job.our_choices():
        scores = outer_scores(job, folds, job.our_choices(), -1, tol=1e-12)
        answers["scores_of_our_choices"] = scores
    return outcome | answers


if __name__ == "__main__":
    print(json.dumps(main(Path(sys.argv[1]))))
