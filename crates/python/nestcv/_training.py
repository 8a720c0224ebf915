"""Fits one stage of a pipeline, as the pipeline would."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

from sklearn import config_context, get_config

from ._blas import blas_threads_for
from ._rows import copied, is_table
from ._stages import Role, Stage

#: These fit many models that they make themselves, unless this setting gives them the user's.
_MAKE_THEIR_OWN = {
    "GradientBoostingClassifier": "init",
    "GradientBoostingRegressor": "init",
    "IterativeImputer": "estimator",
}


class Training(NamedTuple):
    """Some rows, and the fit parameters that go with them."""

    X: Any
    y: Any
    params: dict[str, Any]


def fit_stage(
    stage: Stage, estimator: Any, training: Training, *, transforms: bool = True
) -> tuple[Any, Any]:
    """Fits the stage's `estimator`. Gives `X` and `y` as a step that `transforms` leaves them."""
    X, y, params = training.X, training.y, dict(training.params)
    for name, value in training.params.items():
        if is_table(value) or name.endswith("sample_weight"):
            params[name] = copied(value)

    with blas_threads_for(estimator, X), _checked_once(estimator):
        if stage.role is Role.SAMPLER:
            X, y = estimator.fit_resample(X, y, **params)
        elif y is None and not stage.prefix:
            estimator.fit(X, **params)
        elif stage.role is Role.LEARNER or not transforms:
            estimator.fit(X, y, **params)
        elif hasattr(estimator, "fit_transform"):
            # This need not equal `fit` and `transform`: a target encoder cross-fits here.
            X = estimator.fit_transform(X, y, **params)
        else:
            X = estimator.fit(X, y, **params).transform(X)
    return X, y


def _checked_once(estimator: Any) -> AbstractContextManager[object]:
    """Goes around a fit that would check the same settings again in each model that it makes."""
    kind = type(estimator)
    if not kind.__module__.startswith("sklearn.") or kind.__name__ not in _MAKE_THEIR_OWN:
        return nullcontext()
    has_users_model = getattr(estimator, _MAKE_THEIR_OWN[kind.__name__]) is not None
    if has_users_model or get_config()["skip_parameter_validation"]:
        return nullcontext()
    estimator._validate_params()
    unchecked: AbstractContextManager[object] = config_context(skip_parameter_validation=True)
    return unchecked
