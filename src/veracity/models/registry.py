"""The models by the names that params.yaml uses."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator

from veracity.models.base import Model
from veracity.models.deep_lstm import DeepLstm
from veracity.models.fcnn import Fcnn
from veracity.models.linear import Linear
from veracity.models.lstm import Lstm
from veracity.models.lstm_bdr import LstmBdr
from veracity.models.lstm_robust import LstmRobust
from veracity.models.matched_filter import MatchedFilter
from veracity.params import parse

MODELS: dict[str, type[Model]] = {
    "lstm": Lstm,
    "lstm_bdr": LstmBdr,
    "lstm_robust": LstmRobust,
    "deep_lstm": DeepLstm,
    "fcnn": Fcnn,
    "linear": Linear,
    "matched_filter": MatchedFilter,
}


def _known(name: str) -> str:
    if name not in MODELS:
        raise ValueError(f"the models are {', '.join(MODELS)}")
    return name


ModelName = Annotated[str, AfterValidator(_known)]


def build_model(name: str, params: Mapping[str, Any], source: str = "params.yaml") -> Model:
    """The model called `name`, set by its sections of `params`."""
    kind = MODELS[parse(ModelName, name, source, "the model")]
    return parse(kind, {section: params[section] for section in kind.model_fields if section in params}, source)
