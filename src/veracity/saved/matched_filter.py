"""The matched filter that release 0.1 saved by default. It is no longer trained; this is what its files need."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from veracity.errors import VeracityError
from veracity.models.base import Fit, Model, Task, Weights, softmax
from veracity.params import Section
from veracity.sequences import Sequences
from veracity.signals.features import bin_means, sequences
from veracity.signals.measures import group_sums
from veracity.study.study import EYES, Study

RETIRED = "matched_filter"
_STILL = 1e-5  # of the pupil's size: smaller movements are rounding


class MatchedFilterParams(Section, extra="ignore"):
    bins: int = Field(ge=2, le=200)
    spans: list[PositiveInt]
    prior_trials: float = Field(ge=0)
    mean_pupil: PositiveFloat


class MatchedFilter(Model):
    reads_scaled = False
    matched_filter: MatchedFilterParams

    def encode(self, examples: Study) -> Sequences:
        """Bin means, roughness over each span, blinking, and the eyes' difference; then whose trial it is."""
        params = self.matched_filter
        shape = (len(examples), -1)
        left, right = (examples.channels[eye].astype(float).reshape(shape) / params.mean_pupil for eye in EYES)
        pupil = (left + right) / 2
        edges = np.linspace(0, 1, params.bins + 1) ** 2
        course = sum(bin_means(sequences(examples, eye), edges) for eye in EYES) / (2 * params.mean_pupil) - 1
        areas = np.pad(np.cumsum(pupil - 1, axis=1), [(0, 0), (1, 0)]) / pupil.mean(axis=1, keepdims=True)
        roughness = [_roughness(areas, span) for span in params.spans]
        blinking = np.sqrt(np.mean(examples.channels["repaired"].reshape(shape) == 1, axis=1))
        plain = np.column_stack([course, *roughness, blinking, (left - right).mean(axis=1) / pupil.mean(axis=1)])

        observers = examples.design.groups("observer")
        counts = np.bincount(observers)
        relative = plain - (group_sums(plain, observers) / counts[:, None])[observers]
        squares = np.square(relative[:, : params.bins]).mean(axis=1)
        prior = params.prior_trials
        variances = (np.bincount(observers, squares) + prior * squares.mean()) / (counts + prior)
        relative[:, : params.bins] /= np.sqrt(variances + _STILL**2)[observers, None]
        return Sequences.of_vectors(np.column_stack([plain, relative, counts[observers] > 1]))

    def train(self, inputs: Sequences, tasks: Sequence[Task]) -> list[Fit]:
        raise VeracityError(f"{RETIRED} can no longer be trained; stacked_lda has replaced it")

    def apply(self, weights: Weights, inputs: Sequences, rows: np.ndarray) -> np.ndarray:
        plain, relative = np.hsplit(inputs.values[rows, :-1], 2)
        has_others = inputs.values[rows, -1] > 0
        scores = plain @ weights["plain.slopes"] + weights["plain.intercepts"]
        if "relative.slopes" in weights:
            scores[has_others] = relative[has_others] @ weights["relative.slopes"] + weights["relative.intercepts"]
        return softmax(scores)


def _roughness(areas: np.ndarray, span: int) -> np.ndarray:
    """The log power of the bend between three neighbouring means of `span` frames, from the traces' running sums."""
    span = min(span, (areas.shape[1] - 1) // 4)
    if not span:
        return np.zeros(len(areas))
    means = (areas[:, span:] - areas[:, :-span]) / span
    bends = means[:, 2 * span :] - 2 * means[:, span:-span] + means[:, : -2 * span]
    return np.log(np.square(bends).mean(axis=1) + _STILL**2)
