"""The models that params.yaml can name, as scikit-learn classifiers. A file a model."""

from pkgutil import resolve_name
from typing import Any

# By import string, so that a stage loads, and depends on, only the model that it runs.
MODELS = {
    "lstm": "veracity.models.lstm:Lstm",
    "lstm_bdr": "veracity.models.lstm_bdr:LstmBdr",
    "lstm_robust": "veracity.models.lstm_robust:LstmRobust",
    "deep_lstm": "veracity.models.deep_lstm:DeepLstm",
    "fcnn": "veracity.models.fcnn:Fcnn",
    "linear": "veracity.models.linear:Linear",
    "stacked_lda": "veracity.models.stacked_lda:StackedLda",
}
_CLASSES = {path.partition(":")[2]: path for path in MODELS.values()}
__all__ = list(_CLASSES)


def __getattr__(name: str) -> Any:
    if name not in _CLASSES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(_CLASSES[name])
