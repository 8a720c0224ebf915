"""Replacements for scikit-learn's `GridSearchCV` and `RandomizedSearchCV`."""

from dataclasses import replace
from time import perf_counter
from typing import Any, ClassVar, Self

import numpy as np
from sklearn import get_config
from sklearn import model_selection as sk
from sklearn.metrics import check_scoring
from sklearn.utils import indexable

from ._candidates import candidates_of, sampled
from ._cross_validate import Job, cross_validate
from ._cv_results import chosen_by, cv_results, ranks
from ._data import NotNative, check_indexes, refusal
from ._routing import Routed, route
from ._search_design import Design, target_of
from ._settings import Settings
from ._stages import configured
from ._translate import PathName

#: The base of both of scikit-learn's searches, which has no public name.
_Base: Any = sk.GridSearchCV.__base__


class _Search(_Base):
    """What the two searches share, which is all but their candidates."""

    #: scikit-learn's class of the same name.
    _original: ClassVar[Any]
    #: A search that was pickled before there was a choice has no value of its own.
    native: bool = True
    path_: PathName
    path_reason_: str | None

    def _candidates(self) -> list[dict[str, Any]]:
        raise NotImplementedError

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Runs the search. `groups` go to the splitter, and other `params` to the estimator."""
        before = dict(vars(self))
        try:
            self._fit(X, y, params)
        except BaseException:
            # A search that failed must not look fitted.
            for name in vars(self).keys() - before.keys():
                delattr(self, name)
            self.__dict__.update(before)
            raise
        return self

    def _fit(self, X: Any, y: Any, params: dict[str, Any]) -> None:
        # scikit-learn has no public way to check an estimator's settings.
        self._validate_params()
        if not isinstance(self.native, bool | np.bool_):
            raise refusal("invalid-setting", f"native is {self.native!r}", "use True or False")
        scorers = self._read_scoring()
        check_indexes(**{"X": X, "y": y} | params)
        X, y = indexable(X, y)
        routed = route(self, params)
        reason = self._why_own_loop()
        # With no seed, candidates and splits draw on one generator, in this order.
        candidates = [] if reason else self._candidates()
        target = target_of(self.estimator, candidates, y, scorers)
        design = Design(self, X, y, target, scorers, routed.split)
        self.n_splits_ = design.get_n_splits(X, y, **routed.split)
        if not design.splits or len(design.splits) != self.n_splits_:
            # scikit-learn has the error for this.
            reason = "the splitter does not give the splits that it promises"

        if reason:
            self._fit_in_own_loop(X, y, params, design, routed)
            self.path_, self.path_reason_ = "python", reason
        else:
            self._fit_sharing_work(self._job(X, y, scorers, design, routed), candidates, design)
        # This comes after the refit, whose own error says more when the data is at fault.
        if np.isnan(getattr(self, "best_score_", 0)):
            remedy = "use a scorer that is defined on every fold, or fewer folds"
            raise refusal("undefined-score", "no candidate has a score in every fold", remedy)

    def _read_scoring(self) -> dict[str, Any]:
        """Sets `scorer_`, and gives the scorers as the user named them, by their keys."""
        scorer = self.scoring
        if not callable(scorer):
            scorer = check_scoring(self.estimator, scorer)
        self.multimetric_ = isinstance(self.scoring, list | tuple | dict)
        if not self.multimetric_:
            self.scorer_ = scorer
            return {"score": self.scoring}
        is_named = isinstance(self.scoring, dict)
        given = dict(self.scoring) if is_named else {name: name for name in self.scoring}
        self._check_refit_among(list(given))
        self.scorer_ = {key: check_scoring(self.estimator, it) for key, it in given.items()}
        return given

    def _check_refit_among(self, keys: list[str]) -> None:
        if self.refit is False or callable(self.refit) or self.refit in keys:
            return
        problem = (
            "For multi-metric scoring, the parameter refit must be set to a scorer key or a "
            f"callable to refit, but it is {self.refit!r}"
        )
        remedy = f"use one of {keys}, or False for no refit"
        raise refusal("invalid-setting", problem, remedy)

    def _why_own_loop(self) -> str | None:
        """What this search has that only scikit-learn's own loop knows how to honour."""
        if type(self)._run_search is not self._original._run_search:
            return "the search has a loop of its own"
        if getattr(self, "_skl_callbacks", None):
            return "the search has callbacks"
        if get_config()["array_api_dispatch"]:
            return "array API dispatch is on"
        try:
            given = Settings(self, kind=self._original)
            given.allow("param_grid", "param_distributions", "n_iter", "random_state")
            given.allow("estimator", "scoring", "refit", "cv", "error_score")
            given.allow("return_train_score", "n_jobs", "pre_dispatch", "verbose")
            given.finish()
        except NotNative as why:
            return str(why)
        return None

    def _job(self, X: Any, y: Any, scorers: dict[str, Any], design: Design, routed: Routed) -> Job:
        return Job(
            estimator=self.estimator,
            X=X,
            y=y,
            target=design.target,
            scorers=scorers,
            metrics=design.metrics,
            fit_params=routed.fit,
            score_params=routed.score,
            train_scores=bool(self.return_train_score),
            error_score=self.error_score,
            n_jobs=self.n_jobs,
            pre_dispatch=self.pre_dispatch,
            verbose=self.verbose,
            native=bool(self.native),
            refit_key=self._refit_key(),
        )

    def _refit_key(self) -> str | None:
        if callable(self.refit) or not self.refit:
            return None
        return str(self.refit) if self.multimetric_ else "score"

    def _fit_sharing_work(self, job: Job, candidates: list[dict[str, Any]], design: Design) -> None:
        if job.native and design.trains_on_one_class():
            # Some estimators refuse this and some do not.
            reason = "the training rows of a split are all of one class"
        else:
            try:
                self._score_and_refit(job, candidates, design)
                return
            except NotNative as why:
                reason = str(why)
        self._score_and_refit(replace(job, native=False), candidates, design)
        self.path_reason_ = reason

    def _score_and_refit(self, job: Job, candidates: list[dict[str, Any]], design: Design) -> None:
        scores = cross_validate(job, candidates, design.splits)
        self.path_, self.path_reason_ = scores.path, scores.reason
        if scores.gave_dict:
            self.multimetric_ = True
            self._check_refit_among(list(scores.test))
        self.cv_results_ = cv_results(candidates, scores)
        self._choose()
        if self.refit:
            start = perf_counter()
            self.best_estimator_ = scores.refit(self.best_index_)
            self.refit_time_ = perf_counter() - start
            if hasattr(self.best_estimator_, "feature_names_in_"):
                self.feature_names_in_ = self.best_estimator_.feature_names_in_

    def _choose(self) -> None:
        """Sets the attributes of the winner, if the search is to have one."""
        results = self.cv_results_
        if callable(self.refit):
            self.best_index_ = chosen_by(self.refit, results)
        elif self.refit or not self.multimetric_:
            key = self.refit if self.multimetric_ else "score"
            self.best_index_ = results[f"rank_test_{key}"].argmin()
            self.best_score_ = results[f"mean_test_{key}"][self.best_index_]
        else:
            return
        self.best_params_ = results["params"][self.best_index_]

    def _fit_in_own_loop(
        self, X: Any, y: Any, params: dict[str, Any], design: Design, routed: Routed
    ) -> None:
        """Runs scikit-learn's `fit` on the checked splits, and then applies the rule for ties."""
        cv, self.cv = self.cv, design  # type: ignore[has-type]
        try:
            super().fit(X, y, **params)
        finally:
            self.cv = cv
        results, theirs = self.cv_results_, getattr(self, "best_index_", None)
        for key in [key for key in results if key.startswith("rank_test_")]:
            results[key] = ranks(results[key.replace("rank", "mean", 1)])
        self._choose()
        if self.refit and self.best_index_ != theirs:
            self.best_estimator_ = configured(self.estimator, self.best_params_)
            self.best_estimator_.fit(X, y, **routed.fit)


class GridSearchCV(_Search, sk.GridSearchCV):
    """scikit-learn's `GridSearchCV`, with its arguments and attributes, and much less work.

    Candidates share their steps, and run natively where they can. Splits that leak or leave a
    score undefined are refused, and mean scores within 1e-12 of each other are tied.

    Parameters
    ----------
    native : bool, default=True
        False keeps the whole search on your own objects. The others are scikit-learn's.

    Attributes
    ----------
    path_ : "native", "mixed" or "python"
        Whether all, some or none of the steps and learners ran natively.
    path_reason_ : str or None
        Why not all of them did.
    """

    _original = sk.GridSearchCV

    def __init__(
        self,
        estimator: Any,
        param_grid: Any,
        *,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: Any = True,
        cv: Any = None,
        verbose: int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        error_score: float | str = np.nan,
        return_train_score: bool = False,
        native: bool = True,
    ) -> None:
        super().__init__(
            estimator,
            param_grid,
            scoring=scoring,
            n_jobs=n_jobs,
            refit=refit,
            cv=cv,
            verbose=verbose,
            pre_dispatch=pre_dispatch,
            error_score=error_score,
            return_train_score=return_train_score,
        )
        self.native = native

    def _candidates(self) -> list[dict[str, Any]]:
        return candidates_of(self.param_grid)


class RandomizedSearchCV(_Search, sk.RandomizedSearchCV):
    """scikit-learn's `RandomizedSearchCV`, with the same candidates for the same seed.

    It runs as `nestcv.GridSearchCV` does, and has its `native`, `path_` and `path_reason_`.
    """

    _original = sk.RandomizedSearchCV

    def __init__(
        self,
        estimator: Any,
        param_distributions: Any,
        *,
        n_iter: int = 10,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: Any = True,
        cv: Any = None,
        verbose: int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        random_state: Any = None,
        error_score: float | str = np.nan,
        return_train_score: bool = False,
        native: bool = True,
    ) -> None:
        super().__init__(
            estimator,
            param_distributions,
            n_iter=n_iter,
            scoring=scoring,
            n_jobs=n_jobs,
            refit=refit,
            cv=cv,
            verbose=verbose,
            pre_dispatch=pre_dispatch,
            random_state=random_state,
            error_score=error_score,
            return_train_score=return_train_score,
        )
        self.native = native

    def _candidates(self) -> list[dict[str, Any]]:
        return sampled(self.param_distributions, self.n_iter, self.random_state)
