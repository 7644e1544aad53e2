"""One process, local workers and a real Dask cluster on loopback give the same fits, and fail clearly."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import cloudpickle
import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster

import veracity as vr
from veracity.errors import VeracityError
from veracity.evaluation.crossval import Evaluator
from veracity.models.registry import build_model
from veracity.parallel import RunParams, run_all
from veracity.params import Params
from veracity.workers import cluster as dask_runner
from veracity.workers import local

cloudpickle.register_pickle_by_value(sys.modules[__name__])
KILL = getattr(signal, "SIGKILL", signal.SIGTERM)
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}


def on(workers=1, scheduler=None):
    return RunParams(device="cpu", workers=workers, scheduler=scheduler)


def fitted(**run):
    params = {"cv.repeats": 1, "lstm.epochs": 20, "run": run}
    scores = vr.cross_validate(vr.simulate({"demo.observers": 5}), "lstm_bdr", "paper", params, curves=True)
    return [(fold.probabilities, fold.curves) for fold in scores.folds]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def with_a_worker(folder, work, jobs):
    """This process holds its first job until a worker has taken one."""

    here = os.getpid()

    def held(job):
        if os.getpid() == here:
            wait_until((folder / "joined").exists)
        (folder / "joined").touch()
        return work(job)

    return run_all(held, jobs, on(2), "")


def test_a_worker_changes_no_result(tmp_path):
    (here, ours), (there, theirs) = with_a_worker(tmp_path, lambda _: (os.getpid(), fitted(workers=2)), range(2))
    assert here != there
    np.testing.assert_equal(ours, theirs)


@pytest.mark.parametrize(("model", "processes"), [("lstm", 1), ("linear", 4)])
def test_a_gpu_gets_one_process_and_other_models_keep_their_cores(monkeypatch, model, processes):
    monkeypatch.setattr(local, "run_on_cores", lambda work, jobs, cores, done: [[cores]])
    params = Params.of({"run": {"device": "cuda", "workers": 4}})
    assert Evaluator.of(params).run_splits(build_model(model, params), list, [], "") == [processes]


def test_results_come_in_order_and_a_waiting_worker_follows_to_another_folder(tmp_path, monkeypatch):
    for name in "ab":
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        results = with_a_worker(tmp_path / name, lambda job: (job, Path.cwd().name), range(500))
        assert results == [(job, name) for job in range(500)]


def test_quick_work_starts_no_worker(monkeypatch):
    monkeypatch.setattr(local, "_idle_workers", [])
    monkeypatch.setattr(local, "_WORTH_WORKERS", 1e6)
    before = psutil.Process().children()
    assert set(run_all(lambda _: time.sleep(0.05) or os.getpid(), range(10), on(2), "")) == {os.getpid()}
    assert set(psutil.Process().children()) <= set(before)


def test_the_first_jobs_error_is_raised_though_a_later_one_fails_sooner(tmp_path):
    def fail(job):
        time.sleep(0.5 * (job == 0))
        raise VeracityError(f"job {job}")

    with pytest.raises(VeracityError, match="job 0"):
        with_a_worker(tmp_path, fail, range(9))


def test_a_worker_that_dies_gives_a_message(tmp_path):
    here = os.getpid()
    with pytest.raises(VeracityError, match="a worker died"):
        with_a_worker(tmp_path, lambda _: os.getpid() == here or os.kill(os.getpid(), KILL), range(2))


STAGE = """
import os, time
from veracity.evaluation.crossval import Evaluator
from veracity.models.registry import build_model
from veracity.params import Params
from veracity.parallel import RunParams, run_all
def work(job):
    print(os.getpid(), flush=True)
    time.sleep(600)
print(os.getpid(), flush=True)
run_all(work, range(9), RunParams(device="cpu", workers=2, scheduler=None), "")
"""


@contextmanager
def process(*arguments, **options):
    with subprocess.Popen([sys.executable, *arguments], stderr=subprocess.DEVNULL, **options) as started:
        try:
            yield started
        finally:
            started.kill()


def is_gone(child):
    try:
        return child.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("ending", [KILL] if os.name == "nt" else [KILL, signal.SIGINT])
def test_workers_do_not_outlive_a_stage(ending):
    with process("-c", STAGE, stdout=subprocess.PIPE) as started:
        # On Windows, a virtual environment's Python is a child of the process that was started.
        stage, *workers = (psutil.Process(int(started.stdout.readline())) for _ in range(3))
        children = stage.children(recursive=True)
        assert set(workers) & set(children)
        stage.send_signal(ending)
        wait_until(lambda: all(map(is_gone, children)))


@pytest.fixture(scope="module")
def scheduler():
    with LocalCluster(
        n_workers=1, threads_per_worker=1, scheduler_kwargs={"allowed_failures": 1}, **LOOPBACK
    ) as cluster:
        yield cluster.scheduler_address


def test_dask_changes_no_result(scheduler):
    np.testing.assert_equal(fitted(scheduler=scheduler), fitted(workers=1))


def die_on_five(times, folder, job):
    if job == 5 and (deaths := len(list(folder.iterdir()))) < times:
        (folder / str(deaths)).touch()
        os.kill(os.getpid(), KILL)
    return job**2


def test_a_dask_worker_killed_mid_run_changes_nothing(scheduler, tmp_path):
    results = run_all(partial(die_on_five, 1, tmp_path), range(9), on(scheduler=scheduler), "")
    assert (tmp_path / "0").exists()
    assert results == [job**2 for job in range(9)]


def test_a_fit_that_keeps_killing_its_worker_gives_a_message(scheduler, tmp_path):
    with pytest.raises(VeracityError, match="keeps killing its workers"):
        run_all(partial(die_on_five, 99, tmp_path), range(9), on(scheduler=scheduler), "")


@contextmanager
def separate_cluster(folder, **options):
    """A scheduler and a worker in processes of their own, with no nanny: (address, scheduler, worker)."""
    file, here = folder / "scheduler.json", ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]
    here += ["--no-dashboard", "--scheduler-file", str(file)]
    with (
        process("-m", "distributed.cli.dask_scheduler", "--port", "0", *here) as scheduler,
        process("-m", "distributed.cli.dask_worker", "--no-nanny", "--nthreads", "1", *here, **options) as worker,
    ):
        with Client(scheduler_file=str(file), timeout=120) as client:
            client.wait_for_workers(1, timeout=120)
            address = client.scheduler.address
        yield address, scheduler, worker


def test_a_worker_whose_kernel_differs_by_a_comment_is_refused(tmp_path):
    copy = shutil.copytree(Path(vr.__file__).parent, tmp_path / "other" / "veracity")
    with (copy / "nn" / "kernels" / "lstm_cell.py").open("a") as file:
        file.write("# edited\n")
    with (
        separate_cluster(tmp_path, env=os.environ | {"PYTHONPATH": str(copy.parent)}) as (address, *_),
        pytest.raises(VeracityError, match="workers run other code"),
    ):
        run_all(abs, range(3), on(scheduler=address), "")


@pytest.mark.parametrize(("victim", "message"), [(0, "scheduler was lost"), (1, "has no workers")])
def test_a_cluster_that_is_lost_mid_run_gives_a_message(tmp_path, monkeypatch, victim, message):
    monkeypatch.setattr(dask_runner, "_PATIENCE", 3)
    monkeypatch.setattr(dask_runner, "_PATIENCE_MID_RUN", 1)
    with separate_cluster(tmp_path) as (address, *processes), pytest.raises(VeracityError, match=message):
        run_all(partial(os.kill, processes[victim].pid), [KILL], on(scheduler=address), "")


def test_an_unreachable_scheduler_gives_a_message(monkeypatch):
    monkeypatch.setattr(dask_runner, "_PATIENCE", 1)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # bound and not listening, so it refuses
        with pytest.raises(VeracityError, match=r"is 'tcp://127.0.0.1:\d+', but no Dask scheduler answers"):
            run_all(abs, range(3), on(scheduler=f"tcp://127.0.0.1:{ours.getsockname()[1]}"), "")
