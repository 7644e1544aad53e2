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
from veracity.saved.description import FORMAT, Description
from veracity.saved.predict import Calibration, predict
from veracity.saved.recordings import read_for
from veracity.saved.upgrade import from_format_1, from_format_2, from_format_3
from veracity.study.study import Study

if TYPE_CHECKING:
    import pandas as pd

FILE = "model.safetensors"
NOT_SAVED = "NOT_SAVED.txt"  # a model's folder holds this or the FILE
_KEY = "veracity"


class SavedModel(NamedTuple):
    """What `load_model` returns: a fitted classifier, with how its recordings were read and cleaned."""

    description: Description
    weights: Weights

    def read_study(self, folder: str | Path, settings: str | Path | None = None) -> Study:
        """Read new recordings for this model: at its rate, with or without labels, and by its study's facts.

        Parameters
        ----------
        folder : the recordings.
        settings : their study.yaml, if it is not the one in that folder.

        Returns
        -------
        The study. What neither study.yaml nor the files say of the clock, the timestamps, the sign and the codes for
        a lost sample is as it was in the model's own study, so no file changes how another is read.
        """
        return read_for(self.description, folder, settings)

    def predict(self, study: Study, *, mixed: bool = False, calibration: Calibration | None = None) -> "pd.DataFrame":
        """Give each class's probability for each trial. By default a trial is judged alone.

        Parameters
        ----------
        study : the new recordings. They need no labels.
        mixed : every observer saw a mix of the classes, so judge a trial against all of its observer's.
        calibration : the trials to judge against instead, in which each observer saw a mix: patterns of `trial` or
            `observer/trial`, or a flag for each trial.

        Returns
        -------
        A row for each trial, then one for each stimulus with its trials' probabilities averaged. A trial that cleaning
        drops has `trials` 0 and no probabilities. The table's `attrs["notes"]` say how far to trust it, starting with
        the held-out score of the model when used in this way.
        """
        return predict(*self, study, mixed=mixed, calibration=calibration)

    def save(self, path: str | Path) -> None:
        """Write the model as one safetensors file, which `load_model` opens.

        Parameters
        ----------
        path : the file, which is replaced if it exists.
        """
        contiguous = {name: array.copy(order="C") for name, array in self.weights.items()}
        stored = self.description.model_dump(mode="json") | {"sha256": _hash(contiguous)}
        # safetensors' own writer would leave a file that only its owner can read.
        Path(path).expanduser().write_bytes(save(contiguous, {_KEY: json.dumps(stored)}))

    def __repr__(self) -> str:
        about = self.description
        return f"<SavedModel: {about.model} of {about.study!r}, held-out accuracy {about.score.accuracy:.3f}>"


def load_model(path: str | Path) -> SavedModel:
    """Open a model that the pipeline saved, given its file or the folder that holds it. No code in it is run.

    Parameters
    ----------
    path : such as `data/model`. Models of every earlier format open too.

    Returns
    -------
    The model, whose `predict` takes a study.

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
        elif stored["format"] == 2:
            stored = from_format_2(stored)
        elif stored["format"] == 3:
            stored = from_format_3(stored)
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
    outputs = [output for stage in stages for output in stage.get("outs", ())]
    locked = [output.get("md5") for output in outputs if root / output["path"] == folder]
    if locked and dvc_hash({f"model/{FILE}": path.read_bytes()}, "model") not in locked:
        raise VeracityError(
            f"{path.parent}: this is not the model of the run in dvc.lock, but one that another run left. "
            "`dvc checkout data/model` or `dvc repro` brings the right one. To use this one, copy it to another folder"
        )
