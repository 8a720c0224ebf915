"""SciPy's sparse tables, against scikit-learn's own search."""

import numpy as np
import pandas as pd
import pytest
from common import INNER, OUTER, nested_scores
from nestcv import Error, GridSearchCV, evaluate, load_model, nested_cv
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import model_selection as sk
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import ElasticNet, LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

TIGHT = {"tol": 1e-10, "max_iter": 10_000}
STRENGTHS = {"C": [0.3, 10]}


def counts(rows=150, words=4000):
    """Word counts, and a noisy sum of them."""
    rng = np.random.default_rng(0)
    places = np.repeat(np.arange(rows), 12), (rng.random(12 * rows) ** 4 * words).astype(int)
    X = sparse.csr_array((np.ones(12 * rows), np.array(places, np.int32)), (rows, words))
    sums = X @ rng.normal(size=words) + rng.normal(size=rows)
    return X, sums - np.median(sums)


def with_wide_indices(X):
    X = X.copy()
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    return X


def in_halves(X):
    """Each cell as two entries, and each row's entries out of order."""
    rows = np.split(np.arange(X.nnz), X.indptr[1:-1])
    order = np.concatenate([[*row[::-1], *row] for row in rows])
    return sparse.csr_matrix((X.data[order] / 2, X.indices[order], 2 * X.indptr), X.shape)


def same_search(estimator, grid, X, y, scoring, tolerance=1e-6):
    ours, theirs = (
        search(estimator, grid, cv=INNER, scoring=scoring).fit(X, y)
        for search in (GridSearchCV, sk.GridSearchCV)
    )
    key = "mean_test_score"
    assert_allclose(ours.cv_results_[key], theirs.cv_results_[key], atol=tolerance)
    assert_allclose(ours.predict(X), theirs.predict(X), atol=100 * tolerance)
    return ours


@pytest.mark.parametrize(
    "form",
    [
        sparse.csr_matrix,
        sparse.csc_array,
        sparse.coo_matrix,
        sparse.lil_array,
        lambda X: X.astype(np.float32),
        lambda X: X.astype(np.int16),
        with_wide_indices,
        in_halves,
    ],
)
def test_every_form_is_native_and_is_left_as_it_was(form):
    X, sums = counts()
    y, model, given = sums > 0, LogisticRegression(**TIGHT), form(X)
    stored = given.nnz
    result = nested_cv(model, STRENGTHS, given, y, scoring="neg_log_loss", outer=OUTER, inner=INNER)
    assert (result.path, given.nnz) == ("native", stored)
    assert_allclose(result.scores, nested_scores(model, STRENGTHS, X, y, "neg_log_loss"), atol=1e-6)
    expected = result.model.predict_proba(X.toarray())
    assert_allclose(result.model.predict_proba(given), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("model", "grid", "scoring", "tolerance"),
    [
        (LogisticRegression(**TIGHT), STRENGTHS, "neg_log_loss", 1e-6),
        # Two words of one document alone are equal columns, which leave a lasso many optima.
        (ElasticNet(**TIGHT), {"alpha": [0.1, 0.03]}, "r2", 1e-6),
        # On a sparse table, scikit-learn's ridges stop at their `tol` of 1e-4.
        (Ridge(), {"alpha": [1, 30]}, "r2", 1e-3),
        (RidgeClassifier(), {"alpha": [1, 30]}, "roc_auc", 1e-3),
    ],
)
def test_a_search_of_a_linear_model_is_native(model, grid, scoring, tolerance):
    X, sums = counts()
    y = sums if scoring == "r2" else (sums > 0).astype(int)
    assert same_search(model, grid, X, y, scoring, tolerance).path_ == "native"


def test_what_a_python_step_gives_is_handed_over_sparse():
    X, sums = counts()
    y, model = (sums > 0).astype(int), LogisticRegression(**TIGHT)
    grid = {"logisticregression__C": [0.3, 10]}
    texts = [" ".join(f"w{word}" for word in row) for row in np.split(X.indices, X.indptr[1:-1])]
    frame = pd.DataFrame({"dose": sums + X[:, [0]].toarray()[:, 0], "site": np.arange(150) % 140})
    encoder = (OneHotEncoder(handle_unknown="ignore"), ["site"])
    for step, table in [
        (TfidfVectorizer(), texts),
        (StandardScaler(with_mean=False), X),
        (make_column_transformer(encoder, remainder="passthrough"), frame),
    ]:
        search = same_search(make_pipeline(step, model), grid, table, y, "neg_log_loss", 1e-5)
        assert search.path_ == "mixed"
        assert "LogisticRegression" not in search.path_reason_


@pytest.mark.parametrize("model", [KNeighborsClassifier(3), LinearSVC(random_state=0)])
def test_a_learner_that_would_be_slower_stays_in_python(model):
    X, sums = counts()
    search = same_search(model, {}, X, sums > 0, "accuracy")
    assert (search.path_, search.path_reason_) == ("python", "X is sparse")


def test_a_native_model_is_evaluated_on_sparse_rows():
    X, sums = counts()
    y, model = sums > 0, LogisticRegression(**TIGHT)
    result = nested_cv(model, {}, X[:100], y[:100], outer=OUTER, inner=INNER)
    expected = roc_auc_score(y[100:], model.fit(X[:100], y[:100]).decision_function(X[100:]))
    assert_allclose(evaluate(result, X[100:], y[100:], scoring="roc_auc").mean, expected)


def test_a_model_refuses_sparse_rows_that_it_cannot_use():
    X, y = counts()
    model = nested_cv(Ridge(), {"alpha": [1]}, X, y, outer=OUTER, inner=INNER).model
    assert_array_equal(model.predict(X[:0]), [])
    with pytest.raises(Error, match="3999 columns, not 4000"):
        model.predict(X[:, 1:])
    X.data[0] = np.nan
    with pytest.raises(Error, match="row 0 of column"):
        model.predict(X)


def test_own_families_take_a_sparse_table(tmp_path):
    X, sums = counts()
    y, scoring = np.where(sums > 0, "yes", "no"), "neg_log_loss"
    settings = {"scale": False, "scoring": scoring, "outer": OUTER, "inner": INNER}
    result = nested_cv("logistic c=0.3,10", None, X.tocoo(), y, out=tmp_path, **settings)
    expected = nested_scores(LogisticRegression(**TIGHT), STRENGTHS, X, y, scoring)
    assert_allclose(result.scores, expected, atol=1e-4)
    assert "4000 numeric" in result.reading.replace(",", "")

    theirs = LogisticRegression(C=result.best_params["c"], **TIGHT).fit(X, y).predict_proba(X)
    for model in (result.model, load_model(tmp_path), clone(result.model).fit(X, y)):
        assert_allclose(model.predict_proba(X), theirs, atol=1e-3)
    evaluated = evaluate(result, X, y, scoring=scoring)
    assert_allclose(evaluated.mean, -log_loss(y, theirs), atol=1e-4)
    with pytest.raises(Error, match="10 columns, not 4000"):
        result.model.predict(X[:, :10])


def test_own_families_give_a_sparse_table_the_roles_of_a_dense_one():
    X, sums = counts(words=400)
    times = np.exp(-sums / 4)
    times[[3, 77]] = np.nan
    roles = {"event": np.arange(150) % 4 > 0, "groups": np.arange(150) // 2, "always": ["x0"]}
    ours, dense = (
        nested_cv("cox alpha=0.1 l1_ratio=0", None, table, times, **roles)
        for table in (X.tocoo(), X.toarray())
    )
    assert_allclose(ours.scores, dense.scores, atol=5e-3)
    curves = ours.model.predict_survival(X, [1.0]), dense.model.predict_survival(X.toarray(), [1.0])
    assert_allclose(*curves, atol=1e-3)
