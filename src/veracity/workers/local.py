"""Jobs on this machine's cores.

This process works through the jobs itself. Workers join in once the work has proved long enough to repay their start.
"""

import os
import signal
import time
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, Future
from multiprocessing import Pipe
from pathlib import Path
from threading import Event, Lock, Thread
from typing import Any

from veracity.errors import VeracityError

_WORTH_WORKERS = 1.0  # seconds that all the work would take
_LOOK_EVERY = 0.2  # seconds; a worker's share of the jobs is about as long, so that sending it costs little
_IDLE = 300  # seconds after which a worker that was given nothing leaves
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

_idle_workers: list["_Worker"] = []
_work: Callable[[Any], Any]  # in a worker, what it was last sent


def run_on_cores(work: Callable[[Any], Any], jobs: Sequence[Any], cores: int, done: Callable[[int], Any]) -> list[Any]:
    """`cores` is 0 for all. If jobs fail, the error is the first one's, however many cores there are."""
    run = _Run(work, jobs, done)
    recruiter = Thread(target=run.recruit, args=[cores])
    recruiter.start()
    try:
        run.work_through(lambda share: [work(job) for job in share], lambda: 1)
        return [result for share in run.shares for result in share.result()]
    finally:
        run.end()
        recruiter.join()


class _Run:
    """Deals the jobs in their order to whoever asks."""

    def __init__(self, work: Callable[[Any], Any], jobs: Sequence[Any], done: Callable[[int], Any]) -> None:
        self.work, self.jobs, self.done = work, jobs, done
        self.shares: list[Future[list[Any]]] = []
        self.workers: list[_Worker] = []
        self.dealt, self.finished, self.started = 0, 0, time.monotonic()
        self.lock, self.closed = Lock(), Event()

    def work_through(self, run_share: Callable[[Sequence[Any]], list[Any]], size: Callable[[], int]) -> None:
        while True:
            with self.lock:
                if self.closed.is_set() or self.dealt == len(self.jobs):
                    return
                jobs, share = self.jobs[self.dealt : self.dealt + size()], Future[list[Any]]()
                self.dealt += len(jobs)
                self.shares.append(share)
            try:
                results = run_share(jobs)
            except KeyboardInterrupt:
                raise
            except BaseException as error:
                self.closed.set()
                share.set_exception(error)
                return
            with self.lock:
                self.finished += len(jobs)
                self.done(len(jobs))
            share.set_result(results)

    def recruit(self, cores: int) -> None:
        if cores == 1 or len(self.jobs) < 2:
            return
        while not _idle_workers:
            if self.closed.wait(_LOOK_EVERY):
                return
            if self._seconds_a_job() * len(self.jobs) > _WORTH_WORKERS:
                break
        from joblib import cpu_count

        cores = cores or cpu_count()
        for _ in range(min(cores - 1, len(self.jobs) - max(self.dealt, 1))):
            Thread(target=self._feed_a_worker, args=[cores], daemon=True).start()

    def end(self) -> None:
        with self.lock:
            self.closed.set()
            for worker in self.workers:
                if worker.is_sound():
                    _idle_workers.append(worker)
                else:  # it leaves at once. loky's own kill_workers can race with a task that was just sent
                    worker.lifeline.close()

    def _seconds_a_job(self) -> float:
        return (time.monotonic() - self.started) / max(self.finished, 1)

    def _feed_a_worker(self, cores: int) -> None:
        def size() -> int:
            in_a_moment = _LOOK_EVERY / (self._seconds_a_job() * cores)
            half_of_its_part = (len(self.jobs) - self.dealt) / (2 * cores)  # so that all finish together
            return max(int(min(in_a_moment, half_of_its_part)), 1)

        try:
            with self.lock:
                if self.closed.is_set():
                    return
                worker = _idle_workers.pop() if _idle_workers else _Worker()
                self.workers.append(worker)
                worker.task = worker.process.submit(_receive, self.work, Path.cwd())
            worker.task.result()
        except Exception as error:
            if not self.closed.is_set():
                warnings.warn(f"a worker could not start, so this will take longer: {error}", stacklevel=1)
            return
        self.work_through(worker.run, size)


class _Worker:
    def __init__(self) -> None:
        from joblib.externals.loky import ProcessPoolExecutor

        self.task: Future[Any] = Future()  # the last that it was given
        self.busy = False  # with jobs
        theirs, self.lifeline = Pipe(duplex=False)
        self.process = ProcessPoolExecutor(1, timeout=_IDLE, initializer=_follow, initargs=[theirs], env=_ONE_THREAD)

    def run(self, jobs: Sequence[Any]) -> list[Any]:
        try:
            self.busy, self.task = True, self.process.submit(_run_share, jobs)
            results = self.task.result()
        except BrokenExecutor:
            raise VeracityError("a worker died, most often for lack of memory: lower run.workers") from None
        self.busy = False
        return results

    def is_sound(self) -> bool:
        return not self.busy and not (self.task.done() and self.task.exception())


def _follow(lifeline: Any) -> None:
    """Leave when the parent does. However it ends, the system closes its end of the pipe."""

    def wait() -> None:
        try:
            lifeline.recv()
        finally:
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too, which reports it once
    Thread(target=wait, daemon=True).start()


def _receive(work: Callable[[Any], Any], folder: Path) -> None:
    global _work
    _work = work
    os.chdir(folder)


def _run_share(jobs: Sequence[Any]) -> list[Any]:
    return [_work(job) for job in jobs]
