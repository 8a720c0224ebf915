"""Fits one stage of a pipeline, as the pipeline would."""

from typing import Any, NamedTuple

from ._blas import blas_threads_for
from ._rows import copied, is_table
from ._stages import Role, Stage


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

    with blas_threads_for(estimator, X):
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
