"""A study as the rest of the library sees it, whatever its files looked like."""

from dataclasses import dataclass, field

import pandas as pd

EYES = ("left", "right")
NAMES = ("observer", "stimulus", "trial", "label")
SIMULATED_MARKER = "SIMULATED.txt"


@dataclass(frozen=True)
class Study:
    """`trials` has one row a trial, in an order that does not depend on how the files were saved.

    observer, trial   text; together they name the trial
    stimulus, label   text; empty where the study has none
    left, right       float64 arrays of one length, a value a frame at `rate`; NaN is missing
    has_left, has_right   whether the eye was recorded; if not, its array is all NaN

    `features` is the study's own feature table, if any: `observer`, `stimulus`, `label`, then numbers.
    `notes` tell the user what was odd about the files. They may name observers, so they stay out of git.
    """

    name: str
    rate: float
    trials: pd.DataFrame
    features: pd.DataFrame | None = None
    simulated: bool = False
    notes: list[str] = field(default_factory=list)
