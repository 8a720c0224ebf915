"""The examples in the documentation run, and print what it says."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
BLOCK = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "page",
    [
        "docs/python.md",
        "docs/from-scikit-learn.md",
        "docs/paths.md",
        "docs/survival.md",
        "docs/validation.md",
        "crates/python/README.md",
        "released/0.1.0/python.md",
    ],
)
def test_the_examples_run(page, tmp_path):
    if page == "docs/survival.md":
        pytest.importorskip("sksurv")
    blocks = BLOCK.findall((ROOT / page).read_text(encoding="utf-8"))
    # That one needs a SLURM queue.
    runnable = [(code, shown) for code, shown in blocks if "SLURMCluster" not in code]
    assert runnable
    command = [sys.executable, "-c", "\n".join(code for code, _ in runnable)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    for _, shown in runnable:
        assert shown in done.stdout


def test_the_stubs_match_the_extension():
    command = [sys.executable, "-m", "mypy.stubtest", "nestcv._native"]
    command += ["--mypy-config-file", "pyproject.toml"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
