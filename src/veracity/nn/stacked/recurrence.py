"""An LSTM layer for a stack, step by step."""

from collections.abc import Callable
from importlib.util import find_spec

import torch
from torch import Tensor

Recurrence = Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]

# By major compute capability. The kernels need 84 KB of shared memory for 32 units, and 192 KB for 64.
_WIDEST_KERNEL = {8: 32, 9: 64, 10: 64, 12: 32}


def plain(inputs: Tensor, from_below: Tensor, recurrent: Tensor, bias: Tensor) -> Tensor:
    """(fits, steps, rows, channels) -> (fits, steps, rows, width). Each fit's weights are shaped as `nn.LSTM`'s."""
    # As the weight of a constant input, the bias needs no pass of its own over the sums, forward or back.
    joined = torch.cat([from_below, bias[:, :, None]], dim=2)
    sums = torch.bmm(torch.nn.functional.pad(inputs, (0, 1), value=1).flatten(1, 2), joined.mT)
    out = cell = sums.new_zeros(len(sums), inputs.shape[2], recurrent.shape[2])
    outputs, weights = [], recurrent.mT
    for step in sums.unflatten(1, inputs.shape[1:3]).unbind(1):
        admit, keep, news, emit = torch.baddbmm(step, out, weights).chunk(4, dim=2)
        cell = keep.sigmoid() * cell + admit.sigmoid() * news.tanh()
        out = emit.sigmoid() * cell.tanh()
        outputs.append(out)
    return torch.stack(outputs, dim=1)


def suits_triton(device: torch.device, width: int) -> bool:
    """On NVIDIA's Ampere or later, if the layer fits."""
    if device.type != "cuda" or torch.version.hip or not find_spec("triton"):
        return False
    return width <= _WIDEST_KERNEL.get(torch.cuda.get_device_capability(device)[0], 0)
