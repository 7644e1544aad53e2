"""One protocol's trials as arrays: all that a model may see."""

from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from veracity.sequences import Sequences

ProtocolName = Literal["strict", "paper"]
PROTOCOLS: tuple[ProtocolName, ...] = ("strict", "paper")


@dataclass(frozen=True)
class Design:
    """Who saw what. Each array but the two of names has a whole number for each row."""

    classes: np.ndarray  # the classes' names, sorted
    labels: np.ndarray  # indices into `classes`
    observers: np.ndarray
    stimuli: np.ndarray  # all -1 in a study without stimuli
    trials: np.ndarray  # the row of the ingested table of trials; -1 for a row of a feature table
    stimulus_names: np.ndarray = field(default_factory=lambda: np.empty(0, str))

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: np.ndarray) -> "Design":
        return replace(self, **{name: vars(self)[name][rows] for name in ("labels", "observers", "stimuli", "trials")})


@dataclass(frozen=True)
class Examples:
    """The rows that a model is trained and tested on: usually trials, but eyes in one paper."""

    design: Design
    inputs: Sequences


@dataclass(frozen=True)
class Dataset:
    design: Design
    pupil: Sequences  # (frames, 1) the mean of the scaled eyes
    windows: Sequences  # (steps, window) the same, a window a step
    eyes: Sequences  # (frames, 2) scaled, left and right
    cleaned: Sequences  # (frames, 2) before scaling
    repaired: Sequences  # (frames, 1) the share of the eyes that was interpolated
    eyes_used: np.ndarray  # (trials, 2) false where the other eye stands in
    table: Examples | None = None  # the study's own feature table

    def save(self, path: Path) -> None:
        np.savez(path, **_flatten(self))

    @classmethod
    def load(cls, path: Path) -> "Dataset":
        with np.load(path) as arrays:

            def part(kind: Any, name: str) -> Any:
                return kind(*(arrays[f"{name}.{each.name}"] for each in fields(kind)))

            has_table = "table.inputs.values" in arrays
            return cls(
                design=part(Design, "design"),
                eyes_used=arrays["eyes_used"],
                table=Examples(part(Design, "table.design"), part(Sequences, "table.inputs")) if has_table else None,
                **{name: part(Sequences, name) for name in ("pupil", "windows", "eyes", "cleaned", "repaired")},
            )


def _flatten(record: Any, prefix: str = "") -> dict[str, Any]:
    arrays = {}
    for name, value in vars(record).items():
        if isinstance(value, np.ndarray):
            arrays[prefix + name] = value
        elif value is not None:
            arrays |= _flatten(value, f"{prefix}{name}.")
    return arrays
