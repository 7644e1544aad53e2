"""One worker, two workers and a real Dask cluster on loopback give the same fits."""

import os
import signal
import socket
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from distributed import LocalCluster

from benchmarks.common import PARAMS, prepared, procedure, simulated
from veracity.errors import VeracityError
from veracity.evaluation import parallel
from veracity.models.registry import build_model

MODEL = build_model("lstm_bdr", PARAMS).changed("lstm", epochs=20)
EXAMPLES = MODEL.examples(prepared(simulated(observers=5), "paper"), "paper")
ALONE = procedure(workers=1, repeats=2)


def on(scheduler):
    return replace(ALONE, run=ALONE.run.model_copy(update={"scheduler": scheduler}))


def results(fits):
    return [(fit.probabilities, fit.history.curves) for fit in fits]


def fitted(cv):
    return results(cv.cross_validate(MODEL, EXAMPLES, "paper", curves=True).fits)


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        yield cluster


def test_workers_and_dask_change_no_result(cluster):
    alone = fitted(ALONE)
    np.testing.assert_equal(fitted(procedure(workers=2, repeats=2)), alone)
    np.testing.assert_equal(fitted(on(cluster.scheduler_address)), alone)


def test_a_dask_worker_killed_mid_run_changes_nothing(cluster, tmp_path):
    fit, died, tests = partial(ALONE.test, MODEL, EXAMPLES, curves=True), tmp_path / "died", os.getpid()

    def fit_or_die(split):
        if split.fold == 5 and not died.exists() and os.getpid() != tests:
            died.touch()
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        return fit(split)

    fits = parallel.run_all(
        fit_or_die, ALONE.splits(MODEL, EXAMPLES.design, "paper"), on(cluster.scheduler_address).run, ""
    )
    assert died.exists()
    np.testing.assert_equal(results(fits), fitted(ALONE))


def test_workers_with_other_code_are_refused(cluster, monkeypatch):
    here = os.getpid()
    monkeypatch.setattr(parallel, "source_fingerprint", lambda *parts: str(os.getpid() == here))
    with pytest.raises(VeracityError, match="workers run other code"):
        fitted(on(cluster.scheduler_address))


def test_an_unreachable_scheduler_gives_a_message(monkeypatch):
    monkeypatch.setattr(parallel, "_PATIENCE", 1)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # bound and not listening, so it refuses
        with pytest.raises(
            VeracityError, match=r"run.scheduler is 'tcp://127.0.0.1:\d+', but no Dask scheduler answers"
        ):
            fitted(on(f"tcp://127.0.0.1:{ours.getsockname()[1]}"))
