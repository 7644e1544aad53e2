"""Adam and Adagrad with torch's default constants, over a (fits, parameters) matrix.

Torch's own keep one count of steps, but here a fit sits a step out when it has halted or has fewer batches.
"""

from math import log

import torch
from torch import Tensor

_BETA1, _BETA2, _ADAM_EPSILON = 0.9, 0.999, 1e-8
_ADAGRAD_EPSILON = 1e-10


def adam(weights: Tensor, gradient: Tensor, moments: Tensor, rate: float, steps: Tensor, active: Tensor) -> None:
    """`steps`, which counts this one, and `active`, which is 0 or 1, are (fits, 1)."""
    (means, squares), (mean_share, square_share, epsilon, stride) = moments, adam_terms(rate, steps, active)
    means.lerp_(gradient, mean_share)
    squares.lerp_(gradient.square(), square_share)
    weights.addcmul_(means / squares.sqrt().add_(epsilon), stride)


def adam_terms(rate: float, steps: Tensor, active: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """For each fit: the gradient's shares in the two moments, epsilon and the stride, which corrects the bias."""
    steps = steps.clamp(min=1)
    first, second = -torch.expm1(steps * log(_BETA1)), (-torch.expm1(steps * log(_BETA2))).sqrt()
    return (1 - _BETA1) * active, (1 - _BETA2) * active, _ADAM_EPSILON * second, -rate * active * second / first


def adagrad(weights: Tensor, gradient: Tensor, moments: Tensor, rate: float, steps: Tensor, active: Tensor) -> None:
    """A fit that sits out has no gradient, which is all that Adagrad needs."""
    squares = moments[1].addcmul_(gradient, gradient)
    weights.addcdiv_(gradient, squares.sqrt().add_(_ADAGRAD_EPSILON), value=-rate)


OPTIMISERS = {"adam": adam, "adagrad": adagrad}
