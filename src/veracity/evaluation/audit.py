"""Controls that show what a study's `paper` score is made of."""

from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import Field

from veracity.evaluation.crossval import Procedure
from veracity.evaluation.permutation import deal_labels
from veracity.evaluation.scores import above_chance, headline, score
from veracity.evaluation.splits import TooFewGroups, label_level
from veracity.models.length_only import LengthOnly
from veracity.models.lstm import Lstm
from veracity.models.registry import ModelName
from veracity.params import Section
from veracity.signals.dataset import Dataset, Examples, ProtocolName
from veracity.signals.features import to_windows

_FLAT = 0.5  # any level will do that differs from the padding's zero

# From the published procedure to the strict one.
CONTROLS = {
    "paper": "As published: whole trials, random folds",
    "length_only": "Length alone, no pupil",
    "flat_line": "A flat line of the real length",
    "random_labels": "Labels dealt at random to the stimuli",
    "held_out_stimuli": "Whole trials, held-out stimuli",
    "equal_lengths": "Equal lengths, random folds",
    "strict": "Strict: equal lengths, held-out groups",
}


class AuditParams(Section):
    repeats: int = Field(ge=1, le=10_000)
    model: ModelName
    deals: int = Field(ge=1, le=1_000_000)


def run_controls(procedure: Procedure, repeats: int, lstm: Lstm, whole: Dataset, cut: Dataset) -> dict[str, Any]:
    """Each control's scores, or why it was skipped. `length_only` is free, so it gets all of cv.repeats."""
    results = {}
    for name, control in _plan(procedure.seed, lstm, whole, cut).items():
        if isinstance(control, str):
            results[name] = {"skipped": control}
            continue
        try:
            results[name] = headline(procedure.repeated(repeats).cross_validate(lstm, *control, label=name))
        except TooFewGroups as reason:
            results[name] = {"skipped": str(reason)}
    baseline = LengthOnly()
    results["length_only"] = score(procedure.cross_validate(baseline, baseline.examples(whole, "paper"), "paper"))
    return {name: results[name] for name in CONTROLS}


def length_leaks(length_only: dict[str, Any]) -> bool:
    """The rule: length alone beats chance by more than its 95% interval."""
    return above_chance(length_only)


def explain(controls: dict[str, Any]) -> str:
    """What the `paper` score is made of, in a sentence or two."""
    paper, length, strict = (controls[name] for name in ("paper", "length_only", "strict"))
    scores = f"length alone scores {length['accuracy']:.1%} where the LSTM scores {paper['accuracy']:.1%}"
    gain = paper["accuracy"] - paper["chance"]
    if not length_leaks(length):
        text = f"Trial length is not shown to give the label away: {scores}, and chance is {length['chance']:.1%}."
    elif length["accuracy"] - length["chance"] > gain / 2 and above_chance(paper):
        text = f"Trial length gives the label away, enough to explain most of the paper score: {scores}."
    else:
        text = f"Trial length gives the label away, so the paper score cannot be trusted: {scores}."
    if "skipped" not in controls["random_labels"] and above_chance(controls["random_labels"]):
        dealt = controls["random_labels"]["accuracy"]
        text += f" Labels dealt at random still score {dealt:.1%}, so random folds reward recognising the stimulus"
        if "accuracy" in strict:
            text += f"; with equal lengths and held-out stimuli, {strict['accuracy']:.1%} remains"
        return text + "."
    if "accuracy" in strict:
        text += f" With equal lengths and held-out groups the LSTM scores {strict['accuracy']:.1%}."
    return text


def _plan(seed: int, lstm: Lstm, whole: Dataset, cut: Dataset) -> dict[str, tuple[Examples, ProtocolName] | str]:
    """For each control: its examples and whose folds it uses; or the reason to skip it."""
    real, equal = lstm.examples(whole, "paper"), lstm.examples(cut, "strict")
    flat = to_windows(replace(whole.pupil, values=np.full_like(whole.pupil.values, _FLAT)), real.inputs.channels)
    plan: dict[str, tuple[Examples, ProtocolName] | str] = {
        "paper": (real, "paper"),
        "flat_line": (Examples(real.design, flat), "paper"),
        "held_out_stimuli": (real, "strict"),
        "equal_lengths": (equal, "paper"),
        "strict": (equal, "strict"),
    }
    if np.ptp(whole.pupil.lengths) == 0:
        plan |= dict.fromkeys(["flat_line", "equal_lengths"], "every trial already has the same length")
    if label_level(real.design) == "stimulus":
        dealt = deal_labels(real.design, "stimulus", np.random.default_rng([seed, *b"control"]))
        plan["random_labels"] = Examples(dealt, real.inputs), "paper"
    else:
        plan |= dict.fromkeys(["random_labels", "held_out_stimuli"], "labels do not belong to stimuli in this study")
    return plan
