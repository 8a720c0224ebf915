"""nestcv's own families, and the settings that they share with scikit-learn's estimators."""

import json

import nestcv
import numpy as np
import pandas as pd
import pytest
from common import classes, foreign, scaled, values
from nestcv import nested_cv
from scipy import sparse, stats
from sklearn import model_selection as sk
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import f1_score, fbeta_score, make_scorer, recall_score
from sklearn.svm import SVC
from test_command_line import study

SMALL = {"outer": 3, "inner": 2}


def test_rows_and_classes_are_the_user_s_own_when_some_have_no_target():
    table = study()
    y = table.pop("outcome").map({"died": 1.0, "lived": 0.0})
    folds = sk.PredefinedSplit(np.arange(len(y)) % 3)
    result = nested_cv("logistic c=1", None, table, y, outer=folds, positive=0, fold_models=True)
    predictions = pd.DataFrame(result.predictions)
    assert sorted(predictions["row"]) == np.flatnonzero(y.notna()).tolist()
    assert predictions["truth"].tolist() == y[predictions["row"]].tolist()
    assert (predictions["fold"] == predictions["row"] % 3).all()
    assert result.model.classes_.tolist() == [0.0, 1.0]
    assert result.best_params["model"] == "logistic"
    assert "2 rows left out" in repr(result)
    for fold in result.fold_models:
        own = predictions[predictions["fold"] == fold.fold]
        assert fold.test.tolist() == own["row"].tolist()
        assert sorted([*fold.train, *fold.test]) == sorted(predictions["row"])
        again = fold.model.predict_proba(table.iloc[fold.test])[:, 1]
        assert again.tolist() == own["probability_1"].tolist()


def test_a_column_that_is_also_the_target_or_the_group_is_no_feature():
    table = study()
    plan = nestcv.plan("knn", None, table, table["outcome"], groups=table["ward"])
    assert not {"outcome", "ward"} & set(json.loads(plan.to_json())["data"]["features"])


@pytest.mark.parametrize("by_name", [True, False])
def test_ordered_categories_are_times_in_their_own_order(by_name):
    X, y = classes()
    months = ["May", "June", "July", "August", "September", "October"]
    table = pd.DataFrame(X).assign(month=pd.Categorical(np.repeat(months, 20), months, True))
    time = "month" if by_name else table["month"]
    result = nested_cv("knn k=3", None, table, y, time=time, outer=2, inner=1, fold_models=True)
    # The rows are in order of time, which is not that of the alphabet.
    assert all(fold.train.max() < fold.test.min() for fold in result.fold_models)
    assert "month" not in result.features["feature"]
    # The target came with no name, so the paragraph has none to quote.
    assert "“month”" in result.methods and "“y”" not in result.methods


def test_long_identifiers_stay_apart():
    X, y = classes()
    groups = pd.Series(2**60 + np.arange(len(y)) // 2, dtype="Int64")
    plan = nestcv.plan("knn", None, X, y, groups=groups)
    assert json.loads(plan.to_json())["data"]["groups"] == len(y) // 2


def test_a_new_level_or_unit_is_warned_of_and_a_lost_column_refused():
    table = study()
    model = nested_cv("logistic c=1", None, table, "outcome", **SMALL).model
    with pytest.warns(UserWarning, match='"sex" has a level that training never saw in 1 of 2'):
        model.predict(table.head(2).assign(sex=["male", "other"]))
    with pytest.warns(UserWarning, match='not like those that the model was trained on.*"age"'):
        model.predict(table.assign(age=table["age"] * 365))
    with pytest.raises(nestcv.Error, match='lacks 1 column of the model: "age"'):
        model.predict(table.drop(columns="age"))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"estimator": "logistc"}, "logistc.*estimator="),
        ({"estimator": [SVC()]}, "last step of a Pipeline"),
        ({"param_grid": {"c": [1]}}, "part of its text"),
        ({"y": "diagnosis"}, "diagnosis.*y="),
        ({"y": np.arange(120) % 3}, "classes or amounts.*task="),
        ({"y": [0, 1]}, "y has 2 rows, but X has 120"),
        ({"X": sparse.eye(120).tocsr(), "drop": ["x1"]}, "drop=.*sparse"),
        ({"X": sparse.eye(120).tocsr(), "groups": "x5"}, "groups= names a column.*sparse"),
        ({"X": np.arange(120)}, r"shape \(120,\)"),
        ({"X": np.r_[np.arange(119), 1e300][:, None]}, "row 119"),
        ({"positive": 2}, "no class 2"),
        ({"scoring": lambda estimator, X, y: 0}, "make_scorer"),
        ({"params": {"sample_weight": np.ones(120)}}, "scikit-learn's estimators"),
        ({"split": "shuffle"}, "`kfold`"),
        ({"select": "simplest"}, "`one-se`"),
        ({"interval": "wide"}, "`bates`"),
        ({"level": 95}, "level="),
        ({"seed": -1}, "seed is -1"),
        ({"repeats": None}, "repeats is None"),
        ({"folds": np.arange(120) % 3, "outer": 3}, "both give"),
        ({"force": True}, "out="),
        ({"estimator": SVC(), "drop": "x0"}, "drop= is for nestcv's own families"),
        ({"estimator": SVC(), "y": "outcome"}, "no such column"),
    ],
)
def test_mistakes_are_named_in_python_s_words(changes, words):
    X, y = classes()
    with pytest.raises(nestcv.Error, match=words):
        nestcv.plan(**{"estimator": "logistic", "param_grid": None, "X": X, "y": y} | changes)


@pytest.mark.parametrize("native", [True, False])
def test_distributions_give_scikit_learn_s_candidates_and_scores(native):
    X, y = values()
    spread = {"alpha": stats.loguniform(0.01, 100)}
    result = nested_cv(
        Ridge(), spread, X, y, n_iter=4, seed=3, scoring="r2", native=native, **SMALL
    )
    inner, outer = (sk.KFold(count, shuffle=True, random_state=3) for count in (2, 3))
    search = sk.RandomizedSearchCV(Ridge(), spread, n_iter=4, cv=inner, random_state=3)
    assert result.candidates["param_alpha"] == list(search.fit(X, y).cv_results_["param_alpha"])
    np.testing.assert_allclose(result.scores, sk.cross_val_score(search, X, y, cv=outer))
    assert "random search" in result.methods
    assert len(nestcv.plan(Ridge(), spread, X, y).candidates) == 10


@pytest.mark.parametrize("wrap", [lambda it: it, foreign], ids=["native", "python"])
def test_a_dict_of_scorers_gives_each_by_fold(wrap):
    X, y = classes()
    scoring = {
        "loss": "neg_log_loss",
        "f2": make_scorer(fbeta_score, beta=2),
        "f_half": make_scorer(fbeta_score, beta=0.5),
    }
    model, grid = wrap(scaled(LogisticRegression(tol=1e-9))), {"model__C": [0.01, 1]}
    inner, outer = sk.StratifiedKFold(2), sk.StratifiedKFold(3)
    result = nested_cv(model, grid, X, y, scoring=scoring, tune="f2", inner=inner, outer=outer)
    search = sk.GridSearchCV(model, grid, scoring=scoring, refit="f2", cv=inner)
    expected = sk.cross_validate(search, X, y, scoring=scoring, cv=outer)
    assert (result.metric, result.tuned_metric) == ("loss", "f2")
    assert result.metrics["metric"] == list(scoring)
    for key in scoring:
        np.testing.assert_allclose(result.folds[f"test_{key}"], expected[f"test_{key}"], rtol=1e-4)


@pytest.mark.parametrize("native", [True, False])
def test_the_positive_class_is_what_names_of_metrics_are_about(native):
    X, y = classes()
    table = pd.DataFrame(X).add_prefix("x").assign(state=np.array(["ill", "well"])[y])
    given = (LogisticRegression(), None, table, "state")
    result = nested_cv(*given, scoring="f1", positive="well", native=native, **SMALL)
    predictions = pd.DataFrame(result.predictions)
    for fold, rows in predictions.groupby("fold"):
        expected = f1_score(rows["truth"], rows["prediction"], pos_label="well")
        assert result.scores[fold] == pytest.approx(expected)
    # No metric has asked for these.
    np.testing.assert_allclose(predictions["probability_ill"] + predictions["probability_well"], 1)
    with pytest.raises(nestcv.Error, match="other class"):
        nestcv.plan(*given, scoring=make_scorer(recall_score, pos_label="ill"), positive="well")


@pytest.mark.parametrize("labels", [[0, 1], [False, True], [0.5, 1.5], ["01", "1"]], ids=str)
def test_a_loaded_model_gives_classes_of_the_type_that_they_had(labels, tmp_path):
    X, y = classes()
    y = pd.Series(np.array(labels)[y], dtype="category")
    model = nested_cv("knn k=3", None, X, y, **SMALL).model
    model.save(tmp_path / "model.json")
    for fitted in (model, nestcv.load_model(tmp_path / "model.json")):
        assert repr(fitted.classes_.tolist()) == repr(labels)
        assert fitted.predict(X).tolist() == model.predict(X).tolist()


@pytest.mark.parametrize("reading", [{"missing": [-999]}, {"drop": ["x1"]}])
def test_sparse_rows_are_read_as_the_training_table_was(reading):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 4))
    y = X[:, 0] + rng.normal(size=120) > 0
    X[:10, 2] = -999
    model = nested_cv("logistic c=1", None, X, y, **SMALL, **reading).model
    np.testing.assert_array_equal(model.predict_proba(sparse.csr_array(X)), model.predict_proba(X))


def test_a_wide_frame_of_mixed_types_is_read_as_its_text_is():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.poisson(50, size=(40, 600))).add_prefix("g")
    X.insert(3, "dose", rng.normal(size=40))
    X.insert(9, "site", pd.Categorical(rng.choice(["a", "b"], 40)))
    y = X["g1"] + 5 * X["dose"] + rng.normal(size=40)
    found, as_text = (
        nested_cv("ridge alpha=10", None, table, y, **SMALL) for table in (X, X.astype(str))
    )
    np.testing.assert_array_equal(found.model.predict(X), as_text.model.predict(X))
