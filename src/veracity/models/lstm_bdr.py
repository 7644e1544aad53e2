"""Rong's LSTM with Bimodal Distribution Removal."""

from veracity.models.base import Task
from veracity.models.lstm import Lstm
from veracity.training.bdr import Bdr, BdrParams


class LstmBdr(Lstm):
    title = "LSTM with BDR"
    summary = "Rong's LSTM with Bimodal Distribution Removal"
    bdr: BdrParams

    def curator(self, task: Task) -> Bdr:
        return Bdr(self.bdr)
