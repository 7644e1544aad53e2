"""Spread fits over this machine's cores, or over a Dask cluster, with joblib."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Annotated, Any, TypeVar

from joblib import Parallel, delayed, parallel_config
from pydantic import AfterValidator, Field
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from veracity.errors import VeracityError
from veracity.fingerprint import source_fingerprint
from veracity.params import Section

Job = TypeVar("Job")
Result = TypeVar("Result")

_RUN_BY_WORKERS = ("signals", "nn", "models", "evaluation")
_PATIENCE = 10  # seconds to wait for a scheduler, and then for its first worker


def _known_device(device: str) -> str:
    kind, _, number = device.partition(":")
    if device not in ("cpu", "torch-cpu", "mps", "cuda") and not (kind == "cuda" and number.isdigit()):
        raise ValueError("it should be cpu, torch-cpu, cuda, cuda:<number> or mps")
    return device


Device = Annotated[str, AfterValidator(_known_device)]


class RunParams(Section):
    device: Device
    workers: int = Field(ge=0, le=4096)
    scheduler: str | None


def run_all(work: Callable[[Job], Result], jobs: Sequence[Job], run: RunParams, label: str) -> list[Result]:
    """`work` on each job, in the jobs' order. Progress is shown if there is a `label`."""
    with _backend(run, len(jobs)):
        results = Parallel(return_as="generator")(delayed(_on_one_thread)(work, job) for job in jobs)
        pause = 0.1 if sys.stderr.isatty() else 10  # a log wants few lines
        return list(tqdm(results, label, len(jobs), disable=not label, mininterval=pause, delay=1))


def _on_one_thread(work: Callable[[Job], Result], job: Job) -> Result:
    # More threads would oversubscribe the cores, and could sum in another order.
    with _thread_pools().limit(limits=1):
        return work(job)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def _backend(run: RunParams, jobs: int) -> Iterator[None]:
    if run.scheduler:
        with _connect(run.scheduler), parallel_config("dask", n_jobs=-1):
            yield
        return
    # Every process would hold its own copy of a GPU's context, so "all cores" is one process there.
    workers = run.workers or (-1 if run.device.endswith("cpu") else 1)
    with parallel_config("loky", n_jobs=workers if jobs > 1 else 1, inner_max_num_threads=1):
        yield


@contextmanager
def _connect(address: str) -> Iterator[Any]:
    place = f"params.yaml: run.scheduler is {address!r}, but"
    try:
        from distributed import Client
    except ImportError:
        raise VeracityError(f"{place} Dask is not installed: pip install distributed") from None
    try:
        client = Client(address, timeout=_PATIENCE)
    except (OSError, ValueError):
        raise VeracityError(f"{place} no Dask scheduler answers there") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE)
            theirs = client.run(source_fingerprint, *_RUN_BY_WORKERS)
        except TimeoutError:
            raise VeracityError(f"{place} that scheduler has no workers") from None
        except ImportError:
            raise VeracityError(f"{place} its workers do not have pupil-veracity installed") from None
        # Otherwise other code's results would be stored in DVC's run cache as this code's.
        if set(theirs.values()) != {source_fingerprint(*_RUN_BY_WORKERS)}:
            raise VeracityError(f"{place} its workers run other code than this checkout: update and restart them")
        yield client
