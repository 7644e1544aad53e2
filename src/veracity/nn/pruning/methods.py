"""Three ways to choose the next unit to remove from a trained network. None sees a test trial."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from veracity.nn.kernels.networks import open_compiled
from veracity.nn.pruning.angles import angles, from_parallel
from veracity.nn.pruning.surgery import incoming_squares, outgoing_squares, remove_unit
from veracity.nn.weights import Weights, is_lstm, layer_widths
from veracity.sequences import Sequences

Removal = Literal["angle", "magnitude", "least_squares"]

_RIDGE = 1e-12  # of the outputs' total square: lets exactly redundant units be regressed
_REDUNDANT = 1e-10  # a unit whose residual is this small a part of that total adds nothing


@dataclass(frozen=True)
class Probe:
    """The training trials on which units are watched and removals are judged."""

    inputs: Sequences
    rows: np.ndarray
    labels: np.ndarray  # one for each of `rows`

    def predict(self, weights: Weights, rows: np.ndarray) -> np.ndarray:
        return open_compiled(weights, self.inputs).predict(rows)

    def outputs(self, weights: Weights) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each layer's centred outputs, and their centres: zero for tanh, and for a leaky ReLU, whose
        range has no middle, the unit's mean."""
        layers = [outputs.astype(float) for outputs in open_compiled(weights, self.inputs).unit_outputs(self.rows)]
        centres = [np.zeros(outputs.shape[1]) if is_lstm(weights) else outputs.mean(axis=0) for outputs in layers]
        return [(outputs - centre, centre) for outputs, centre in zip(layers, centres, strict=True)]

    def loss(self, weights: Weights) -> float:
        log_probabilities = self.predict(weights, self.rows)
        return float(-log_probabilities[np.arange(len(self.rows)), self.labels].mean())


def shrink(weights: Weights, method: Removal, probe: Probe, candidates: int) -> Iterator[Weights]:
    """The network itself, then with one unit fewer in each layer, and so on down to one."""
    yield weights
    while min(layer_widths(weights)) > 1:
        for layer in range(len(layer_widths(weights))):
            weights = remove_next(weights, layer, method, probe, candidates)
        yield weights


def remove_next(weights: Weights, layer: int, method: Removal, probe: Probe, candidates: int) -> Weights:
    if method == "magnitude":
        sizes = incoming_squares(weights, layer) + outgoing_squares(weights, layer)
        return remove_unit(weights, layer, int(sizes.argmin()), np.zeros(len(sizes)))
    outputs, centres = probe.outputs(weights)[layer]
    outgoing = outgoing_squares(weights, layer)
    folds = [_closest_pair(outputs, outgoing)] if method == "angle" else _regressions(outputs, outgoing, candidates)
    options = [remove_unit(weights, layer, unit, shares, centres[unit] - shares @ centres) for unit, shares in folds]
    return min(options, key=probe.loss) if len(options) > 1 else options[0]


def _closest_pair(outputs: np.ndarray, outgoing: np.ndarray) -> tuple[int, np.ndarray]:
    """Gedeon and Harris (1991). They drop both of an opposite pair, which keeps the output only if the
    two have the same outgoing weights; folding one into the other always does."""
    apart = from_parallel(angles(outputs))
    np.fill_diagonal(apart, np.inf)
    squares = np.square(outputs).sum(axis=0)
    pair = map(int, np.unravel_index(apart.argmin(), apart.shape))
    unit, partner = sorted(pair, key=lambda each: (squares[each] * outgoing[each], squares[each]))
    shares = np.zeros(len(outgoing))
    if squares[partner]:
        shares[partner] = outputs[:, unit] @ outputs[:, partner] / squares[partner]
    return unit, shares


def _regressions(outputs: np.ndarray, outgoing: np.ndarray, candidates: int) -> list[tuple[int, np.ndarray]]:
    """The most promising units, each with its regression on all the others."""
    products = outputs.T @ outputs
    total = products.trace() or 1.0
    # One inverse holds every regression: its diagonal is one over the residuals, its rows the slopes.
    inverse = np.linalg.inv(products / total + _RIDGE * np.eye(len(outgoing)))
    residuals = 1 / inverse.diagonal()
    shares = np.eye(len(outgoing)) - inverse * residuals[:, None]
    units = [residuals.argmin()] if residuals.min() < _REDUNDANT else np.argsort(residuals * outgoing)[:candidates]
    return [(int(unit), shares[unit]) for unit in units]
