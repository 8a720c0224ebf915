"""Scores each candidate of a search in each split, as scikit-learn's own loop would."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn import get_config
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning

from . import _native
from ._blas import one_blas_thread_if_small
from ._data import Array, NotNative, Split, Table, Target
from ._model import NativeModel
from ._outputs import Needs
from ._parallel import Cores, threads
from ._refit import Refit, shared_steps
from ._rows import params_of, rows_of
from ._scorecard import Scorecard, Scorer
from ._scoring import Metric
from ._stages import Candidate, taken_apart
from ._tasks import Tasks
from ._training import Training
from ._translate import Trace, Translator, veto
from ._twins import TREES, Facts
from ._twins.precision import check_precision
from ._twins.sparse import check_sparse
from ._work import Fold, Work, without_rows

#: The frames between a warning here and the user's call of `fit`.
_TO_CALLER = 7


@dataclass(frozen=True)
class Job:
    """A search, but for its candidates and its splits."""

    estimator: Any
    X: Any
    y: Any
    #: Absent unless `y` is one class or number for each row.
    target: Target | None
    #: By their keys: a name, a callable, or None for the estimator's `score`. A lone callable that
    #: returns a dictionary gives its own keys.
    scorers: dict[str, Any]
    #: What is known of the scorers. One that is not here is given the whole fitted estimator.
    metrics: dict[str, Metric]
    #: For all the rows, as the estimator's `fit` takes them and as each key's scorer does.
    fit_params: dict[str, Any]
    score_params: dict[str, dict[str, Any]]
    train_scores: bool
    error_score: Any
    n_jobs: int | None
    pre_dispatch: int | str
    verbose: int
    native: bool
    #: The key of the score whose winner will be fitted on all rows, if one is known to be.
    refit_key: str | None


def cross_validate(job: Job, grid: list[dict[str, Any]], splits: list[Split]) -> "Scores":
    """Fits and scores every candidate in every split, and warns of those that failed."""
    if job.verbose:
        sizes = f"{len(splits)} folds for each of {len(grid)} candidates"
        print(f"Fitting {sizes}, totalling {len(grid) * len(splits)} fits")
    search = _Search(job, grid, splits)
    cards = []
    for card in search.scorecards():
        cards.append(card)
        if job.verbose > 1:
            print(_progress_line(card, grid[card.candidate], len(splits), job.verbose))
    cards.sort(key=lambda card: (card.candidate, card.split))
    _report_trouble(cards, grid, job.error_score)
    return Scores(search, cards, job, shape=(len(grid), len(splits)))


class Scores:
    """Each array has a row for each candidate and a column for each split."""

    def __init__(
        self, search: "_Search", cards: list[Scorecard], job: Job, shape: tuple[int, int]
    ) -> None:
        self.refit = search.refit
        self.path, self.reason = search.trace.path, search.trace.reason
        #: Whether a callable scorer returned a dictionary.
        self.gave_dict = any(card.gave_dict for card in cards)
        keys = list(job.scorers)
        if self.gave_dict:
            keys = list(next(card for card in cards if card.gave_dict).scores[0])

        def table(key: str, which: int) -> Array:
            given = (card.scores[which] if card.scores else {} for card in cards)
            missing = np.nan if job.error_score == "raise" else job.error_score
            return np.array([it.get(key, missing) for it in given], np.float64).reshape(shape)

        self.test = {key: table(key, 0) for key in keys}
        self.train = {key: table(key, 1) for key in keys if job.train_scores}
        self.fit_time = np.reshape([card.fit_time for card in cards], shape)
        self.score_time = np.reshape([card.score_time for card in cards], shape)


class _Search:
    def __init__(self, job: Job, grid: list[dict[str, Any]], splits: list[Split]) -> None:
        self._job, self._splits = job, splits
        self._candidates = taken_apart(job.estimator, grid, job.fit_params)
        self._has_score_params = any(job.score_params.values())
        metrics = job.metrics.values()
        self._whole_estimators = (
            job.metrics.keys() != job.scorers.keys()
            or any(metric.reads_estimator for metric in metrics)
            # Routing can send a scorer's metadata through the steps too.
            or (self._has_score_params and get_config()["enable_metadata_routing"])
        )
        self._needs = frozenset(metric.needs for metric in metrics)
        self._facts = Facts.of(
            job.target,
            needs_probabilities=Needs.PROBABILITIES in self._needs,
            needs_decision_function=any(metric.needs_decision_function for metric in metrics),
            reads_margins=Needs.MARGINS in self._needs,
        )
        why = veto(job.native, job.target, self._whole_estimators)
        self._translator = Translator(self._facts, job.fit_params, why)
        self.trace = Trace()
        #: The native search and its table, if all the candidates are native from end to end.
        self._all_native: tuple[_native.Search, Table] | None = None
        self._redone: set[int] = set()
        native_threads = threads(job.n_jobs)
        self._cores = Cores(effective_n_jobs(job.n_jobs), native_threads, job.pre_dispatch)
        all_rows = Training(job.X, job.y, job.fit_params)
        self._refit = Refit(job.estimator, all_rows, self._translator, self._cores)

    def scorecards(self) -> Iterator[Scorecard]:
        with suppress(NotNative, _native.Error):
            self._all_native = self._native_search()
        # Outside that block, so that the user's own errors are not chained to that one.
        if self._all_native is None:
            yield from self._fold_by_fold(self._candidates, self._translator, self.trace)
            return
        failures: dict[int, str] = {}
        yield from self._all_folds_at_once(self._all_native[0], failures)
        self.trace.any_native = len(failures) < len(self._candidates)
        if failures:
            # The user's own objects either manage, or raise the error that the user expects.
            self._redone, trace = set(failures), Trace()
            why = next(iter(failures.values())).partition(";")[0]
            failed = [self._candidates[position] for position in failures]
            translator = Translator(self._facts, self._job.fit_params, why)
            cards = list(self._fold_by_fold(failed, translator, trace))
            if any(card.scores and card.scores[0] for card in cards):
                self.trace.add(trace)
            yield from cards

    def refit(self, position: int) -> Any:
        """The user's estimator, fitted on all rows. Raises `NotNative` if it is another model."""
        job, candidate = self._job, self._candidates[position]
        # Nothing of a native tree goes into scikit-learn's.
        is_own_fit = position in self._redone or isinstance(candidate.stages[-1].estimator, TREES)
        # A target in one column can shape the coefficients and the predictions.
        if self._all_native is not None and not is_own_fit and np.ndim(job.y) == 1:
            search, table = self._all_native
            try:
                model = NativeModel(search.fit(position), table, (job.estimator, candidate.params))
                # Threads that a PCA woke would take the cores of the next native search.
                with one_blas_thread_if_small(job.X):
                    return model.to_sklearn(job.X, job.y)
            except _native.Error as error:
                raise NotNative(str(error).partition(";")[0]) from None
        return self._refit.finish(candidate)

    def _native_search(self) -> tuple[_native.Search, Table]:
        job = self._job
        parts = self._translator.whole(self._candidates)
        if job.target is None or self._has_score_params:
            raise NotNative("only Python has what the scorers need")
        check_sparse(job.X, parts)
        table = Table.of_numbers(job.X, job.target)
        check_precision(table.cells, parts)
        return _native.Search(table, parts, self._cores.threads), table

    def _all_folds_at_once(
        self, search: _native.Search, failures: dict[int, str]
    ) -> Iterator[Scorecard]:
        """Rust then has the whole table, so the folds share their sums as well."""
        job, start = self._job, perf_counter()
        by_metric = search.trials(self._splits, list(job.metrics.values()), job.train_scores)
        fit_time = (perf_counter() - start) / len(self._candidates) / len(self._splits)
        for position, trials in enumerate(zip(*by_metric, strict=True)):
            tables = [[trial.test_scores for trial in trials]]
            if job.train_scores:
                tables.append([trial.train_scores for trial in trials])
            if any(None in scores for table in tables for scores in table):
                why = next((trial.failure for trial in trials if trial.failure), None)
                failures[position] = why or "a native score is undefined"
                continue
            for split in range(len(self._splits)):
                scores = tuple(self._signed(table, split) for table in tables)
                converged = trials[0].converged
                yield Scorecard(position, split, fit_time, scores=scores, converged=converged)

    def _signed(self, by_metric: list[list[Any]], split: int) -> dict[str, float]:
        pairs = zip(self._job.metrics.items(), by_metric, strict=True)
        return {key: metric.sign * scores[split] for (key, metric), scores in pairs}

    def _fold_by_fold(
        self, candidates: list[Candidate], translator: Translator, trace: Trace
    ) -> Iterator[Scorecard]:
        job, whole = self._job, self._whole_estimators
        work = Work(
            job.estimator,
            job.X,
            None if job.target is None else without_rows(job.target),
            translator,
            self._needs,
            whole_estimators=whole,
            records_convergence=False,
        )
        raises = job.error_score == "raise"
        scorer = Scorer(
            job.X, job.y, job.target, job.scorers, job.metrics, job.score_params, raises, job.native
        )
        folds = []
        for position, (train, test) in enumerate(self._splits):
            y, params = rows_of(job.y, train), params_of(job.fit_params, job.X, train)
            held_out = [test, train] if job.train_scores else [test]
            folds.append(Fold(position, train, y, params, held_out))
        tasks = Tasks(work, candidates, scorer, self._cores)
        cards: list[Scorecard] = []
        # A search that redoes some failures may well have a native winner.
        begins_refit = job.refit_key is not None and self._all_native is None
        for card in tasks.run(folds, partial(self._begin_refit, cards) if begins_refit else None):
            cards.append(card)
            yield card
        trace.add(tasks.trace)

    def _begin_refit(self, cards: list[Scorecard], *, may_guess: bool) -> None:
        """Fits the steps that any winner has or, as a guess, the candidate that leads so far."""
        leader = self._leader(cards) if may_guess else None
        if leader is None:
            self._refit.begin(shared_steps(self._candidates))
        elif self._translator.ending(leader).parts:
            # A learner's own fit can take far longer than its twin takes for a whole fold.
            self._refit.begin(leader.stages[:-1])
        else:
            self._refit.begin(leader.stages)

    def _leader(self, cards: list[Scorecard]) -> Candidate | None:
        """The best in the splits that are complete, if there are any."""
        key, totals = self._job.refit_key, defaultdict[int, float](float)
        counts = Counter(card.split for card in cards)
        for card in cards:
            if counts[card.split] == len(self._candidates):
                score = card.scores[0].get(str(key), np.nan) if card.scores else np.nan
                totals[card.candidate] += score
        scored = [position for position in sorted(totals) if not np.isnan(totals[position])]
        return self._candidates[max(scored, key=totals.__getitem__)] if scored else None


def _progress_line(card: Scorecard, params: dict[str, Any], splits: int, verbose: int) -> str:
    settings = ", ".join(f"{name}={params[name]}" for name in sorted(params))
    seconds = f"total time={card.fit_time + card.score_time:6.1f}s"
    if verbose == 2:
        return f"[CV] END {settings}; {seconds}"
    shown = []
    for key, score in (card.scores[0] if card.scores else {}).items():
        text = f"test={score:.3f}"
        if len(card.scores) > 1:
            text = f"train={card.scores[1].get(key, np.nan):.3f}, {text}"
        if key != "score":
            shown.append(f"{key}: ({text})")
        else:
            shown.append(f"score=({text})" if len(card.scores) > 1 else f"score={score:.3f}")
    return f"[CV {card.split + 1}/{splits}] END {settings}; {' '.join(shown)} {seconds}"


def _report_trouble(cards: list[Scorecard], grid: list[dict[str, Any]], error_score: Any) -> None:
    """Scripts filter warnings by their words, so these have scikit-learn's key phrases."""
    for card in cards:
        for error in card.score_errors:
            message = (
                f"Scoring failed. The score of this fit will be set to {error_score}.\n{error}"
            )
            warnings.warn(message, UserWarning, stacklevel=_TO_CALLER)
    errors = Counter(card.fit_error for card in cards if card.fit_error is not None)
    details = "\n".join(
        f"{count} fits failed with the following error:\n{error}" for error, count in errors.items()
    )
    if errors.total() == len(cards):
        remedy = "Perhaps your model is misconfigured. Set error_score='raise' to debug it."
        raise ValueError(f"\nAll the {len(cards)} fits failed.\n{remedy}\n\n{details}")
    if errors:
        count = f"\n{errors.total()} fits failed out of a total of {len(cards)}."
        remedy = (
            "The score on these train-test partitions for these parameters will be set to "
            f"{error_score}. Set error_score='raise' to debug them."
        )
        warnings.warn(f"{count}\n{remedy}\n\n{details}", FitFailedWarning, stacklevel=_TO_CALLER)
    stopped = sorted({card.candidate for card in cards if not card.converged})
    if stopped:
        message = f"{len(stopped)} candidates did not converge, such as {grid[stopped[0]]}"
        warnings.warn(message, ConvergenceWarning, stacklevel=_TO_CALLER)
