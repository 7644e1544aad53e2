"""Bimodal Distribution Removal (Slade and Gedeon 1993), as Rong applies it."""

from typing import Literal

import numpy as np
from pydantic import Field

from veracity.params import Section
from veracity.training.loop import Decision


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
    def __init__(self, params: BdrParams) -> None:
        self.params = params
        self.next_removal = params.warm_up + 1

    def after_epoch(self, epoch: int, errors: np.ndarray, labels: np.ndarray) -> Decision:
        params = self.params
        due = epoch >= self.next_removal
        if epoch <= params.warm_up or not (due or params.halt_check == "every_epoch"):
            return Decision()
        if params.error == "absolute":
            errors = -np.expm1(-errors)  # 1 minus the probability given to the label
        variance = errors.var()
        if variance <= params.halt_variance:
            return Decision(halt=True)
        if not due or variance > params.trigger_variance:
            return Decision()
        self.next_removal = epoch + params.every
        return Decision(remove=spare_each_class(find_outliers(errors, params), errors, labels))


def find_outliers(errors: np.ndarray, params: BdrParams) -> np.ndarray:
    """The candidates are those at or above the mean; the outliers stand out among the candidates."""
    candidates = errors[errors >= min(errors.mean(), errors.max())]
    spread = candidates.var() if params.spread == "variance" else candidates.std()
    return errors >= candidates.mean() + params.alpha * spread


def spare_each_class(remove: np.ndarray, errors: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A class that would be emptied keeps its trial of least error."""
    remove = remove.copy()
    for label in np.setdiff1d(labels, labels[~remove]):
        members = np.flatnonzero(labels == label)
        remove[members[errors[members].argmin()]] = False
    return remove
