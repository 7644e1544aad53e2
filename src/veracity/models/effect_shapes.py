"""The shapes that a difference between classes may take, and how likely each is before any label is seen."""

from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from veracity.params import Section
from veracity.signals.measures import bin_edges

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
