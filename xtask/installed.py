"""Tries the nestcv package that this Python has installed, and the command that came with it."""

import json
import subprocess
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory

import nestcv
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import KFold
from sklearn.svm import SVC

ROOT = Path(__file__).resolve().parents[1]
FIXTURES = ROOT / "crates/table/tests/fixtures"
PROGRAM = Path(sysconfig.get_path("scripts")) / "nestcv"
# What scikit-learn's own nested loops give for the SVC, and a little under their forest's 0.96.
SVC_ACCURACY, LEAST_FOREST_ACCURACY = 0.921, 0.94


def command(*arguments: str | Path) -> str:
    done = subprocess.run([PROGRAM, *arguments], stdout=subprocess.PIPE, check=True)
    return done.stdout.decode()


def by_command(model: str) -> float:
    table = ROOT / "data/breast-cancer.csv"
    job = ["--target=diagnosis", "--metric=accuracy", "--no-scale", "--split=kfold"]
    job += ["--outer=5", "--inner=5", "--seed=2", "--inner-seed=1", "--model", model]
    with TemporaryDirectory() as run:
        scores = json.loads(command("run", table, *job, "--out", run, "--json"))["estimate"][
            "scores"
        ]
        assert len(command("predict", run, table).splitlines()) == 570
    return float(sum(scores) / len(scores))


def by_package(estimator: object, grid: dict[str, list[float]]) -> float:
    x, y = load_breast_cancer(return_X_y=True)
    outer, inner = (KFold(5, shuffle=True, random_state=seed) for seed in (2, 1))
    result = nestcv.nested_cv(estimator, grid, x, y, scoring="accuracy", outer=outer, inner=inner)
    return float(result.scores.mean())


def main() -> None:
    assert not Path(nestcv.__file__).is_relative_to(ROOT / "crates"), "this is the source folder"
    svc = [
        by_command("svc c=0.1,1,10,100 gamma=0.001,0.01,0.1"),
        by_package(SVC(), {"C": [0.1, 1, 10, 100], "gamma": [0.001, 0.01, 0.1]}),
    ]
    assert all(round(accuracy, 3) == SVC_ACCURACY for accuracy in svc), svc
    forest = [
        by_command("forest trees=20,50"),
        by_package(RandomForestClassifier(random_state=0), {"n_estimators": [20, 50]}),
    ]
    assert min(forest) > LEAST_FOREST_ACCURACY, forest
    for table in ["patients.xlsx", "patients.parquet"]:
        command(
            "run",
            FIXTURES / table,
            "--target=income",
            "--task=regression",
            "--model=ridge",
            "--split=loo",
        )
    print(f"nestcv {nestcv.__version__} works: accuracy {svc} for the SVC, {forest} for the forest")


if __name__ == "__main__":
    main()
