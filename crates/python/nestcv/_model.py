"""The fitted model of a native run, and its scikit-learn twin."""

import copy
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from math import prod
from os import PathLike
from pathlib import Path
from threading import Thread
from typing import Any, Self

import numpy as np
from sklearn import config_context, get_config
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.linear_model import ElasticNet, LogisticRegression, Ridge
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.svm import SVC, SVR, LinearSVC

from . import _native
from ._columns import as_arrays, name_columns
from ._data import (
    Array,
    Column,
    Table,
    Target,
    column_names,
    refusal,
    required_cells,
)
from ._outputs import Outputs, Predictor
from ._parallel import threads
from ._stages import configured, parts_of, taken_apart
from ._translate import Translator
from ._twins import TREES, Facts

#: A twin agrees if, on nearly all of this many new rows, it is this close as a share of the range.
_PROBES, _NEARLY_ALL, _CLOSE = 128, 0.97, 0.01
#: Ctrl-C can wait for a fit to a table of this size.
_FEW_CELLS, _FEW_ROWS = 200_000, 1000


class NativeModel(Predictor):
    """A fitted native pipeline, with the prediction methods of a scikit-learn estimator."""

    # What `fit` must do besides. A model that was pickled without these needs neither.
    _is_calibrated = False
    #: The rule for its threshold, and the position of the positive class.
    _threshold: tuple[str, int] | None = None
    _always: Sequence[str] = ()
    _confounds: Sequence[str] = ()

    def __init__(
        self, model: _native.Model, table: Table, candidate: tuple[Any, dict[str, Any]]
    ) -> None:
        self._candidate = candidate
        self._always, self._confounds = table.always, table.confounds
        self._adopt(model, table.target.classes, table.names, table.cells.shape[1])

    def _adopt(
        self, model: _native.Model, classes: Array | None, names: list[str] | None, width: int
    ) -> None:
        #: None in a clone, until that is fitted.
        self._model: _native.Model | None = model
        self._classes, self._names = classes, names
        self.n_features_in_ = width
        self.__dict__.pop("feature_names_in_", None)
        if names is not None:
            self.feature_names_in_ = np.array(names, object)
        self._has_probabilities, self._has_margins = model.offers()
        self._is_calibrated = model.is_calibrated

    def _fitted(self) -> _native.Model:
        if self._model is None:
            raise NotFittedError("This NativeModel is a clone that has not been fitted yet.")
        return self._model

    @property
    def threshold(self) -> float | None:
        """The risk from which it predicts the positive class, if it has one."""
        return self._fitted().threshold

    def __sklearn_is_fitted__(self) -> bool:
        return self._model is not None

    def __sklearn_clone__(self) -> Self:
        unfitted = copy.copy(self)
        unfitted._model = None
        return unfitted

    def fit(self, X: Any, y: Any) -> Self:
        """Fits the same settings to other rows. Nothing is tuned."""
        target = Target.read(y, as_classes=self._classes is not None)
        names = column_names(X)
        columns = None if names is None else [Column(name) for name in names]
        table = Table(
            required_cells(X), columns, target, always=self._always, confounds=self._confounds
        )
        estimator, params = self._candidate
        translator = Translator(Facts.of(target, needs_probabilities=False), {}, None)
        candidates = translator.whole(taken_apart(estimator, [params], {}))
        model = _native.refit(
            table, candidates, self._is_calibrated, self._threshold, threads(None)
        )
        self._adopt(model, target.classes, names, table.cells.shape[1])
        return self

    def _uncalibrated(self) -> "NativeModel":
        bare = copy.copy(self)
        bare._adopt(self._fitted().uncalibrated(), self._classes, self._names, self.n_features_in_)
        return bare

    @classmethod
    def _get_param_names(cls) -> list[str]:
        return []

    def __repr__(self) -> str:
        return f"NativeModel({configured(*self._candidate)!r})"

    def _outputs(self, X: Any) -> Outputs:
        if self._names is not None and column_names(X) not in (None, self._names):
            remedy = "give the columns of the training data, in order"
            raise refusal("invalid-data", "the columns are not those that the model knows", remedy)
        return Outputs(**self._fitted().predict(required_cells(X), threads(None)))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy or R², as a scikit-learn estimator gives."""
        metric = r2_score if self._classes is None else accuracy_score
        return float(metric(y, self.predict(X), sample_weight=sample_weight))

    def save(self, path: str | PathLike[str]) -> None:
        """Writes a `model.json`, which the command line and the Rust library can load."""
        Path(path).write_text(self._fitted().to_json(), encoding="utf-8")

    def to_sklearn(self, X: Any, y: Any) -> Any:
        """The same model as a real scikit-learn estimator. `X` and `y` are the data of the run.

        The estimator is fitted by scikit-learn, except that a linear model takes the native
        coefficients, and an SVC the native intercept where many are optimal. If it then predicts
        otherwise than this model, that is an error. Trees are not held to that, as a forest has
        other random draws. A calibration is left out, as the estimators have none. A threshold
        puts the estimator in a `FixedThresholdClassifier`, unless it is of calibrated risks: that
        is an error too.
        """
        if self._threshold is None or self.threshold is None:
            return self._twin(X, y)
        if self._is_calibrated:
            problem = "the threshold is of calibrated risks, which scikit-learn's estimator lacks"
            raise refusal("invalid-setting", problem, "use the native model itself")
        _, positive = self._threshold
        return with_threshold(self._twin(X, y), positive, self.threshold)

    def _twin(self, X: Any, y: Any) -> Any:
        """As `to_sklearn`, with no threshold."""
        if self._always or self._confounds:
            problem = "scikit-learn's estimators know nothing of always= or confounds="
            raise refusal("invalid-setting", problem, "use the native model itself")
        estimator = configured(*self._candidate)
        *steps, learner = parts_of(estimator)
        [cells] = as_arrays(steps[0], [X]) if steps else [X]
        with ExitStack() as stack:
            # A pipeline with a cache would fit copies of its steps.
            stack.enter_context(_set_for_now(estimator, memory=None))
            for step in steps:
                if isinstance(step, PCA):
                    # Left to itself, scikit-learn may approximate a large PCA at random.
                    stack.enter_context(_set_for_now(step, svd_solver="full"))
            if isinstance(learner, ElasticNet | LogisticRegression | LinearSVC):
                # The coefficients will be replaced, so one step from them is enough.
                stack.enter_context(_set_for_now(learner, warm_start=True, max_iter=1))
                self._give_weights(learner, np.float64)
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                if _is_quick(learner, cells):
                    estimator.fit(cells, y)
                else:
                    _interruptibly(lambda: estimator.fit(cells, y))
        if cells is not X:
            name_columns(steps[0], X)
        if isinstance(learner, TREES):
            return estimator
        if isinstance(learner, ElasticNet | LogisticRegression | LinearSVC | Ridge):
            self._give_weights(learner, learner.coef_.dtype)
        bare = self._uncalibrated()
        if isinstance(learner, SVC) and _has_loose_intercept(learner):
            shift = np.median(bare.decision_function(X) - estimator.decision_function(X))
            learner.intercept_ = learner.intercept_ + shift
            # libsvm predicts from this copy, which has the other sign.
            learner._intercept_ = -learner.intercept_
        if not bare._agrees(estimator, cells, y):
            problem = (
                f"scikit-learn's {type(learner).__name__} predicts otherwise than the native one"
            )
            raise refusal("fit-failed", problem, "use the native model itself")
        return estimator

    def _give_weights(self, learner: Any, dtype: Any) -> None:
        coefficients, intercepts = (np.asarray(all, dtype) for all in self._fitted().weights())
        row = 0 if self._classes is None else slice(None)
        learner.coef_, learner.intercept_ = coefficients[row], intercepts[row]

    def _agrees(self, estimator: Any, X: Any, y: Any) -> bool:
        # Training rows are their own nearest neighbours, so the probes lie between them.
        cells = required_cells(X)
        one, other = np.random.default_rng(0).integers(cells.shape[0], size=(2, _PROBES))
        probes = cells[one] + (cells[other] - cells[one]) / np.pi
        methods = ("predict_proba", "decision_function", "predict")
        method = next(name for name in methods if hasattr(self, name))
        ours = getattr(self, method)(probes).reshape(_PROBES, -1)
        with warnings.catch_warnings():
            # scikit-learn takes longer to read a wide frame than to predict from it.
            warnings.filterwarnings("ignore", "X does not have valid feature names")
            theirs = getattr(estimator, method)(probes).reshape(_PROBES, -1)
        scale = max(np.ptp(ours), np.std(np.asarray(y, float)) if self._classes is None else 1)
        return bool((abs(ours - theirs) <= _CLOSE * scale).all(axis=1).mean() >= _NEARLY_ALL)


def with_threshold(estimator: Any, positive: int, risk: float) -> FixedThresholdClassifier:
    """A fitted classifier that predicts the positive class from this risk up."""
    cut = FixedThresholdClassifier(
        estimator,
        threshold=risk,
        pos_label=estimator.classes_[positive],
        response_method="predict_proba",
    )
    cut.estimator_ = estimator
    return cut


def _has_loose_intercept(svc: SVC) -> bool:
    """Whether it has two classes and no support vector between its bounds to fix the intercept."""
    if len(svc.classes_) != 2:
        return False
    bounds = svc.C * np.repeat(svc.class_weight_, svc.n_support_)
    shares = abs(svc.dual_coef_[0]) / bounds
    return bool(np.allclose(shares, shares.round(), rtol=0, atol=1e-9))


@contextmanager
def _set_for_now(estimator: Any, **settings: Any) -> Iterator[None]:
    """Changes those of the settings that the estimator has, and then changes them back."""
    before = {name: getattr(estimator, name) for name in settings.keys() & vars(estimator).keys()}
    vars(estimator).update({name: settings[name] for name in before})
    yield
    vars(estimator).update(before)


def _is_quick(learner: Any, X: Any) -> bool:
    """Whether its fit is so short that a thread to wait for would be much of the time."""
    shape = getattr(X, "shape", None)
    if shape is None or prod(shape) > _FEW_CELLS:
        return False
    # With an unbounded kernel, libsvm can take minutes over a few rows.
    return not isinstance(learner, SVC | SVR) or (learner.kernel == "rbf" and shape[0] <= _FEW_ROWS)


def _interruptibly(work: Callable[[], object]) -> None:
    """Waits for `work` on another thread, because libsvm does not notice Ctrl-C."""
    outcome: Future[object] = Future()
    config = get_config()

    def run() -> None:
        try:
            with config_context(**config):
                outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    Thread(target=run, daemon=True).start()
    outcome.result()
