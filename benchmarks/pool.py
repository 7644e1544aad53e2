"""What the stages' work would cost if `joblib.Parallel` shared out the jobs, beside `workers.local`."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

import psutil

import veracity as vr
from benchmarks.common import PARAMS, print_table
from veracity.evaluation.audit import audit
from veracity.models.inputs import prepared
from veracity.params import PROTOCOLS
from veracity.workers import local

WORK = ("linear", "stacked_lda", "fcnn", "lstm", "audit")


def run_with_joblib(work: Callable[[Any], Any], jobs: Sequence[Any], cores: int, _: Callable[[int], Any]) -> list[Any]:
    from joblib import Parallel, delayed

    return list(Parallel(n_jobs=cores or -1)(delayed(work)(job) for job in jobs))


def measure(work: str, pool: str) -> None:
    """Do the work on the demo study, and print this process's and its workers' CPU seconds and megabytes."""
    if pool == "joblib":
        local.run_on_cores = run_with_joblib
    study = vr.simulate()
    if work == "audit":
        audit(study, prepared(study, "strict", PARAMS), None, PARAMS)
    else:
        for protocol in PROTOCOLS:
            vr.cross_validate(study, work, protocol)
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    seconds = sum(each.cpu_times().user + each.cpu_times().system for each in processes)
    print(seconds, sum(each.memory_info().rss for each in processes) / 2**20)


def costs(work: str, pool: str) -> list[float]:
    """Wall time, CPU time and memory, in a new process as a stage is."""
    start = time.perf_counter()
    printed = subprocess.run([sys.executable, "-m", __spec__.name, work, pool], capture_output=True, check=True).stdout
    return [time.perf_counter() - start, *map(float, printed.split())]


def main() -> None:
    rows = []
    for work in WORK:
        pairs = zip(costs(work, "joblib"), costs(work, "ours"), strict=True)
        rows.append([work, *(f"{theirs / ours:.2f}" for theirs, ours in pairs)])
    print_table(["joblib.Parallel over ours", "Wall time", "CPU time", "Memory"], rows)


if __name__ == "__main__":
    if sys.argv[1:]:
        measure(*sys.argv[1:])
    else:
        main()
