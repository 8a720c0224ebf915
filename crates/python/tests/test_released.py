"""What a release pickled opens in every later one. `fixtures/make_pickles.py` stored these."""

import json
import pickle
import warnings
from pathlib import Path

import nestcv
import numpy as np
import pytest
import sklearn
from fixtures.make_pickles import answers
from sklearn.exceptions import InconsistentVersionWarning

PICKLES = sorted(Path(__file__).parent.glob("fixtures/*/*.pickle"))


def assert_holds(found, expected, where):
    """Later releases may add to a table, but must keep all that it had."""
    if isinstance(expected, dict):
        for key in expected:
            assert_holds(found[key], expected[key], f"{where}.{key}")
    elif isinstance(expected, list):
        for index, pair in enumerate(zip(found, expected, strict=True)):
            assert_holds(*pair, f"{where}[{index}]")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-12), where
    else:
        assert (type(found), found) == (type(expected), expected), where


def test_there_are_pickles_to_open():
    assert len(PICKLES) >= 4


@pytest.mark.parametrize("path", PICKLES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_released_pickle_opens_whole(path):
    expected = json.loads((path.parent / "expected.json").read_text(encoding="utf-8"))
    is_native = path.stem.startswith("native")
    if not is_native and expected["scikit-learn"] != sklearn.__version__:
        pytest.skip("scikit-learn's fitted objects are only promised to load in their own version")
    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        stored = pickle.loads(path.read_bytes())

    for copy in (stored, pickle.loads(pickle.dumps(stored))):
        found = json.loads(json.dumps(answers(copy, np.array(expected["X"]))))
        assert_holds(found, expected["answers"][path.stem], path.stem)
    if isinstance(stored, nestcv.NestedResult):
        assert json.loads(stored.to_json())["estimate"]["mean"] == abs(stored.mean)
        assert f"{abs(stored.mean):.3f}"[:4] in repr(stored)
        assert "<svg" in stored.to_html()
