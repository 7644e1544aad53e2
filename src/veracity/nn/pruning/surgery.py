"""Take a unit out of a network's arrays, handing its work to the units that stay."""

import numpy as np

from veracity.nn.weights import LSTM_PARTS, Weights, is_lstm, layer_widths


def remove_unit(weights: Weights, layer: int, unit: int, shares: np.ndarray, offset: float = 0.0) -> Weights:
    """The network without `unit`, whose output is replaced by `outputs @ shares + offset`.

    `shares` has an entry for each of the layer's units, zero for `unit` itself. Only the FCNN takes an
    offset: an LSTM's first step reads zeros, which a bias could not tell from the later steps' outputs.
    """
    pruned = dict(weights)
    if offset:
        pruned["output.bias"] = (weights["output.bias"] + offset * weights["output.weight"][:, unit]).astype(np.float32)
    for name in readers(weights, layer):
        folded = weights[name] + np.outer(weights[name][:, unit], shares)
        pruned[name] = np.delete(folded, unit, axis=1).astype(np.float32, order="C")
    width = len(shares)
    for name in writers(weights, layer):
        pruned[name] = np.delete(pruned[name], np.s_[unit::width], axis=0)  # its row in each gate
    return pruned


def readers(weights: Weights, layer: int) -> list[str]:
    """The matrices with a column for each of the layer's units."""
    last = layer == len(layer_widths(weights)) - 1
    onward = "output.weight" if last else f"layers.{layer + 1}.weight_ih_l0"
    return [onward, f"layers.{layer}.weight_hh_l0"] if is_lstm(weights) else [onward]


def writers(weights: Weights, layer: int) -> list[str]:
    """The arrays with rows for each of the layer's units."""
    return [f"layers.{layer}.{part}" for part in LSTM_PARTS] if is_lstm(weights) else ["hidden.weight", "hidden.bias"]


def outgoing_squares(weights: Weights, layer: int) -> np.ndarray:
    return np.sum([np.square(weights[name]).sum(axis=0) for name in readers(weights, layer)], axis=0)


def incoming_squares(weights: Weights, layer: int) -> np.ndarray:
    width = layer_widths(weights)[layer]
    rows = [np.square(weights[name]).reshape(len(weights[name]), -1).sum(axis=1) for name in writers(weights, layer)]
    return np.sum(rows, axis=0).reshape(-1, width).sum(axis=0)
