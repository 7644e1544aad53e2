import numpy as np
import pytest
import torch

from veracity.nn.modules import to_module
from veracity.nn.pruning.curves import Point, PruneParams, choose
from veracity.nn.pruning.methods import Probe, remove_next, shrink
from veracity.nn.pruning.surgery import readers, writers
from veracity.nn.weights import count_multiply_adds, count_parameters, layer_widths, new_fcnn, new_lstm
from veracity.params import Params
from veracity.sequences import Sequences

WIDTH, PRUNE = 8, Params.of().typed("prune", PruneParams)
NETWORKS = [("fcnn", 0), ("lstm", 0), ("deep", 0), ("deep", 1), ("deep", 2)]


def network(kind):
    rng = np.random.default_rng(0)
    if kind == "fcnn":
        weights, inputs = new_fcnn(6, WIDTH, 3, rng), Sequences.of_vectors(rng.normal(size=(60, 6)))
    else:
        window, layers = (5, 1) if kind == "lstm" else (1, 3)
        weights = {name: 3 * array for name, array in new_lstm(window, [WIDTH] * layers, 3, rng).items()}
        inputs = Sequences.of(rng.normal(size=(60, 9, window)))
    return weights, Probe(inputs, np.arange(40), rng.integers(3, size=40))


def logits(weights, probe):
    """From torch, and on trials that the probe has not all seen."""
    with torch.no_grad():
        return to_module(weights)(torch.tensor(np.stack(list(probe.inputs))), torch.tensor(probe.inputs.lengths))


def plant(weights, kind, layer, redundancy):
    """Make unit 5 a copy or the opposite of unit 2, or silence it."""
    sign = {"duplicate": 1, "opposite": -1, "dead": 0}[redundancy]
    for name in writers(weights, layer):
        gates = weights[name].reshape(-1, WIDTH, *weights[name].shape[1:])
        gates[:, 5] = gates[:, 2]
        gates[0 if kind == "fcnn" else 2, 5] *= sign  # an LSTM's output is odd in its cell gate
    if kind == "fcnn" and redundancy == "opposite":
        weights["hidden.bias"][[2, 5]] += 5  # leaky ReLUs mirror each other only where both are linear


@pytest.mark.parametrize("method", ["angle", "least_squares"])
@pytest.mark.parametrize("redundancy", ["duplicate", "opposite", "dead"])
@pytest.mark.parametrize(("kind", "layer"), NETWORKS)
def test_removing_a_redundant_unit_leaves_the_outputs_unchanged(kind, layer, redundancy, method):
    weights, probe = network(kind)
    plant(weights, kind, layer, redundancy)
    pruned = remove_next(weights, layer, method, probe, WIDTH)
    assert layer_widths(pruned)[layer] == WIDTH - 1
    np.testing.assert_allclose(logits(pruned, probe), logits(weights, probe), atol=1e-5)


@pytest.mark.parametrize(("kind", "layer"), NETWORKS)
def test_magnitude_takes_the_unit_with_the_smallest_weights(kind, layer):
    weights, probe = network(kind)
    plant(weights, kind, layer, "dead")
    for name in readers(weights, layer):
        weights[name][:, 5] *= 1e-3
    for name in writers(weights, layer):
        weights[name][5::WIDTH] *= 1e-3
    np.testing.assert_allclose(
        logits(remove_next(weights, layer, "magnitude", probe, 1), probe), logits(weights, probe), atol=1e-5
    )


@pytest.mark.parametrize("kind", ["fcnn", "lstm", "deep"])
def test_a_pruned_network_is_an_ordinary_smaller_module(kind):
    weights, probe = network(kind)
    for width, pruned in zip(range(WIDTH, 0, -1), shrink(weights, "least_squares", probe, 2), strict=True):
        assert set(layer_widths(pruned)) == {width}
        assert count_parameters(pruned) == sum(parameter.numel() for parameter in to_module(pruned).parameters())
        np.testing.assert_allclose(
            probe.predict(pruned, np.arange(60)), logits(pruned, probe).log_softmax(1), atol=1e-4
        )


def test_the_size_of_rongs_lstm():
    weights = new_lstm(25, [32], 2, np.random.default_rng(0))
    assert count_parameters(weights) == 4 * 32 * (25 + 32 + 2) + 2 * 33
    assert count_multiply_adds(weights, 6) == 6 * 4 * 32 * (25 + 32) + 2 * 32


def test_the_rules_for_the_width():
    rows = [(0.95, 3), (0.92, 14), (0.94, 16), (0.935, 12), (0.9, 40)]
    points = [Point(5 - n, 0, 0, 0, trained, None, 0, closest) for n, (trained, closest) in enumerate(rows)]
    assert [choose(points, method, PRUNE) for method in ("least_squares", "angle")] == [3, 2]
