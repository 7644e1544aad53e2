"""A question's trials, cut to the frames that it asks about and cleaned. Times here are in frames."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import ceil

import numpy as np
import pandas as pd

from veracity.errors import VeracityError
from veracity.signals.clean import Cleaner
from veracity.signals.cut import StrictParams, lengths_from_onset
from veracity.signals.exclude import reasons_by_variables
from veracity.signals.losses import TOO_SHORT, is_lost
from veracity.signals.prepare import Preprocessing
from veracity.stats.settings import EffectParams
from veracity.stats.variables import find_column, is_known, is_number, where, with_sequence
from veracity.study.study import Study

LATENCY_MS = 200  # before which a pupil cannot respond
LOCK, LENGTH = "frames to the lock", "frames recorded"  # columns that the trials gain
NO_VALUE = "no value of "  # starts the reason of a trial that lacks a variable
SLACK = 2  # frames that a clock's rounding may cost a trial
_BEFORE_LOCK_MS = 1000  # looked at by default


@dataclass(frozen=True)
class Selection:
    """It does not depend on how the trials are cleaned, so variants of the cleaning share one."""

    study: Study
    strict: StrictParams | None  # the cut; None where each trial has been cropped around its lock
    shown: range  # from time zero

    @classmethod
    def of(
        cls, study: Study, settings: EffectParams, preprocessing: Preprocessing, previous: Iterable[str] = ()
    ) -> "Selection":
        """From a study as it was read, or cleaned. The trials gain their `previous` values of those columns."""
        if not len(study):
            raise VeracityError(f"{study.name}: there are no trials")
        if study.cleaning:
            study = preprocessing.cleaned(study, "strict")
        study = where(with_sequence(study, previous), settings.where)
        recorded = study.trials["length"] if study.cleaning else lengths_from_onset(study)
        study = replace(study, trials=study.trials.assign(**{LENGTH: recorded, LOCK: 0}))
        return _locked(study, settings) if settings.lock else _from_onset(study, settings, preprocessing)

    def cleaned(self, preprocessing: Preprocessing, cleaner: Cleaner | None = None) -> Study:
        """A `cleaner` of `self.study` saves work where it is cleaned in several ways."""
        if self.study.cleaning:
            return self.study
        cleaner = cleaner or Cleaner(self.study)
        if self.strict is None:
            return cleaner.cleaned_uncut(preprocessing)
        return cleaner.cleaned(preprocessing.model_copy(update={"strict": self.strict}))


def is_left_out(reasons: pd.Series) -> np.ndarray:
    """Which of a study's dropped trials the question would have used, unlike those that study.yaml leaves out."""
    return is_lost(reasons) | reasons.astype(str).str.startswith(NO_VALUE).to_numpy(bool)


def frames_in(span_ms: tuple[float, float], rate: float) -> range:
    """Those from the start up to, and without, the end. Times are shown in whole milliseconds, and read back so."""
    start, stop = (ceil((ms - 0.5) * rate / 1000) for ms in span_ms)
    return range(start, stop)


def _covering(spans: Iterable[tuple[float, float] | None], rate: float) -> range:
    """The frames that hold time zero and all these spans."""
    given = [frames_in(span, rate) for span in spans if span]
    return range(min([0, *(each.start for each in given)]), max([0, *(each.stop for each in given)]))


def _from_onset(study: Study, settings: EffectParams, preprocessing: Preprocessing) -> Selection:
    """The strict cut, made longer if the question needs that, or shorter to keep trials that last until it ends."""
    asked = _covering([settings.period_ms, settings.window_ms], study.rate)
    needed = _covering([settings.period_ms, settings.window_ms, settings.baseline_window_ms], study.rate)
    onsets = study.trials["onset"].to_numpy()
    lengths = study.trials[LENGTH].to_numpy()
    if study.cleaning:
        if np.ptp(study.lengths) or np.ptp(onsets):
            raise VeracityError(f"{study.name}: its trials differ in length. Give it as read, or as `strict` cleans it")
        before = int(onsets[0])
        frames = int(study.lengths[0] - onsets[0])
    else:
        is_wanted = reasons_by_variables(study, preprocessing.exclude) == ""
        fixed = preprocessing.strict.fixed_for(replace(study, channels={})[is_wanted])
        before = max(int(fixed.before), min(-needed.start, int(np.median(onsets))))
        frames = int(fixed.frames)
        if asked and preprocessing.strict.frames == "auto":
            enough = max(needed.stop, _covering([(0, LATENCY_MS)], study.rate).stop)
            frames = int(lengths.min(where=is_wanted & (lengths >= enough), initial=frames))
    long_enough = lengths[lengths >= needed.stop - SLACK]
    if frames < needed.stop - SLACK and len(long_enough):
        _refuse_if_cut(study)
        frames = min(needed.stop, int(long_enough.min()))
    return Selection(study, StrictParams(frames=max(frames, 2), before=before), range(-before, frames))


def _locked(study: Study, settings: EffectParams) -> Selection:
    """Each trial from its baseline to the end of the period after its own lock."""
    assert settings.lock
    column = find_column(study, settings.lock, "effect.lock")
    known = is_known(study.trials[column])
    if not (is_number(study.trials[column]) and known.any()):
        raise VeracityError(f"params.yaml: effect.lock is {column}, which should be milliseconds from the onset")
    study = study.drop(~known, NO_VALUE + column)
    locks = np.round(study.trials[column].to_numpy(float).clip(-1e9, 1e9) * study.rate / 1000).astype(np.int64)
    study = replace(study, trials=study.trials.assign(**{LOCK: locks}))
    after_lock = study.trials[LENGTH].to_numpy() - locks
    if settings.period_ms or settings.window_ms:
        shown = _covering([settings.period_ms, settings.window_ms], study.rate)
    else:
        before = min(_most_have(locks), round(_BEFORE_LOCK_MS * study.rate / 1000))
        shown = range(-max(before, 0), max(_most_have(after_lock), 0))
    lasts = (locks + shown.start >= -study.trials["onset"].to_numpy()) & (after_lock >= shown.stop - SLACK)
    if not (lasts.any() and shown):
        usual = np.median(after_lock) * 1000 / study.rate
        raise VeracityError(
            f"params.yaml: no trial covers the period around {column}; see effect.period_ms. "
            f"The median trial ends {usual:,.0f} ms after it"
        )
    study = study.drop(~lasts, TOO_SHORT)
    from_onset = _covering([(0, LATENCY_MS), settings.baseline_window_ms], study.rate)
    needed = np.maximum(locks[lasts] + shown.stop, from_onset.stop)
    if (np.minimum(needed, study.trials[LENGTH]) > lengths_from_onset(study)).any():
        _refuse_if_cut(study)
    return Selection(study if study.cleaning else _cropped(study, needed, from_onset, shown), None, shown)


def _cropped(study: Study, needed: np.ndarray, from_onset: range, shown: range) -> Study:
    earliest = min(from_onset.start, int(study.trials[LOCK].min()) + shown.start, -round(study.rate))
    return study.crop(-earliest, needed)  # type: ignore[arg-type]


def _most_have(frames: np.ndarray) -> int:
    """What 95% of the trials have, as in the strict cut."""
    return int(np.quantile(frames, 0.05, method="lower"))


def _refuse_if_cut(study: Study) -> None:
    if study.cleaning:
        raise VeracityError(
            f"{study.name}: the question reaches past the frames that cleaning kept. Give the study as it was read"
        )
