"""Both recurrences against `nn.LSTM`. Without a GPU, Triton's runs in its interpreter and is compiled for an H100."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch

from veracity.nn.jobs import Job, Recipe
from veracity.nn.loop import train
from veracity.nn.modules import to_module
from veracity.nn.stack import stack_weights
from veracity.nn.stacked import networks, recurrence
from veracity.nn.weights import new_lstm
from veracity.sequences import Sequences

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
if DEVICE == "cpu":
    os.environ["TRITON_INTERPRET"] = "1"  # read as Triton is imported, which torch may do at any time

# Launches go the way that they do on a GPU, as far as the compiled kernel.
COMPILE = """
import sys
from unittest.mock import Mock

import torch
import triton
from triton.backends.compiler import GPUTarget
from veracity.nn.stacked.triton_adam import adam
from veracity.nn.stacked.triton_recurrence import TritonRecurrence

def launcher(kernel, grid):
    return lambda *arguments, **sizes: print(kernel.run(*arguments, grid=grid, warmup=True, **sizes).metadata.shared)

card, channels, width = map(int, sys.argv[1:])
triton.runtime.driver.set_active(Mock(get_current_target=lambda: GPUTarget("cuda", card, 32)))
triton.JITFunction.__getitem__ = launcher
weights = [torch.zeros(2, 4 * width, *more, requires_grad=True) for more in ([channels], [width], [])]
TritonRecurrence.apply(torch.zeros(2, 8, 20, channels), *weights).sum().backward()
adam(torch.zeros(2, 9), torch.zeros(2, 9), torch.zeros(2, 2, 9), 0.1, torch.ones(2, 1), torch.ones(2, 1))
"""


@pytest.fixture(params=["plain", "triton"])
def recur(request):
    if request.param == "plain":
        return recurrence.plain
    return pytest.importorskip("veracity.nn.stacked.triton_recurrence").TritonRecurrence.apply


@pytest.mark.parametrize(
    ("widths", "layers", "channels", "steps", "rows"),
    [([32, 7], 1, 25, 4, 20), ([21, 1], 2, 5, 5, 3), ([3], 1, 32, 1, 1), ([40, 9], 1, 1, 3, 17), ([4], 2, 33, 1, 2)],
)
def test_gradients_agree_with_nn_lstm_and_padding_gets_none(recur, widths, layers, channels, steps, rows):
    rng = np.random.default_rng(0)
    several = [new_lstm(channels, [width] * layers, 3, rng) for width in widths]
    inputs = torch.tensor(rng.normal(0, 2, (len(widths), steps, rows, channels)), dtype=torch.float32)
    lengths, labels = (torch.tensor(rng.integers(*span, (len(widths), rows))) for span in ((1, steps + 1), (0, 3)))
    ours = {name: torch.tensor(each, device=DEVICE).requires_grad_() for name, each in stack_weights(several).items()}
    outputs = networks.lstm(ours, inputs.to(DEVICE), lengths.to(DEVICE), recur, None).cpu()
    outputs.gather(2, labels[:, :, None]).sum().backward()

    gradients = []
    for fit, weights in enumerate(several):
        module = to_module(weights).double()
        theirs = module(inputs[fit].transpose(0, 1).double(), lengths[fit]).log_softmax(1)
        np.testing.assert_allclose(outputs[fit].detach(), theirs.detach(), atol=1e-6)
        theirs.gather(1, labels[fit, :, None]).sum().backward()
        gradients.append({name: parameter.grad.numpy() for name, parameter in module.named_parameters()})
    for name, expected in stack_weights(gradients).items():
        gradient = ours[name].grad.cpu().numpy()
        np.testing.assert_allclose(gradient, expected, atol=3e-6 * np.abs(expected).max(), err_msg=name)
        assert not gradient[expected == 0].any()


def test_the_kernels_train_a_stack_as_the_processor_does(monkeypatch):
    """The fit with fewer rows sits out a step, and the matrix takes several blocks of Adam's."""
    pytest.importorskip("triton")
    monkeypatch.setattr(recurrence, "suits_triton", lambda device, width: True)
    rng, recipe = np.random.default_rng(0), Recipe("adam", 0.01, 6, 2)
    inputs = Sequences.of(rng.normal(size=(1 + row % 3, 4)) for row in range(9))
    jobs = [
        Job(new_lstm(4, [n], 2, rng), inputs, np.arange(rows), np.arange(rows) % 2) for n, rows in [(16, 9), (5, 4)]
    ]
    stacked = train(jobs, recipe, DEVICE.replace("cpu", "torch-cpu"))
    for (weights, history), (expected, its_history) in zip(stacked, train(jobs, recipe), strict=True):
        apart = np.concatenate([np.abs(weights[name] - array).ravel() for name, array in expected.items()])
        assert np.quantile(apart, 0.95) < 1e-6
        np.testing.assert_allclose(history.train, its_history.train, atol=1e-5)


@pytest.mark.parametrize(("card", "channels", "width", "kilobytes"), [(90, 64, 64, 227), (86, 25, 32, 99)])
def test_the_kernels_compile_within_a_cards_shared_memory(card, channels, width, kilobytes):
    pytest.importorskip("triton")
    command = [sys.executable, "-c", COMPILE, *map(str, (card, channels, width))]
    shared = subprocess.check_output(command, env=os.environ | {"TRITON_INTERPRET": "0"}, text=True).split()
    assert len(shared) == 3
    assert 0 < max(map(int, shared)) <= kilobytes * 1024


@pytest.mark.parametrize(("major", "widest"), [(7, 0), (8, 32), (9, 64)])
def test_the_kernel_is_chosen_only_where_it_fits(major, widest, monkeypatch):
    pytest.importorskip("triton")
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: (major, 0))
    kernel = [width for width in range(1, 99) if recurrence.suits_triton(torch.device("cuda"), width)]
    assert kernel == list(range(1, widest + 1))
