"""`recurrence.plain` and its gradient in Triton. A program takes 16 rows of one fit at a time through all the steps.

A tile is 32 or 64 wide, and what lies past the layer's `WIDTH` is masked. The gates are most of a step's traffic in
memory. So in a narrow first layer the kernels also multiply the inputs' `CHANNELS`, and sum the weights' gradients.
Elsewhere there is no room for that: `CHANNELS` is 0, and torch does both.
"""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

ROWS = tl.constexpr(16)
NARROW = tl.constexpr(32)
PRECISION = tl.constexpr("tf32x3")  # three passes of the tensor cores, which are as exact as float32


@triton.jit
def _tanh(x: tl.tensor) -> tl.tensor:
    # Exactly zero at zero, or Adam would wake the units that pad a narrower network.
    decay = tl.exp(-2 * tl.abs(x))
    return tl.where(x < 0, decay - 1, 1 - decay) / (1 + decay)


@triton.jit
def _load_four(at: tl.tensor, mask: tl.tensor, APART: tl.constexpr) -> tuple:
    admit, keep = tl.load(at, mask, 0.0), tl.load(at + APART, mask, 0.0)
    return admit, keep, tl.load(at + 2 * APART, mask, 0.0), tl.load(at + 3 * APART, mask, 0.0)


@triton.jit
def _store_four(at: tl.tensor, four: tl.tuple, mask: tl.tensor, APART: tl.constexpr) -> None:
    for gate in tl.static_range(4):
        tl.store(at + gate * APART, four[gate], mask)


@triton.jit
def _add_four(a: tl.tuple, b: tl.tuple) -> tuple:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]


@triton.jit
def _dot_four(x: tl.tensor, four: tl.tuple) -> tuple:
    admit, keep = tl.dot(x, four[0], input_precision=PRECISION), tl.dot(x, four[1], input_precision=PRECISION)
    return admit, keep, tl.dot(x, four[2], input_precision=PRECISION), tl.dot(x, four[3], input_precision=PRECISION)


@triton.jit
def _four_zeros(HEIGHT: tl.constexpr, TILE: tl.constexpr) -> tuple:
    zeros = tl.zeros((HEIGHT, TILE), tl.float32)
    return zeros, zeros, zeros, zeros


@triton.jit
def _weights_at(sources: tl.tensor, units: tl.tensor, SOURCES: tl.constexpr, WIDTH: tl.constexpr) -> tuple:
    """Where the first gate's tile lies in (fits, 4 WIDTH, SOURCES) weights, and its mask."""
    at = (tl.program_id(0).to(tl.int64) * 4 * WIDTH + units) * SOURCES + sources
    return at, (sources < SOURCES) & (units < WIDTH)


@triton.jit
def _load_inputs(inputs: tl.tensor, row: tl.tensor, real: tl.tensor, CHANNELS: tl.constexpr) -> tl.tensor:
    channels = tl.arange(0, NARROW)[None, :]
    return tl.load(inputs + row * CHANNELS + channels, real & (channels < CHANNELS), 0.0)


@triton.jit(do_not_specialize=["batch"])
def forward(
    inputs: tl.tensor,
    from_below: tl.tensor,
    recurrent: tl.tensor,
    bias: tl.tensor,
    gates: tl.tensor,
    cells: tl.tensor,
    outputs: tl.tensor,
    batch: tl.int32,
    STEPS: tl.constexpr,
    CHANNELS: tl.constexpr,
    WIDTH: tl.constexpr,
    TILE: tl.constexpr,
) -> None:
    """`gates` leaves as the activations. Without `CHANNELS`, it comes in as the inputs' sums."""
    fit, rows = tl.program_id(0).to(tl.int64), tl.program_id(1) * ROWS + tl.arange(0, ROWS)[:, None]
    units, sources = tl.arange(0, TILE)[None, :], tl.arange(0, TILE)[:, None]
    live = (rows < batch) & (units < WIDTH)
    biases = _load_four(bias + fit * 4 * WIDTH + units, units < WIDTH, WIDTH)
    at, mask = _weights_at(sources, units, WIDTH, WIDTH)
    w_out = _load_four(recurrent + at, mask, WIDTH * WIDTH)
    if CHANNELS:
        at, mask = _weights_at(sources, units, CHANNELS, WIDTH)
        w_in = _load_four(from_below + at, mask, WIDTH * CHANNELS)
    out, cell = tl.zeros((ROWS, TILE), tl.float32), tl.zeros((ROWS, TILE), tl.float32)
    for step in tl.range(STEPS, num_stages=3):  # so that the next steps' loads are under way
        row = (fit * STEPS + step) * batch + rows
        g, place = gates + row * 4 * WIDTH + units, row * WIDTH + units
        if CHANNELS:
            sums = _dot_four(_load_inputs(inputs, row, rows < batch, CHANNELS), w_in)
        else:
            sums = _load_four(g, live, WIDTH)
        sums = _add_four(_add_four(sums, biases), _dot_four(out, w_out))
        admit, keep, news, emit = tl.sigmoid(sums[0]), tl.sigmoid(sums[1]), _tanh(sums[2]), tl.sigmoid(sums[3])
        cell = keep * cell + admit * news
        out = emit * _tanh(cell)
        _store_four(g, (admit, keep, news, emit), live, WIDTH)
        tl.store(outputs + place, out, live)
        tl.store(cells + place, cell, live)


@triton.jit
def backward(
    inputs: tl.tensor,
    recurrent: tl.tensor,
    gates: tl.tensor,
    cells: tl.tensor,
    outputs: tl.tensor,
    d_outputs: tl.tensor,
    d_from_below: tl.tensor,
    d_recurrent: tl.tensor,
    d_bias: tl.tensor,
    BATCH: tl.constexpr,
    STEPS: tl.constexpr,
    CHANNELS: tl.constexpr,
    WIDTH: tl.constexpr,
    TILE: tl.constexpr,
) -> None:
    """`recurrent` is transposed. Without `CHANNELS`, `gates` leaves as the gradient of their sums."""
    fit = tl.program_id(0).to(tl.int64)
    units, sources = tl.arange(0, TILE)[None, :], tl.arange(0, TILE)[:, None]
    w = _load_four(recurrent + (fit * WIDTH + units) * 4 * WIDTH + sources, (sources < WIDTH) & (units < WIDTH), WIDTH)
    d_in, d_rec, d_biases = _four_zeros(TILE, TILE), _four_zeros(TILE, TILE), _four_zeros(ROWS, TILE)
    for first in range(0, BATCH, ROWS):
        rows = first + tl.arange(0, ROWS)[:, None]
        live = (rows < BATCH) & (units < WIDTH)
        d_out, d_cell = tl.zeros((ROWS, TILE), tl.float32), tl.zeros((ROWS, TILE), tl.float32)
        for back in range(STEPS):
            step = STEPS - 1 - back
            row = (fit * STEPS + step) * BATCH + rows
            g, place = gates + row * 4 * WIDTH + units, row * WIDTH + units
            before, began = place - BATCH * WIDTH, (rows < BATCH * tl.minimum(step, 1)) & (units < WIDTH)
            admit, keep, news, emit = _load_four(g, live, WIDTH)
            squashed, old_cell = _tanh(tl.load(cells + place, live, 0.0)), tl.load(cells + before, began, 0.0)
            d_out += tl.load(d_outputs + place, live, 0.0)
            d_cell += d_out * emit * (1 - squashed * squashed)
            d_admit, d_keep = d_cell * news * admit * (1 - admit), d_cell * old_cell * keep * (1 - keep)
            d_sums = d_admit, d_keep, d_cell * admit * (1 - news * news), d_out * squashed * emit * (1 - emit)
            d_cell *= keep
            d_biases = _add_four(d_biases, d_sums)
            if CHANNELS:
                x, old_out = _load_inputs(inputs, row, rows < BATCH, CHANNELS), tl.load(outputs + before, began, 0.0)
                d_in = _add_four(d_in, _dot_four(tl.trans(x), d_sums))
                d_rec = _add_four(d_rec, _dot_four(tl.trans(old_out), d_sums))
            else:
                _store_four(g, d_sums, live, WIDTH)
            d_out = tl.zeros((ROWS, TILE), tl.float32)
            for gate in tl.static_range(4):
                d_out = tl.dot(d_sums[gate], w[gate], d_out, input_precision=PRECISION)
    for gate in tl.static_range(4):
        tl.store(d_bias + (fit * 4 + gate) * WIDTH + units, tl.sum(d_biases[gate], 0)[None, :], units < WIDTH)
    if CHANNELS:
        at, mask = _weights_at(sources, units, CHANNELS, WIDTH)
        _store_four(d_from_below + at, d_in, mask, WIDTH * CHANNELS)
        at, mask = _weights_at(sources, units, WIDTH, WIDTH)
        _store_four(d_recurrent + at, d_rec, mask, WIDTH * WIDTH)


class TritonRecurrence(torch.autograd.Function):
    """Its backward pass overwrites the gates, so it can run only once."""

    @staticmethod
    def forward(ctx: Any, *arguments: Tensor) -> Tensor:
        inputs, from_below, recurrent, bias = (each.contiguous() for each in arguments)
        (fits, steps, batch, channels), width = inputs.shape, recurrent.shape[2]
        if max(channels, width) <= NARROW.value and not ctx.needs_input_grad[0]:
            gates = inputs.new_empty(fits, steps * batch, 4 * width)
        else:
            gates, channels = inputs.flatten(1, 2) @ from_below.mT, 0
        cells, outputs = (inputs.new_empty(fits, steps, batch, width) for _ in range(2))
        tile = max(triton.next_power_of_2(width), NARROW.value)
        # A warp for each 8 units, which a tensor core takes at once. Fewer would spill their registers.
        ctx.sizes = {"STEPS": steps, "CHANNELS": channels, "WIDTH": width, "TILE": tile, "num_warps": tile // 8}
        grid = fits, triton.cdiv(batch, ROWS.value)
        forward[grid](inputs, from_below, recurrent, bias, gates, cells, outputs, batch, **ctx.sizes)
        ctx.save_for_backward(inputs, from_below, recurrent, bias, gates, cells, outputs)
        return outputs

    @staticmethod
    def backward(ctx: Any, d_outputs: Tensor) -> tuple[Tensor | None, ...]:
        inputs, from_below, recurrent, bias, gates, cells, outputs = ctx.saved_tensors
        fits, _, batch, _ = inputs.shape
        d_from_below, d_recurrent, d_bias = (each.new_empty(each.shape) for each in (from_below, recurrent, bias))
        given = inputs, recurrent.mT.contiguous(), gates, cells, outputs, d_outputs.contiguous()
        backward[(fits,)](*given, d_from_below, d_recurrent, d_bias, batch, **ctx.sizes)
        if not ctx.sizes["CHANNELS"]:
            torch.bmm(gates.mT, inputs.flatten(1, 2), out=d_from_below)
            torch.bmm(gates[:, batch:].mT, outputs[:, :-1].flatten(1, 2), out=d_recurrent)
        d_inputs = (gates @ from_below).view_as(inputs) if ctx.needs_input_grad[0] else None
        return d_inputs, d_from_below, d_recurrent, d_bias
