"""Both recurrences against `nn.LSTM`. Without a GPU, Triton's runs in its interpreter and is compiled for an H100."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch

from veracity.nn.modules import to_module
from veracity.nn.stack import stack_weights
from veracity.nn.stacked import networks, recurrence
from veracity.nn.weights import new_lstm

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
if DEVICE == "cpu":
    os.environ["TRITON_INTERPRET"] = "1"  # read as Triton is imported, which torch may do at any time

COMPILE = """
from triton import compile
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from veracity.nn.stacked.triton_recurrence import backward, forward

for kernel in forward, backward:
    types = dict(zip(kernel.arg_names, ["*fp32"] * 4 + ["i32"] + ["constexpr"] * 3))
    aligned = {(pointer,): [["tt.divisibility", 16]] for pointer in range(4)}
    source = ASTSource(kernel, types, {"STEPS": 180, "WIDTH": 64, "TILE": 64}, aligned)
    print(compile(source, target=GPUTarget("cuda", 90, 32)).metadata.shared)
"""


@pytest.fixture(params=["plain", "triton"])
def recur(request):
    if request.param == "plain":
        return recurrence.plain
    return pytest.importorskip("veracity.nn.stacked.triton_recurrence").TritonRecurrence.apply


@pytest.mark.parametrize(
    ("widths", "layers", "steps", "rows"), [([32, 7], 1, 4, 20), ([21, 1], 2, 5, 3), ([3], 1, 1, 1)]
)
def test_gradients_agree_with_nn_lstm_and_padding_gets_none(recur, widths, layers, steps, rows):
    rng = np.random.default_rng(0)
    several = [new_lstm(5, [width] * layers, 3, rng) for width in widths]
    inputs = torch.tensor(rng.normal(0, 2, (len(widths), steps, rows, 5)), dtype=torch.float32)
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


def test_the_kernel_compiles_for_an_h100_within_its_shared_memory():
    pytest.importorskip("triton")
    environment = os.environ | {"TRITON_INTERPRET": "0"}
    shared = subprocess.check_output([sys.executable, "-c", COMPILE], env=environment, text=True).split()
    assert 0 < max(map(int, shared)) <= 227 * 1024


@pytest.mark.parametrize(("major", "widest"), [(7, 0), (8, 32), (9, 64)])
def test_the_kernel_is_chosen_only_where_it_fits(major, widest, monkeypatch):
    pytest.importorskip("triton")
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: (major, 0))
    kernel = [width for width in range(1, 99) if recurrence.fastest(torch.device("cuda"), width) != recurrence.plain]
    assert kernel == list(range(1, widest + 1))
