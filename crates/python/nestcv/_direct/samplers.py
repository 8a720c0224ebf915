"""Spares imbalanced-learn's samplers the cost of labels, which they sort again for every check."""

from contextlib import nullcontext
from typing import Any

import numpy as np

from .._blas import is_small, one_openmp_thread
from .._data import Array, NotNative
from .._outputs import class_indices
from .._stages import Stage

#: Only the order of the classes matters to these, unless their strategy names some.
_BY_ORDER = ("SMOTE", "ADASYN", "BorderlineSMOTE", "RandomOverSampler", "RandomUnderSampler")


def resampled(stage: Stage, X: Any, y: Any, classes: Array | None) -> tuple[Any, Array]:
    """The sampler's own rows, and their labels as an array. Raises `NotNative` if in any doubt."""
    sampler = stage.unfitted
    is_known = type(sampler).__module__.startswith("imblearn.") and stage.name in _BY_ORDER
    if not is_known or not isinstance(sampler.sampling_strategy, str | float):
        raise NotNative("the sampler may read the labels themselves")
    if classes is None or np.ndim(y) != 1:
        raise NotNative("the target is not one class for each row")
    # The threads of a search for neighbours would spin on the cores of the native fits.
    with one_openmp_thread() if is_small(X) else nullcontext():
        X, indices = stage.make().fit_resample(X, class_indices(classes, np.asarray(y)))
    return X, classes[indices]
