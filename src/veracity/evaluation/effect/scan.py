"""The test itself: the strongest difference in a fixed family of windows, against what exchanges of the labels give."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from veracity.evaluation.effect.contrast import Contrast, Means, Population, floor_of
from veracity.evaluation.effect.words import BY_ROTATION

_NARROWEST = 0.2  # seconds: a pupil does nothing faster
_PLACES = 15  # of each width. The narrowest windows of a long trial therefore lie near its onset
_COARSEST = 0.2  # of the level of significance: exchanges that cannot give so small a p-value are too few
_TIE = 1e-9
_CELLS = 1 << 18  # draws × groups or windows at once


@dataclass(frozen=True)
class Windows:
    """The whole period, then halves, quarters and so on that overlap by half. The whole comes first."""

    starts: np.ndarray
    stops: np.ndarray
    handicaps: np.ndarray  # what a window's likelihood ratio must make up for: narrow ones are many

    @classmethod
    def over(cls, start: int, stop: int, rate: float) -> "Windows":
        """Between two points of a trace that has `rate` points a second."""
        found, width, depth = {(start, stop): 0.0}, (stop - start) / 2, 1
        while width >= max(_NARROWEST * rate, 1):
            for place in (start + width / 2 * np.arange(min(2 ** (depth + 1) - 1, _PLACES))).tolist():
                # Most effects build up and last, so the last half and the last quarter count as much as the whole.
                lasting = depth <= 2 and round(place + width) == stop
                found.setdefault((round(place), round(place + width)), 0 if lasting else 2 + depth / 2)
            width, depth = width / 2, depth + 1
        found = dict(sorted(found.items(), key=lambda window: window[1]))
        starts, stops = np.array(list(found)).T
        return cls(starts, stops, np.array(list(found.values())))

    def averaging(self, points: int) -> np.ndarray:
        """(points, windows): the weights that give a trace's mean in each."""
        point = np.arange(points)[:, None]
        return ((self.starts <= point) & (point < self.stops)) / (self.stops - self.starts)


@dataclass(frozen=True)
class Scan:
    """The test over one population."""

    population: Population
    exchange: str
    strengths: np.ndarray  # each window's likelihood ratio, less its handicap
    p_values: np.ndarray  # of each window, allowing for all of them
    critical: float  # the strength that chance exceeds as rarely as `alpha`
    freedom: float

    def single_alpha(self, handicap: float) -> float:
        """How small one window's own p-value has to be."""
        t = np.sqrt(self.freedom * np.expm1(min((self.critical + handicap) / self.freedom, 500)))
        return float(2 * stdtr(self.freedom, -t))


def scan(
    contrast: Contrast, means: np.ndarray, handicaps: np.ndarray, draws: int, alpha: float, rng: np.random.Generator
) -> list[Scan]:
    """From each trial's `means` in the windows. An effect has to pass every one of these."""
    size, residuals = contrast.fit(means)
    floor, scans = floor_of(means), []
    crossed = contrast.difference(means).p_values if len(contrast.populations) > 1 else np.zeros(len(size))
    for population in contrast.populations:
        exchange = contrast.design.exchange(population.level)
        parts = population.sums @ residuals + np.outer(population.shares, size)
        real = np.square(size) / np.maximum(population.variance(residuals), floor**2)
        null: _Rotations | _Deals | _Signs
        if exchange.smallest_p_value > _COARSEST * alpha:
            null, words = _Rotations(parts), BY_ROTATION
        elif exchange.across:
            null, words = _Deals(contrast, population, contrast.centred(means), floor), exchange.description
            real = null.squared_t(null.first[None])[0]
        else:
            null, words = _Signs(population.shares, parts, floor), exchange.description
        # Removing the stimuli's means takes degrees of freedom from the real labels that it does not take from a draw.
        freedom = null.freedom
        if abs(freedom - population.freedom) > 1e-6:
            real = _squared_t(2 * stdtr(population.freedom, -np.sqrt(real)), freedom)
        # Passing over observers and over stimuli in turn is not enough where both vary (Clark 1973).
        real = np.minimum(real, _squared_t(crossed, freedom))
        at_once = max(_CELLS // max(parts.shape), 1)
        batches = (null.draw(min(at_once, draws - done), rng) for done in range(0, draws, at_once))
        chance = np.sort(np.concatenate([strongest(batch, handicaps, freedom) for batch in batches]))
        strengths = _ratio(real, freedom) - handicaps
        beaten = draws - np.searchsorted(chance, strengths - _TIE)
        critical = chance[min(draws - int(alpha * (draws + 1)), draws - 1)]
        scans.append(Scan(population, words, strengths, (1 + beaten) / (1 + draws), float(critical), freedom))
    return scans


def _ratio(squared_t: np.ndarray, freedom: float) -> np.ndarray:
    """Twice the log likelihood ratio, which means the same with few groups as with many."""
    return freedom * np.log1p(squared_t / freedom)


def strongest(squared_t: np.ndarray, handicaps: np.ndarray, freedom: float) -> np.ndarray:
    """For each draw. Windows with one handicap lie side by side."""
    firsts = np.flatnonzero(np.diff(handicaps, prepend=-1))
    return (_ratio(np.maximum.reduceat(squared_t, firsts, axis=1), freedom) - handicaps[firsts]).max(axis=1)


def _squared_t(p_values: np.ndarray, freedom: float) -> np.ndarray:
    return np.where(p_values > 1e-100, np.square(stdtrit(freedom, np.maximum(p_values, 1e-100) / 2)), np.inf)


@dataclass(frozen=True)
class _Signs:
    """Swapping the classes for a whole group turns its part of the difference around."""

    shares: np.ndarray
    parts: np.ndarray  # (groups, windows)
    floor: np.ndarray

    @property
    def freedom(self) -> float:
        return max(1 / float((self.shares**2 / (1 - self.shares)).sum()), 1)

    def draw(self, draws: int, rng: np.random.Generator) -> np.ndarray:
        shares, inflation = self.shares, 1 / (1 - self.shares)
        signs = rng.integers(0, 2, (draws, len(shares))) * 2.0 - 1
        size = signs @ self.parts
        along = signs @ (self.parts * (shares * inflation)[:, None])
        variance = inflation @ np.square(self.parts) + size * (size * (shares**2 @ inflation) - 2 * along)
        return np.square(size) / np.maximum(variance, self.floor**2)


class _Deals:
    """Groups trade their classes. Welch's t keeps that valid where one class varies more (Janssen 1997)."""

    def __init__(self, contrast: Contrast, population: Population, values: np.ndarray, floor: np.ndarray) -> None:
        self.freedom, groups = population.freedom, Means(contrast.design.groups(population.level))
        self.first = (contrast.design.class_counts(population.level).argmax(axis=1) == 0).astype(float)
        self.sizes, self.means, self.floor = groups.sizes[:, None].astype(float), groups.of_groups(values), floor

    def draw(self, draws: int, rng: np.random.Generator) -> np.ndarray:
        return self.squared_t(rng.permuted(np.tile(self.first, (draws, 1)), axis=1))

    def squared_t(self, first: np.ndarray) -> np.ndarray:
        """(deals, windows), from whether each group is in the first class: (deals, groups)."""
        sums, size, variance = self.sizes * self.means, 0, 0
        for sign, members in ((1, first), (-1, 1 - first)):
            groups, trials = members[0].sum(), members @ self.sizes
            mean = members @ sums / trials
            squares = members @ sums**2 + mean * (mean * (members @ self.sizes**2) - members @ (2 * self.sizes * sums))
            size, variance = size + sign * mean, variance + squares * (groups / (groups - 1) / trials**2)
        return np.square(size) / np.maximum(variance, self.floor**2)


@dataclass(frozen=True)
class _Rotations:
    """Stands in for too few exchanges. It takes the groups to be normal, as a t test does (Langsrud 2005)."""

    parts: np.ndarray  # (groups, windows)

    @property
    def freedom(self) -> float:
        return len(self.parts) - 1

    def draw(self, draws: int, rng: np.random.Generator) -> np.ndarray:
        directions = rng.normal(size=(draws, len(self.parts)))
        lengths = np.outer(np.square(directions).sum(axis=1), np.square(self.parts).sum(axis=0))
        along = np.square(directions @ self.parts) / np.maximum(lengths, 1e-300)
        return self.freedom * along / np.maximum(1 - along, 1e-300)
