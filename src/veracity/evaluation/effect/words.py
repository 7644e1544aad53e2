"""The finding and its method in words. They hold users' names as they are, so a page has to escape them."""

from collections.abc import Sequence
from math import floor, log10
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from veracity.evaluation.effect.result import Effect

BY_ROTATION = "by rotation"
REFERENCES = {
    "Nichols and Holmes, 2002": "Nichols, T. E., and Holmes, A. P. (2002). Nonparametric permutation tests for "
    "functional neuroimaging: a primer with examples. Human Brain Mapping, 15, 1–25.",
    "Alday, 2019": "Alday, P. M. (2019). How much baseline correction do we need in ERP research? Extended GLM model "
    "can replace baseline correction while lifting its limits. Psychophysiology, 56, e13451.",
    "Clark, 1973": "Clark, H. H. (1973). The language-as-fixed-effect fallacy: a critique of language statistics in "
    "psychological research. Journal of Verbal Learning and Verbal Behavior, 12, 335–359.",
    "Langsrud, 2005": "Langsrud, Ø. (2005). Rotation tests. Statistics and Computing, 15, 53–60.",
    "Morey, 2008": "Morey, R. D. (2008). Confidence intervals from normalized data: a correction to Cousineau (2005). "
    "Tutorials in Quantitative Methods for Psychology, 4, 61–64.",
}
_MEANINGS = {
    "length": "trial length",
    "order": "the order of the trials",
    "block": "block",
    "baseline": "the baseline",
    "missing": "missing data",
    "noise": "the tracker's noise",
}


def headline(effect: "Effect") -> str:
    sentences = ["Simulated data.", _finding(effect)] if effect.simulated else [_finding(effect)]
    if effect.pairs > 1 and effect.p_value is not None:
        differ = len({frozenset(window.classes) for window in effect.windows})
        count = f", of which {differ} {'differs' if differ == 1 else 'differ'}" if differ else ""
        sentences.append(f"That is the clearest of {effect.pairs} pairs of classes{count}; p allows for them all.")
    others = [name for name in effect.confounds if name not in effect.causes]
    if others:
        survives = ", and the effect holds when that is allowed for" if effect.verdict == "effect" else ""
        sentences.append(f"The classes {'also ' * bool(effect.windows)}differ in {named(others)}{survives}.")
    for reason, trials in effect.left_out.items():
        sentences.append(f"The test leaves out {trials:,} {'trial' if trials == 1 else 'trials'} with {reason}.")
    if effect.unchecked:
        sentences.append(f"Not checked: {'; '.join(effect.unchecked)}.")
    if effect.classes:
        used = f"{effect.share_used:.0%} of the median trial"
        sentences.append(f"The first {effect.analysed_ms[1]:,.0f} ms from the onset were used, {used}.")
    return " ".join(sentences)


def methods(effect: "Effect") -> str:
    if effect.p_value is None:
        return f"The classes' traces were not tested, because {effect.no_test}."
    correction = "entered as a covariate at each time (Alday, 2019)" if effect.baseline_as_covariate else "subtracted"
    ways = [
        f"{effect.permutations:,} random rotations of the {test.units:,} {test.over} (Langsrud, 2005)"
        if test.exchange == BY_ROTATION
        else f"{effect.permutations:,} exchanges of the labels {test.exchange} (n = {test.units:,})"
        for test in effect.tests
    ]
    sentences = [
        f"Each trial's baseline, its median pupil size {_span(effect.baseline_ms)}, was {correction}.",
        f"The classes were compared {_span(effect.analysed_ms)} by the largest t statistic in a fixed family of "
        f"windows, weighted towards lasting responses (a maximum statistic; Nichols and Holmes, 2002), against "
        f"{_joined(ways)}.",
    ]
    if len(ways) > 1:
        sentences.append("The error included both sources of variation (Clark, 1973); the larger p-value is reported.")
    if effect.pairs > 1:
        sentences.append(f"P-values are Bonferroni-corrected for the {effect.pairs} pairs of classes.")
    sentences.append("The size's interval allows for the choice of its window.")
    if effect.observers_showing:
        sentences.append("Bands around the classes' means are 95% within-observer intervals (Morey, 2008).")
    names = named([control.name for control in effect.controls])
    sentences.append(
        f"The classes were also compared in {names}; an effect had to hold with any that differed as a covariate."
    )
    return " ".join(sentences)


def _finding(effect: "Effect") -> str:
    if effect.p_value is None:
        among = "".join(
            f" Within this study alone, over its {test.units:,} {test.over}, p = {test.p_value:.2g}."
            for test in effect.tests
        )
        return f"Not shown: no test is possible, because {effect.no_test}.{among}"
    assert effect.classes
    assert effect.size is not None
    assert effect.interval
    assert effect.size_window_ms
    first, second = (f"“{name}”" for name in effect.classes)
    test = f"p = {effect.p_value:.2g} over {_joined([f'{test.units:,} {test.over}' for test in effect.tests])}"
    if effect.verdict == "not shown":
        size = _size(effect, effect.size, effect.interval)
        return (
            f"Not shown: no difference between the classes is established ({test}). "
            f"{first} minus {second} is {size} {_span(effect.size_window_ms)}."
        )
    low, high = sorted(bound if effect.size > 0 else -bound for bound in effect.interval)
    difference = (
        f"the pupil is {'larger' if effect.size > 0 else 'smaller'} for {first} than for {second} "
        f"{_span(effect.size_window_ms)}, by {_size(effect, abs(effect.size), (low, high))}; {test}."
    )
    if effect.verdict == "confounded":
        cause = f"the difference cannot be told from one in {named(effect.causes)}"
        return f"Confounded: {cause}. As measured, {difference}"
    showing = " It goes that way in {:,} of {:,} observers.".format(*effect.observers_showing or (0, 0))
    return f"Effect: {difference}{showing if effect.observers_showing else ''}"


def _size(effect: "Effect", size: float, interval: tuple[float, float]) -> str:
    share = ""
    if effect.percent is not None and effect.size:
        share = f"; {effect.percent * size / effect.size:z.1f}% of the baseline"
    return f"{rounded(size)} {effect.unit} (95% interval {rounded(interval[0])} to {rounded(interval[1])}{share})"


def rounded(value: float) -> str:
    """To two significant digits or a whole number, with no exponent."""
    decimals = min(max(1 - floor(log10(abs(value))), 0), 9) if round(value, 9) else 0
    return f"{value:z,.{decimals}f}"


def _span(window: tuple[float, float]) -> str:
    return f"from {window[0]:,.0f} to {window[1]:,.0f} ms"


def named(controls: Sequence[str]) -> str:
    """Some controls' names, as words in a sentence."""
    return _joined([_MEANINGS.get(name, name) for name in controls])


def _joined(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
