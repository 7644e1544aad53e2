"""The shapes that a difference between classes may take, and Bayesian averaging over them in closed form."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from veracity.params import Section
from veracity.signals.old_measures import bin_edges

Share = Annotated[float, Field(ge=0.001, le=1)]


class Odds(Section):
    rise: PositiveFloat
    pulse: PositiveFloat
    roughness: PositiveFloat
    blinks: PositiveFloat
    eyes: PositiveFloat


class ShapeParams(Section):
    bins: int = Field(ge=2, le=200)
    spans: list[PositiveInt] = Field(min_length=1)
    rise_times: list[Share]
    peak_times: list[Share] = Field(min_length=1)
    pulse_powers: list[Annotated[float, Field(gt=0, le=100)]] = Field(min_length=1)
    odds: Odds


def effect_shapes(params: ShapeParams) -> tuple[np.ndarray, np.ndarray]:
    """(shapes, measures), in the columns of `measure_trials` and peaking at about 1; and their probabilities."""
    edges, spans = bin_edges(params.bins), len(params.spans)
    time = (edges[1:] + edges[:-1]) / 2
    rises = [np.ones_like(time), time, *(1 - np.exp(-((time / rise) ** 2)) for rise in params.rise_times)]
    # The gamma form of Hoeks and Levelt (1993).
    pulses = [
        (time / peak * np.exp(1 - time / peak)) ** power for peak in params.peak_times for power in params.pulse_powers
    ]
    course, roughness, blinks, eyes = np.split(np.eye(params.bins + spans + 2), [params.bins, -2, -1])
    families = [
        (np.array(rises) @ course, params.odds.rise),
        (np.array(pulses) @ course, params.odds.pulse),
        (np.vstack([roughness, roughness.sum(axis=0)]), params.odds.roughness),
        (blinks, params.odds.blinks),
        (eyes, params.odds.eyes),
    ]
    odds = np.concatenate([np.full(len(shapes), odds / len(shapes)) for shapes, odds in families])
    return np.vstack([shapes for shapes, _ in families]), odds / odds.sum()


def expected_effects(
    observed: np.ndarray, shapes: np.ndarray, chances: np.ndarray, sizes: Sequence[float], blend: float
) -> np.ndarray:
    """The posterior mean of (classes, measures) effects that sum to zero, `observed` with white noise of variance 1.

    A priori it is even odds that there is none. Otherwise two classes differ by one of the (shapes, measures)
    `shapes`, drawn by its chance, times a Gaussian whose deviation is one of the `sizes`; or, with probability
    `blend`, by a sum of all the shapes with a Gaussian weight each.
    """
    contrasts = len(observed) - 1
    variances = np.square(sizes)[:, None] / 2  # (sizes, 1) of one class's effect

    energies, matches = np.square(shapes).sum(axis=1), observed @ shapes.T
    gains = variances / (1 + variances * energies)  # (sizes, shapes)
    evidence = (gains * np.square(matches).sum(axis=0) - contrasts * np.log1p(variances * energies)) / 2

    spectrum, axes = np.linalg.eigh((shapes.T * chances) @ shapes)
    signal, along_axes = variances * spectrum.clip(0), observed @ axes
    kept = signal / (1 + signal)  # (sizes, axes)
    blend_evidence = (kept @ np.square(along_axes).sum(axis=0) - contrasts * np.log1p(signal).sum(axis=1)) / 2

    # Evidence is the log Bayes factor against no effect, whose own is therefore 0.
    most = max(evidence.max(), blend_evidence.max(), 0)
    weights = np.exp(evidence - most) * chances * (1 - blend) / len(sizes)
    blend_weights = np.exp(blend_evidence - most) * blend / len(sizes)
    single = (matches * (weights * gains).sum(axis=0)) @ shapes
    blended = (along_axes * (blend_weights @ kept)) @ axes.T
    return (single + blended) / (weights.sum() + blend_weights.sum() + np.exp(-most))
