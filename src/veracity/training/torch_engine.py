"""Epochs run by torch, on any device."""

import os

import numpy as np
import torch

from veracity.errors import VeracityError
from veracity.networks.modules import to_module, to_weights
from veracity.networks.weights import Weights, is_lstm
from veracity.sequences import Sequences
from veracity.training.engine import Recipe

_PREDICTION_BATCH = 256


class TorchEngine:
    def __init__(self, weights: Weights, inputs: Sequences, device: str) -> None:
        self.device = _open_device(device)
        self.smallest_batch = 1 if is_lstm(weights) else 2
        self.module = to_module(weights).to(self.device)
        self.lengths = inputs.lengths
        self.values = torch.tensor(inputs.values, device=self.device)
        self.offsets = torch.tensor(inputs.offsets, device=self.device)
        self.log_probabilities = torch.zeros(len(inputs), len(weights["output.bias"]), device=self.device)

    def start_training(self, labels: np.ndarray, recipe: Recipe, rng: np.random.Generator) -> None:
        self.module = to_module(self.weights(), recipe.dropout).to(self.device)
        self.labels = torch.tensor(labels, dtype=torch.int64, device=self.device)
        optimiser = {"adam": torch.optim.Adam, "adagrad": torch.optim.Adagrad}[recipe.optimiser]
        self.optimiser = optimiser(self.module.parameters(), lr=recipe.learning_rate)
        torch.manual_seed(int(rng.integers(2**63)))

    def train_epoch(self, batches: list[np.ndarray]) -> np.ndarray:
        self.module.train()
        for batch in batches:
            rows = torch.tensor(batch, device=self.device)
            log_probabilities = self._forward(batch, rows)
            self.optimiser.zero_grad()
            torch.nn.functional.nll_loss(log_probabilities, self.labels[rows]).backward()
            self.optimiser.step()
            self.log_probabilities[rows] = log_probabilities.detach()
        return self.log_probabilities.cpu().numpy()

    def predict(self, rows: np.ndarray) -> np.ndarray:
        self.module.eval()
        with torch.no_grad():
            batches = np.split(rows, range(_PREDICTION_BATCH, len(rows), _PREDICTION_BATCH))
            outputs = [self._forward(batch, torch.tensor(batch, device=self.device)) for batch in batches]
            return torch.cat(outputs).cpu().numpy()

    def weights(self) -> Weights:
        return to_weights(self.module)

    def _forward(self, batch: np.ndarray, rows: torch.Tensor) -> torch.Tensor:
        starts, stops = self.offsets[rows], self.offsets[rows + 1]
        steps = torch.arange(int(self.lengths[batch].max()), device=self.device)
        # A trial is read at its own last step, so what stands after that does not matter.
        padded = self.values[torch.minimum(starts[:, None] + steps, stops[:, None] - 1)]
        return self.module(padded, stops - starts).log_softmax(1)


def _open_device(name: str) -> torch.device:
    device = torch.device(name)
    present = {"cpu": 1, "cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available())}
    if (device.index or 0) >= present[device.type]:
        raise VeracityError(f"params.yaml: run.device is {name!r}, but torch finds no such device here")
    # Results must not depend on the number of cores, nor on cuBLAS's choice of workspace.
    torch.set_num_threads(1)
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    return device
