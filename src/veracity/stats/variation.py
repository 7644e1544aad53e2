"""Why a term's size differs from study to study: the observers, the stimuli and the trials' noise, from a pilot.

Each part is found by moments, as in an analysis of variance, and shrinks with its own count (Westfall, Kenny and Judd
2014). A study has two sizes: its first random factor's groups, and its second's or else each group's trials.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import block_diag, csr_array
from scipy.special import chdtri

from veracity.stats.contrasts import Clusters, Contrast, Outcomes
from veracity.stats.model import Model
from veracity.stats.random_factors import Grouping
from veracity.stats.regression import COLLINEAR

Sizes = tuple[float, float]
_PROJECTIONS = 20  # in turn onto each of two crossed groupings. A balanced design needs one
_OTHER_PILOTS = 2000


@dataclass(frozen=True)
class Spread:
    """A variance that the pilot measured, at each time."""

    parts: np.ndarray  # (groups, times): what each group adds to it
    most_df: float  # its degrees of freedom if the groups are normal

    @property
    def variance(self) -> np.ndarray:
        return self.parts.sum(axis=0)

    def df(self, time: int) -> float:
        """Those of a chi-square that varies as much as the variance does when the groups are resampled."""
        parts = self.parts[:, time]
        resampled = len(parts) * parts.var(ddof=1)
        return float(np.clip(2 * parts.sum() ** 2 / max(resampled, 1e-300), 1, max(self.most_df, 1)))

    def plausible(self, time: int, rng: np.random.Generator) -> np.ndarray:
        """(draws, times): true variances that could have given this one (Weerahandi 1993)."""
        df = self.df(time)
        chances = (rng.permutation(_OTHER_PILOTS) + 0.5) / _OTHER_PILOTS
        return np.outer(df / chdtri(df, chances), self.variance)


@dataclass(frozen=True)
class Variation:
    """Of one contrast's estimate, in the pilot."""

    counts: Sizes
    scores: list[np.ndarray]  # for each random factor, (groups, times): each group's departure from the estimate
    spreads: list[Spread]  # of those scores, and last of the noise alone
    unmixing: np.ndarray  # (factors, factors): from the scores' variances, less the noise, to the factors' own
    noise: np.ndarray  # (trials, times): what is left when every group has the whole formula to itself

    @classmethod
    def of(cls, model: Model, contrast: Contrast, values: np.ndarray, counts: Sizes) -> "Variation":
        """From the pilot's `values`, (trials, times). They lose their own effect with all else that the model fits."""
        outcomes = Outcomes.of(contrast.space, values)
        scores = [each.scores(outcomes)[each.informed] for each in contrast.clusters]
        spreads = [Spread(np.square(own), each.df) for own, each in zip(scores, contrast.clusters, strict=True)]
        noise, df = _pure_noise(model, contrast.groupings, outcomes.residuals / contrast.space.roots[:, None])
        first = contrast.clusters[0]
        cells = _independent_cells(contrast.groupings)
        squares = np.square(cells.sums(contrast.estimator * contrast.space.roots) @ noise)
        parts = _of_cells(first.grouping, cells).sums(np.ones(len(cells))) @ squares
        spreads.append(Spread(parts[first.informed], df))
        return cls(counts, scores, spreads, np.linalg.inv(_mixing(contrast.clusters)), noise)

    @property
    def tells_noise_apart(self) -> bool:
        """With one trial of each condition it does not, and all counts as the groups' own."""
        return self.spreads[-1].most_df > 0

    def parts(self, sizes: Sizes) -> np.ndarray:
        """(factors + 1, times): the variance that each factor, and then the noise, gives a study of these sizes."""
        return self._parts(np.array([spread.variance for spread in self.spreads]), sizes)

    def plausible_totals(self, sizes: Sizes, time: int) -> np.ndarray:
        """(draws, times): the whole variance, as it might truly be given so small a pilot. It is surest at `time`."""
        rng = np.random.default_rng(0)
        measured = np.stack([spread.plausible(time, rng) for spread in self.spreads], axis=1)
        return self._parts(measured, sizes).sum(axis=1)

    def _parts(self, measured: np.ndarray, sizes: Sizes) -> np.ndarray:
        """Each factor's scores hold the noise too. As in a mixed model, one that varies less than that adds nothing."""
        noise = measured[..., -1:, :]
        own = (self.unmixing @ (measured[..., :-1, :] - noise)).clip(0)
        shrinkage = np.divide(self.counts, sizes)
        return np.concatenate([own * shrinkage[: len(self.scores), None], noise * shrinkage.prod()], axis=-2)


def _independent_cells(groupings: list[Grouping]) -> Grouping:
    """What a larger study has more of, whichever size grows: pairs of an observer and a stimulus, or else trials."""
    if len(groupings) == 1:
        return Grouping("trial", np.arange(len(groupings[0].codes)))
    return Grouping.of("cell", *(each.codes for each in groupings))


def _of_cells(grouping: Grouping, cells: Grouping) -> Grouping:
    """Each cell's group."""
    return Grouping(grouping.name, grouping.codes[np.unique(cells.codes, return_index=True)[1]])


def _mixing(clusters: list[Clusters]) -> np.ndarray:
    """How much of each factor's own variance is in each one's scores. Observers who saw other stimuli differ by them.

    Where everyone saw every stimulus, it is the identity.
    """
    mixing = np.eye(len(clusters))
    if len(clusters) == 2:
        cells = _independent_cells([each.grouping for each in clusters])
        information = np.bincount(cells.codes, np.square(clusters[0].estimator))
        shares = information / information.sum()
        for row, column in ((0, 1), (1, 0)):
            others = clusters[column].shares[_of_cells(clusters[column].grouping, cells).codes]
            held = np.sum(np.square(shares) / np.maximum(others, 1e-300))
            mixing[row, column] = max(held - np.square(clusters[row].shares).sum(), 0)
    return mixing


def _pure_noise(model: Model, groupings: list[Grouping], residuals: np.ndarray) -> tuple[np.ndarray, int]:
    """The residuals less each group's own intercept and effects, enlarged by what that took; and the df that remain."""
    columns = np.hstack([np.ones((len(residuals), 1)), *model.matrix.columns.values()])
    columns = columns / np.linalg.norm(columns, axis=0)
    bases = [_own_fits(grouping, columns) for grouping in groupings]
    counted_twice = columns.shape[1] * (len(bases) - 1)
    df = len(residuals) - sum(basis.shape[1] for basis in bases) + counted_twice
    if df <= 0:
        return np.zeros_like(residuals), 0
    for basis in bases * (_PROJECTIONS if len(bases) > 1 else 1):
        residuals = residuals - basis @ (basis.T @ residuals)
    return residuals * np.sqrt(len(residuals) / df), df


def _own_fits(grouping: Grouping, columns: np.ndarray) -> csr_array:
    """(trials, rank): an orthonormal basis of all that the `columns` can fit in each group by itself."""
    order = np.argsort(grouping.codes, kind="stable")
    blocks = []
    for rows in np.split(order, np.cumsum(np.bincount(grouping.codes))[:-1]):
        directions, lengths, _ = np.linalg.svd(columns[rows], full_matrices=False)
        blocks.append(csr_array(directions[:, np.square(lengths / lengths[0]) > COLLINEAR]))
    return block_diag(blocks, format="csr")[np.argsort(order)]
