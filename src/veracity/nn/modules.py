"""The networks in torch: what a saved model opens as, and the reference for both engines."""

from itertools import pairwise

import torch
from torch import nn

from veracity.nn.weights import Weights, is_lstm, layer_widths


class LstmClassifier(nn.Module):
    """Stacked LSTM layers, read at each trial's own last step.

    The layers are separate modules so that pruning can leave them with different widths.
    """

    def __init__(self, inputs: int, widths: list[int], classes: int, dropout: float) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.LSTM(*sizes, batch_first=True) for sizes in pairwise([inputs, *widths]))
        self.dropout = nn.Dropout(dropout)
        self.output = nn.Linear(widths[-1], classes)

    def forward(self, steps: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        """(trials, steps, inputs) and (trials,) -> logits of shape (trials, classes)."""
        for layer in self.layers:
            steps = self.dropout(layer(steps)[0])
        return self.output(steps[torch.arange(len(steps), device=steps.device), lengths - 1])


class Fcnn(nn.Module):
    def __init__(self, inputs: int, width: int, classes: int) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(inputs)
        self.hidden = nn.Linear(inputs, width)
        self.output = nn.Linear(width, classes)

    def forward(self, features: torch.Tensor, lengths: torch.Tensor | None = None) -> torch.Tensor:
        """(trials, inputs), or the same as one step, -> logits of shape (trials, classes)."""
        return self.output(nn.functional.leaky_relu(self.hidden(self.norm(features.flatten(1)))))


def to_module(weights: Weights, dropout: float = 0.0) -> nn.Module:
    """The module of whatever size `weights` has, in evaluation mode."""
    widths, classes = layer_widths(weights), len(weights["output.bias"])
    module: nn.Module
    if is_lstm(weights):
        module = LstmClassifier(weights["layers.0.weight_ih_l0"].shape[1], widths, classes, dropout)
    else:
        module = Fcnn(len(weights["norm.bias"]), widths[0], classes)
    module.load_state_dict({name: torch.tensor(weights[name]) for name in _stored_names(module)})
    return module.eval()


def to_weights(module: nn.Module) -> Weights:
    state = module.state_dict()
    return {name: state[name].cpu().numpy().copy() for name in _stored_names(module)}


def _stored_names(module: nn.Module) -> list[str]:
    # Batch norm's count of batches has no effect when it has a momentum.
    return [name for name in module.state_dict() if not name.endswith("num_batches_tracked")]
