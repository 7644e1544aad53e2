"""Bimodal Distribution Removal (Slade and Gedeon 1993), as Rong applies it."""

from typing import Literal

import numpy as np
from pydantic import Field

from veracity.nn.loop import Decision, spare_each_class
from veracity.params import Section


class BdrParams(Section):
    alpha: float = Field(ge=0, le=1)
    error: Literal["cross_entropy", "absolute"]
    spread: Literal["variance", "deviation"]
    warm_up: int = Field(ge=0)
    every: int = Field(ge=1)
    trigger_variance: float = Field(ge=0)
    halt_variance: float = Field(ge=0)
    halt_check: Literal["every_epoch", "at_removal"]


class Bdr:
    """The curator of one stack. Each fit keeps its own time of next removal."""

    def __init__(self, params: BdrParams) -> None:
        self.params = params
        self.next_removal = np.array([params.warm_up + 1])

    def after_epoch(self, epoch: int, errors: np.ndarray, labels: np.ndarray, kept: np.ndarray) -> Decision:
        params, due = self.params, epoch >= self.next_removal
        if epoch <= params.warm_up or not (params.halt_check == "every_epoch" or due.any()):
            return Decision()
        errors = errors.astype(float)
        if params.error == "absolute":
            errors = -np.expm1(-errors)  # 1 minus the probability given to the label
        _, variances = _moments(errors, kept)  # NaN for a fit that has halted
        halt = (variances <= params.halt_variance) & (due | (params.halt_check == "every_epoch"))
        judged = due & (variances <= params.trigger_variance) & ~halt
        if not judged.any():
            return Decision(halt if halt.any() else None)
        self.next_removal = np.where(judged, epoch + params.every, self.next_removal)
        remove, errors, labels, kept = np.zeros_like(kept), errors[judged], labels[judged], kept[judged]
        remove[judged] = spare_each_class(find_outliers(errors, kept, params), errors, labels, kept)
        return Decision(halt if halt.any() else None, judged, remove)


def find_outliers(errors: np.ndarray, kept: np.ndarray, params: BdrParams) -> np.ndarray:
    """The candidates are those at or above the mean; the outliers stand out among the candidates."""
    floors = np.minimum(_moments(errors, kept)[0], errors.max(axis=1, where=kept, initial=0))
    means, variances = _moments(errors, kept & (errors >= floors[:, None]))
    spreads = variances if params.spread == "variance" else np.sqrt(variances)
    return kept & (errors >= (means + params.alpha * spreads)[:, None])


def _moments(errors: np.ndarray, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each fit's mean and variance."""
    counts = among.sum(axis=1)
    counts = np.where(counts, counts, np.nan)
    means = (errors * among).sum(axis=1) / counts
    return means, np.square((errors - means[:, None]) * among).sum(axis=1) / counts
