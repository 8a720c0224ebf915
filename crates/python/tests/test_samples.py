"""Samples in columns and outcomes in a second frame give the result of the one plain table."""

import pickle

import nestcv
import numpy as np
import pandas as pd
import pytest
from nestcv import evaluate, nested_cv
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

FOLDS = {"outer": 3, "inner": 3}
SEARCHES = {
    "families": ("logistic c=0.1,1", None),
    "native": (LogisticRegression(), {"C": [0.1, 1]}),
    "python": (GaussianNB(), {"var_smoothing": [1e-9, 0.1]}),
}


def study(samples=48):
    """The plain table; its genes by sample; and a sheet in another order, with a second outcome."""
    rng = np.random.default_rng(0)
    names = [f"TCGA-{number:02}" for number in range(samples)]
    plain = pd.DataFrame(rng.normal(size=(samples, 5)), names, [f"gene{j}" for j in range(5)])
    relapse = np.where(plain["gene0"] + rng.normal(size=samples) > 0, "yes", "no")
    sheet = pd.DataFrame({"sample": names, "relapse": relapse, "age": rng.normal(60, 9, samples)})
    sheet["died"] = pd.Categorical(relapse)
    sheet = sheet.sample(frac=1, random_state=0)
    return plain.assign(relapse=relapse), plain.T, sheet


@pytest.mark.parametrize("search", SEARCHES)
def test_samples_are_matched_by_name_and_those_without_an_outcome_are_counted(search):
    plain, genes, sheet = study()
    genes = genes.rename(columns=lambda name: name.replace("-", "."))
    sheet = sheet[sheet["sample"] != "TCGA-01"]
    layout = {"transpose": True, "join": sheet, "on": "sample"}
    result = nested_cv(*SEARCHES[search], genes, "relapse", **layout, **FOLDS)
    expected = nested_cv(*SEARCHES[search], plain.drop("TCGA-01"), "relapse", **FOLDS)

    assert result.scores.tolist() == expected.scores.tolist()
    assert any("TCGA.01" in note for note in result.notes)
    assert "47 rows matched" in result.reading
    predictions = pd.DataFrame(pickle.loads(pickle.dumps(result)).predictions)
    assert predictions["sample"].tolist() == genes.columns[predictions["row"]].tolist()
    assert predictions["truth"].tolist() == plain["relapse"].iloc[predictions["row"]].tolist()
    assert len(result.model.predict(genes.T)) == 48

    evaluation = evaluate(result, genes, "relapse", **layout)
    assert evaluation.mean == evaluate(result, plain.drop("TCGA-01"), "relapse").mean
    assert evaluation.predictions["sample"][:2] == ["TCGA.00", "TCGA.02"]


def test_a_joined_column_is_used_only_where_it_is_named():
    _, genes, sheet = study()
    layout = {"transpose": True, "join": sheet.set_index("sample"), **FOLDS}
    used = nested_cv(*SEARCHES["families"], genes, "relapse", always="age", **layout)
    assert set(used.features["feature"]) == {*genes.index, "age", "(intercept)"}
    by = nested_cv(*SEARCHES["python"], genes, "relapse", by="died", **layout)
    assert by.model.n_features_in_ == 5 and by.subgroups is not None


def test_a_matrix_as_read_from_a_file_has_its_names_and_descriptions_in_columns():
    plain, genes, sheet = study()
    as_read = genes.reset_index(names="gene").assign(description="a kinase")
    layout = {"transpose": True, "join": sheet, "on": "sample", **FOLDS}
    result = nested_cv(*SEARCHES["families"], as_read, "relapse", **layout)
    assert result.mean == nested_cv(*SEARCHES["families"], plain, "relapse", **FOLDS).mean
    assert "'description'" in result.reading
    with_outcome = nested_cv(*SEARCHES["families"], plain.T, "relapse", transpose=True, **FOLDS)
    assert with_outcome.mean == result.mean


def test_features_that_are_named_by_numbers_are_matched_by_them_in_a_second_cohort():
    _, genes, sheet = study()
    as_read = genes.set_axis([7157, 672, 675, 1956, 2064]).reset_index(names="entrez")
    layout = {"transpose": True, "join": sheet, "on": "sample"}
    result = nested_cv(*SEARCHES["families"], as_read, "relapse", **layout, **FOLDS)
    assert list(result.model.feature_names_in_) == ["7157", "672", "675", "1956", "2064"]
    resorted = as_read.sort_values("entrez", ignore_index=True)
    expected = evaluate(result, as_read, "relapse", **layout)
    assert evaluate(result, resorted, "relapse", **layout).mean == expected.mean


def test_wavelengths_in_the_first_column_name_the_features():
    _, genes, sheet = study()
    wavelengths = 400.5 + 2 * np.arange(10)
    spectra = pd.concat([genes, genes**2]).set_axis(wavelengths).reset_index(names="nm")
    layout = {"transpose": True, "join": sheet, "on": "sample", **FOLDS}
    result = nested_cv(*SEARCHES["families"], spectra, "relapse", **layout)
    assert list(result.model.feature_names_in_) == [str(it) for it in wavelengths]


def test_genotypes_are_samples_though_they_are_words():
    _, genes, sheet = study()
    genotypes = genes.map(lambda cell: "AB" if cell > 0 else "AA")
    layout = {"transpose": True, "join": sheet, "on": "sample", **FOLDS}
    result = nested_cv(*SEARCHES["families"], genotypes.reset_index(), "relapse", **layout)
    assert list(result.model.feature_names_in_) == list(genes.index)
    assert "48 rows matched" in result.reading


def test_a_stray_word_does_not_cost_its_sample():
    _, genes, sheet = study()
    genes["TCGA-03"] = ["<LOD", *genes["TCGA-03"].astype(str)[1:]]
    layout = {"transpose": True, "join": sheet, "on": "sample", **FOLDS}
    with pytest.raises(nestcv.Error, match="<LOD"):
        nestcv.plan(*SEARCHES["families"], genes, "relapse", **layout)
    result = nested_cv(*SEARCHES["families"], genes, "relapse", missing="<LOD", **layout)
    assert "48 rows matched" in result.reading


def test_a_column_of_the_sheet_is_not_matched_by_position():
    _, genes, sheet = study()
    sheet = sheet.reset_index(drop=True)
    layout = {"transpose": True, "join": sheet, "on": "sample"}
    with pytest.raises(nestcv.Error, match="y='relapse'"):
        nestcv.plan(*SEARCHES["families"], genes, sheet["relapse"], **layout)
    with pytest.raises(nestcv.Error, match="groups='age'"):
        nestcv.plan(*SEARCHES["families"], genes, "relapse", groups=sheet["age"], **layout)


def test_repeated_samples_are_kept_together_by_their_names():
    _, genes, sheet = study()
    twice = pd.concat([genes, genes + 0.1], axis=1)
    layout = {"transpose": True, "join": sheet, "on": "sample", **FOLDS}
    result = nested_cv(*SEARCHES["families"], twice, "relapse", groups="sample", **layout)
    folds = pd.DataFrame(result.predictions).groupby("sample")["fold"]
    assert (folds.size() == 2).all() and (folds.nunique() == 1).all()


def test_patients_with_several_samples_are_found_in_the_sheet():
    plain, _, sheet = study()
    twice = pd.concat([plain, plain.rename(index=lambda name: name + "b")]).drop(columns="relapse")
    twice += np.random.default_rng(1).normal(scale=0.2, size=twice.shape)
    sheet = sheet.assign(patient=sheet["sample"])
    sheet = pd.concat([sheet, sheet.assign(sample=sheet["sample"] + "b")])
    with pytest.raises(nestcv.Error, match="patient"):
        nestcv.plan(*SEARCHES["families"], twice, "relapse", join=sheet, on="sample")


def test_names_that_cannot_be_matched_are_refused():
    _, genes, sheet = study()

    def refused(words, X, **layout):
        with pytest.raises(nestcv.Error, match=words):
            nestcv.plan(*SEARCHES["families"], X, "relapse", **layout)

    refused("2 rows for sample", genes.T, join=pd.concat([sheet, sheet[:1]]), on="sample")
    refused("same name", pd.concat([genes.T, genes.T[:1]]), join=sheet, on="sample")
    refused("only numbers its rows", genes.T, join=sheet)
    refused("no names to match", genes.T.to_numpy(), join=sheet, on="sample")
    refused("looks transposed", genes, join=sheet, on="sample")
    refused("looks transposed", genes.reset_index(), join=sheet, on="sample")
    refused('both tables have a column "age"', genes.T.assign(age=1), join=sheet, on="sample")
    refused("several features", pd.concat([genes, genes]), transpose=True, join=sheet, on="sample")
