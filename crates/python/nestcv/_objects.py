"""Fits candidates that have Python parts, on the rows that Rust's nested loops name.

The inner loop shares work, and is native where it can be. Each winner is then fitted whole, as the
user's own estimator, so the model that is graded is the one that the user gets.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple, TypedDict

import numpy as np

from ._blas import blas_threads_for
from ._convergence import converges
from ._data import Array, Table, Target
from ._equation import Equation, equation_of
from ._outputs import Needs, Outputs, Source, offered, outputs_of, survival_outputs_of
from ._parallel import Cores
from ._rows import copied, is_pairwise, is_table, kernel_of, params_of, rows_of, with_donated_cells
from ._scoring import Metric, failure, native_metric
from ._simplicity import Ordered
from ._stages import Candidate, configured, parts_of
from ._survival import gives_log_hazards
from ._tasks import Tasks
from ._translate import Trace, Translator, veto
from ._twins import Facts, Part
from ._work import Fit, Fold, Work, without_rows


class Training(TypedDict):
    """The rows to fit, and the class index or value of each."""

    rows: Array
    answers: Array


class InnerFold(TypedDict):
    """The rows to fit every candidate on, and the rows that they are to predict."""

    training: Training
    test: Array


class Shuffle(TypedDict):
    """For each row, a column, and the row whose cell it is to have there."""

    columns: Array
    donors: Array


class Answer(NamedTuple):
    """A candidate's prediction for one of the folds of a batch, or why it has none."""

    fold: int
    candidate: int
    outputs: Outputs | str


def described(estimator: Any, params: dict[str, Any], ordered: list[Ordered]) -> list[Part]:
    """A candidate as the summary and the report show it."""

    def text(value: Any) -> str:
        if isinstance(value, Real | str):
            return str(value)
        return str(getattr(value, "__name__", None) or " ".join(repr(value).split()))

    *steps, learner = parts_of(estimator)
    # Rust compares the simplicity of candidates setting by setting, in this order.
    values = {setting.name: setting.value for setting in ordered}
    values |= {name: value for name, value in params.items() if name not in values}
    settings = [(name, text(value)) for name, value in values.items()]
    return [*(Part(type(s).__name__, []) for s in steps), Part(type(learner).__name__, settings)]


class PythonLearner(NamedTuple):
    """What Rust knows of a candidate's learner."""

    #: The most that its predictions hold.
    offers: Needs
    #: The native family that stands in for it in the inner loop.
    twin: str | None
    gives_log_hazards: bool
    #: For each setting that makes the candidate simpler, whether a lower value does.
    lower_is_simpler: dict[str, bool]


class Fitted(NamedTuple):
    estimator: Any
    rows: Array
    converged: bool


class Objects:
    """The candidates of a run that is not all native. A failure is returned as its reason."""

    def __init__(
        self,
        estimator: Any,
        candidates: list[Candidate],
        X: Any,
        table: Table,
        *,
        metrics: list[Metric],
        tuned: Metric | None,
        params: dict[str, Any],
        native: bool,
        cores: Cores,
        twins: list[str | None],
        ordered: list[list[Ordered]],
    ) -> None:
        self._estimator, self._candidates, self._X = estimator, candidates, X
        self._table, self._target = table, table.target
        self._metrics, self._tuned = metrics, tuned
        self._params, self._native, self._cores = params, native, cores
        self._has_threshold = False
        self._class_weights = _weights_by_class(params, self._target)
        #: Each candidate, unfitted.
        self.estimators = [configured(estimator, candidate.params) for candidate in candidates]
        # Whatever learns from a time to an event is taken to rank the rows.
        least = Needs.PLAIN if self._target.fields is None else Needs.MARGINS
        self.learners = []
        for unfitted, twin, settings in zip(self.estimators, twins, ordered, strict=True):
            offers = max(offered(unfitted), least)
            sides = {setting.name: setting.lower_is_simpler for setting in settings}
            self.learners.append(PythonLearner(offers, twin, gives_log_hazards(unfitted), sides))

    def settle(self, headline: str, tuned: str | None, has_threshold: bool) -> None:
        """Learns which metrics Rust settled on, where the user named none."""
        self._has_threshold = has_threshold
        self._metrics = self._metrics or [native_metric(headline, headline)]
        if self._tuned is None and tuned is not None:
            self._tuned = native_metric(tuned, tuned)

    def fit(self, candidate: int, training: Training) -> Fitted | str:
        rows = training["rows"]
        y, params = self._target_and_params(training)
        try:
            estimator = configured(self.estimators[candidate], {})
            X = self._features(estimator, rows, rows)
            with blas_threads_for(estimator, X):
                converged = converges(lambda: estimator.fit(X, copied(y), **params))
        except Exception as error:
            return failure(error)
        return Fitted(estimator, rows, converged)

    def predict(self, fitted: Fitted, rows: Array, shuffle: Shuffle | None) -> Outputs | str:
        metrics = [*self._metrics, self._tuned or self._metrics[0]]
        needs = {Needs.PLAIN, *(metric.needs for metric in metrics)}
        is_survival = self._target.fields is not None
        if offered(fitted.estimator) == Needs.PROBABILITIES and not (is_survival and shuffle):
            # The result holds them, whether or not a metric reads them.
            needs.add(Needs.PROBABILITIES)
        reader = self._reader(needs, any(it.reads_estimator for it in metrics))
        try:
            if shuffle is None:
                X = self._features(fitted.estimator, rows, fitted.rows)
            elif is_pairwise(fitted.estimator):
                return "a precomputed kernel has no columns to shuffle"
            else:
                X = with_donated_cells(self._X, rows, shuffle["columns"], shuffle["donors"])
            return reader.outputs(fitted.estimator, X, rows)._replace(converged=fitted.converged)
        except Exception as error:
            return failure(error)

    def equation(self, fitted: Fitted) -> Equation | None:
        return equation_of(fitted.estimator, self._X, self._table)

    def sweep(self, inner_folds: Sequence[InnerFold]) -> Iterator[Answer]:
        """Fits every candidate on each fold, and predicts its test rows."""
        folds = []
        for position, fold in enumerate(inner_folds):
            y, params = self._target_and_params(fold["training"])
            folds.append(Fold(position, fold["training"]["rows"], y, params, [fold["test"]]))
        return self._tasks.run(folds)

    @property
    def trace(self) -> Trace:
        """What the inner loops that ran in this process did natively."""
        return self._tasks.trace

    @cached_property
    def _tasks(self) -> Tasks[Answer]:
        tuned = self._tuned or self._metrics[0]
        needs = set() if tuned.reads_estimator else {tuned.needs}
        if self._has_threshold:
            needs.add(Needs.PROBABILITIES)
        facts = Facts.of(
            self._target,
            needs_probabilities=Needs.PROBABILITIES in needs,
            needs_decision_function=tuned.needs_decision_function,
            reads_margins=Needs.MARGINS in needs,
        )
        why = veto(self._native, self._target, tuned.reads_estimator)
        work = Work(
            self._estimator,
            self._X,
            without_rows(self._target),
            Translator(facts, self._params, why),
            frozenset(needs),
            whole_estimators=tuned.reads_estimator,
            records_convergence=True,
        )
        reader = self._reader(needs, tuned.reads_estimator)
        return Tasks(work, self._candidates, reader, self._cores)

    def _reader(self, needs: set[Needs], keeps_estimator: bool) -> "_Reader":
        target = self._target
        return _Reader(target.classes, target.fields is not None, needs, keeps_estimator)

    def _features(self, estimator: Any, rows: Array, train: Array) -> Any:
        return kernel_of(self._X, rows, train) if is_pairwise(estimator) else rows_of(self._X, rows)

    def _target_and_params(self, training: Training) -> tuple[Any, dict[str, Any]]:
        rows, answers = training["rows"], training["answers"]
        params = params_of(self._params, self._X, rows)
        if not np.array_equal(answers, self._target.answers[rows]):
            params |= {name: weights[answers] for name, weights in self._class_weights.items()}
        return self._target.restore(answers, rows), params


def _weights_by_class(params: dict[str, Any], target: Target) -> dict[str, Array]:
    """Those sample weights that depend on the class alone, as the weight of each class.

    They were made from the labels, so in a permutation test they move with the labels. Left with
    their rows, they would suit the real labels only, and the reruns would be of another procedure.
    """
    by_class = {}
    for name, given in params.items():
        is_listed = is_table(given) or isinstance(given, list | tuple)
        if target.classes is None or not name.endswith("sample_weight") or not is_listed:
            continue
        weights = np.asarray(given)
        if weights.shape == target.answers.shape:
            of_first_rows = weights[np.unique(target.answers, return_index=True)[1]]
            if np.array_equal(of_first_rows[target.answers], weights):
                by_class[name] = of_first_rows
    return by_class


@dataclass(frozen=True)
class _Reader:
    """Reads of a fit what the metrics need."""

    classes: Array | None
    is_survival: bool
    needs: set[Needs]
    #: Whether a scorer reads the fitted estimator itself.
    keeps_estimator: bool

    def __call__(self, fold: Fold, fit: Fit) -> Answer:
        return Answer(fold.position, fit.candidate, self._of_fit(fit, fold.held_out[0]))

    def _of_fit(self, fit: Fit, rows: Array) -> Outputs | str:
        if fit.error is not None:
            return failure(fit.error)
        if fit.outputs is not None:
            return fit.outputs[0]._replace(source=Source(rows), converged=fit.converged)
        try:
            return self.outputs(fit.model, fit.tables[0], rows)._replace(converged=fit.converged)
        except Exception as error:
            return failure(error)

    def outputs(self, estimator: Any, X: Any, rows: Array) -> Outputs:
        source = Source(rows, estimator, X) if self.keeps_estimator else Source(rows)
        if self.is_survival:
            return survival_outputs_of(estimator, X, self.needs, source)
        return outputs_of(estimator, X, self.classes, self.needs, source)
