"""The saved model: weights in safetensors, and their description in its metadata."""

import hashlib
import json
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from veracity.errors import VeracityError
from veracity.models.base import Weights
from veracity.params import Params, parse
from veracity.provenance import dvc_hash
from veracity.saved.description import FORMAT, Description, from_format_1
from veracity.saved.predict import Calibration, predict
from veracity.study.study import Study

if TYPE_CHECKING:
    import pandas as pd

FILE, NOT_SAVED = "model.safetensors", "NOT_SAVED.txt"  # a model's folder holds one of them
_KEY = "veracity"


class SavedModel(NamedTuple):
    description: Description
    weights: Weights

    def predict(self, study: Study, *, mixed: bool = False, calibration: Calibration | None = None) -> "pd.DataFrame":
        """A row for each trial, then one for each stimulus with its trials' probabilities averaged.

        Each trial is judged alone. To judge it against the observer's others, say that every observer saw a `mixed`
        set of classes, or name their `calibration` trials: by patterns of `trial` or `observer/trial`, or by a flag
        for each trial. A trial that cleaning drops has `trials` 0 and no probabilities. The table's `attrs["notes"]`
        say how far to trust it, starting with the held-out score of the model when used in this way.
        """
        return predict(*self, study, mixed=mixed, calibration=calibration)

    def save(self, path: str | Path) -> None:
        contiguous = {name: array.copy(order="C") for name, array in self.weights.items()}
        stored = self.description.model_dump(mode="json") | {"sha256": _hash(contiguous)}
        # safetensors' own writer would leave a file that only its owner can read.
        Path(path).expanduser().write_bytes(save(contiguous, {_KEY: json.dumps(stored)}))

    def __repr__(self) -> str:
        about = self.description
        return f"<SavedModel: {about.model} of {about.study!r}, held-out accuracy {about.score.accuracy:.3f}>"


def load_model(path: str | Path) -> SavedModel:
    """Open a model that the pipeline saved, given its file or the folder that holds it. No code in it is run.

    >>> from veracity.saved.fit import fit_whole_study
    >>> fit_whole_study(vr.simulate(), {"cv.repeats": 1}).save("model.safetensors")  # as `dvc repro` does
    >>> table = vr.load_model("model.safetensors").predict(vr.simulate({"demo.seed": 1}))
    >>> list(table.columns[-3:])
    ['predicted', 'p(genuine)', 'p(posed)']
    """
    path = Path(path).expanduser()
    path = path / FILE if path.is_dir() else path
    if not path.is_file():
        if path.with_name(NOT_SAVED).is_file():
            raise VeracityError(f"{path.parent}: {path.with_name(NOT_SAVED).read_text('utf-8').strip()}")
        raise VeracityError(f"{path}: no such file. `dvc repro` saves a model as data/model/{FILE}")
    _check_against_lock(path)
    damaged = VeracityError(f"{path}: this is not a model that the pipeline saved, or it is damaged")
    try:
        with safe_open(path, "numpy") as file:
            stored = json.loads((file.metadata() or {})[_KEY])
            weights = {name: file.get_tensor(name) for name in file.offset_keys()}
        if stored["format"] > FORMAT:
            raise VeracityError(f"{path}: it has format {stored['format']}, which needs a newer pupil-veracity")
        if stored["format"] == 1:
            stored = from_format_1(stored, weights)
        elif stored.pop("sha256") != _hash(weights):
            raise damaged
    except (SafetensorError, AttributeError, KeyError, TypeError, ValueError):
        raise damaged from None
    return SavedModel(parse(Description, stored, str(path)), weights)


def _hash(weights: Weights) -> str:
    return hashlib.sha256(save(weights)).hexdigest()


def _check_against_lock(path: Path) -> None:
    """Git does not restore a pipeline's outputs, so the folder may hold another run's model than the metrics'."""
    folder = path.parent.resolve()
    root = next((each for each in folder.parents if (each / "dvc.lock").is_file()), None)
    if root is None or path.name != FILE:
        return
    stages = Params.read(root / "dvc.lock").get("stages", {}).values()
    locked = [out.get("md5") for stage in stages for out in stage.get("outs", ()) if root / out["path"] == folder]
    if locked and dvc_hash({f"model/{FILE}": path.read_bytes()}, "model") not in locked:
        raise VeracityError(
            f"{path.parent}: this is not the model of the run in dvc.lock, but one that another run left. "
            "`dvc checkout data/model` or `dvc repro` brings the right one. To use this one, copy it to another folder"
        )
