"""The twins of partial least squares and linear discriminant analysis."""

from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from .._data import NotNative
from .._settings import RELEASE, Settings
from .rule import Facts, Rule, Translation

#: With less, the covariance can be singular to rounding, and then the solvers differ.
_LEAST_SHRINKAGE = 1e-6


def _pls(s: Settings, facts: Facts) -> Translation:
    # With one target, the first iteration is exact.
    s.count("max_iter")
    s.number("tol", 0)
    s.allow("copy")
    scale = "true" if s.choice("scale", (False, True)) else "false"
    return "pls", {"components": s.count("n_components"), "scale": scale, "strict": "true"}


def _lda(s: Settings, facts: Facts) -> Translation:
    s.require(priors=None, covariance_estimator=None, tol=1e-4)
    s.choice("store_covariance", (False, True))
    # It only limits what `transform` gives, but more than there are columns is an error.
    if s["n_components"] is not None:
        s.count("n_components", most=1)
    if s.choice("solver", ("svd", "lsqr", "eigen")) == "svd":
        s.require(shrinkage=None)
        if RELEASE < (1, 9):
            raise NotNative("the svd solver has another covariance before scikit-learn 1.9")
        return "lda", {"shrinkage": 0}
    if facts.reads_margins and facts.classes is not None and len(facts.classes) > 2:
        # All of a row's margins are shifted by one amount, which only probabilities ignore.
        raise NotNative(f"the {s['solver']} solver has other margins for more than two classes")
    if isinstance(s["shrinkage"], str):
        return "lda", {"shrinkage": s.choice("shrinkage", ["auto"])}
    return "lda", {"shrinkage": s.number("shrinkage", _LEAST_SHRINKAGE, 1)}


CLASSIFIERS: dict[type, Rule] = {LinearDiscriminantAnalysis: _lda}
REGRESSORS: dict[type, Rule] = {PLSRegression: _pls}
