"""How large a study must be for `find_effect` to find a given effect, in the noise of a pilot study."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from veracity.errors import VeracityError
from veracity.evaluation.effect.pairs import pairs_of
from veracity.evaluation.effect.responses import Responses
from veracity.evaluation.effect.scan import Windows, strongest
from veracity.evaluation.effect.verdict import corrected, measure, unit_of
from veracity.evaluation.statistics import SIGNIFICANCE
from veracity.params import Params
from veracity.simulation.simulate import DILATION_RISE, rise
from veracity.study.design import PLURALS, Level
from veracity.study.study import Study

SMALLEST, LARGEST = 4, 2000  # of either of a study's sizes
_DRAWS = 4000


@dataclass(frozen=True)
class Sample:
    """One of a study's two sizes, and the variance that enlarging it reduces."""

    level: Level
    count: float  # in the pilot
    covariance: np.ndarray  # (windows, windows), of the pilot's difference
    freedom: float | None  # in the pilot. None: the claim is not about new ones, so they only average out noise
    fitted: int = 1  # degrees of freedom that means take: two for two groups, or for two lists of stimuli

    def freedom_with(self, count: int) -> float:
        return max(((self.freedom or np.inf) + self.fitted) * count / self.count - self.fitted, 1)


@dataclass(frozen=True)
class Pilot:
    """The noise of a study, split by where it comes from. New studies keep its design and its classes' shares.

    >>> pilot = Pilot.of(vr.simulate())
    >>> pilot.power(pilot.dilation(0.15), 20, 40) > 0.95
    True
    """

    responses: Responses
    windows: Windows
    samples: tuple[Sample, Sample]  # usually observers, then stimuli or each observer's trials
    noise: np.ndarray  # the covariance that enlarging either reduces
    pairs: int

    @classmethod
    def of(cls, study: Study, params: Mapping[str, Any] | None = None) -> "Pilot":
        responses = measure(study, Params.of(params))
        design = responses.study.design
        pairs = pairs_of(design)
        if not pairs or pairs[0].obstacle or responses.period[0] >= responses.period[1]:
            why = pairs[0].obstacle if pairs and pairs[0].obstacle else "it has no two classes' responses to compare"
            raise VeracityError(f"{study.name} is too small to be a pilot: {why}")
        pair = min(pairs, key=lambda pair: len(pair.rows))
        windows, contrast = Windows.over(*responses.period, responses.rate), pair.contrast
        means = corrected(responses, design, pairs).measured.weighted(windows.averaging(len(responses.times_ms)))
        _, residuals = contrast.fit(means[pair.rows])
        cells = contrast.noise(residuals)
        noise = np.zeros((residuals.shape[1],) * 2) if cells is None else cells.T @ cells
        samples = []
        for each in sorted(contrast.populations, key=lambda each: each.level != "observer"):
            parts, fitted = each.sums @ residuals, min(round(len(each.shares) - each.freedom), 2)
            root = _root(parts.T @ (each.inflation[:, None] * parts) - noise)
            count = design.groups(each.level).max() + 1
            samples.append(Sample(each.level, count, root @ root.T, each.freedom, fitted))
        samples.append(Sample("trial", len(design) / samples[0].count, np.zeros_like(noise), None))
        return cls(responses, windows, (samples[0], samples[1]), noise, len(pairs))

    @property
    def unit(self) -> str:
        return unit_of(self.responses)

    @property
    def sizes(self) -> tuple[str, str]:
        """What the two sizes count."""
        first, second = (PLURALS[sample.level] for sample in self.samples)
        return first, "trials each" if second == "trials" else second

    def dilation(self, size: float, window_ms: tuple[float, float] | None = None) -> np.ndarray:
        """An effect's mean in each of the test's windows. It rises to `size` and lasts, or is `size` in `window_ms`."""
        times = self.responses.times_ms
        shape = (window_ms[0] <= times) & (times < window_ms[1]) if window_ms else rise(times / 1000, DILATION_RISE)
        means = shape @ self.windows.averaging(len(times))
        if not means.any():
            start, end = self.responses.span_ms(*self.responses.period)
            raise VeracityError(f"the effect's window lies outside what is tested, from {start:,.0f} to {end:,.0f} ms")
        return size * means

    def power(self, effect: np.ndarray, first: int, second: int) -> float:
        """The chance that the test finds `effect` with these two `sizes`, were all noise normal."""
        counts, rng = (first, second), np.random.default_rng(0)
        scales = [sample.count / count for sample, count in zip(self.samples, counts, strict=True)]
        noise = self.noise * scales[0] * scales[1]
        covariances = [sample.covariance * scale for sample, scale in zip(self.samples, scales, strict=True)]
        total = noise + sum(covariances)
        errors = rng.normal(size=(_DRAWS, len(total))) @ _root(total).T
        tests = [
            (np.diag(noise + covariance), sample.freedom_with(count))
            for sample, covariance, count in zip(self.samples, covariances, counts, strict=True)
            if sample.freedom
        ]
        if len(tests) == 2:
            spread = sum(variances.sum() ** 2 / freedom for variances, freedom in tests)
            tests.append((np.diag(total), max(np.trace(total) ** 2 / spread, min(freedom for _, freedom in tests))))
        passed = np.ones(_DRAWS, bool)
        for variances, freedom in tests:
            estimated = rng.chisquare(freedom, (_DRAWS, 1)) / freedom
            chance, real = (
                strongest(np.square(sizes) / (estimated * scale + 1e-300), self.windows.handicaps, freedom)
                for sizes, scale in ((errors, np.diag(total)), (effect + errors, variances))
            )
            passed &= real > np.quantile(chance, 1 - SIGNIFICANCE / self.pairs)
        return float(passed.mean())

    def needs(self, effect: np.ndarray, first: int, power: float) -> int | None:
        """The least second size that gives `power` with the `first`; None if not even LARGEST does."""
        too_few, enough = SMALLEST // 2 - 1, LARGEST // 2
        if self.power(effect, first, LARGEST) < power:
            return None
        while enough - too_few > 1:
            middle = (too_few + enough) // 2
            too_few, enough = (too_few, middle) if self.power(effect, first, 2 * middle) >= power else (middle, enough)
        return 2 * enough


def _root(covariance: np.ndarray) -> np.ndarray:
    """The symmetric square root. A variance that an estimate has made negative counts as none."""
    variances, directions = np.linalg.eigh(covariance)
    return directions * np.sqrt(variances.clip(0)) @ directions.T
