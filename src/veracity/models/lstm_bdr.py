"""Rong's LSTM with Bimodal Distribution Removal."""

from veracity.models.lstm import Lstm
from veracity.nn.bdr import Bdr, BdrParams


class LstmBdr(Lstm):
    """As it trains, it removes the trials whose errors stand out, and halts once the errors are alike.

    >>> LstmBdr(bdr={"alpha": 0.5}).get_params()["bdr__alpha"]
    0.5
    """

    title = "LSTM with BDR"
    summary = "Rong's LSTM with Bimodal Distribution Removal"
    bdr: BdrParams

    def curator(self) -> Bdr:
        return Bdr(self.bdr)
