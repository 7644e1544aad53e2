"""Jobs on this machine's cores.

This process works through the jobs itself. Workers join in once the work has proved long enough to repay their start.

The workers are joblib's, but `joblib.Parallel` does not share out the jobs. It starts a process for every core while
this one waits, which costs the short stages far over a tenth of their time: see benchmarks/pool.py.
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
_LOOK_EVERY = 0.2  # seconds; a worker's batch of jobs is about as long, so that sending it costs little
_IDLE = 300  # seconds after which a worker that was given nothing leaves
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

_idle_workers: list["_Worker"] = []
_work: Callable[[Any], Any]  # in a worker, what it was last sent


def run_on_cores(work: Callable[[Any], Any], jobs: Sequence[Any], cores: int, done: Callable[[int], Any]) -> list[Any]:
    """`work`'s result for each of `jobs`, in their order.

    `cores` is the most to use, or 0 for all. `done` is called with the number of jobs that have just finished.
    If jobs fail, the error is the first one's, however many cores there are.
    """
    run = _Run(work, jobs, done)
    recruiter = Thread(target=run.recruit, args=[cores])
    recruiter.start()
    try:
        run.work_through(run_batch=lambda batch: [work(job) for job in batch], batch_size=lambda: 1)
        return [result for batch in run.batches for result in batch.result()]
    finally:
        run.end()
        recruiter.join()


class _Run:
    """Hands out the jobs in their order, a batch at a time, to whoever asks."""

    def __init__(self, work: Callable[[Any], Any], jobs: Sequence[Any], done: Callable[[int], Any]) -> None:
        self.work = work
        self.jobs = jobs
        self.done = done
        self.batches: list[Future[list[Any]]] = []
        self.workers: list[_Worker] = []
        self.handed_out = 0
        self.finished = 0
        self.start_time = time.monotonic()
        self.lock = Lock()
        self.closed = Event()  # set once no more jobs are to start

    def work_through(self, run_batch: Callable[[Sequence[Any]], list[Any]], batch_size: Callable[[], int]) -> None:
        """Take batches and run them, until none is left or one fails."""
        while True:
            with self.lock:
                if self.closed.is_set() or self.handed_out == len(self.jobs):
                    return
                jobs = self.jobs[self.handed_out : self.handed_out + batch_size()]
                self.handed_out += len(jobs)
                batch = Future[list[Any]]()
                self.batches.append(batch)
            try:
                results = run_batch(jobs)
            except KeyboardInterrupt:
                raise
            except BaseException as error:
                self.closed.set()
                batch.set_exception(error)
                return
            with self.lock:
                self.finished += len(jobs)
                self.done(len(jobs))
            batch.set_result(results)

    def recruit(self, cores: int) -> None:
        """Bring in workers: at once if some are waiting, and otherwise when the work has proved long."""
        if cores == 1 or len(self.jobs) < 2:
            return
        while not _idle_workers:
            if self.closed.wait(_LOOK_EVERY):
                return
            if self._seconds_a_job() * len(self.jobs) > _WORTH_WORKERS:
                break
        from joblib import cpu_count

        cores = cores or cpu_count()
        jobs_left = len(self.jobs) - max(self.handed_out, 1)  # this process takes the first
        for _ in range(min(cores - 1, jobs_left)):
            Thread(target=self._feed_a_worker, args=[cores], daemon=True).start()

    def end(self) -> None:
        """Keep the workers that can serve the next run, and end the others."""
        with self.lock:
            self.closed.set()
            for worker in self.workers:
                if worker.is_reusable():
                    _idle_workers.append(worker)
                else:  # it leaves at once. loky's own kill_workers can race with a task that was just sent
                    worker.lifeline.close()

    def _seconds_a_job(self) -> float:
        return (time.monotonic() - self.start_time) / max(self.finished, 1)

    def _batch_size(self, cores: int) -> int:
        done_in_a_moment = _LOOK_EVERY / (self._seconds_a_job() * cores)
        half_of_its_part = (len(self.jobs) - self.handed_out) / (2 * cores)  # so that all finish together
        return max(int(min(done_in_a_moment, half_of_its_part)), 1)

    def _feed_a_worker(self, cores: int) -> None:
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
        self.work_through(worker.run, lambda: self._batch_size(cores))


class _Worker:
    def __init__(self) -> None:
        from joblib.externals.loky import ProcessPoolExecutor

        self.task: Future[Any] = Future()  # the last that it was given
        self.busy = False  # with jobs
        its_end, self.lifeline = Pipe(duplex=False)
        self.process = ProcessPoolExecutor(1, timeout=_IDLE, initializer=_follow, initargs=[its_end], env=_ONE_THREAD)

    def run(self, jobs: Sequence[Any]) -> list[Any]:
        self.busy = True
        try:
            self.task = self.process.submit(_run_batch, jobs)
            results = self.task.result()
        except BrokenExecutor:
            raise VeracityError("a worker died, most often for lack of memory: lower run.workers") from None
        self.busy = False
        return results

    def is_reusable(self) -> bool:
        has_failed = self.task.done() and self.task.exception()
        return not self.busy and not has_failed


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


def _run_batch(jobs: Sequence[Any]) -> list[Any]:
    return [_work(job) for job in jobs]
