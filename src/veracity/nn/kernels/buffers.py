"""The arrays that an engine hands to its kernel, in the order in which the kernel finds them."""

from typing import NamedTuple

import numpy as np

ADAM = 0
ADAGRAD = 1


class State(NamedTuple):
    """What both networks' kernels work on. Padding gets no gradient, so it stays zero."""

    weights: np.ndarray  # all of them, in one matrix
    gradient: np.ndarray
    means: np.ndarray  # the optimiser's, of the gradient
    squares: np.ndarray
    decays: np.ndarray  # (2,) Adam's betas, to the power of the steps taken
    learning_rate: np.ndarray  # (1,)
    values: np.ndarray  # the inputs
    offsets: np.ndarray
    labels: np.ndarray  # (examples,)
    log_probabilities: np.ndarray  # (examples, classes)
    hidden: np.ndarray  # (batch, width) what the output layer reads
    d_hidden: np.ndarray
    logits: np.ndarray  # (classes, batch)
    probabilities: np.ndarray


class Plan(NamedTuple):
    """What one call is to do, and where it answers."""

    orders: np.ndarray  # (epochs × rows,)
    counts: np.ndarray  # (epochs,) how many of its rows an epoch shows
    watched: np.ndarray  # the rows to predict after each
    totals: np.ndarray  # (epochs, 2)
    answers: np.ndarray  # (epochs, watched, classes)


class LstmWorkspace(NamedTuple):
    """`steps` counts the time steps of all the batch's rows together. Every layer is padded to one `width`."""

    widths: np.ndarray  # (layers + 1,) the inputs', then each layer's
    layer_rows: np.ndarray  # (layers + 1,) where each layer, then the output layer, starts in the weights
    dropout: np.ndarray  # (1,)
    dropout_key: np.ndarray  # (1,) names the next mask
    rows: np.ndarray  # (batch,) the batch, longest first
    firsts: np.ndarray  # (batch,) their offsets
    longer: np.ndarray  # (longest + 1,) counts for sorting it; zero between batches
    starts: np.ndarray  # (longest + 2,) where each time step's rows start
    inputs: np.ndarray  # (layers, steps, channels or width)
    previous: np.ndarray  # (layers, steps, width) the layer's outputs a step before
    cells: np.ndarray  # (layers, steps, width)
    squashed: np.ndarray  # (layers, steps, width) tanh of the cells
    gates: np.ndarray  # (layers, steps, 4 width)
    d_inputs: np.ndarray  # (steps, width)
    d_cells: np.ndarray  # (batch, width)
    transposed: np.ndarray  # (layers, 2, 4 width, width) the weights for the outputs, and for the inputs


class FcnnWorkspace(NamedTuple):
    running: np.ndarray  # (2, features) batch norm's means and variances
    standard: np.ndarray  # (features + 1, batch) standardised inputs, then ones
    scaled: np.ndarray  # (features + 1, batch) the same after batch norm's scale and shift
