"""What a study's scores are made of: controls for the `paper` score, and a test of the `strict` one."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from veracity.evaluation.crossval import Evaluator, cross_validate
from veracity.evaluation.lengths import length_leaks
from veracity.evaluation.permutation import PermutationTest, permutation_test
from veracity.evaluation.scores import Scores
from veracity.evaluation.splitters import TooFewGroups
from veracity.models.lstm import Lstm
from veracity.models.registry import as_model
from veracity.params import Params, Protocol, Section
from veracity.study.permutations import PermutationScheme
from veracity.study.study import Study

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
    model: str
    deals: int = Field(ge=1, le=1_000_000)  # the most permutations


class Controls(Section):
    """Rong's LSTM under each of CONTROLS that the design allows."""

    scores: dict[str, Scores]
    skipped: dict[str, str]  # the reason for each

    @property
    def explanation(self) -> str:
        """What the `paper` score is made of, in a sentence or two."""
        paper = self.scores["paper"]
        length = self.scores["length_only"]
        strict = self.scores.get("strict")
        permuted = self.scores.get("random_labels")
        both = f"length alone scores {length.accuracy:.1%} where the LSTM scores {paper.accuracy:.1%}"
        if not length.above_chance:
            text = f"Trial length is not shown to give the label away: {both}, and chance is {length.chance:.1%}."
        elif length.accuracy - length.chance > (paper.accuracy - paper.chance) / 2 and paper.above_chance:
            text = f"Trial length gives the label away, enough to explain most of the paper score: {both}."
        else:
            text = f"Trial length gives the label away, so the paper score cannot be trusted: {both}."
        if permuted and permuted.above_chance:
            text += (
                f" Labels permuted across the stimuli still score {permuted.accuracy:.1%}, so random folds reward "
                "recognising the stimulus"
            )
            text += f"; with equal lengths and held-out stimuli, {strict.accuracy:.1%} remains." if strict else "."
        elif strict:
            text += f" With equal lengths and held-out groups the LSTM scores {strict.accuracy:.1%}."
        return text


class Audit(Section):
    leak: bool  # whether a trial's length gives its label away
    controls: Controls | None  # only with the paper protocol
    model: str
    permutation: PermutationTest | None
    not_tested: str | None  # why there is no permutation test


def audit(study: Study, cut: Study, whole: Study | None, params: Params) -> Audit:
    """One study: as it was read, prepared for `strict` and, if that is run, prepared for `paper`."""
    settings = params.typed("audit", AuditParams)
    controls = None if whole is None else run_controls(whole, cut, params, settings.repeats)
    test = None
    not_tested = cut.design.flaw  # a permutation would break that other way to the label too, and call it an effect
    if not not_tested:
        model = as_model(settings.model, params)
        evaluator = Evaluator.of(params)
        try:
            test = permutation_test(evaluator, model, model.examples(cut, "strict"), settings.deals, "permutation test")
        except TooFewGroups as reason:
            not_tested = str(reason)
    return Audit(
        leak=length_leaks(study, params),
        controls=controls,
        model=settings.model,
        permutation=test,
        not_tested=not_tested,
    )


def run_controls(whole: Study, cut: Study, params: Params, repeats: int) -> Controls:
    """The LSTM is cross-validated `repeats` times. `length_only` is free, so it gets all of cv.repeats."""
    from veracity.models.length_only import LengthOnly  # scikit-learn is slow to import

    scores = {"length_only": Scores.of(cross_validate(whole, LengthOnly(), "paper", params))}
    planned, skipped = _plan(whole, cut, params["seed"])
    fewer = params.changed({"cv.repeats": repeats})
    for name, (study, protocol) in planned.items():
        try:
            scores[name] = Scores.of(cross_validate(study, Lstm.of(params), protocol, fewer, progress=name))
        except TooFewGroups as reason:
            skipped[name] = str(reason)
    return Controls(
        scores={name: scores[name] for name in CONTROLS if name in scores},
        skipped={name: skipped[name] for name in CONTROLS if name in skipped},
    )


def _plan(whole: Study, cut: Study, seed: int) -> tuple[dict[str, tuple[Study, Protocol]], dict[str, str]]:
    """Each control's study and whose folds it uses; and the reasons to skip the others."""
    flat = replace(whole, channels={"pupil": np.full_like(whole.channels["pupil"], _FLAT)})
    planned: dict[str, tuple[Study, Protocol]] = {
        "paper": (whole, "paper"),
        "flat_line": (flat, "paper"),
        "held_out_stimuli": (whole, "strict"),
        "equal_lengths": (cut, "paper"),
        "strict": (cut, "strict"),
    }
    skipped: dict[str, str] = {}
    design = whole.design
    if np.ptp(whole.lengths) == 0:
        skipped |= dict.fromkeys(["flat_line", "equal_lengths"], "every trial already has the same length")
    if "stimulus" in design.owners and design.item_factor:
        rng = np.random.default_rng([seed, *b"control"])
        permuted = PermutationScheme.of(design, "stimulus").permute(rng)
        trials = whole.trials.assign(label=design.classes[permuted.labels])
        planned["random_labels"] = replace(whole, trials=trials), "paper"
    else:
        skipped |= dict.fromkeys(["random_labels", "held_out_stimuli"], "labels do not belong to stimuli in this study")
    return {name: each for name, each in planned.items() if name not in skipped}, skipped
