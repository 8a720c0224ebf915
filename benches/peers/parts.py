"""Times single features: parts.py PROGRAM.

Prints three tables of seconds: the program's work with files at a tenth of the size and at the
full size, and the counterparts in scikit-learn and pandas of those and of `src/parts.rs`.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn import model_selection as selection
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from timing import timed

ROWS = 1_000_000
Parts = dict[str, Callable[[], Any]]
rng = np.random.default_rng(0)


def splitters(x: Any, y: Any) -> Parts:
    def split(splitter: Any, groups: Any = None, rows: int = ROWS) -> Callable[[], Any]:
        return lambda: list(splitter.split(x[:rows], y[:rows], groups))

    groups, shuffled = np.arange(ROWS) // 10, {"shuffle": True, "random_state": 0}
    parts = {
        "KFold": split(selection.KFold(**shuffled)),
        "StratifiedKFold": split(selection.StratifiedKFold(**shuffled)),
        "GroupKFold": split(selection.GroupKFold(**shuffled), groups),
        "StratifiedGroupKFold": split(selection.StratifiedGroupKFold(**shuffled), groups),
        "LeaveOneGroupOut": split(selection.LeaveOneGroupOut(), np.arange(ROWS) % 20),
        "LeaveOneOut": split(selection.LeaveOneOut(), rows=ROWS // 500),
        "ShuffleSplit": split(selection.ShuffleSplit(5, test_size=0.2)),
        "HoldOut": split(selection.StratifiedShuffleSplit(1, test_size=0.2)),
        "Forward": split(selection.TimeSeriesSplit(5)),
    }
    return {f"splitter {name}": part for name, part in parts.items()}


def scores(x: Any, y: Any) -> Parts:
    chance = 1 / (1 + np.exp(x[:, 0]))
    of_labels, of_chances = (y, (chance > 0.5).astype(int)), (y, chance)
    of_values = (x[:, 0].copy(), x[:, 1].copy())
    parts = {
        "accuracy": partial(metrics.accuracy_score, *of_labels),
        "balanced_accuracy": partial(metrics.balanced_accuracy_score, *of_labels),
        "f1": partial(metrics.f1_score, *of_labels),
        "precision": partial(metrics.precision_score, *of_labels),
        "recall": partial(metrics.recall_score, *of_labels),
        "specificity": partial(metrics.recall_score, *of_labels, pos_label=0),
        "mcc": partial(metrics.matthews_corrcoef, *of_labels),
        "roc_auc": partial(metrics.roc_auc_score, *of_chances),
        "average_precision": partial(metrics.average_precision_score, *of_chances),
        "log_loss": partial(metrics.log_loss, *of_chances),
        "brier": partial(metrics.brier_score_loss, *of_chances),
        "mse": partial(metrics.mean_squared_error, *of_values),
        "rmse": partial(metrics.root_mean_squared_error, *of_values),
        "mae": partial(metrics.mean_absolute_error, *of_values),
        "r2": partial(metrics.r2_score, *of_values),
    }
    return {f"metric {name}": part for name, part in parts.items()}


def steps_and_tests(x: Any, y: Any) -> Parts:
    gaps, few = np.where(x > 2, np.nan, x), x[: ROWS // 100]
    levels = np.arange(len(few))[:, None] % 5000
    search = selection.GridSearchCV(Ridge(), {"alpha": [1, 100]})
    test = partial(selection.permutation_test_score, n_permutations=19, n_jobs=-1)
    return {
        "step standardize": partial(StandardScaler().fit_transform, x),
        "step impute mean": partial(SimpleImputer().fit_transform, gaps),
        "step impute median": partial(SimpleImputer(strategy="median").fit_transform, gaps),
        "step one-hot": partial(OneHotEncoder(sparse_output=False).fit_transform, levels),
        "step select": partial(SelectKBest(k=5).fit_transform, x, y),
        "step pca": partial(PCA(5).fit_transform, x),
        "permutation test": partial(test, search, few, few[:, 0]),
    }


def files(program: str, folder: Path, rows: int) -> tuple[Parts, Parts]:
    """The program's parts, and their counterparts. A million rows make a CSV file of 200 MB."""
    frame = pd.DataFrame(rng.normal(size=(rows, 21)).round(6)).add_prefix("x")
    csv, parquet, run = (folder / f"{rows}.{kind}" for kind in ("csv", "parquet", "run"))
    frame.to_csv(csv, index=False)
    frame.to_parquet(parquet)
    job = ["--target=x0", "--model=ridge alpha=1,100", "--split=holdout"]

    def command(*words: str | Path) -> Callable[[], Any]:
        return partial(subprocess.run, [program, *words], check=True, capture_output=True)

    def predict() -> None:
        pd.Series(model.predict(pd.read_csv(csv)), name="prediction").to_csv(index=False)

    model = Ridge().fit(frame[:100], frame["x0"][:100])
    ours = {
        "run and write a folder": command("run", parquet, *job, "--out", run, "--force"),
        "resume and report": command("run", parquet, *job, "--out", run),
        "predict": command("predict", run / "model.json", csv),
    }
    return ours, {"predict": predict}


def times(parts: Parts) -> dict[str, list[float]]:
    return {name: timed(part)[0] for name, part in parts.items()}


def main(program: str) -> list[dict[str, list[float]]]:
    x, y = rng.normal(size=(ROWS, 20)), rng.integers(2, size=ROWS)
    with tempfile.TemporaryDirectory() as folder:
        small, _ = files(program, Path(folder), ROWS // 10)
        large, theirs = files(program, Path(folder), ROWS)
        theirs |= splitters(x, y) | scores(x, y) | steps_and_tests(x, y)
        return [times(small), times(large), times(theirs)]


if __name__ == "__main__":
    print(json.dumps(main(sys.argv[1])))
