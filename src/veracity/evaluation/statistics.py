"""Intervals and tests that allow for cross-validation's overlapping training sets."""

from dataclasses import dataclass

import numpy as np

SIGNIFICANCE = 0.05
# Held-out groups' accuracies are correlated, since their models share most of their training trials.
# Doubling the variance restores an interval's coverage; benchmarks/calibration.py measures it.
_OVERLAP = 2


@dataclass(frozen=True)
class Estimate:
    value: float
    error: float  # the standard error
    freedom: float  # its degrees of freedom

    def interval(self, low: float = -1, high: float = 1) -> tuple[float, float]:
        """95%, within the values that are possible."""
        from scipy.special import stdtrit  # slow to import, and training does not need it

        if self.freedom < 1:
            return low, high
        reach = float(stdtrit(self.freedom, 0.975)) * self.error
        return max(self.value - reach, low), min(self.value + reach, high)

    def p_value(self) -> float:
        """Two-sided, against a true value of zero."""
        from scipy.special import stdtr

        if self.freedom < 1 or self.value == 0:
            return 1.0
        return float(2 * stdtr(self.freedom, -abs(self.value) / self.error)) if self.error else 0.0


def mean_over_groups(values: np.ndarray, sizes: np.ndarray) -> Estimate:
    """The mean of the groups' `values` weighted by their `sizes`, with the groups as the sample."""
    shares, groups = sizes / sizes.sum(), len(values)
    mean = float((shares * values).sum())
    variance = groups / max(groups - 1, 1) * np.square(shares * (values - mean)).sum()
    return Estimate(mean, float(np.sqrt(_OVERLAP * variance)), groups - 1)


def unpaired_difference(new: Estimate, old: Estimate) -> Estimate:
    """Welch's."""
    variance, fewest = new.error**2 + old.error**2, min(new.freedom, old.freedom)
    if not variance or fewest < 1:
        return Estimate(new.value - old.value, 0, fewest)
    freedom = variance**2 / (new.error**4 / new.freedom + old.error**4 / old.freedom)
    return Estimate(new.value - old.value, variance**0.5, freedom)


def corrected_paired_difference(differences: np.ndarray, test_to_train: float) -> Estimate:
    """Nadeau and Bengio's (2003) corrected resampled t, from each split's difference in accuracy."""
    splits = len(differences)
    variance = (1 / splits + test_to_train) * differences.var(ddof=1)
    mean = float(differences.mean())
    # A few splits can differ by the same amount, which shows no spread to judge the difference by.
    return Estimate(mean, float(np.sqrt(variance)), 0 if mean and np.allclose(differences, mean) else splits - 1)
