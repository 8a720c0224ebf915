"""The rules for scikit-learn's objects keep in step with the families and steps of Rust."""

import pytest
from common import classes, native_parts, values
from nestcv import _native, _twins
from nestcv._data import Table, Target
from nestcv._settings import RELEASE
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

pytestmark = pytest.mark.skipif(RELEASE < (1, 9), reason="some rules are for later releases")

#: What no rule produces yet. A scikit-learn object of such a kind runs as itself.
NO_TWIN = {"cox", "one-hot", "tree"}
DECLARED = {declaration.name: declaration for declaration in _native.catalog()}
#: For the steps whose default settings have no twin.
EXAMPLES = {PCA: PCA(2), SelectKBest: SelectKBest(k=2)}


def first_part(estimator, task):
    X, y = classes() if task == "classification" else values()
    table = Table.of_numbers(X, Target.read(y, as_classes=task == "classification"))
    (parts,) = native_parts(estimator, table)
    _native.Search(table, [parts], 1).fit(0)
    return parts[0]


@pytest.fixture(scope="module")
def produced():
    """What each rule gives, and the task that it is for. Each has been built and fitted in Rust."""
    found = []
    for kind in _twins.STEPS:
        pipeline = make_pipeline(EXAMPLES.get(kind, kind()), LogisticRegression())
        found.append((first_part(pipeline, "classification"), None))
    rules = {"classification": _twins.CLASSIFIERS, "regression": _twins.REGRESSORS}
    for task, kinds in rules.items():
        found += [(first_part(kind(), task), task) for kind in kinds]
    return found


def test_every_family_and_step_has_a_rule_for_each_task_or_is_listed(produced):
    wanted = set()
    for name in DECLARED.keys() - NO_TWIN:
        wanted |= {(name, task) for task in DECLARED[name].tasks or [None]}
    # scikit-learn's partial least squares is for values alone.
    wanted.remove(("pls", "classification"))
    assert {(part.name, task) for part, task in produced} == wanted


def test_rules_give_only_declared_parameters(produced):
    for part, _ in produced:
        assert dict(part.settings).keys() <= set(DECLARED[part.name].params), part
