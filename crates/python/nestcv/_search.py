"""A replacement for scikit-learn's `GridSearchCV`."""

import warnings
from contextlib import suppress
from numbers import Integral
from time import perf_counter
from typing import Any, Literal, Self

import numpy as np
from sklearn import get_config
from sklearn import model_selection as sk
from sklearn.base import is_classifier, is_regressor
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning
from sklearn.utils import indexable
from sklearn.utils.validation import _num_samples

from . import _native
from ._data import NotNative, Split, Table, Target, check_indexes, group_ranks, refusal
from ._model import NativeModel
from ._parallel import threads
from ._scoring import Metric, metric
from ._settings import Settings
from ._splitting import as_positions, check_predefined
from ._translate import candidates_of, translate


class GridSearchCV(sk.GridSearchCV):
    """scikit-learn's `GridSearchCV`, with its arguments and attributes, run natively if it can be.

    On either path, splits that leak or leave a score undefined are refused, and mean scores within
    1e-12 of each other are tied. By default a native search uses all cores.

    Attributes
    ----------
    path_ : "native" or "python"
        Which path ran.
    path_reason_ : str or None
        Why the native one did not.
    """

    path_: Literal["native", "python"]
    path_reason_: str | None

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Searches the grid. `groups` go to the splitter, and other `params` to the estimator."""
        self._validate_params()
        scorers, refit_metric = self._get_scorers()
        grid = candidates_of(self.param_grid)
        check_indexes(**{"X": X, "y": y} | params)
        X, y = indexable(X, y)
        split_params = {"groups": params.get("groups")}
        if get_config()["enable_metadata_routing"]:
            split_params = self._get_routed_params_for_fit(params).splitter.split
        groups = group_ranks(split_params.get("groups"))
        splits = self._splits(X, y, split_params)
        target = self._target(y)
        metrics = self._metrics(target, splits) if target else {}
        native = [metric.name for metric in metrics.values() if metric.score is None]
        _native.check_design(_num_samples(X), groups, splits, target, native)
        try:
            if given := [name for name in params if name != "groups" and params[name] is not None]:
                raise NotNative(f"fit was given {given[0]}")
            if target is None:
                raise NotNative("the job is neither classification nor regression of one target")
            self._fit_natively(X, y, target, grid, splits, metrics, refit_metric)
            self.scorer_ = getattr(scorers, "_scorers", scorers)
            self.path_, self.path_reason_ = "native", None
            return self
        except NotNative as why:
            self.path_, self.path_reason_ = "python", str(why)
        self._checked_splits = splits
        super().fit(X, y, **params)
        del self._checked_splits, self._checked_cv_orig
        # This comes after the refit, whose own error says more when the data is at fault.
        if np.isnan(getattr(self, "best_score_", 0)):
            for name in [name for name in vars(self) if name.endswith("_")]:
                delattr(self, name)
            remedy = "use a scorer that is defined on every fold, or fewer folds"
            raise refusal("undefined-score", "no candidate has a score in every fold", remedy)
        return self

    def _splits(self, X: Any, y: Any, split_params: dict[str, Any]) -> list[Split]:
        check_predefined(self.cv, _num_samples(X))
        cv = sk.check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        if split_params.get("groups") is not None and isinstance(self.cv, Integral | None):
            grouped = sk.StratifiedGroupKFold if type(cv) is sk.StratifiedKFold else sk.GroupKFold
            cv = grouped(cv.n_splits)
        return as_positions(cv.split(X, y, **split_params), _num_samples(X))

    def _target(self, y: Any) -> Target | None:
        as_classes = is_classifier(self.estimator)
        with suppress(TypeError, ValueError):
            values = np.asarray(y)
            is_plain = as_classes or (is_regressor(self.estimator) and values.dtype.kind in "biuf")
            if is_plain and values.ndim == 1:
                target = Target.read(y, as_classes=as_classes)
                # The scorers that run natively, such as "f1", are about the label 1.
                labels = [] if target.classes is None else target.classes.tolist()
                return target.with_positive(labels.index(1) if 1 in labels else None)
        return None

    def _scorer_names(self) -> dict[str, Any]:
        if isinstance(self.scoring, list | tuple):
            return {name: name for name in self.scoring}
        return self.scoring if isinstance(self.scoring, dict) else {"score": self.scoring}

    def _metrics(self, target: Target, splits: list[Split]) -> dict[str, Metric]:
        """The scorers that have names, by their keys in `cv_results_`."""
        if self.scoring is not None:
            names = self._scorer_names().items()
            return {key: metric(name, target) for key, name in names if isinstance(name, str)}
        if target.classes is not None:
            return {"score": metric("accuracy", target)}
        # `estimator.score` has a convention for an exactly constant target, which R² itself lacks.
        varies = all(len(test) and np.var(target.answers[test]) > 0 for _, test in splits)
        return {"score": metric("r2", target)} if varies else {}

    def _fit_natively(
        self,
        X: Any,
        y: Any,
        target: Target,
        grid: list[dict[str, Any]],
        splits: list[Split],
        metrics: dict[str, Metric],
        refit_metric: Any,
    ) -> None:
        if metrics.keys() != self._scorer_names().keys():
            is_default = self.scoring is None
            raise NotNative("a fold's target is constant" if is_default else "a scorer is callable")
        self._check_own_settings()
        is_altered = type(self)._run_search is not sk.GridSearchCV._run_search
        if is_altered or getattr(self, "_skl_callbacks", None):
            raise NotNative("the search has callbacks or a loop of its own")
        table = Table.of_numbers(X, target)
        candidates = translate(self.estimator, grid, table, list(metrics.values()))
        pool = threads(self.n_jobs)
        try:
            search = _native.Search(table, candidates, pool)
        except _native.Error as error:
            raise NotNative(str(error)) from None

        self.n_splits_ = len(splits)
        self.multimetric_ = isinstance(self.scoring, list | tuple | dict)
        fits = self._native_fits(search, grid, splits, metrics)
        self.cv_results_ = results = self._format_results(grid, len(splits), fits)
        if self.refit or not self.multimetric_:
            self.best_index_ = best = self._select_best_index(self.refit, refit_metric, results)
            self.best_params_ = grid[best]
            if not callable(self.refit):
                self.best_score_ = results[f"mean_test_{refit_metric}"][best]
        if self.refit:
            start = perf_counter()
            model = NativeModel(search.fit(best), table, (self.estimator, grid[best]))
            try:
                self.best_estimator_ = model.to_sklearn(X, y)
            except _native.Error as error:
                raise NotNative(str(error).partition(";")[0]) from None
            self.refit_time_ = perf_counter() - start
            if hasattr(self.best_estimator_, "feature_names_in_"):
                self.feature_names_in_ = self.best_estimator_.feature_names_in_

    def _check_own_settings(self) -> None:
        """Raises `NotNative` if scikit-learn's search has a setting that this one does not know."""
        given = Settings(self, kind=sk.GridSearchCV)
        given.allow("estimator", "param_grid", "scoring", "refit", "cv", "error_score")
        given.allow("return_train_score", "n_jobs", "pre_dispatch", "verbose")
        given.finish()

    def _native_fits(
        self,
        search: _native.Search,
        grid: list[dict[str, Any]],
        splits: list[Split],
        metrics: dict[str, Metric],
    ) -> list[dict[str, Any]]:
        """What scikit-learn records of each fit, candidate by candidate."""
        count = len(grid) * len(splits)
        if self.verbose:
            sizes = f"{len(splits)} folds for each of {len(grid)} candidates"
            print(f"Fitting {sizes}, totalling {count} fits")
        start = perf_counter()
        by_metric = search.trials(splits, list(metrics.values()), bool(self.return_train_score))
        # Candidates share their work, so each is given an equal part of the time.
        fit_time = (perf_counter() - start) / count
        self._report_trouble(grid, by_metric)

        fits = []
        for candidate, params in enumerate(grid):
            test, train = {}, {}
            for (key, spec), trials in zip(metrics.items(), by_metric, strict=True):
                test[key] = self._signed(trials[candidate].test_scores, spec)
                train[key] = self._signed(trials[candidate].train_scores, spec)
            for fold in range(len(splits)):
                fit: dict[str, Any] = {"fit_time": fit_time, "score_time": 0.0}
                fit["test_scores"] = {key: test[key][fold] for key in metrics}
                if self.return_train_score:
                    fit["train_scores"] = {key: train[key][fold] for key in metrics}
                fits.append(fit)
                if self.verbose > 1:
                    shown = ", ".join(f"{key}={test[key][fold]:.3f}" for key in metrics)
                    print(f"[CV {fold + 1}/{len(splits)}] END {params}; {shown}")
        return fits

    def _signed(self, scores: list[float | None], spec: Metric) -> list[float]:
        missing = np.nan if self.error_score == "raise" else self.error_score
        return [missing if score is None else spec.sign * score for score in scores]

    def _report_trouble(
        self, grid: list[dict[str, Any]], by_metric: list[list[_native.Trial]]
    ) -> None:
        for trials in by_metric:
            failed = [index for index, trial in enumerate(trials) if trial.failure]
            if not failed:
                continue
            problem = f"{len(failed)} of {len(grid)} candidates failed, such as {grid[failed[0]]}"
            why = str(trials[failed[0]].failure)
            if self.error_score == "raise" or len(failed) == len(grid):
                raise refusal("fit-failed", problem, why)
            warnings.warn(f"{problem}; {why}", FitFailedWarning, stacklevel=5)
        stopped = [grid[index] for index, trial in enumerate(by_metric[0]) if not trial.converged]
        if stopped:
            message = f"{len(stopped)} candidates did not converge, such as {stopped[0]}"
            warnings.warn(message, ConvergenceWarning, stacklevel=5)

    # scikit-learn's own `fit` calls the methods below.

    def _check_input_parameters(self, X: Any, y: Any, split_params: Any) -> None:
        self._checked_cv_orig = sk.check_cv(self._checked_splits)

    def _format_results(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        results: dict[str, Any] = super()._format_results(*args, **kwargs)
        for key in [key for key in results if key.startswith("rank_test_")]:
            means = results[key.replace("rank", "mean", 1)]
            results[key] = np.array(_native.rank(means.tolist()), np.int32)
        return results
