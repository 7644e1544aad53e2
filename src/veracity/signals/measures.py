"""Measures of a trial's pupil that use no label, and the same against the observer's other trials."""

from collections.abc import Sequence

import numpy as np

from veracity.sequences import Sequences
from veracity.signals.blocks import blocks
from veracity.signals.features import bin_means, sequences
from veracity.study.study import EYES, Study

PARTS = 3  # of a trial, in each of which unrest is measured
_STILL = 1e-5  # of the pupil's size, or of a z-score: smaller movements are rounding
_TINY = 1e-30
_RHYTHM_HZ = (0.1, 4)  # an iris is no quicker
_DECIMALS = 9  # of the bins' edges, since processors differ in the last bit of a power
_EARLY = 1.5  # the power that narrows the slopes' bins near the onset, where responses are quick and line up


def log_pupil(study: Study) -> tuple[Sequences, np.ndarray]:
    """The eyes' mean less each trial's baseline, and the baselines. In logarithms, unless the study is signed.

    A change is then a share of the pupil's size, whatever the unit.
    """
    pupil = sum(study.channels[eye].astype(float) for eye in EYES) / len(EYES)
    baselines = study.trials["baseline"].to_numpy(float)
    if not study.signed:
        # A low-pass can swing below zero beside a sudden step.
        pupil = np.log(np.maximum(pupil, _TINY))
        baselines = np.log(np.maximum(baselines, _TINY))
    pupil -= np.repeat(baselines, study.lengths)
    return Sequences(pupil[:, None].astype(np.float32), study.offsets), baselines


def course(pupil: Sequences, bins: int, power: float = 1) -> np.ndarray:
    """(trials, 2 bins - 1): the means of bins that overlap by half."""
    halves = bin_means(pupil, (np.linspace(0, 1, 2 * bins + 1) ** power).round(_DECIMALS))
    return (halves[:, 1:] + halves[:, :-1]) / 2


def slopes(pupil: Sequences, resolutions: Sequence[int]) -> np.ndarray:
    """The change from each bin to the next, with the trial cut into each number of bins."""
    courses = [course(pupil, bins, _EARLY) for bins in resolutions]
    return np.hstack([_difference(means[:, 2:], means[:, :-2]) for means in courses])


def unrest(pupil: Sequences, spans: Sequence[int]) -> np.ndarray:
    """(trials, spans × PARTS): the log of how far the pupil moves, either way, from one span of frames to the next."""
    moves = np.zeros((len(pupil), len(spans), PARTS))
    for rows, frames in blocks(pupil.offsets):
        areas = np.pad(np.cumsum(pupil.values[frames, 0], axis=1, dtype=float), [(0, 0), (1, 0)])
        for at, span in enumerate(np.minimum(spans, (frames.shape[1] - 1) // PARTS)):
            if span:
                changes = np.abs(areas[:, 2 * span :] - 2 * areas[:, span:-span] + areas[:, : -2 * span]) / span
                moves[rows, at] = np.column_stack([part.mean(axis=1) for part in np.array_split(changes, PARTS, 1)])
    return np.log(moves.reshape(len(pupil), -1) + _STILL)


def rhythm(pupil: Sequences, bands: int, rate: float) -> np.ndarray:
    """(trials, bands): the log power of the pupil's speed, in bands that widen with their frequency."""
    edges = np.geomspace(*_RHYTHM_HZ, bands + 1).round(_DECIMALS) / max(rate / 2, _RHYTHM_HZ[1])
    powers = np.zeros((len(pupil), bands))
    for rows, frames in blocks(pupil.offsets):
        traces = pupil.values[frames, 0].astype(float)
        length = frames.shape[1]
        speeds = np.diff(traces, prepend=traces[:, :1])
        taper = 1 - np.square(np.linspace(-1, 1, length + 2)[1:-1])  # Welch's window
        spectra = np.fft.rfft((speeds - speeds.mean(axis=1, keepdims=True)) * taper)
        power = (np.square(spectra.real) + np.square(spectra.imag)) / length
        offsets = np.arange(len(rows) + 1) * power.shape[1]
        powers[rows] = bin_means(Sequences(power.reshape(-1, 1), offsets), edges)
    return np.log(powers.clip(0) + _STILL**2)


def quality(study: Study) -> np.ndarray:
    """(trials, 2): the share that was repaired, and the log of the tracker's noise. Neither is the pupil's doing."""
    noise = np.broadcast_to(study.trials.get("noise", 0), len(study))
    if not study.signed:
        noise = noise / np.maximum(study.trials["baseline"].to_numpy(), _TINY)
    return np.column_stack([bin_means(sequences(study, "repaired"), np.array([0, 1])), np.log(noise + _STILL)])


def against_observer(measures: np.ndarray, study: Study) -> tuple[np.ndarray, np.ndarray]:
    """Each trial's measures less their mean over its observer's reference trials, and how many those are.

    A trial among few references is drawn towards their mean and any other is not, so both are brought to one variance.
    """
    observers, reference = _references(study)
    counts = np.bincount(observers, reference)[observers]
    means = group_sums(measures * reference[:, None], observers)[observers] / counts.clip(1)[:, None]
    # The variance about the mean of n references is (n - 1) / n for one of them, and (n + 1) / n for any other.
    spread = np.where(reference, counts - 1, counts + 1).clip(1)
    return _difference(measures, means) * np.sqrt(counts / spread)[:, None], counts


def observer_deviations(centred: np.ndarray, study: Study) -> np.ndarray:
    """For each trial, how far the `centred` courses of its observer's reference trials stray from their own levels."""
    observers, reference = _references(study)
    variances = np.bincount(observers, centred.var(axis=1) * reference) / np.bincount(observers, reference).clip(1)
    return np.sqrt(variances + _STILL**2)[observers]


def group_sums(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """(rows, columns) -> (groups, columns)."""
    columns = values.shape[1]
    count = groups.max() + 1
    cells = groups[:, None] * columns + np.arange(columns)
    return np.bincount(cells.ravel(), values.ravel(), count * columns).reshape(count, columns)


def _difference(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Zero where only rounding parts them, as for two bins within one frame. Standardised, that would be noise."""
    return np.where(np.isclose(one, other, rtol=1e-9, atol=0), 0, one - other)


def _references(study: Study) -> tuple[np.ndarray, np.ndarray]:
    """Each trial's observer, and whether it is a reference: all are, unless the column `reference` says otherwise."""
    observers = np.unique(study.trials["observer"].to_numpy(str), return_inverse=True)[1]
    return observers, np.broadcast_to(study.trials.get("reference", True), len(study)).astype(float)
