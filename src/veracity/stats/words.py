"""The finding in words. They hold users' names as they are, so a page has to escape them."""

from collections.abc import Sequence
from math import floor, log10
from typing import TYPE_CHECKING, Any

from veracity.stats.result import Control, Effect, Term
from veracity.text import joined

if TYPE_CHECKING:
    from veracity.stats.responses import Responses

PROPORTION = "of the baseline"  # the unit where the baseline divides
_MANY_LOST = 0.1  # of the trials
_NEARLY_WHOLE = 0.9  # of the median trial
_UNITS = {"length": "ms", "missing": "of a trial", "dropped": "of the trials"}
_MEANINGS = {
    "length": "trial length",
    "order": "the order of the trials",
    "baseline": "the baseline",
    "missing": "missing data",
    "noise": "the tracker's noise",
    "previous": "the previous trial's condition",
    "early": "a change that starts before the pupil can respond",
    "dropped": "the share of trials lost",
}


def scale_of(responses: "Responses") -> dict[str, Any]:
    """What every term of a question measures, in which unit, and when."""
    study = responses.study
    settings = responses.settings
    pupil = f"pupil {study.fact('pupil.measure') or 'size'}"
    start, end = responses.baseline_ms
    baseline = f"its baseline ({start:z,.0f} to {end:z,.0f} ms{' from the onset' if settings.lock else ''})"
    measured = {
        "subtract": f"the change in {pupil} from {baseline}",
        "divide": f"the change in {pupil} as a proportion of {baseline}",
        "covariate": f"the change in {pupil} from {baseline}, with that baseline as a covariate",
        "none": f"{pupil} as it was recorded, with no baseline taken off",
    }
    return {
        "unit": PROPORTION if settings.baseline == "divide" else _recorded_unit(responses),
        "recorded_unit": _recorded_unit(responses),
        "pupil_measure": study.fact("pupil.measure"),
        "measured": measured[settings.baseline],
        "zero": settings.lock or "the onset",
        "analysed_ms": responses.span_ms(responses.period),
        "baseline_ms": None if settings.baseline == "none" else responses.baseline_ms,
    }


def with_unit(control: Control, responses: "Responses") -> Control:
    scale = scale_of(responses)
    units = dict.fromkeys(("baseline", "noise"), scale["recorded_unit"]) | {"early": scale["unit"]}
    return control.model_copy(update={"unit": (units | _UNITS).get(control.name, "")})


def _recorded_unit(responses: "Responses") -> str:
    study = responses.study
    unit = study.fact("pupil.unit") or "arbitrary"
    if unit == "arbitrary":
        return "recorded units" if study.signed else "tracker units"
    return f"{unit}²" if study.fact("pupil.measure") == "area" and unit != "px" else str(unit)


def term_headline(term: Term) -> str:
    """The verdict, the size and what the controls say."""
    sentences = [_finding(term)]
    tested = [pair for pair in term.pairs if pair.p_value is not None]
    if len(tested) > 1:
        differ = len({window.contrast for window in term.windows})
        count = f", of which {differ} {'differs' if differ == 1 else 'differ'}" if differ else ""
        sentences.append(
            f"That is the clearest of {len(tested)} contrasts{count}; "
            "p allows for them all, and the controls are of that one."
        )
    if untested := len(term.pairs) - len(tested):
        sentences.append(f"{untested} of its {len(term.pairs)} contrasts rest on too few observers or stimuli to test.")
    return " ".join([*sentences, *_controls(term)])


def headline(effect: Effect) -> str:
    """Every term's finding, then what was measured and its limits."""
    sentences = ["Simulated data."] if effect.simulated else []
    for name, term in effect.terms.items():
        sentences.append(term.headline if len(effect.terms) == 1 else f"[{name}] {term.headline}")
    start, end = effect.analysed_ms
    ends_early = effect.share_used is not None and effect.share_used < _NEARLY_WHOLE
    share = f", which ends at {effect.share_used:.0%} of the median trial" if ends_early else ""
    sentences.append(f"The measure is {effect.measured}, tested {_span((start, end))} after {effect.zero}{share}.")
    left_out = sum(effect.left_out.values())
    if left_out > _MANY_LOST * (left_out + effect.trials):
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in effect.left_out.items())
        sentences.append(f"{left_out:,} of {left_out + effect.trials:,} trials were lost or left out ({reasons}).")
    if effect.unchecked:
        sentences.append(f"Not checked: {'; '.join(effect.unchecked)}.")
    return " ".join([*sentences, *effect.suggestions])


def _finding(term: Term) -> str:
    if term.p_value is None:
        among = "".join(
            f" Within this study alone, over its {test.units:,} {test.over}, p = {test.p_value:.2g}."
            for test in term.tests
        )
        # No size: the headline goes into git, and this may be one person's.
        return f"Not shown: no test is possible, because {term.no_test}.{among}"
    assert term.size is not None
    assert term.interval
    assert term.size_window_ms
    when = _span(term.size_window_ms)
    test = f"p = {term.p_value:.2g} over {joined([f'{test.units:,} {test.over}' for test in term.tests])}"
    statistic = f"t({term.df:.3g}) = {term.t:z.2f}"
    pupil = f"the pupil's {term.pupil_measure}" if term.pupil_measure else "the pupil"
    what = pupil if term.baseline_ms is None else f"the change in {term.pupil_measure or 'size'} from baseline"
    if term.verdict == "not shown":
        size = _size(term, term.size, term.interval)
        return (
            f"Not shown: no difference in {what} is established ({test}). {_capital(term.contrast)} is {size} {when}."
        )
    if term.classes:
        sign = 1 if term.size > 0 else -1
        low, high = sorted(sign * bound for bound in term.interval)
        first, second = term.classes
        subject = f"{pupil} is" if term.baseline_ms is None else f"relative to its baseline, {pupil} is"
        comparison = f"{subject} {'larger' if sign > 0 else 'smaller'} for “{first}” than for “{second}”"
        finding = f"{comparison} {when}, by {_size(term, abs(term.size), (low, high))}"
    else:
        finding = f"in {what}, {term.contrast} is {_size(term, term.size, term.interval)} {when}"
    finding = f"{finding}; {statistic}, {test}."
    if term.verdict == "confounded":
        return f"Confounded: the difference cannot be told from one in {named(term.causes)}. As measured, {finding}"
    showing = " It goes that way in {:,} of {:,} observers.".format(*term.observers_showing or (0, 0))
    return f"Effect: {finding}{showing if term.observers_showing else ''}"


def _controls(term: Term) -> list[str]:
    differing = {control.name: control for control in term.controls if control.name in term.confounds}
    sentences = []
    if baseline := differing.pop("baseline", None):
        sentences.append(f"The baselines themselves differ: {term.contrast} is {_difference(baseline)}.")
    if (dropped := differing.pop("dropped", None)) and dropped.difference is not None:
        points = rounded(100 * dropped.difference)
        sentences.append(f"Trials were lost unequally: in the share dropped, {term.contrast} is {points} points.")
    if (previous := differing.pop("previous", None)) and previous.adjusted_interval and term.windows:
        size = _with_interval(previous.adjusted_size or 0, previous.adjusted_interval, term.unit)
        sentences.append(
            f"The conditions follow different ones; allowing for the previous trial's, the size is {size}."
        )
    if harmless := [name for name, control in differing.items() if control.outcome == "harmless"]:
        sentences.append(
            f"The conditions also differ in {named(harmless)}, and the effect holds when that is allowed for."
        )
    if others := [name for name, control in differing.items() if control.outcome == "differs"]:
        sentences.append(f"The conditions {'also ' * bool(term.windows)}differ in {named(others)}.")
    return sentences


def _difference(control: Control) -> str:
    return _with_interval(control.difference or 0, control.difference_interval or (0, 0), control.unit)


def _size(term: Term, size: float, interval: tuple[float, float]) -> str:
    share = ""
    if term.percent is not None and term.size and term.unit != PROPORTION:
        share = f"; {rounded(term.percent * size / term.size)}% of the baseline"
    return _with_interval(size, interval, term.unit, share)


def _with_interval(size: float, interval: tuple[float, float], unit: str, remark: str = "") -> str:
    if unit == PROPORTION:
        value, low, high = (f"{rounded(100 * each)}%" for each in (size, *interval))
    else:
        value, low, high = map(rounded, (size, *interval))
    return f"{value} {unit} (95% interval {low} to {high}{remark})"


def rounded(value: float) -> str:
    """To two significant digits or a whole number, with an exponent only past nine decimals."""
    if value and not round(value, 9):
        return f"{value:.1e}"
    decimals = min(max(1 - floor(log10(abs(value))), 0), 9) if value else 0
    return f"{value:z,.{decimals}f}"


def _span(window: tuple[float, float]) -> str:
    return f"from {window[0]:z,.0f} to {window[1]:z,.0f} ms"


def _capital(text: str | None) -> str:
    return (text or "")[:1].upper() + (text or "")[1:]


def named(controls: Sequence[str]) -> str:
    """Some controls' names, as words in a sentence."""
    return joined([_MEANINGS.get(name, name) for name in controls])
