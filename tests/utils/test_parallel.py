import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

import geotopo_core as gt
from geotopo_core.utils.parallel import in_background, map_tasks
from tests import planned_town as town
from tests.pictures import KINDS, logged, picture, save


def add(shared, task, progress):
    return shared + task


@pytest.mark.parametrize("executor", [None, " ", ThreadPoolExecutor(2)])
def test_every_task_comes_back_with_its_index(executor):
    fractions = []
    outcomes = map_tasks(add, 100, range(50), 50, executor=executor, progress=gt.Progress(fractions.append))
    assert dict(outcomes) == {task: 100 + task for task in range(50)}
    assert fractions == sorted(fractions) and fractions[-1] == 1


def test_tasks_are_drawn_only_as_workers_come_free():
    tasks = iter(range(1000))
    next(map_tasks(add, 0, tasks, 1000, n_jobs=2))
    assert next(tasks) == 4


def test_cancel_stops_tasks_that_are_running():
    def endless(shared, task, progress):
        while True:
            progress(0.5)
            time.sleep(0.01)

    def cancel(fraction):
        if fraction:
            raise gt.Cancelled

    with pytest.raises(gt.Cancelled):
        list(map_tasks(endless, None, range(9), 9, progress=gt.Progress(cancel)))
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("geotopo")]


def test_a_tasks_error_reaches_the_caller():
    with pytest.raises(TypeError):
        list(map_tasks(add, 1, [1, "one"], 2))
    with pytest.raises(gt.GeoTopoError, match="executor must be"):
        list(map_tasks(add, 1, [1], 1, executor=4))


def test_an_address_without_a_scheduler_is_refused(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("geotopo_core.utils.parallel._CONNECT_S", 0.2)
    with socket.socket() as unused, pytest.raises(gt.GeoTopoError, match="No Dask scheduler answers"):
        unused.bind(("127.0.0.1", 0))
        list(map_tasks(add, 1, [1], 1, executor=f"tcp://127.0.0.1:{unused.getsockname()[1]}"))


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    import dask

    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with (
        # A worker that was fetching from the killed one otherwise tries for 30 seconds.
        dask.config.set({"distributed.comm.timeouts.connect": "4s"}),
        distributed.LocalCluster(**options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def killing(client, after):
    """A Progress that kills a worker at work, once the job is `after` done. Its list gets the process."""
    client.wait_for_workers(2)
    pids, killed = {worker.worker_address: worker.pid for worker in client.cluster.workers.values()}, []

    def kill(fraction):
        busy = [address for address, tasks in client.processing().items() if tasks]
        if fraction > after and busy and not killed:
            killed.append(psutil.Process(pids[busy[0]]))
            killed[0].kill()

    return gt.Progress(kill), killed


def test_embedding_on_a_cluster_loses_nothing_with_a_worker(client, tmp_path, monkeypatch):
    monkeypatch.setenv("GEOTOPO_CACHE", str(tmp_path / "cache"))
    paths = [save(tmp_path / f"{seed}.jpg", picture(KINDS[seed % 3], seed)) for seed in range(16)]
    progress, killed = killing(client, 0.2)
    remote = gt.embed_photos(
        paths, device="cpu", executor=client.scheduler.address, n_jobs=2, progress=progress
    )
    assert killed
    np.testing.assert_array_equal(remote, gt.embed_photos(paths, device="cpu", cache=False))
    lines, progress = logged()
    gt.embed_photos(paths, device="cpu", progress=progress)
    assert "16 from the cache" in lines[0]


def test_comparing_models_on_a_cluster_loses_nothing_with_a_worker(client):
    arguments = (town.streets(), [gt.Text(town.texts()), gt.Categories(town.venues())])
    options = {
        "methods": ["wmlda", "clda"],
        "n_types": [3, 4],
        "n_seeds": 2,
        "n_iter": 1000,  # long enough for a worker to be caught at it
        "mapped_types": None,
    }
    local = gt.compare_models(*arguments, **options).table()
    progress, killed = killing(client, 0.2)
    remote = gt.compare_models(*arguments, **options, executor=client, progress=progress).table()
    assert killed
    np.testing.assert_equal(dict(remote.columns), dict(local.columns))


def test_background_work_gives_its_outcome_and_stops_when_its_block_is_left():
    def until_stopped(progress):
        deadline = time.monotonic() + 30
        while time.monotonic() < deadline:
            progress.check()
            time.sleep(0.01)
        finished.append(True)

    def cancel(fraction):
        raise gt.Cancelled

    with in_background(lambda _: 7, gt.Progress()) as outcome:
        assert outcome() == 7
    finished = []
    with pytest.raises(gt.Cancelled), in_background(until_stopped, gt.Progress(cancel)) as outcome:
        outcome()
    assert not finished
