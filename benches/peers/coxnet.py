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
from joblib import Parallel, delayed
from sksurv.linear_model import CoxnetSurvivalAnalysis
from timing import fastest, peak_megabytes


def gains(x: Any, y: Any, train: Any, test: Any, alphas: Any, **settings: float) -> Any:
    """Each penalty's gain in log partial likelihood per event. No two times are equal."""
    fit = x[train]
    mean, deviation = fit.mean(axis=0), fit.std(axis=0)
    fit -= mean
    fit /= deviation
    model = CoxnetSurvivalAnalysis(alphas=alphas, l1_ratio=1.0, copy_X=False, **settings)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "all coefficients are zero")
        model.fit(fit, y[train])
    # The path ends early once the fit has stopped improving, and its last model then stands.
    coefficients = model.coef_[:, np.minimum(np.arange(len(alphas)), len(model.alphas_) - 1)]
    test = test[np.argsort(-y["time"][test])]
    scores = (x[test] - mean) / deviation @ coefficients
    mean_hazards = np.exp(scores).cumsum(axis=0) / np.arange(1, len(test) + 1)[:, None]
    return (scores - np.log(mean_hazards))[y["event"][test]].mean(axis=0)


def nested(job: Job, folds: Any, workers: int, **settings: float) -> dict[str, Any]:
    alphas, task = job.values("alpha"), delayed(partial(gains, **settings))
    outer = [(np.array(fold["outer"]["train"]), np.array(fold["outer"]["test"])) for fold in folds]
    with Parallel(workers) as parallel:
        inner = parallel(
            task(job.x, job.y, rows[split["train"]], rows[split["test"]], alphas)
            for (rows, _), fold in zip(outer, folds, strict=True)
            for split in fold["inner"]
        )
        means = np.reshape(inner, (len(folds), -1, len(alphas))).mean(axis=1)
        chosen = [first_best(mean) for mean in means]
        refits = parallel(
            task(job.x, job.y, train, test, alphas[: best + 1])
            for (train, test), best in zip(outer, chosen, strict=True)
        )
    return {"scores": [path[-1] for path in refits], "chosen": chosen, "inner": means.tolist()}


def main(folder: Path) -> dict[str, Any]:
    job, folds = Job(folder), json.loads((folder / "folds.json").read_text())
    # Start the workers, and let each import what it needs.
    Parallel(-1)(delayed(exec)("import sksurv.linear_model") for _ in range(8))
    seconds = min(fastest(partial(nested, job, folds, workers))[0] for workers in (1, -1))
    peak = peak_megabytes()
    # The time is that of the default tolerance, which on wide tables stops short of the optimum.
    return {**nested(job, folds, -1, tol=1e-12), "seconds": seconds, "peak_megabytes": peak}


if __name__ == "__main__":
    print(json.dumps(main(Path(sys.argv[1]))))
