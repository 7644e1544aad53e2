"""Never showing a trial the same way twice, so that its label is hard to learn by heart."""

from collections.abc import Sequence

import numpy as np

from veracity.nn.jobs import take
from veracity.nn.stack import Stack


class Jitter:
    """A random scale and shift for each step of a stack's training rows. Engines take zeros for padding, which stays.

    `gain` and `shift` are the deviations of the two changes, in deviations of a fit's training samples, so that
    they mean the same however the traces were scaled.
    """

    def __init__(self, stack: Stack, gain: float, shift: float) -> None:
        self.stack, self.gain, self.shift = stack, gain, shift
        self.steps, self.deviations, self.sizes = zip(
            *(_describe(take(job.inputs, job.rows).values) for job in stack.jobs), strict=True
        )

    def draw(self, epochs: int, rngs: Sequence[np.random.Generator]) -> np.ndarray:
        """(epochs, fits, 2, steps), as a `Plan` holds them."""
        changes = np.zeros((epochs, len(self.stack), 2, max(self.steps)), np.float32)

        def draw(fit: int) -> None:
            steps = self.steps[fit]
            scales, shifts = self.deviations[fit] * rngs[fit].standard_normal((2, epochs, steps), np.float32)
            changes[:, fit, 0, :steps] = 1 + scales * self.gain / self.sizes[fit]
            changes[:, fit, 1, :steps] = shifts * self.shift

        self.stack.for_each(draw)
        return changes


def _describe(values: np.ndarray) -> tuple[int, np.float32, np.float32]:
    """The number of steps, and the samples' deviation and root mean square."""
    samples = values[values != 0] if values.any() else np.ones(1, np.float32)
    return len(values), samples.std(), np.sqrt(np.square(samples).mean())
