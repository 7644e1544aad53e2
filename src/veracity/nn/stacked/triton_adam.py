"""`optimisers.adam` in one pass over the matrix, where torch takes six."""

import triton
import triton.language as tl
from torch import Tensor

from veracity.nn.stacked.optimisers import adam_terms

BLOCK = tl.constexpr(1024)


@triton.jit
def move(
    weights: tl.tensor,
    gradient: tl.tensor,
    means: tl.tensor,
    squares: tl.tensor,
    mean_share: tl.tensor,
    square_share: tl.tensor,
    epsilon: tl.tensor,
    stride: tl.tensor,
    SIZE: tl.constexpr,
) -> None:
    fit, columns = tl.program_id(0).to(tl.int64), tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    at, real = fit * SIZE + columns, columns < SIZE
    weight, slope = tl.load(weights + at, real, 0.0), tl.load(gradient + at, real, 0.0)
    mean, square = tl.load(means + at, real, 0.0), tl.load(squares + at, real, 0.0)
    mean += (slope - mean) * tl.load(mean_share + fit)
    square += (slope * slope - square) * tl.load(square_share + fit)
    weight += mean / (tl.sqrt(square) + tl.load(epsilon + fit)) * tl.load(stride + fit)
    tl.store(means + at, mean, real)
    tl.store(squares + at, square, real)
    tl.store(weights + at, weight, real)


def adam(weights: Tensor, gradient: Tensor, moments: Tensor, rate: float, steps: Tensor, active: Tensor) -> None:
    fits, size = weights.shape
    grid = fits, triton.cdiv(size, BLOCK.value)
    move[grid](weights, gradient.contiguous(), *moments, *adam_terms(rate, steps, active), size)
