"""One point of Jiang's Figure 8: the deep LSTM trained at one width on one split.

A point depends on an `Experiment`, on this file and on the library's `nn`, and `code_hash` covers the last two.
Import nothing else here that could change a result.
"""

import hashlib
import json
from dataclasses import asdict, dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np

from veracity import nn, sequences
from veracity.nn.jobs import Job, Recipe
from veracity.nn.loop import train
from veracity.nn.pruning.curves import retrained_point
from veracity.nn.weights import new_lstm
from veracity.sequences import Sequences

# Parts of `nn` that no such fit runs, and the engine that it runs on any device but the CPU.
_OTHER_MODELS = ("bdr.py", "jitter.py", "modules.py", "rounds.py", "trust.py")
_TORCH_ENGINE = "stacked/"


class Measured(NamedTuple):
    accuracy: float  # on the test rows, over the last 100 epochs
    angle: float  # the mean of the five smallest between units; NaN for a single unit


@dataclass(frozen=True)
class Experiment:
    """All that the fits on one split are given."""

    inputs: Sequences
    labels: np.ndarray  # one for each input; the training rows' are those that the fit is told
    test: np.ndarray  # the held-out rows
    seed: tuple[int, ...]
    classes: int
    layers: int
    recipe: Recipe
    probe_steps: int
    device: str

    def as_json(self) -> str:
        """Exact: a float32 is written as the double that equals it."""
        return json.dumps(asdict(self), default=np.ndarray.tolist, sort_keys=True)

    @classmethod
    def from_json(cls, text: str) -> "Experiment":
        fields = json.loads(text)
        values = np.array(fields["inputs"]["values"], np.float32)
        fields["inputs"] = Sequences(values, np.array(fields["inputs"]["offsets"]))
        fields["labels"] = np.array(fields["labels"])
        fields["test"] = np.array(fields["test"])
        fields["seed"] = tuple(fields["seed"])
        fields["recipe"] = Recipe(**fields["recipe"])
        return cls(**fields)


def fit_widths(experiment: Experiment, widths: list[int]) -> list[Measured]:
    """Train a network of each width, and measure it. A GPU trains them together."""
    rng = partial(_random_stream, experiment.seed)
    rows = np.delete(np.arange(len(experiment.labels)), experiment.test)

    def job(weights: dict[str, np.ndarray]) -> Job:
        return Job(weights, experiment.inputs, rows, experiment.labels[rows], rng, experiment.test)

    jobs = [job(new_lstm(1, [width] * experiment.layers, experiment.classes, rng("weights"))) for width in widths]
    measured = []
    for weights, history in train(jobs, experiment.recipe, experiment.device):
        point = retrained_point(job(weights), history, experiment.probe_steps)
        accuracy = point.accuracy(experiment.labels[experiment.test])
        measured.append(Measured(accuracy, point.angle))
    return measured


def code_hash(device: str) -> str:
    """Of the code that a fit on `device` runs, and the versions of the libraries that do its arithmetic."""
    folder = Path(nn.__file__).parent
    unused = (*_OTHER_MODELS, _TORCH_ENGINE) if device == "cpu" else _OTHER_MODELS
    names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.py"))
    files = [Path(__file__), Path(sequences.__file__)]
    files += [folder / name for name in names if not name.startswith(unused)]
    libraries = ["numpy", "numba"] if device == "cpu" else ["numpy", "numba", "torch"]
    parts = [path.read_text("utf-8") for path in files] + [version(name) for name in libraries]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def _random_stream(seed: tuple[int, ...], purpose: str) -> np.random.Generator:
    """As a cross-validation's `Task` draws, so that the widest network is the very one of Table 1."""
    return np.random.default_rng([*seed, *purpose.encode()])
