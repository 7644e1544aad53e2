"""Many fits side by side: their weights on one axis, and their random draws."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np

from veracity.nn.engine import open_engine
from veracity.nn.jobs import Job, Recipe, pad_rows
from veracity.nn.weights import Weights, network_only

T = TypeVar("T")

_FITS_A_THREAD = 64


class Stack:
    """Jobs that one engine trains together. Their networks may differ in width, and their rows in number."""

    def __init__(self, jobs: Sequence[Job], recipe: Recipe, device: str) -> None:
        self.jobs, self.initial_weights = jobs, stack_weights([network_only(job.weights) for job in jobs])
        self.engine = open_engine(jobs, self.initial_weights, recipe, device)
        self.sizes = np.array([len(job.rows) for job in jobs])
        self.labels = pad_rows(job.labels for job in jobs)
        self.real = np.arange(self.sizes.max()) < self.sizes[:, None]  # (fits, rows): false in the padding
        self.classes = len(jobs[0].weights["output.bias"])

    def __len__(self) -> int:
        return len(self.jobs)

    def unstack(self, stacked: Weights) -> list[Weights]:
        """Each job's weights at their own width, with whatever else the job brought."""
        several = [dict(job.weights) for job in self.jobs]
        for name, arrays in stacked.items():
            for weights, padded in zip(several, arrays, strict=True):
                shape = weights[name].shape
                weights[name] = padded if padded.shape == shape else _part(name, padded, shape).copy().reshape(shape)
        return several

    def for_each(self, draw: Callable[[int], Any]) -> None:
        """Call `draw` with each fit's index. NumPy's generators release the GIL, so a large stack uses threads."""

        def some(fits: Iterable[int]) -> None:
            for fit in fits:
                draw(fit)

        fits = range(len(self))
        if len(self) <= _FITS_A_THREAD:
            return some(fits)
        with ThreadPoolExecutor() as threads:
            list(threads.map(some, (fits[start : start + _FITS_A_THREAD] for start in fits[::_FITS_A_THREAD])))

    def ahead(self, draws: Iterator[T]) -> Iterator[T]:
        """A large stack makes its next draw while the device works on the last."""
        if len(self) <= _FITS_A_THREAD:
            yield from draws
            return
        with ThreadPoolExecutor(1) as thread:
            coming = thread.submit(next, draws, None)
            while (drawn := coming.result()) is not None:
                coming = thread.submit(next, draws, None)
                yield drawn


def stack_weights(several: Sequence[Weights]) -> Weights:
    """Narrower networks are padded with units whose weights are all zero, and so change nothing."""
    return {name: _stack(name, [weights[name] for weights in several]) for name in several[0]}


def _stack(name: str, arrays: list[np.ndarray]) -> np.ndarray:
    shapes = {array.shape for array in arrays}
    if len(shapes) == 1:
        return np.array(arrays, np.float32)
    stacked = np.zeros((len(arrays), *map(max, *shapes)), np.float32)
    for padded, array in zip(stacked, arrays, strict=True):
        part = _part(name, padded, array.shape)
        part[...] = array.reshape(part.shape)
    return stacked


def _part(name: str, padded: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The view of `padded` that holds an array of `shape`. An LSTM's four gates are each padded on their own."""
    gates = 4 if name.startswith("layers.") else 1
    return padded.reshape(gates, -1, *padded.shape[1:])[:, : shape[0] // gates, *map(slice, shape[1:])]
