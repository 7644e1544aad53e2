"""The sentences of a methods section on how a study was cut, cleaned and excluded: each step taken, and no other."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from veracity.describe.units import WIDEST_DIAMETERS
from veracity.io.names import key
from veracity.signals import artefacts
from veracity.signals.exclude import KEPT, Rule, spelled
from veracity.signals.eyes import widest
from veracity.signals.losses import LONG_GAP, NO_EYE, TOO_SHORT, is_lost
from veracity.signals.quality import FEWEST_OBSERVERS
from veracity.signals.repair import GAP_SECONDS, GAP_SHARE, ISLANDS_APART_MS, SIGNED_SIZE, CleanParams
from veracity.signals.settings import Record
from veracity.signals.units import MEASURE, UNIT
from veracity.study.study import EYES, Study
from veracity.text import counted, joined

_REFERENCES = {
    "tukey": "Tukey, J. W. (1977). Exploratory data analysis. Addison-Wesley.",
    "speed": "Kret, M. E., and Sjak-Shie, E. E. (2019). Preprocessing pupil size data: Guidelines and code. "
    "Behavior Research Methods, 51(3), 1336–1342.",
}
_LOSSES = {TOO_SHORT: "that ended too early", NO_EYE: "with no usable eye", LONG_GAP: "with a long gap"}
_MEASURES = {
    "missing": "share of missing samples",
    "baseline": "baseline",
    "baseline_z": "baseline's absolute z-score within the observer",
    "gaze_distance": "greatest distance of the gaze from its position in the baseline",
    KEPT: "share of trials that remained",
}
_BOUNDS = {">=": "at least ", "<=": "at most ", ">": "over ", "<": "under "}


class Methods(NamedTuple):
    """Both are plain text, which may hold the user's own names of variables."""

    sentences: list[str]
    references: list[str]


def cleaning_methods(cleaned: Study) -> Methods:
    """Describe what was done to a study, from the record that it carries.

    Parameters
    ----------
    cleaned : a study that was cleaned under either protocol, cut or not.

    Returns
    -------
    The sentences, in the order of the steps, and the works that they cite. The trials that reading left out, as by
    `keep` in study.yaml, are not counted here.
    """
    done = Record.of(cleaned)
    if done is None:
        return Methods([], [])
    lost = cleaned.dropped[is_lost(cleaned.dropped["reason"])]
    trials = pd.concat([cleaned.trials, lost]) if len(lost) else cleaned.trials
    binocular = bool((trials["has_left"].astype(bool) & trials["has_right"].astype(bool)).any())
    sentences = [
        *_on_the_cut(cleaned, done),
        *_on_units(cleaned, trials),
        *(_on_fences(done.clean) if done.clean.method == "tukey" else _on_speed(cleaned, done.clean)),
        _on_usable_eyes(cleaned, done, binocular),
        _on_losses(trials, lost),
        *(_on_a_rule(rule, lost) for rule in done.exclude.rules),
        _on_what_remains(cleaned),
    ]
    return Methods(sentences, [_REFERENCES[done.clean.method]])


def _on_the_cut(cleaned: Study, done: Record) -> Iterator[str]:
    if done.extent == "strict":
        before = int(done.strict.before)
        start = f"{_ms(before, cleaned)} before its onset" if before else "its onset"
        end = _ms(int(done.strict.frames), cleaned)
        yield f"Before any cleaning, every trial was cut to run from {start} to {end} after it."


def _on_units(cleaned: Study, trials: pd.DataFrame) -> Iterator[str]:
    if "unit_factor" not in trials:
        return
    for factor, observers in trials.groupby("unit_factor")["observer"].nunique().items():
        if factor != 1:
            yield (
                f"The pupil sizes of {counted(observers, 'observer')} were in another unit, and were multiplied by "
                f"{factor:g} to give {cleaned.fact(UNIT)}."
            )


def _on_fences(params: CleanParams) -> Iterator[str]:
    yield (
        f"In each eye's trace, samples more than {params.fence:g} interquartile ranges beyond the quartiles "
        "(Tukey, 1977) were removed, and all gaps were interpolated linearly."
    )


def _on_speed(cleaned: Study, params: CleanParams) -> Iterator[str]:
    yield (
        "Artefacts were removed from each eye's trace after Kret and Sjak-Shie (2019), but trial by trial and at "
        f"{cleaned.rate:g} Hz, with thresholds from the trial's own samples and speeds across gaps of any length."
    )
    if cleaned.signed:
        yield f"The values are signed, so {SIGNED_SIZE} times a trace's range stood in for the pupil's size."
    elif params.max_ratio:
        yield _on_the_range(params.max_ratio, cleaned.fact(MEASURE), bool(params.max_speed))
    outlying = f"more than {params.mads:g} median absolute deviations above the median"
    if params.max_speed:
        yield _on_fast_samples(cleaned, params, outlying)
    else:
        yield f"Samples whose dilation speed was {outlying} were removed."
    if further := list(_further_removals(cleaned, params, outlying)):
        yield f"We also removed {joined(further, '; ')}."
    filtered = ""
    if params.low_pass_hz < cleaned.rate / 2:
        filtered = (
            f", and the trace was low-pass filtered at {params.low_pass_hz:g} Hz (Butterworth, order "
            f"{params.low_pass_order}, forwards and backwards) and held within its unfiltered range"
        )
    yield f"Gaps were interpolated linearly, or took the nearest value at a trial's ends{filtered}."


def _on_the_range(ratio: float, measure: str | None, paced: bool) -> str:
    sizes = f"sizes over {WIDEST_DIAMETERS:g} times larger or smaller than the observer's median"
    stretches = f"stretches between gaps that stayed over {ratio:g} times larger or smaller than the trace's median"
    if paced and measure != "diameter":
        sizes += f" (unless they changed at a pupil's pace, in a trace that came within {widest(measure):g} times)"
    if paced:
        stretches += ", unless a pupil could have got there during the gaps"
    return f"In place of their fixed range, we removed {sizes}, and {stretches}."


def _on_fast_samples(cleaned: Study, params: CleanParams, outlying: str) -> str:
    size = "that size" if cleaned.signed else "the trace's median size"
    kept = f"if their run bordered no gap and changed by at most {params.max_speed:g} times {size} a second"
    if not cleaned.signed:
        fastest = params.fastest(cleaned.fact(MEASURE))
        kept += f", or if they lay on a lasting constriction of at most {fastest:g} times the current size a second"
    return (
        f"Samples whose dilation speed was {outlying} were kept, since a light reflex is as fast, {kept}; "
        "only the others were rejected."
    )


def _further_removals(cleaned: Study, params: CleanParams, outlying: str) -> Iterator[str]:
    if params.island_ms:
        yield f"clusters shorter than {params.island_ms:g} ms that lay over {ISLANDS_APART_MS} ms from other samples"
    if params.lids and params.max_speed and not cleaned.signed:
        yield (
            f"falls into a gap longer than {params.min_gap_ms:g} ms, and rises out of one, of over "
            f"{params.fastest(cleaned.fact(MEASURE)):g} times the size a second"
        )
    if params.padding_ms:
        yield f"{params.padding_ms:g} ms on both sides of each gap longer than {params.min_gap_ms:g} ms"
    if params.trend_passes:
        yield (
            f"samples whose distance from a smooth trend line was {outlying} and over {artefacts.ON_TREND:.0%} of the "
            f"pupil's size, in up to {counted(params.trend_passes, 'pass')}"
        )


def _on_usable_eyes(cleaned: Study, done: Record, binocular: bool) -> str:
    params = done.clean
    sentence = "An eye" if binocular else "A trial"
    sentence += (
        f" was discarded if more than {100 * params.max_missing:g}% of its samples from the onset on were missing"
    )
    if params.limits_gaps:
        sentence += (
            f" (or {100 * params.most_repaired:g}% once artefacts were removed), or if it had a gap longer than "
        )
        if params.max_gap_ms != "auto":
            sentence += f"{params.max_gap_ms:,g} ms"
        elif done.extent == "strict":
            sentence += _ms(float(params.longest_gap(int(done.strict.frames), cleaned.rate)), cleaned)
        else:
            sentence += f"{GAP_SHARE:.0%} of the trial (at least {GAP_SECONDS[0]} s and at most {GAP_SECONDS[1]} s)"
    return sentence + ("; the other eye then stood in, and a trial with neither was left out." if binocular else ".")


def _on_losses(trials: pd.DataFrame, lost: pd.DataFrame) -> str:
    counts = lost["reason"].value_counts()
    parts = [f"{counts[reason]:,} {words}" for reason, words in _LOSSES.items() if counts.get(reason)]
    return f"Of {_sample(trials)}, cleaning left out {joined(parts) if parts else 'none'}."


def _on_a_rule(rule: Rule, lost: pd.DataFrame) -> str:
    theirs = lost[lost["reason"] == rule.reason]
    removed = _sample(theirs) if len(theirs) else "none"
    if rule.names_people:
        return f"{rule.level.capitalize()} that were listed by name were excluded, which removed {removed}."
    what = _MEASURES[key(rule.name)] if rule.is_measured else f"value of {rule.name}"
    values = " or ".join(_in_words(spelled(pattern)) for pattern in rule.patterns)
    is_bound = any(spelled(pattern).startswith(tuple(_BOUNDS)) for pattern in rule.patterns)
    if rule.level == "observers" and is_bound and not rule.is_of_kept:
        what += ", on average over their trials,"
    return f"{rule.level.capitalize()} were excluded if the {what} was {values}, which removed {removed}."


def _on_what_remains(cleaned: Study) -> str:
    trials = cleaned.trials
    if trials["observer"].nunique() < FEWEST_OBSERVERS:
        return f"That left {_sample(trials)}."
    used = sum((trials[f"{eye}_used"] * trials["frames"]).sum() for eye in EYES)
    repaired = sum(trials[f"{eye}_repaired"].sum() for eye in EYES)
    return f"That left {_sample(trials)}, with {repaired / used:.1%} of their samples interpolated."


def _in_words(pattern: str) -> str:
    for sign, words in _BOUNDS.items():
        if pattern.startswith(sign):
            return words + pattern.removeprefix(sign).strip()
    return "not recorded" if pattern == "null" else pattern


def _sample(trials: pd.DataFrame) -> str:
    return f"{counted(len(trials), 'trial')} from {counted(trials['observer'].nunique(), 'observer')}"


def _ms(frames: float, study: Study) -> str:
    return f"{round(frames * 1000 / study.rate):,} ms"
