"""What happened while one network was trained."""

from dataclasses import dataclass, field

import numpy as np

from veracity.errors import VeracityError

LAST_EPOCHS = 100  # Jiang averages the accuracy over these


class Diverged(VeracityError):
    def __init__(self, message: str, fit: int = 0) -> None:
        super().__init__(message)
        self.fit = fit  # its index among those that were trained together


@dataclass(frozen=True)
class Removal:
    epoch: int
    rows: np.ndarray  # those removed
    errors: np.ndarray  # the cross-entropy of all the rows that were judged


@dataclass
class History:
    train: np.ndarray  # (epochs run, 2): the loss and the accuracy
    watched: np.ndarray | None = None  # (epochs run, watched rows, classes) log-probabilities
    removals: list[Removal] = field(default_factory=list)
    halted: int | None = None
