"""Two classes put to the test: whether they differ, when, and by how much."""

from dataclasses import astuple, dataclass
from functools import cached_property

import numpy as np

from veracity.evaluation.effect.contrast import Difference
from veracity.evaluation.effect.pairs import Pair
from veracity.evaluation.effect.scan import Scan, Windows, scan
from veracity.evaluation.effect.traces import Corrected, Traces
from veracity.evaluation.statistics import SIGNIFICANCE

_CELLS = 1 << 19  # trials × points at once


@dataclass(frozen=True)
class Stretch:
    start: int  # points of a trace
    stop: int
    window: int  # the strongest of the test's windows that vouches for it

    def overlaps(self, other: "Stretch") -> bool:
        return self.start < other.stop and other.start < self.stop


@dataclass(frozen=True)
class Comparison:
    pair: Pair
    traces: Traces  # the whole study's
    windows: Windows
    scans: list[Scan]
    pairs: int  # that are compared in all. Each gets its share of the level of significance

    @classmethod
    def each(cls, pairs: list[Pair], traces: Corrected, windows: Windows, draws: int, seed: int) -> list["Comparison"]:
        """From the strongest down."""
        means, found = traces.blind.weighted(windows.averaging(traces.blind.changes.shape[1])), []
        for pair in pairs:
            rng = np.random.default_rng([seed, *b"effect"])
            scans = scan(pair.contrast, means[pair.rows], windows.handicaps, draws, SIGNIFICANCE / len(pairs), rng)
            found.append(cls(pair, traces.measured, windows, scans, len(pairs)))
        return sorted(found, key=lambda each: (each.p_value, -each.strength))

    @cached_property
    def p_values(self) -> np.ndarray:
        """Of each window, over whichever population it holds least."""
        return np.minimum(np.max([each.p_values for each in self.scans], axis=0) * self.pairs, 1)

    @cached_property
    def ranking(self) -> np.ndarray:
        """The windows, from the strongest down."""
        return np.lexsort([-self._strengths, self.p_values])

    @property
    def strength(self) -> float:
        """To tell pairs apart that no exchange came near."""
        return float(self._strengths.max())

    @property
    def _strengths(self) -> np.ndarray:
        return np.min([each.strengths for each in self.scans], axis=0).round(6)

    @property
    def p_value(self) -> float:
        return float(self.p_values.min())

    @property
    def shown(self) -> bool:
        return self.pair.obstacle is None and self.p_value < SIGNIFICANCE

    @cached_property
    def pointwise(self) -> Difference:
        step = max(_CELLS // len(self.pair.rows), 1)
        parts = [
            self.pair.contrast.difference(self.traces.at(self.pair.rows, slice(start, start + step)))
            for start in range(0, self.traces.changes.shape[1], step)
        ]
        return Difference(*map(np.concatenate, zip(*map(astuple, parts), strict=True)))

    @cached_property
    def stretches(self) -> list[Stretch]:
        """From the strongest down.

        A window may be significant for a part of it alone. So it gives way to the run of points, each different by its
        own t test, that does most for it, if that run would itself have passed in the window's place.
        """
        first, last = self.windows.starts[0], self.windows.stops[0]
        t = (self.pointwise.size / self.pointwise.error)[first:last]
        signs = np.sign(t) * (self.pointwise.p_values[first:last] < SIGNIFICANCE)
        runs = np.cumsum(np.diff(signs, prepend=signs[0]) != 0)
        found: list[Stretch] = []
        for window in self.ranking[self.p_values[self.ranking] < SIGNIFICANCE].tolist():
            whole = stretch = Stretch(int(self.windows.starts[window]), int(self.windows.stops[window]), window)
            inside = slice(whole.start - first, whole.stop - first)
            direction = np.sign(self.pointwise.size[whole.start : whole.stop].sum())
            support = np.abs(t[inside]) * (signs[inside] == direction)
            if support.any():
                run = first + np.flatnonzero(runs == np.bincount(runs[inside], support).argmax())
                stretch = Stretch(int(run[0]), int(run[-1]) + 1, window)
            if not any(map(stretch.overlaps, found)):
                low, high = self.size_in(stretch)[1]
                stretch = stretch if low * high > 0 else whole
                if not any(map(stretch.overlaps, found)):
                    found.append(stretch)
        return found

    @property
    def main(self) -> Stretch:
        """The strongest stretch, or with none all that was tested."""
        return self.stretches[0] if self.stretches else Stretch(self.windows.starts[0], self.windows.stops[0], 0)

    def scores(self, start: int, stop: int) -> np.ndarray:
        return self.traces.mean(start, stop)[self.pair.rows]

    def size(self, start: int, stop: int, alpha: float = SIGNIFICANCE) -> tuple[float, tuple[float, float]]:
        """The mean difference between two points, and its interval."""
        difference = self.pair.contrast.difference(self.scores(start, stop)[:, None])
        size, reach = float(difference.size[0]), float(difference.reach(alpha)[0])
        return size, (size - reach, size + reach)

    def size_in(self, stretch: Stretch) -> tuple[float, tuple[float, float]]:
        """Its interval is as wide as it must be to hold in all the windows at once, and so in the one chosen."""
        alpha = min(each.single_alpha(self.windows.handicaps[stretch.window]) for each in self.scans)
        return self.size(stretch.start, stretch.stop, min(alpha, SIGNIFICANCE / self.pairs))

    def observers_showing(self) -> tuple[int, int] | None:
        """How many of those who saw both classes differ in the main stretch as all do together."""
        design = self.pair.contrast.design
        counts, scores = design.class_counts("observer"), self.scores(self.main.start, self.main.stop)
        if not (both := counts.all(axis=1)).any():
            return None
        sums = np.bincount(2 * design.groups("observer") + design.labels, scores, counts.size).reshape(-1, 2)
        own = np.subtract(*(sums[both] / counts[both]).T)
        return int(np.count_nonzero(own * self.pointwise.size[self.main.start : self.main.stop].sum() > 0)), len(own)
