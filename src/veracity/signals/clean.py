"""Cut a study, repair every trial's eyes, apply the rules that exclude, and keep account of it all."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from veracity.params import Protocol
from veracity.signals import eyes
from veracity.signals.cut import StrictParams, as_recorded, cut, lengths_from_onset
from veracity.signals.exclude import NO_RULES, ExcludeParams, reasons_by_variables, unmatched_names, with_measured_rules
from veracity.signals.eyes import Inspection
from veracity.signals.losses import LONG_GAP, NO_EYE, TOO_SHORT
from veracity.signals.normalize import baseline_frames, baselines
from veracity.signals.quality import baseline_z, gaze_distance
from veracity.signals.repair import CleanParams
from veracity.signals.settings import Cleaning, Extent, Record
from veracity.signals.units import in_one_unit, observer_sizes
from veracity.study.study import EYES, Study

_OF_THE_FILTER = {"low_pass_hz", "low_pass_order"}


class _Framed(NamedTuple):
    """A study that is cut and in one unit, but not yet repaired."""

    study: Study
    strict: StrictParams
    reasons: np.ndarray  # these for each trial: why a rule leaves it out whatever its pupil did, or ""
    short: np.ndarray
    sizes: np.ndarray  # its observer's usual pupil size


class Cleaner:
    """Cleans one study, as it was read. Under further settings it repeats only the steps that they change.

    A cleaned study holds the usable trials, and has the others in `dropped`. To the study as it was read it adds:

    left, right      the repaired traces, in the study's unit; where an eye is unusable, the other stands in
    repaired         for each frame, the share of the usable eyes that was interpolated
    length           frames from the onset before the cut
    noise            the mean size of the second differences of the good samples, before smoothing
    unit_factor      what the pupils were multiplied by; only if some observer was in another unit
    <eye>_used, <eye>_missing, <eye>_repaired        a flag, and counts of frames
    missing, baseline, baseline_z, gaze_distance     as `trial_quality` describes them
    """

    def __init__(self, study: Study) -> None:
        self._study = study
        self._framing: object = None
        self._framed: _Framed | None = None
        # Of that framed study, by the settings that they depend on.
        self._inspected: dict[str, tuple[list[Inspection], np.ndarray]] = {}
        self._repaired: dict[str, list[np.ndarray]] = {}

    def cleaned(self, settings: Cleaning, protocol: Protocol = "strict") -> Study:
        """Under `strict`, cut first and with the rules applied; under `paper`, neither."""
        return self._cleaned(settings, protocol)

    def cleaned_uncut(self, settings: Cleaning) -> Study:
        """As under `strict`, but with each trial as long as it is given."""
        return self._cleaned(settings, "uncut")

    def _cleaned(self, settings: Cleaning, extent: Extent) -> Study:
        params = settings.clean.under("paper" if extent == "paper" else "strict")
        rules = NO_RULES if extent == "paper" else settings.exclude

        by_variables = [rule for rule in rules.rules if not rule.is_measured]
        framing = (extent, settings.strict, params.units, by_variables)
        if self._framed is None or self._framing != framing:
            self._framed = _frame(self._study, extent, settings.strict, params, rules)
            self._framing = framing
            self._inspected.clear()
            self._repaired.clear()
        framed = self._framed

        inspecting = params.model_dump_json(exclude={"max_missing", *_OF_THE_FILTER})
        if inspecting not in self._inspected:
            self._inspected[inspecting] = _inspect(framed, params)
        found, gaze = self._inspected[inspecting]

        filtering = params.model_dump_json(exclude={"max_missing"})
        if filtering not in self._repaired:
            self._repaired.clear()  # these are as large as the study, so only the last are kept
            self._repaired[filtering] = _repair(framed.study, found, params)
        traces = self._repaired[filtering]

        study = _with_usable_eyes(framed.study, found, traces, params)
        study = _measured(study, gaze, params)
        reasons = with_measured_rules(_reasons(framed, found, params), study, rules)
        record = Record(extent=extent, strict=framed.strict, clean=params, exclude=rules)
        study = replace(study, cleaning=record.model_dump(mode="json"))
        return study.drop(reasons != "", reasons[reasons != ""])


def _frame(study: Study, extent: Extent, strict: StrictParams, params: CleanParams, rules: ExcludeParams) -> _Framed:
    reasons = reasons_by_variables(study, rules)
    wanted = reasons == ""
    lengths = lengths_from_onset(study)
    notes = (*study.notes, *unmatched_names(study, rules))
    study = replace(study, trials=study.trials.assign(length=lengths), notes=notes)
    short = lengths < 1
    if extent == "strict":
        # Trials that a rule leaves out anyway, such as those with a hasty response, do not shorten the others.
        strict = strict.fixed_for(replace(study, channels={})[wanted])
        short = lengths < strict.frames
        study = cut(study, strict)
    elif extent == "uncut":
        study = as_recorded(study)

    observers = study.trials["observer"]
    sizes = observer_sizes(study)
    study, factors = in_one_unit(study, sizes[sizes.index.isin(observers[wanted])], params.units)
    sizes = sizes * factors.reindex(sizes.index, fill_value=1)
    return _Framed(study, strict, reasons, short, sizes.reindex(observers).to_numpy())


def _inspect(framed: _Framed, params: CleanParams) -> tuple[list[Inspection], np.ndarray]:
    """What is found in each eye, and how far each trial's gaze goes."""
    study = framed.study
    left, right = (Inspection.of(study, eye, ~framed.short, framed.sizes, params) for eye in EYES)
    gaze = gaze_distance(study, left.rejected & right.rejected, baseline_frames(study, params.baseline_ms))
    return [left, right], gaze


def _repair(study: Study, found: list[Inspection], params: CleanParams) -> list[np.ndarray]:
    return [eyes.repaired(study, eye, each, params) for eye, each in zip(EYES, found, strict=True)]


def _with_usable_eyes(study: Study, found: list[Inspection], traces: list[np.ndarray], params: CleanParams) -> Study:
    """With the repaired `traces` as its channels, where an eye that is unusable gives way to the other."""
    lengths = study.lengths
    columns: dict[str, np.ndarray] = {}
    channels = dict(study.channels)
    eyes_used = np.zeros(len(study), np.uint8)
    noise = np.zeros(len(study))
    missing = np.zeros(len(study))
    eyes_repaired = np.zeros(lengths.sum(), np.uint8)
    for eye, inspection, own, other in zip(EYES, found, traces, traces[::-1], strict=True):
        used = inspection.usable(params)
        columns[f"{eye}_used"] = used
        columns[f"{eye}_missing"] = inspection.frames_missing
        columns[f"{eye}_repaired"] = inspection.frames_rejected * used
        eyes_used += used
        noise += inspection.noise * used
        missing += inspection.share_missing * used
        used_in_frame = np.repeat(used, lengths)
        channels[eye] = np.where(used_in_frame, own, other)
        eyes_repaired += inspection.rejected & used_in_frame

    divisor = eyes_used.clip(1)
    channels["repaired"] = np.divide(eyes_repaired, np.repeat(divisor, lengths), dtype=np.float32)
    of_better_eye = np.minimum(*(inspection.share_missing for inspection in found))
    columns["missing"] = np.where(eyes_used > 0, missing / divisor, of_better_eye)
    columns["noise"] = noise / divisor
    return replace(study, trials=study.trials.assign(**columns), channels=channels)


def _measured(study: Study, gaze: np.ndarray, params: CleanParams) -> Study:
    usable = (study.trials["left_used"] | study.trials["right_used"]).to_numpy()
    baseline = np.full(len(study), np.nan)
    if usable.any():
        left, right = (baselines(study, study.channels[eye], params.baseline_ms) for eye in EYES)
        baseline[usable] = ((left + right) / 2)[usable]
    scores = baseline_z(baseline, study.trials["observer"])
    return replace(study, trials=study.trials.assign(baseline=baseline, baseline_z=scores, gaze_distance=gaze))


def _reasons(framed: _Framed, found: list[Inspection], params: CleanParams) -> np.ndarray:
    """For each trial, the first reason to drop it, or "". The rules about what was measured come later."""
    left, right = found
    reasons = np.full(len(framed.study), NO_EYE, object)
    reasons[left.lost_to_a_gap(params) | right.lost_to_a_gap(params)] = LONG_GAP
    reasons[left.usable(params) | right.usable(params)] = ""
    reasons[framed.short] = TOO_SHORT
    return np.where(framed.reasons != "", framed.reasons, reasons)
