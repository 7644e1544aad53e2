"""The saved model: weights in safetensors, and in its metadata all that is needed to use them."""

import json
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from veracity.errors import VeracityError
from veracity.models.registry import ModelName
from veracity.networks.weights import Weights
from veracity.params import Section, parse
from veracity.signals.prepare import Preprocessing

# Any change to what a stored description or its weights mean needs a new number, and a tested migration.
FORMAT = 1
_KEY = "veracity"


class HeldOut(Section):
    """The same procedure's score under the strict protocol."""

    accuracy: float
    interval: tuple[float, float]
    chance: float
    held_out: str
    groups: int
    confound: str | None


class Description(Section):
    format: int
    model: ModelName
    params: dict[str, Any]  # the model's sections of params.yaml
    pruned: str
    classes: list[str]
    rate: float
    preprocessing: Preprocessing
    score: HeldOut
    study: str
    simulated: bool
    mean_pupil: float
    trials_per_observer: float


def save_model(path: Path, description: Description, weights: Weights) -> None:
    contiguous = {name: array.copy(order="C") for name, array in weights.items()}
    save_file(contiguous, path, {_KEY: description.model_dump_json()})


def load_model(path: Path) -> tuple[Description, Weights]:
    if not path.is_file():
        raise VeracityError(f"{path}: no such file. `dvc repro` saves a model as data/model/model.safetensors")
    try:
        with safe_open(path, "numpy") as file:
            stored = json.loads((file.metadata() or {})[_KEY])
            weights = {name: file.get_tensor(name) for name in file.offset_keys()}
        newer = stored["format"] > FORMAT
    except (SafetensorError, KeyError, TypeError, ValueError):
        raise VeracityError(f"{path}: this is not a model that the pipeline saved, or it is damaged") from None
    if newer:
        raise VeracityError(f"{path}: it has format {stored['format']}, which needs a newer pupil-veracity")
    return parse(Description, stored, str(path)), weights
