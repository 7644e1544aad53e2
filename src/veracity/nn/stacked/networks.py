"""The forward passes of `nn.modules`, for a stack. Every tensor has the fits on its first axis."""

import numpy as np
import torch
from torch import Tensor

from veracity.nn.stacked.recurrence import Recurrence
from veracity.nn.weights import LSTM_PARTS

Tensors = dict[str, Tensor]

_MOMENTUM, _EPSILON = 0.1, 1e-5  # batch norm's, as in torch
_MIXERS = (-0x40A7B892E31B1A47, -0x6B2FB644ECCEEE15)  # SplitMix64's, as signed numbers
_MULTIPLIER = 0x93D765DD  # Steele and Vigna (2022), for a 32-bit multiplicative generator


class Dropout:
    """Masks that follow from a fit's seed and its count of steps. Torch's own would hang on the fit's neighbours."""

    def __init__(self, share: float, seeds: Tensor, steps: Tensor, width: int) -> None:
        self.share, self.seeds, self.steps = share, seeds, steps
        powers = np.cumprod(np.full(width, _MULTIPLIER, np.uint32), dtype=np.uint32)
        self.powers = torch.tensor(powers.view(np.int32), device=seeds.device)

    def __call__(self, outputs: Tensor, layer: int) -> Tensor:
        """Each row of each step of (fits, steps, rows, width) seeds a generator, which gives each unit a draw."""
        fits, steps, rows, _ = outputs.shape
        keys = _mix(_mix(self.seeds + self.steps.long()) + layer).view(fits, 1, 1)
        keys = _mix(keys + torch.arange(steps, device=keys.device)[:, None])
        keys = _mix(keys + torch.arange(rows, device=keys.device))
        draws = ((keys >> 32).int() | 1)[..., None] * self.powers
        return outputs * (draws >= int(self.share * 2**32) - 2**31) / (1 - self.share)


def lstm(weights: Tensors, inputs: Tensor, lengths: Tensor, recur: Recurrence, dropout: Dropout | None) -> Tensor:
    """(fits, steps, rows, channels), read at each row's own last step -> (fits, rows, classes) log-probabilities."""
    layers = sum(name.endswith("weight_hh_l0") for name in weights)
    for layer in range(layers):
        from_below, recurrent, *biases = (weights[f"layers.{layer}.{part}"] for part in LSTM_PARTS)
        inputs = recur(inputs, from_below, recurrent, biases[0] + biases[1])
        if layer == layers - 1:
            inputs = inputs.gather(1, (lengths - 1)[:, None, :, None].expand(-1, -1, -1, inputs.shape[3]))
        if dropout:
            inputs = dropout(inputs, layer)
    return _linear(weights, "output", inputs[:, 0]).log_softmax(2)


def fcnn(weights: Tensors, features: Tensor, live: Tensor | None) -> Tensor:
    """(fits, rows, features) -> log-probabilities. In training, `live` says which rows are in each fit's batch."""
    mean, variance = weights["norm.running_mean"][:, None], weights["norm.running_var"][:, None]
    if live is not None:
        mean, variance = _batch_statistics(features, live[:, :, None], mean, variance)
    scale = weights["norm.weight"][:, None] * torch.rsqrt(variance + _EPSILON)
    hidden = _linear(weights, "hidden", torch.addcmul(weights["norm.bias"][:, None], features - mean, scale))
    return _linear(weights, "output", torch.nn.functional.leaky_relu(hidden)).log_softmax(2)


def _batch_statistics(features: Tensor, live: Tensor, means: Tensor, variances: Tensor) -> tuple[Tensor, Tensor]:
    """The batch's mean and variance. The running `means` and `variances` move towards them."""
    size = live.sum(1, keepdim=True)
    momentum, size = _MOMENTUM * (size > 0), size.clamp(min=2)
    mean = (features * live).sum(1, keepdim=True) / size
    variance = ((features - mean) * live).square().sum(1, keepdim=True) / size
    means.lerp_(mean, momentum)
    variances.lerp_(variance * size / (size - 1), momentum)
    return mean, variance


def _linear(weights: Tensors, name: str, inputs: Tensor) -> Tensor:
    return torch.baddbmm(weights[f"{name}.bias"][:, None], inputs, weights[f"{name}.weight"].mT)


def _mix(keys: Tensor) -> Tensor:
    for mixer in _MIXERS:
        keys = (keys ^ (keys >> 31)) * mixer
    return keys
