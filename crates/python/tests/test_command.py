"""The package provides the `nestcv` program."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import nestcv
import pytest

ROOT = Path(__file__).parents[3]
COMMAND = [sys.executable, "-m", "nestcv"]
QUICK = ["run", ROOT / "data/iris.csv", "--target", "species", "--model", "knn k=1,15"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}

unix_only = pytest.mark.skipif(
    sys.platform == "win32", reason="Windows has no such signal or shell"
)


def run(*arguments):
    return subprocess.run([*COMMAND, *arguments], **PIPES)


def test_it_runs_without_importing_numpy_or_scikit_learn():
    done = subprocess.run([sys.executable, "-X", "importtime", "-m", "nestcv", *QUICK], **PIPES)
    assert done.returncode == 0 and "Report this" in done.stdout
    assert "nestcv._native" in done.stderr
    assert "numpy" not in done.stderr and "sklearn" not in done.stderr


def test_help_and_refusals_have_the_programs_name_and_status():
    assert run("--version").stdout == f"nestcv {nestcv.__version__}\n"
    usage = run("run")
    assert usage.returncode == 2 and "Usage: nestcv run" in usage.stderr
    missing = run("run", "no such\udcff table.csv", "--target", "y")
    assert missing.returncode == 2 and missing.stderr.startswith("error: ")


def test_a_closed_pipe_is_no_error():
    with subprocess.Popen([*COMMAND, *QUICK], **PIPES) as child:
        child.stdout.close()
        assert child.stderr.read() == "" and child.wait() == 0


@unix_only
def test_no_file_takes_the_place_of_a_closed_stream(tmp_path):
    closed = ["sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh"]
    subprocess.run([*closed, *COMMAND, *QUICK, "--out", tmp_path], check=True)
    files = [path for path in (tmp_path / ".nestcv").rglob("*") if path.is_file()]
    assert files and not any(b"Report this" in path.read_bytes() for path in files)
    assert json.loads((tmp_path / "result.json").read_text(encoding="utf-8"))["estimate"]


@unix_only
def test_ctrl_c_ends_it_at_once(tmp_path):
    endless = [*QUICK, "--permutations", "1000000", "--out", tmp_path]
    with subprocess.Popen([*COMMAND, *endless], **PIPES) as child:
        while not (tmp_path / ".nestcv").exists() and child.poll() is None:
            time.sleep(0.005)
        child.send_signal(signal.SIGINT)
        assert child.wait() == 130
        assert child.stderr.read().endswith("interrupted; the same command goes on from here\n")


def test_every_public_name_is_there_when_asked_for():
    assert set(nestcv.__all__) <= set(dir(nestcv))
    assert all(getattr(nestcv, name).__name__ == name for name in nestcv.__all__)
    assert not hasattr(nestcv, "no_such_name")
