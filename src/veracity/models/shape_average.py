"""Bayesian averaging over the shapes and sizes that an effect may have, in closed form."""

from collections.abc import Sequence

import numpy as np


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
