"""The smooth through Figure 8, and the narrowest network that costs little accuracy."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.interpolate import make_smoothing_spline

from replication.published import FCNN_BALANCE_COST

FEWEST_WIDTHS = 5  # that a smoothing spline needs
_DRAWS = 400


def balance_point(units: np.ndarray, accuracy: np.ndarray) -> int:
    """The narrowest width that loses, against the widest, no more than Jiang accepts for the FCNN."""
    loss = accuracy[units.argmax()] - accuracy
    return int(units[loss <= FCNN_BALANCE_COST].min())


@dataclass(frozen=True)
class WidthCurve:
    """Each array has a value for each width, narrowest first, as a mean over the splits."""

    splits: int
    units: np.ndarray
    accuracy: np.ndarray
    angle: np.ndarray
    smooth: np.ndarray  # of the accuracy
    redrawn: np.ndarray  # (draws, widths): the smooths of a wild bootstrap, for the noise of training

    @classmethod
    def of(cls, fits: pd.DataFrame) -> "WidthCurve":
        """From the rows of widths.csv."""
        means = fits.groupby("units").mean()
        units = means.index.to_numpy()
        accuracy = means["accuracy"].to_numpy()
        smooth = _smooth(units, accuracy)
        signs = np.random.default_rng(0).choice([-1, 1], (_DRAWS, len(units)))
        redrawn = np.array([_smooth(units, draw) for draw in smooth + signs * (accuracy - smooth)])
        return cls(fits["split"].nunique(), units, accuracy, means["angle"].to_numpy(), smooth, redrawn)

    @property
    def on_splits(self) -> str:
        return "one split" if self.splits == 1 else f"{self.splits} splits"

    @property
    def scatter(self) -> float:
        """The fits' standard deviation about the smooth."""
        return float(np.std(self.accuracy - self.smooth))

    @property
    def balance(self) -> int:
        return balance_point(self.units, self.smooth)

    @property
    def balance_interval(self) -> tuple[int, int]:
        """95%. It leaves out what another split would change."""
        points = [balance_point(self.units, smooth) for smooth in self.redrawn]
        low, high = np.quantile(points, [0.025, 0.975], method="nearest")
        return int(low), int(high)


def _smooth(units: np.ndarray, accuracy: np.ndarray) -> np.ndarray:
    """A cubic spline, as stiff as generalised cross-validation finds best.

    It runs over the logarithm of the width, since one unit matters more to a narrow network.
    """
    doublings = np.log2(units)
    return make_smoothing_spline(doublings, accuracy)(doublings)
