import _thread
import multiprocessing
import os
import signal
import threading
import time
from functools import partial

import joblib
import numpy as np
import pytest
from common import INNER, OUTER, classes, foreign, scaled, values
from nestcv import GridSearchCV, nested_cv
from sklearn import model_selection as sk
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC
from test_command_line import study

ALPHAS = {"model__alpha": [0.1, 100]}


def mixed(model):
    return Pipeline([("scale", MinMaxScaler()), ("model", model)])


def small_run(estimator=None, **settings):
    settings = {"outer": OUTER, "inner": INNER} | settings
    return nested_cv(estimator or scaled(Ridge()), ALPHAS, *values(), **settings)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"estimator": foreign(scaled(Ridge())), "scoring": "explained_variance"},
        {"estimator": mixed(Ridge())},
        {"scoring": lambda estimator, X, y: estimator.score(X, y)},
    ],
    ids=["native", "python", "mixed", "callable"],
)
def test_the_number_of_jobs_changes_nothing(settings):
    one, two = (small_run(n_jobs=n_jobs, permutations=1, **settings) for n_jobs in (1, 2))
    assert one.to_json() == two.to_json()
    np.testing.assert_array_equal(*(result.model.predict(values()[0]) for result in (one, two)))


@pytest.mark.skipif(os.name != "posix", reason="there is no fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_worker_does_not_hang():
    here = small_run()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(small_run).get(timeout=60).to_json() == here.to_json()


@pytest.mark.parametrize(
    "estimator", [SVC(), foreign(SVC()), mixed(SVC())], ids=["native", "python", "mixed"]
)
def test_another_thread_can_run_and_interrupt_a_run_that_would_take_hours(estimator):
    # A process that was started in the background ignores Ctrl-C unless it asks for it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    interrupt = threading.Timer(0.5, _thread.interrupt_main)
    with pytest.raises(KeyboardInterrupt):
        interrupt.start()
        nested_cv(estimator, {}, *classes(rows=600), permutations=1_000_000)
    assert small_run().mean > 0


def test_an_interrupt_stops_the_native_fits_of_a_mixed_search():
    X, y = classes(rows=4000)
    # These would take many minutes.
    grid = {"model__gamma": np.linspace(1, 100, 5000), "model__C": [1000]}
    signal.signal(signal.SIGINT, signal.default_int_handler)

    class Interrupting(MinMaxScaler):
        def fit(self, X, y=None):
            if len(X) < 4000:
                threading.Timer(0.5, _thread.interrupt_main).start()
            return super().fit(X)

    estimator = Pipeline([("scale", Interrupting()), ("model", SVC())])
    with pytest.raises(KeyboardInterrupt):
        GridSearchCV(estimator, grid, cv=sk.ShuffleSplit(1)).fit(X, y)
    assert small_run().mean > 0


def test_an_interrupt_of_an_early_refit_stops_the_workers():
    X, y = classes(rows=91)

    class Interrupted(Ridge):
        def fit(self, X, y):
            if len(X) == 91:
                raise KeyboardInterrupt
            # Only the last fold has this many training rows.
            time.sleep(60 if len(X) == 80 else 0)
            return super().fit(X, y)

    splits = [(np.arange(rows), np.arange(80, 91)) for rows in (60, 70, 80)]
    # The traceback is kept, as it is at a prompt.
    with pytest.raises(KeyboardInterrupt) as _kept:
        GridSearchCV(Interrupted(), {}, cv=splits, n_jobs=2).fit(X, y)
    assert not [it for it in multiprocessing.active_children() if it.name.startswith("Loky")]


def test_a_search_runs_in_the_workers_of_cross_val_score():
    search = GridSearchCV(scaled(Ridge()), ALPHAS)
    one, two = (sk.cross_val_score(search, *values(), n_jobs=n_jobs) for n_jobs in (1, 2))
    np.testing.assert_array_equal(one, two)


@pytest.fixture(scope="module")
def client():
    # The environment of the newest scikit-learn has no Dask, and leaves these tests out.
    from distributed import Client, LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **local) as cluster, Client(cluster) as client:
        yield client


def test_a_dask_cluster_gives_the_local_result(client, tmp_path):
    class Counted(sk.KFold):
        """Leaves a line for each copy of the run that reaches a process."""

        def __setstate__(self, state):
            vars(self).update(state)
            with open(tmp_path / str(os.getpid()), "a") as arrivals:
                print("arrived", file=arrivals)

        def __deepcopy__(self, memo):
            return sk.KFold(self.n_splits)

    settings = {"outer": Counted(4), "permutations": 80}
    with joblib.parallel_config(backend="dask"):
        native, python = small_run(**settings), small_run(foreign(scaled(Ridge())))
    assert native.to_json() == small_run(**settings).to_json()
    assert python.to_json() == small_run(foreign(scaled(Ridge()))).to_json()
    assert python.model.predict(values()[0]).shape == (120,)
    arrivals = [tmp_path / str(pid) for pid in client.run(os.getpid).values()]
    counts = [path.read_text().count("arrived") for path in arrivals if path.exists()]
    # The worker that gets the run from the scheduler may unpickle the task twice.
    assert counts and max(counts) <= 2


def test_a_dask_cluster_gives_the_local_result_of_a_mixed_pipeline(client):
    estimator, (X, y) = mixed(Ridge()), values()
    settings = {"permutations": 1}
    grid = ALPHAS | {"model__fit_intercept": [True, False]}
    with joblib.parallel_config(backend="dask"):
        result = small_run(estimator, **settings)
        search = GridSearchCV(estimator, grid, n_jobs=-1).fit(X, y)
    local = small_run(estimator, **settings)
    assert (result.path, result.path_reason) == ("mixed", local.path_reason)
    assert result.to_json() == local.to_json()
    np.testing.assert_array_equal(result.model.predict(X), local.model.predict(X))
    local = GridSearchCV(estimator, grid).fit(X, y)
    assert (search.path_, search.path_reason_) == ("mixed", local.path_reason_)
    np.testing.assert_array_equal(*(it.cv_results_["mean_test_score"] for it in (search, local)))


def test_a_dask_cluster_survives_a_killed_worker(client, tmp_path):
    here, mark = os.getpid(), tmp_path / "killed"

    class Fatal(sk.KFold):
        """Kills the first worker to use it, which is the one that holds the data."""

        def split(self, X, y=None, groups=None):
            if os.getpid() != here:
                try:
                    mark.touch(exist_ok=False)
                    os._exit(1)
                except FileExistsError:
                    time.sleep(0.001)
            return super().split(X, y)

    settings = {"outer": Fatal(4), "permutations": 40}
    with joblib.parallel_config(backend="dask"):
        result = small_run(**settings)
    assert mark.exists()
    assert result.to_json() == small_run(**settings).to_json()


def test_a_dask_cluster_chooses_the_local_thresholds(client):
    run = partial(nested_cv, GaussianNB(), {}, *classes(), threshold="sensitivity:0.9", outer=3)
    with joblib.parallel_config(backend="dask"):
        result = run()
    local = run()
    assert result.to_json() == local.to_json()
    assert result.model.threshold == local.threshold


def test_a_dask_cluster_of_one_thread_gives_the_local_result(client, monkeypatch):
    backend = "joblib._dask.DaskDistributedBackend"
    monkeypatch.setattr(f"{backend}.effective_n_jobs", lambda self, n_jobs: 1)
    with joblib.parallel_config(backend="dask"):
        result = small_run()
    assert result.to_json() == small_run().to_json()


def test_a_dask_cluster_runs_families_and_only_the_jobs_that_a_folder_lacks(client, tmp_path):
    table = study()

    def run(**settings):
        return nested_cv("knn k=3,9", None, table, "outcome", outer=3, inner=2, **settings)

    with joblib.parallel_config(backend="dask"):
        first = run(out=tmp_path)
        next(tmp_path.glob(".nestcv/*/*.jobs")).unlink()
        partly_resumed, all_resumed = run(out=tmp_path), run(out=tmp_path)
    assert first.to_json() == partly_resumed.to_json() == all_resumed.to_json() == run().to_json()
