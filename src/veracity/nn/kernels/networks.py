"""From a network's weights to the engine that runs its kind."""

from veracity.errors import VeracityError
from veracity.nn.kernels.engine import CompiledEngine
from veracity.nn.kernels.fcnn_engine import CompiledFcnn
from veracity.nn.kernels.lstm_engine import CompiledLstm
from veracity.nn.weights import Weights, is_lstm, layer_widths, smallest_batch
from veracity.sequences import Sequences

_DAMAGED = "the network's weights are damaged: a layer is missing, or has no units"


def open_compiled(weights: Weights, inputs: Sequences) -> CompiledEngine:
    """An engine with `weights` loaded, which can train on and predict any rows of `inputs`."""
    try:
        widths = layer_widths(weights)
        classes = len(weights["output.bias"])
    except (LookupError, TypeError):
        raise VeracityError(_DAMAGED) from None
    if not widths or not classes or not all(widths):
        raise VeracityError(_DAMAGED)
    if inputs.values.ndim != 2 or inputs.offsets.ndim != 1 or not inputs.channels:
        raise VeracityError(f"a network reads a row of values at each step, not an array of {inputs.values.shape}")
    kind = CompiledLstm if is_lstm(weights) else CompiledFcnn
    engine = kind(inputs, widths, classes)
    engine.smallest_batch = smallest_batch(weights)
    engine.load(weights)
    return engine
