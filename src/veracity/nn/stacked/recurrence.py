"""The part of an LSTM layer that must go step by step, for a stack."""

from collections.abc import Callable
from importlib.util import find_spec

import torch
from torch import Tensor

Recurrence = Callable[[Tensor, Tensor], Tensor]

# By major compute capability. The kernel needs 64 KB of shared memory for 32 units, and 192 KB for 64.
_WIDEST_KERNEL = {8: 32, 9: 64, 10: 64, 12: 32}


def plain(sums: Tensor, weights: Tensor) -> Tensor:
    """The inputs' (fits, steps, rows, 4 width) sums, and (fits, width, 4 width) -> (fits, steps, rows, width)."""
    out = cell = torch.zeros_like(sums[:, 0, :, : weights.shape[1]])
    outputs = []
    for step in sums.unbind(1):
        admit, keep, news, emit = torch.baddbmm(step, out, weights).chunk(4, dim=2)
        cell = keep.sigmoid() * cell + admit.sigmoid() * news.tanh()
        out = emit.sigmoid() * cell.tanh()
        outputs.append(out)
    return torch.stack(outputs, dim=1)


def fastest(device: torch.device, width: int) -> Recurrence:
    """The Triton kernel where it can run: on NVIDIA's Ampere or later, if the layer fits."""
    if device.type != "cuda" or torch.version.hip or not find_spec("triton"):
        return plain
    if width > _WIDEST_KERNEL.get(torch.cuda.get_device_capability(device)[0], 0):
        return plain
    from veracity.nn.stacked.triton_recurrence import TritonRecurrence

    return TritonRecurrence.apply
