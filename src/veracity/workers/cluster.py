"""Jobs on a Dask cluster."""

import pickle
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from typing import Any

from veracity.errors import VeracityError
from veracity.provenance import source_fingerprint

_PATIENCE = 10  # seconds to wait for a scheduler, and then for its first worker
_PATIENCE_MID_RUN = 120  # for a worker to come back, when all have gone
_NOT_RUN_BY_WORKERS = ("cli/", "report/")


def run_on_cluster(
    work: Callable[[Any], Any], jobs: Sequence[Any], address: str, done: Callable[[int], Any]
) -> list[Any]:
    place = f"params.yaml: run.scheduler is {address!r}, but"
    try:
        from distributed import Client, KilledWorker
        from distributed.client import ClosedClientError
        from distributed.comm import CommClosedError
        from distributed.protocol.pickle import dumps
    except ImportError:
        raise VeracityError(f"{place} Dask is not installed: pip install distributed") from None
    try:
        client = Client(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError):
        raise VeracityError(f"{place} no Dask scheduler answers there") from None
    try:
        _wait_for_a_worker(client, _PATIENCE, place)
        check = partial(_check_code, source_fingerprint(without=_NOT_RUN_BY_WORKERS), place)
        try:
            client.run(check)
        except ImportError:
            raise VeracityError(f"{place} its workers do not have this version of pupil-veracity") from None
        # As bytes, Dask leaves the jobs' insides alone. As a task, `work` can be made again if its worker dies.
        shared = client.submit(pickle.loads, dumps(work), pure=False)
        futures = client.map(partial(_run_job, check), [dumps(job) for job in jobs], work=shared, pure=False)
        return [_result(client, future, place, done) for future in futures]
    except KilledWorker:
        raise VeracityError(f"{place} a fit keeps killing its workers, most often for lack of memory") from None
    except (CancelledError, ClosedClientError, CommClosedError):
        raise VeracityError(f"{place} that scheduler was lost during the run") from None
    finally:
        with suppress(OSError):
            client.close()


def _result(client: Any, future: Any, place: str, done: Callable[[int], Any]) -> Any:
    while not future.done():
        try:
            future.exception(timeout=_PATIENCE)
        except TimeoutError:
            _wait_for_a_worker(client, _PATIENCE_MID_RUN, place)
    done(1)
    return future.result()


def _wait_for_a_worker(client: Any, seconds: float, place: str) -> None:
    try:
        client.wait_for_workers(1, timeout=seconds)
    except TimeoutError:
        raise VeracityError(f"{place} that scheduler has no workers") from None
    except OSError:
        raise CancelledError from None


def _check_code(ours: str, place: str) -> None:
    """Otherwise other code's results would be stored in DVC's run cache as this code's."""
    if source_fingerprint(without=_NOT_RUN_BY_WORKERS) != ours:
        raise VeracityError(f"{place} its workers run other code than this checkout: update and restart them")


def _run_job(check: Callable[[], None], job: bytes, work: Callable[[Any], Any]) -> Any:
    check()  # this worker may have joined since the run began
    return work(pickle.loads(job))
