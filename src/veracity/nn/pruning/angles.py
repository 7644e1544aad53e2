"""How alike hidden units are: the angles between their outputs over the training trials."""

import numpy as np

_SMALLEST = 5  # Jiang's index of redundancy is the mean of this many


def angles(outputs: np.ndarray) -> np.ndarray:
    """(samples, units) centred outputs -> (units, units) in degrees. A unit that stays at zero is at 0° to all."""
    products = outputs.T.astype(float) @ outputs
    lengths = np.sqrt(products.diagonal())
    scale = np.outer(lengths, lengths)
    return np.degrees(np.arccos(np.divide(products, scale, out=np.ones_like(scale), where=scale > 0).clip(-1, 1)))


def pair_angles(layers: list[np.ndarray]) -> np.ndarray:
    """Of every pair of units within a layer, from each layer's centred outputs."""
    return np.concatenate([angles(outputs)[np.triu_indices(outputs.shape[1], 1)] for outputs in layers])


def mean_of_smallest(pairs: np.ndarray) -> float:
    return float(np.sort(pairs)[:_SMALLEST].mean()) if len(pairs) else np.nan


def from_parallel(degrees: np.ndarray) -> np.ndarray:
    """How far units are from being the same or opposite."""
    return np.minimum(degrees, 180 - degrees)
