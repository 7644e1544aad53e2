"""The seam between the training loop and whatever does the arithmetic for a stack of fits."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Protocol

import numpy as np

from veracity.errors import VeracityError
from veracity.nn.jobs import Job, Plan, Recipe
from veracity.nn.weights import Weights


class Engine(Protocol):
    """The networks of some jobs. Its arrays, the weights too, have an axis of fits and are padded to the largest."""

    def start(self, weights: Weights, rngs: Sequence[np.random.Generator]) -> None:
        """Load `weights` and start the optimiser anew. `rngs` drive dropout."""

    def train(self, plan: Plan) -> tuple[np.ndarray, np.ndarray]:
        """Step through each order in batches. A fit that is shown nothing stays as it is.

        Returns (epochs, fits, 2), the summed cross-entropy and the number right as the rows were trained on, and the
        watched rows' (epochs, fits, watched, classes) log-probabilities after each epoch.
        """

    def errors(self) -> np.ndarray:
        """(fits, rows): each training row's cross-entropy when it was last shown."""

    def predict(self) -> np.ndarray:
        """(fits, rows, classes): the training rows' log-probabilities."""

    def weights(self) -> Weights: ...


def open_engine(jobs: Sequence[Job], weights: Weights, recipe: Recipe, device: str) -> Engine:
    """`weights` are the jobs', stacked. Only the engine in use is imported, since that takes longer than a fit."""
    if device == "cpu":
        from veracity.nn.compiled import CompiledStack

        (job,) = jobs
        return CompiledStack(job, recipe)
    from veracity.nn.stacked.engine import TorchStack

    return TorchStack(jobs, weights, recipe, device)


def check_device(device: str) -> None:
    """Refuse a `run.device` that this machine lacks."""
    if device == "cpu":
        return
    if not find_spec("torch"):
        raise VeracityError(f"params.yaml: run.device is {device!r}, but torch is not installed: pip install torch")
    from veracity.nn.stacked.device import open_device

    open_device(device)


def stack_size(jobs: Sequence[Job], recipe: Recipe, device: str) -> int:
    """How many of `jobs` one engine takes. The kernels take one, which then stays in a core's cache."""
    if device == "cpu":
        return 1
    check_device(device)
    from veracity.nn.stacked.device import fits_with_room

    return fits_with_room(jobs, recipe, device)
