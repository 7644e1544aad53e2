"""What differs between torch's devices: whether one is there, its free memory, and CUDA's graphs."""

import os
from collections.abc import Callable, Sequence

import torch

from veracity.errors import VeracityError
from veracity.nn.jobs import Job, Recipe
from veracity.nn.weights import count_parameters, layer_widths

PREDICTED_AT_ONCE = 64  # rows of each fit

_MOST_FITS = 4096  # more would gain nothing, and their orders and histories must fit on the host too
_CPU_BYTES = 2**29  # a larger stack is no quicker on a processor


def open_device(name: str) -> torch.device:
    device = torch.device(name.removeprefix("torch-"))
    backend = torch.get_device_module(device)
    if not backend.is_available() or (device.index or 0) >= backend.device_count():
        raise VeracityError(
            f"params.yaml: run.device is {name!r}, but torch {torch.__version__} finds no such device. Set it to cpu"
        )
    # Results must not depend on the number of cores, nor on cuBLAS's choice of workspace.
    if device.type == "cpu":
        torch.set_num_threads(1)
    if device.type == "cuda":
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.cuda.set_device(device.index or 0)  # Triton and the graphs use the current device
    return device


def replayable(function: Callable[[], None], device: torch.device) -> Callable[[], None]:
    """`function`, as one launch on CUDA. It must keep to the same tensors, and bear being called thrice at once."""
    if device.type != "cuda":
        return function
    side, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    torch.cuda.synchronize()
    with torch.cuda.stream(side):  # whatever compiles or initialises on first use must do so before the capture
        for _ in range(3):
            function()
    torch.cuda.synchronize()
    with torch.cuda.graph(graph, stream=side):
        function()
    return graph.replay


def fits_with_room(jobs: Sequence[Job], recipe: Recipe, device: str) -> int:
    """All the jobs if they fit in half of the free memory. Otherwise a power of two, which small changes in it keep."""
    room = min(free_bytes(open_device(device)) // 2 // bytes_a_fit(jobs, recipe), _MOST_FITS)
    return len(jobs) if len(jobs) <= room else 2 ** max(room.bit_length() - 1, 0)


def free_bytes(device: torch.device) -> int:
    if device.type == "cuda":
        torch.cuda.empty_cache()
        return torch.cuda.mem_get_info()[0]
    if device.type == "mps":
        torch.mps.empty_cache()
        return max(torch.mps.recommended_max_memory() - torch.mps.driver_allocated_memory(), 0)
    return 2 * _CPU_BYTES


def bytes_a_fit(jobs: Sequence[Job], recipe: Recipe) -> int:
    """A generous estimate, for the largest job."""
    weights = max(jobs, key=lambda job: job.weights["output.weight"].size).weights
    inputs, widths = jobs[0].inputs, layer_widths(weights)
    rows, steps, classes = len(inputs), int(inputs.lengths.max()), len(weights["output.bias"])
    training = min(recipe.batch + 1, rows) * steps * (5 * inputs.channels + 20 * sum(widths))
    predicting = min(PREDICTED_AT_ONCE, rows) * steps * (3 * inputs.channels + 8 * max(widths))
    watched = max(0 if job.watched is None else len(job.watched) for job in jobs)
    plans = 2**16 + 10 * rows + 40 * len(inputs.values) + recipe.epochs * watched * classes  # 40: a round's jitter
    return 4 * (training + predicting + plans + inputs.values.size + 12 * count_parameters(weights))
