"""A stack's inputs on its device."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from veracity.nn.jobs import Job, pad_rows


class Examples:
    """Inputs that jobs share are stored once. `rows`, `labels` and `watched` have a padded row for each fit."""

    def __init__(self, jobs: Sequence[Job], device: torch.device) -> None:
        distinct = {id(job.inputs): job.inputs for job in jobs}
        first_rows = dict(zip(distinct, np.cumsum([0, *map(len, distinct.values())]), strict=False))
        lengths = np.concatenate([inputs.lengths for inputs in distinct.values()])

        def rows_of(chosen: list[np.ndarray]) -> Tensor:
            firsts = np.array([first_rows[id(job.inputs)] for job in jobs])
            return torch.tensor(pad_rows(chosen) + firsts[:, None], device=device)

        self.rows = rows_of([job.rows for job in jobs])
        self.watched = rows_of([job.rows[:0] if job.watched is None else job.watched for job in jobs])
        self.labels = torch.tensor(pad_rows(job.labels for job in jobs), dtype=torch.int64, device=device)
        self.values = torch.tensor(np.concatenate([inputs.values for inputs in distinct.values()]), device=device)
        self.lengths = torch.tensor(lengths, device=device)
        self.starts = self.lengths.cumsum(0) - self.lengths
        self.starts_in_fit = self.lengths[self.rows].cumsum(1) - self.lengths[self.rows]
        self.steps = torch.arange(lengths.max(), device=device)[:, None]

    def take(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """(fits, rows) -> their (fits, steps, rows, channels) inputs, and their lengths."""
        lengths = self.lengths[rows]
        return self.values[self._steps_from(self.starts[rows], lengths)], lengths

    def jittered(self, inputs: Tensor, places: Tensor, lengths: Tensor, jitter: Tensor) -> Tensor:
        """The `inputs` of the training rows at `places`, changed by one epoch of a plan's `jitter`."""
        steps = self._steps_from(self.starts_in_fit.gather(1, places), lengths).clamp(max=jitter.shape[2] - 1)
        scales, shifts = (each.gather(1, steps.flatten(1)).view(*steps.shape, 1) for each in jitter.unbind(1))
        return torch.addcmul(shifts, inputs, scales) * (inputs != 0)

    def _steps_from(self, starts: Tensor, lengths: Tensor) -> Tensor:
        # A trial is read at its own last step, so what stands after that does not matter.
        return starts[:, None] + torch.minimum(self.steps, lengths[:, None] - 1)
