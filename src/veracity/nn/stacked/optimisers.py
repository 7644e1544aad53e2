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
    means, squares = moments
    means.lerp_(gradient, (1 - _BETA1) * active)
    squares.lerp_(gradient.square(), (1 - _BETA2) * active)
    first, second = (-torch.expm1(steps.clamp(min=1) * log(beta)) for beta in (_BETA1, _BETA2))
    # Both corrections of bias are applied to numbers of a fit, which saves passes over the matrix.
    moves = means / squares.sqrt().add_(_ADAM_EPSILON * second.sqrt())
    weights.addcmul_(moves, -rate * active * second.sqrt() / first)


def adagrad(weights: Tensor, gradient: Tensor, moments: Tensor, rate: float, steps: Tensor, active: Tensor) -> None:
    """A fit that sits out has no gradient, which is all that Adagrad needs."""
    squares = moments[1].addcmul_(gradient, gradient)
    weights.addcdiv_(gradient, squares.sqrt().add_(_ADAGRAD_EPSILON), value=-rate)


OPTIMISERS = {"adam": adam, "adagrad": adagrad}
