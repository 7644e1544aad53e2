"""A network as named arrays: the `state_dict` of its torch module, without importing torch."""

from itertools import pairwise

import numpy as np

Weights = dict[str, np.ndarray]

LSTM_PARTS = ("weight_ih_l0", "weight_hh_l0", "bias_ih_l0", "bias_hh_l0")


def new_lstm(inputs: int, widths: list[int], classes: int, rng: np.random.Generator) -> Weights:
    """Random weights, from the distributions that torch starts with."""
    weights = {}
    for layer, (below, width) in enumerate(pairwise([inputs, *widths])):
        shapes = [(4 * width, below), (4 * width, width), (4 * width,), (4 * width,)]
        for part, shape in zip(LSTM_PARTS, shapes, strict=True):
            weights[f"layers.{layer}.{part}"] = _uniform(shape, width, rng)
    return weights | _new_linear("output", widths[-1], classes, rng)


def new_fcnn(inputs: int, width: int, classes: int, rng: np.random.Generator) -> Weights:
    norm = {"weight": 1, "bias": 0, "running_mean": 0, "running_var": 1}
    weights = {f"norm.{part}": np.full(inputs, value, np.float32) for part, value in norm.items()}
    return weights | _new_linear("hidden", inputs, width, rng) | _new_linear("output", width, classes, rng)


def is_lstm(weights: Weights) -> bool:
    return "layers.0.weight_hh_l0" in weights


def smallest_batch(weights: Weights) -> int:
    return 1 if is_lstm(weights) else 2  # batch norm needs a variance


def layer_widths(weights: Weights) -> list[int]:
    if not is_lstm(weights):
        return [len(weights["hidden.bias"])]
    layers = sum(name.endswith("weight_hh_l0") for name in weights)
    return [weights[f"layers.{layer}.weight_hh_l0"].shape[1] for layer in range(layers)]


def network_only(weights: Weights) -> Weights:
    """Without what a model fitted in front of its network."""
    return {
        name: array for name, array in weights.items() if name.startswith(("layers.", "norm.", "hidden.", "output."))
    }


def count_parameters(weights: Weights) -> int:
    return sum(array.size for name, array in weights.items() if "running" not in name)


def count_multiply_adds(weights: Weights, steps: float) -> int:
    """In the matrix products that classify one trial of `steps` steps."""
    per_step = sum(array.size for name, array in weights.items() if array.ndim == 2 and name != "output.weight")
    return round(per_step * steps) + weights["output.weight"].size


def _new_linear(name: str, inputs: int, outputs: int, rng: np.random.Generator) -> Weights:
    return {
        f"{name}.weight": _uniform((outputs, inputs), inputs, rng),
        f"{name}.bias": _uniform((outputs,), inputs, rng),
    }


def _uniform(shape: tuple[int, ...], fan: int, rng: np.random.Generator) -> np.ndarray:
    return (rng.uniform(-1, 1, shape) / np.sqrt(fan)).astype(np.float32)
