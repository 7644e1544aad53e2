"""The seam between the training loop and whatever does the arithmetic."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal, Protocol

import numpy as np
from pydantic import AfterValidator

from veracity.networks.weights import Weights, is_lstm
from veracity.sequences import Sequences

if TYPE_CHECKING:
    from veracity.training.compiled_engine import CompiledEngine


def _known_device(device: str) -> str:
    kind, _, number = device.partition(":")
    if device not in ("cpu", "torch-cpu", "mps", "cuda") and not (kind == "cuda" and number.isdigit()):
        raise ValueError("it should be cpu, torch-cpu, cuda, cuda:<number> or mps")
    return device


Device = Annotated[str, AfterValidator(_known_device)]


@dataclass(frozen=True)
class Recipe:
    optimiser: Literal["adam", "adagrad"]
    learning_rate: float
    batch: int
    epochs: int
    dropout: float = 0.0


class Engine(Protocol):
    """A network and the examples that it may be shown. Rows are indices into those examples."""

    smallest_batch: int

    def start_training(self, labels: np.ndarray, recipe: Recipe, rng: np.random.Generator) -> None:
        """Set up the optimiser. `rng` drives dropout."""

    def train_epoch(self, batches: list[np.ndarray]) -> np.ndarray:
        """Take a step on each batch. Returns (examples, classes) log-probabilities: for the batches'
        rows, those that they had as they were trained on."""

    def predict(self, rows: np.ndarray) -> np.ndarray:
        """(rows, classes) log-probabilities."""

    def weights(self) -> Weights: ...


def open_engine(weights: Weights, inputs: Sequences, device: str) -> Engine:
    """Importing torch or a kernel takes longer than a fit, so only the one in use is imported."""
    if device != "cpu":
        from veracity.training.torch_engine import TorchEngine

        return TorchEngine(weights, inputs, device.removeprefix("torch-"))
    return open_compiled(weights, inputs)


def open_compiled(weights: Weights, inputs: Sequences) -> "CompiledEngine":
    if is_lstm(weights):
        from veracity.training.compiled_lstm import CompiledLstm

        return CompiledLstm(weights, inputs)
    from veracity.training.compiled_fcnn import CompiledFcnn

    return CompiledFcnn(weights, inputs)
