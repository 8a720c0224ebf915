"""A workload, as the Rust side wrote it, in scikit-learn's terms."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn import model_selection as selection
from sklearn.compose import make_column_transformer
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest, f_classif, f_regression
from sklearn.linear_model import ElasticNet, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR

MODELS: dict[str, Callable[[], Any]] = {
    "ridge": Ridge,
    "enet": ElasticNet,
    "logistic": LogisticRegression,
    # The pipeline has standardised the columns already.
    "pls": partial(PLSRegression, scale=False),
    # Of the two solvers that can shrink, this is the faster.
    "lda": partial(LinearDiscriminantAnalysis, solver="lsqr"),
    "knn": KNeighborsClassifier,
    "svc": SVC,
    "svr": SVR,
}
PARAMS = {
    "alpha": "model__alpha",
    "l1_ratio": "model__l1_ratio",
    "c": "model__C",
    "gamma": "model__gamma",
    "epsilon": "model__epsilon",
    "components": "model__n_components",
    "shrinkage": "model__shrinkage",
    "k": "model__n_neighbors",
    "weights": "model__weights",
    "distance": "model__metric",
    "select.k": "select__k",
    "pca.components": "pca__n_components",
}
LOSSES = {"mse": "neg_mean_squared_error", "log_loss": "neg_log_loss"}


def first_best(means: Any) -> int:
    """nestcv's rule for ties, so that rounding picks no winner."""
    return int(np.argmax(means >= means.max() - 1e-12 * abs(means.max())))


class Job:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        job = json.loads((folder / "job.json").read_text())
        self.workload = workload = job["workload"]
        if workload["cells"] == "Words":
            *places, cells = np.fromfile(folder / "entries.bin").reshape(-1, 3).T
            self.x = csr_array((cells, np.array(places, np.int32)), workload["shape"])
        else:
            self.x = np.fromfile(folder / "x.bin").reshape(job["rows"], -1)
        self.y = np.fromfile(folder / "y.bin").astype(int if workload["classes"] else float)
        self.strata = self.y if workload["classes"] else None
        if (folder / "events.bin").exists():
            self.strata = np.fromfile(folder / "events.bin").astype(bool)
            times, self.y = self.y, np.empty(job["rows"], [("event", bool), ("time", float)])
            self.y["event"], self.y["time"] = self.strata, times
        self.groups = np.arange(job["rows"]) % workload["groups"] if workload["groups"] else None
        self.scoring = LOSSES.get(workload["metric"], workload["metric"])
        self.sign = -1 if workload["metric"] in LOSSES else 1
        self.outer, self.inner = self.splitter(2, 0.2), self.splitter(1, 0.25)
        if workload["splits"] == "leave-one-out":
            self.outer = selection.LeaveOneOut()
        self.is_categorical = np.array(job["is_categorical"])
        self.candidates = [candidate["params"] for candidate in job["candidates"]]
        self.first = job["candidates"][0]
        # A grid for each candidate keeps them in nestcv's order.
        self.grid = [
            {PARAMS[name]: [value] for name, value in params.items() if name in PARAMS}
            for params in self.candidates
        ]

    def splitter(self, seed: int, share: float) -> Any:
        splits = self.workload["splits"]
        stratified = self.strata is not None and self.workload["shape"]
        if splits == "hold-out":
            kind = selection.StratifiedShuffleSplit if stratified else selection.ShuffleSplit
            return kind(1, test_size=share, random_state=seed)
        kind = selection.StratifiedKFold if stratified else selection.KFold
        kind = kind if self.groups is None else selection.GroupKFold
        folds = 5 if splits == "leave-one-out" else splits["folds"]
        return kind(folds, shuffle=True, random_state=seed)

    def our_choices(self) -> list[int]:
        """The candidate that nestcv chose in each outer fold."""
        return list(json.loads((self.folder / "choices.json").read_text()))

    def pipeline(self, model: Any = None, cache: str | None = None) -> Pipeline:
        steps = []
        is_sparse = self.workload["levels"] > 0
        if is_sparse:
            last = (OneHotEncoder(handle_unknown="ignore"), [self.x.shape[1] - 1])
            encoder = make_column_transformer(last, remainder="passthrough", sparse_threshold=1)
            steps.append(("encode", encoder))
        optional = {
            # Centring would fill in the zeros, and an intercept makes up for it.
            "standardize": StandardScaler(with_mean=not is_sparse),
            "select": SelectKBest(f_classif if self.workload["classes"] else f_regression),
            "pca": PCA(random_state=0),
        }
        steps += [(name, optional[name]) for name in self.first["steps"] if name in optional]
        return Pipeline([*steps, ("model", model or MODELS[self.first["model"]]())], memory=cache)

    def values(self, param: str) -> Any:
        return np.array([candidate[PARAMS[param]][0] for candidate in self.grid], dtype=float)
