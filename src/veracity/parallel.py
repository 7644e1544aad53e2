"""Spread jobs over this machine's cores, or over a Dask cluster."""

import sys
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import lru_cache, partial
from typing import Annotated, TypeVar

from pydantic import AfterValidator, Field
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from veracity.params import Section

Job = TypeVar("Job")
Result = TypeVar("Result")

_in_a_job = ContextVar("in_a_job", default=False)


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

    @property
    def on_cores(self) -> "RunParams":
        """For work that makes no use of the device."""
        return self.model_copy(update={"device": "cpu"})


def run_all(work: Callable[[Job], Result], jobs: Sequence[Job], run: RunParams, label: str) -> list[Result]:
    """Do `work` on each job. The results are the same wherever it runs.

    Parameters
    ----------
    work
        It goes to each worker once, so data that the jobs share belongs in it.
    jobs
        What differs from one call of `work` to the next.
    run
        Where to run: the section `run` of params.yaml.
    label
        Of the progress bar, which is not shown if this is empty.

    Returns
    -------
    A result for each job, in the jobs' order.
    """
    work = partial(_on_one_thread, work)
    if _in_a_job.get():
        return [work(job) for job in jobs]
    pause = 0.1 if sys.stderr.isatty() else 10  # a log wants few lines
    with tqdm(desc=label, total=len(jobs), disable=not label, mininterval=pause, delay=1) as progress:
        if run.scheduler:
            from veracity.workers.cluster import run_on_cluster

            return run_on_cluster(work, jobs, run.scheduler, progress.update)
        from veracity.workers.local import run_on_cores

        # On a GPU each process would claim half of the free memory, and hold a context of its own.
        return run_on_cores(work, jobs, run.workers if run.device.endswith("cpu") else 1, progress.update)


def _on_one_thread(work: Callable[[Job], Result], job: Job) -> Result:
    outer = _in_a_job.set(True)
    try:
        # More threads would oversubscribe the cores, and could sum in another order.
        with _thread_pools(len(sys.modules)).limit(limits=1):
            return work(job)
    finally:
        _in_a_job.reset(outer)


@lru_cache(1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """Looked for again after an import, which may have brought a pool of its own."""
    return ThreadpoolController()
