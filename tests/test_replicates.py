"""One process, two processes and a real Dask cluster on loopback give the same numbers."""

import os
import socket
import threading
import time
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster, get_client, get_worker
from joblib.externals.loky import get_reusable_executor

import pybridge as pb
from pybridge import errors
from pybridge.bridge import current_settings
from pybridge.outlier_detection import forward_search
from pybridge.replicates import run_replicates
from pybridge.weight_covariate import Case, Scenario, scan_clusters, simulation_study, wcov


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=2, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client
    get_reusable_executor().shutdown()


@pytest.fixture(params=["one", "two", "dask"])
def running(request, client):
    ways = {
        "one": {"n_jobs": 1},
        "two": {"n_jobs": 2},
        "dask": {"scheduler": client.scheduler.address},
    }
    return ways[request.param]


def every_kind(**running):
    scenario = Scenario.paper(1, shape=1)
    data = scenario.generate(150)
    cox = pb.coxph(scenario.formula, data)
    markers = np.random.default_rng(0).normal(size=(150, 260))
    return {
        "markers": pb.coxph_each(scenario.formula, data, markers, **running).tidy(),
        "bootstrap": pb.bootstrap(cox, 60, **running).replicates,
        "study": simulation_study([Case(scenario, 100, 50, 3)], 6, **running).replicates,
        "lr_test": pd.DataFrame(wcov(scenario.formula, data).lr_test(6, **running).simulated),
        "scan": scan_clusters(scenario.formula, data, [2, 3], folds=2, **running).table,
        "envelopes": forward_search(cox, 0.9).envelopes(20, **running).lower,
    }


@pytest.fixture(scope="module")
def in_one_process():
    return every_kind(n_jobs=1)


def test_every_way_of_running_gives_identical_numbers(in_one_process, running):
    for kind, table in every_kind(**running).items():
        pd.testing.assert_frame_equal(table, in_one_process[kind], check_exact=True, obj=kind)


def test_a_replicate_is_seeded_by_its_number_and_runs_where_it_was_sent(running):
    found = run_replicates(lambda rng: (rng.random(), os.getpid()), 9, seed=3, **running)
    values, processes = zip(*found, strict=True)
    assert list(values) == [np.random.default_rng([3, number]).random() for number in range(9)]
    assert (os.getpid() in processes) == (running == {"n_jobs": 1})


def test_settings_warnings_and_errors_cross_to_and_from_the_replicates(running):
    def warns(rng):
        time.sleep(rng.random() / 50)  # so that a worker's threads overlap
        errors.warn(f"number {rng.integers(10**9)}", pb.DataWarning)
        errors.warn("the same in each", pb.DataWarning)
        return current_settings().max_cells

    with pb.settings(max_cells=7), pytest.warns(pb.DataWarning, match="In a replicate") as raised:
        assert run_replicates(warns, 20, **running) == [7] * 20
    assert sum(warning.category is pb.DataWarning for warning in raised) == 20 + 1
    with pytest.raises(pb.RError, match="on purpose"):
        run_replicates(lambda rng: pb.r("stop('on purpose')"), 2, **running)


def test_a_dask_worker_killed_midway_changes_no_number(client, tmp_path):
    def covariate(folder, rng, n):
        if folder.exists():
            Path(folder, f"{time.time_ns()}-{os.getpid()}").touch()
            if len(list(folder.iterdir())) >= 12:
                try:
                    Path(folder.parent, "killed").touch(exist_ok=False)
                except FileExistsError:
                    pass
                else:
                    psutil.Process().kill()
        return rng.standard_normal(n)

    folder = tmp_path / "draws"
    cases = [Case(Scenario([-1], [partial(covariate, folder)], shape=1), 100, 50, 3)]
    expected = simulation_study(cases, 20, n_jobs=1).replicates
    before = set(client.run(os.getpid).values())
    folder.mkdir()
    found = simulation_study(cases, 20, scheduler=client).replicates
    assert sum(map(psutil.pid_exists, before)) == 1
    pd.testing.assert_frame_equal(found, expected, check_exact=True)
    client.wait_for_workers(2)


def test_slow_replicates_move_to_other_processes_and_quick_ones_stay(client, monkeypatch):
    assert set(run_replicates(lambda rng: os.getpid(), 8)) == {os.getpid()}
    monkeypatch.setattr("pybridge.replicates.running.WORTH_PROCESSES_SECONDS", 0)
    values, processes = zip(
        *run_replicates(lambda rng: (rng.random(), os.getpid()), 8), strict=True
    )
    assert list(values) == run_replicates(lambda rng: rng.random(), 8, n_jobs=1)
    assert (len(set(processes)) > 1) == (joblib.cpu_count() > 1)


@pytest.fixture
def empty_cluster():
    """A cluster with no workers yet. Those that it gets have one thread, in this process."""
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    options |= {"protocol": "tcp://", "processes": False}
    with (
        LocalCluster(n_workers=0, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def draw_on_worker(rng):
    """get_worker() raises unless it is called from a Dask task."""
    return rng.random(), get_worker().status.name == "running"


def test_a_cluster_is_waited_for_and_used_even_with_one_thread(empty_cluster):
    expected = [(np.random.default_rng([0, number]).random(), True) for number in range(150)]
    threading.Timer(0.3, empty_cluster.cluster.scale, [1]).start()
    assert run_replicates(draw_on_worker, 150, scheduler=empty_cluster) == expected
    with joblib.parallel_config(backend="dask", client=empty_cluster):
        assert run_replicates(draw_on_worker, 3) == expected[:3]


def test_a_dask_task_can_run_replicates_on_its_own_one_thread(empty_cluster):
    empty_cluster.cluster.scale(1)
    task = empty_cluster.submit(
        lambda: run_replicates(lambda rng: rng.random(), 3, scheduler=get_client())
    )
    assert task.result(timeout=60) == run_replicates(lambda rng: rng.random(), 3)


def test_an_adaptive_cluster_grows_for_the_replicates(empty_cluster):
    empty_cluster.cluster.adapt(minimum=0, maximum=1, interval="100ms")
    assert run_replicates(draw_on_worker, 1, scheduler=empty_cluster)[0][1]


def test_a_cluster_that_gets_no_worker_is_a_clear_error(empty_cluster, monkeypatch):
    monkeypatch.setattr("pybridge.replicates.cluster.WORKER_WAIT_SECONDS", 0.2)
    with pytest.raises(pb.OptionError, match=r"no worker.*cluster\.scale"):
        run_replicates(draw_on_worker, 2, scheduler=empty_cluster)


@pytest.mark.usefixtures("client")
@pytest.mark.parametrize("backend", ["multiprocessing", "threading", "sequential"])
def test_each_of_joblibs_backends_gives_the_same_numbers(backend):
    with joblib.parallel_config(backend=backend):
        found = run_replicates(lambda rng: (rng.random(), os.getpid()), 4, n_jobs=2)
    values, processes = zip(*found, strict=True)
    assert list(values) == run_replicates(lambda rng: rng.random(), 4, n_jobs=1)
    assert (os.getpid() in processes) == (backend != "multiprocessing")


def test_a_scheduler_that_does_not_answer_is_a_clear_error(monkeypatch):
    monkeypatch.setattr("pybridge.replicates.cluster.CONNECT_SECONDS", 0.3)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unanswered.getsockname()[1]}"
        with pytest.raises(pb.OptionError, match="No Dask scheduler answers"):
            run_replicates(lambda rng: 0, 2, scheduler=address)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seed": -1}, "seed must be"),
        ({"seed": 1.5}, "seed must be"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"n_jobs": "all"}, "n_jobs must be"),
        ({"n_jobs": 2, "scheduler": "unused"}, "not both"),
        ({"scheduler": 8786}, "address"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(pb.OptionError, match=message):
        run_replicates(lambda rng: 0, 2, **options)
