"""Intervals and tests that allow for cross-validation's overlapping training sets."""

from dataclasses import dataclass

import numpy as np

# Held-out groups' accuracies are correlated, since their models share most of their training trials.
# Doubling the variance restores an interval's coverage; benchmarks/calibration.py measures it.
_OVERLAP = 2


@dataclass(frozen=True)
class Estimate:
    value: float
    error: float  # the standard error
    df: float  # its degrees of freedom

    def interval(self, low: float = -1, high: float = 1) -> tuple[float, float]:
        """The 95% t interval, cut to the possible values from `low` to `high`."""
        from scipy.special import stdtrit  # slow to import, and training does not need it

        if self.df < 1:
            return low, high
        half_width = float(stdtrit(self.df, 0.975)) * self.error
        return max(self.value - half_width, low), min(self.value + half_width, high)

    def p_value(self) -> float:
        """Two-sided, against a true value of zero."""
        from scipy.special import stdtr

        if self.df < 1 or self.value == 0:
            return 1.0
        if not self.error:
            return 0.0
        t = self.value / self.error
        return float(2 * stdtr(self.df, -abs(t)))


def mean_over_groups(values: np.ndarray, sizes: np.ndarray) -> Estimate:
    """The mean of the groups' `values` weighted by their `sizes`, with the groups as the sample."""
    groups = len(values)
    shares = sizes / sizes.sum()
    mean = float((shares * values).sum())
    small_sample_factor = groups / max(groups - 1, 1)
    variance = small_sample_factor * np.square(shares * (values - mean)).sum()
    return Estimate(mean, float(np.sqrt(_OVERLAP * variance)), groups - 1)


def unpaired_difference(new: Estimate, old: Estimate) -> Estimate:
    """`new` minus `old`, with Welch's degrees of freedom."""
    difference = new.value - old.value
    variance = new.error**2 + old.error**2
    least_df = min(new.df, old.df)
    if not variance or least_df < 1:
        return Estimate(difference, 0, least_df)
    df = variance**2 / (new.error**4 / new.df + old.error**4 / old.df)
    return Estimate(difference, variance**0.5, df)


def corrected_paired_difference(differences: np.ndarray, test_to_train: float) -> Estimate:
    """Nadeau and Bengio's (2003) corrected resampled t.

    `differences` has each split's difference in accuracy, and `test_to_train` is the ratio of its two sets' sizes.
    """
    splits = len(differences)
    mean = float(differences.mean())
    variance = (1 / splits + test_to_train) * differences.var(ddof=1)
    # A few splits can differ by the same amount, which shows no spread to judge the difference by.
    has_no_spread = mean and np.allclose(differences, mean)
    return Estimate(mean, float(np.sqrt(variance)), 0 if has_no_spread else splits - 1)
