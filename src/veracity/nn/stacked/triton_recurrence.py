"""`recurrence.plain` and its gradient in Triton. One program takes 16 rows of one fit through all the steps.

Tiles are a power of two wide, and the units past the layer's `WIDTH` are masked.
"""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

ROWS = tl.constexpr(16)
PRECISION = tl.constexpr("tf32x3")  # three passes of the tensor cores, which are as exact as float32


@triton.jit
def _tanh(x: tl.tensor) -> tl.tensor:
    # Exactly zero at zero, or Adam would wake the units that pad a narrower network.
    decay = tl.exp(-2 * tl.abs(x))
    return tl.where(x < 0, decay - 1, 1 - decay) / (1 + decay)


@triton.jit
def _load_four(at: tl.tensor, mask: tl.tensor, WIDTH: tl.constexpr) -> tuple:
    admit, keep = tl.load(at, mask, 0.0), tl.load(at + WIDTH, mask, 0.0)
    return admit, keep, tl.load(at + 2 * WIDTH, mask, 0.0), tl.load(at + 3 * WIDTH, mask, 0.0)


@triton.jit
def _store_four(
    at: tl.tensor,
    admit: tl.tensor,
    keep: tl.tensor,
    news: tl.tensor,
    emit: tl.tensor,
    mask: tl.tensor,
    WIDTH: tl.constexpr,
) -> None:
    tl.store(at, admit, mask)
    tl.store(at + WIDTH, keep, mask)
    tl.store(at + 2 * WIDTH, news, mask)
    tl.store(at + 3 * WIDTH, emit, mask)


@triton.jit(do_not_specialize=["batch"])
def forward(
    gates: tl.tensor,
    weights: tl.tensor,
    outputs: tl.tensor,
    cells: tl.tensor,
    batch: tl.int32,
    STEPS: tl.constexpr,
    WIDTH: tl.constexpr,
    TILE: tl.constexpr,
) -> None:
    """`gates` comes in as the inputs' sums, and leaves as the activations."""
    fit, rows = tl.program_id(0).to(tl.int64), tl.program_id(1) * ROWS + tl.arange(0, ROWS)[:, None]
    units, sources = tl.arange(0, TILE)[None, :], tl.arange(0, TILE)[:, None]
    live = (rows < batch) & (units < WIDTH)
    w = weights + (fit * WIDTH + sources) * 4 * WIDTH + units
    w_admit, w_keep, w_news, w_emit = _load_four(w, (sources < WIDTH) & (units < WIDTH), WIDTH)
    out, cell = tl.zeros((ROWS, TILE), tl.float32), tl.zeros((ROWS, TILE), tl.float32)
    for step in range(STEPS):
        row = (fit * STEPS + step) * batch + rows
        g, at = gates + row * 4 * WIDTH + units, row * WIDTH + units
        admit, keep, news, emit = _load_four(g, live, WIDTH)
        admit = tl.sigmoid(tl.dot(out, w_admit, admit, input_precision=PRECISION))
        keep = tl.sigmoid(tl.dot(out, w_keep, keep, input_precision=PRECISION))
        news = _tanh(tl.dot(out, w_news, news, input_precision=PRECISION))
        emit = tl.sigmoid(tl.dot(out, w_emit, emit, input_precision=PRECISION))
        cell = keep * cell + admit * news
        out = emit * _tanh(cell)
        _store_four(g, admit, keep, news, emit, live, WIDTH)
        tl.store(outputs + at, out, live)
        tl.store(cells + at, cell, live)


@triton.jit(do_not_specialize=["batch"])
def backward(
    gates: tl.tensor,
    weights: tl.tensor,
    d_outputs: tl.tensor,
    cells: tl.tensor,
    batch: tl.int32,
    STEPS: tl.constexpr,
    WIDTH: tl.constexpr,
    TILE: tl.constexpr,
) -> None:
    """Overwrite the activations in `gates` with the gradient of their sums."""
    fit, rows = tl.program_id(0).to(tl.int64), tl.program_id(1) * ROWS + tl.arange(0, ROWS)[:, None]
    units, targets = tl.arange(0, TILE)[None, :], tl.arange(0, TILE)[:, None]
    live = (rows < batch) & (units < WIDTH)
    w = weights + (fit * WIDTH + units) * 4 * WIDTH + targets
    w_admit, w_keep, w_news, w_emit = _load_four(w, (targets < WIDTH) & (units < WIDTH), WIDTH)
    d_out, d_cell = tl.zeros((ROWS, TILE), tl.float32), tl.zeros((ROWS, TILE), tl.float32)
    for back in range(STEPS):
        step = STEPS - 1 - back
        row = (fit * STEPS + step) * batch + rows
        g, at = gates + row * 4 * WIDTH + units, row * WIDTH + units
        admit, keep, news, emit = _load_four(g, live, WIDTH)
        squashed = _tanh(tl.load(cells + at, live, 0.0))
        old_cell = tl.load(cells + at - batch * WIDTH, (rows < batch * tl.minimum(step, 1)) & (units < WIDTH), 0.0)
        d_out += tl.load(d_outputs + at, live, 0.0)
        d_cell += d_out * emit * (1 - squashed * squashed)
        d_admit, d_keep = d_cell * news * admit * (1 - admit), d_cell * old_cell * keep * (1 - keep)
        d_news, d_emit = d_cell * admit * (1 - news * news), d_out * squashed * emit * (1 - emit)
        d_cell *= keep
        _store_four(g, d_admit, d_keep, d_news, d_emit, live, WIDTH)
        d_out = tl.dot(d_admit, w_admit, input_precision=PRECISION)
        d_out = tl.dot(d_keep, w_keep, d_out, input_precision=PRECISION)
        d_out = tl.dot(d_news, w_news, d_out, input_precision=PRECISION)
        d_out = tl.dot(d_emit, w_emit, d_out, input_precision=PRECISION)


class TritonRecurrence(torch.autograd.Function):
    """It works in the memory of `sums`, so nothing else may need them."""

    @staticmethod
    def forward(ctx: Any, sums: Tensor, weights: Tensor) -> Tensor:
        gates, weights = sums.detach().contiguous(), weights.contiguous()
        outputs, cells = (gates.new_empty(*gates.shape[:3], weights.shape[1]) for _ in range(2))
        _launch(forward, gates, weights, outputs, cells)
        ctx.save_for_backward(gates, weights, outputs, cells)
        return outputs

    @staticmethod
    def backward(ctx: Any, d_outputs: Tensor) -> tuple[Tensor, Tensor]:
        gates, weights, outputs, cells = ctx.saved_tensors
        _launch(backward, gates, weights, d_outputs.contiguous(), cells)
        return gates, torch.bmm(outputs[:, :-1].flatten(1, 2).mT, gates[:, 1:].flatten(1, 2))


def _launch(kernel: Any, gates: Tensor, weights: Tensor, outputs: Tensor, cells: Tensor) -> None:
    fits, steps, batch, width = cells.shape
    tile = max(triton.next_power_of_2(width), 16)
    kernel[fits, triton.cdiv(batch, ROWS.value)](gates, weights, outputs, cells, batch, steps, width, tile)
