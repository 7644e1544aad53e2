"""One term's finding: its verdict, and then all that describes it."""

from typing import Any

import numpy as np

from veracity.stats.cells import Cells
from veracity.stats.contrasts import Contrast, Estimate, Outcomes
from veracity.stats.controls import CAUSES, check_controls
from veracity.stats.question import Question
from veracity.stats.random_factors import FEWEST_GROUPS, Grouping
from veracity.stats.responses import Responses
from veracity.stats.result import Control, Curves, Pair, Peak, Term, Verdict, Window
from veracity.stats.thresholding import TermTest
from veracity.stats.words import scale_of, term_headline, with_unit

_CELLS = 1 << 20  # trials × points at once


def answer(question: Question, name: str) -> Term:
    """Test one term, check its controls and describe it.

    Parameters
    ----------
    question : Question
    name : str
        One of its terms.

    Returns
    -------
    Term
    """
    responses = question.responses
    found: dict[str, Any] = {"name": name, "verdict": "not shown", **scale_of(responses)}
    test = question.test(name)
    if responses.period.start == responses.period.stop:
        found["no_test"] = "the trials end with their baseline"
    elif test.contrasts:
        found |= _sizes(question, name, test) | _inference(question, name, test)
    else:
        found |= _within_this_study(question, name, test)
    term = Term(**found)
    return term.model_copy(update={"headline": term_headline(term)})


def verdict_of(test: TermTest, controls: list[Control]) -> Verdict:
    if not test.stretches:
        return "not shown"
    return "confounded" if any(control.outcome in CAUSES for control in controls) else "effect"


def percent_per_unit(responses: Responses) -> float | None:
    """What turns a size into a percentage of the baseline; signed data has none."""
    if responses.settings.baseline == "divide":
        return 100.0
    return None if responses.study.signed else float(100 / responses.baselines.mean())


def _inference(question: Question, name: str, test: TermTest) -> dict[str, Any]:
    main = test.main
    estimate = test.size(main.comparison, main.points)
    interval = estimate.interval(test.alpha)
    percent = percent_per_unit(question.responses)
    controls = check_controls(question, name, test)
    return {
        "verdict": verdict_of(test, controls),
        "p_value": main.p_value,
        "tests": test.tests,
        "windows": _windows(test),
        "interval": interval,
        "percent_interval": percent and [percent * bound for bound in interval],
        "overall_interval": test.size(main.comparison, question.responses.period).interval(),
        "t": estimate.t[0],
        "df": estimate.df[0],
        "pairs": _pairs(test),
        "controls": [with_unit(control, question.responses) for control in controls],
        "confounds": [control.name for control in controls if control.outcome != "same"],
        "causes": [control.name for control in controls if control.outcome in CAUSES],
        **_standardised(question, test),
    }


def _within_this_study(question: Question, name: str, test: TermTest) -> dict[str, Any]:
    """With too few observers or stimuli there is no verdict, but the difference can still be described."""
    trials = question.responses.trials
    random = question.model.random
    scarce = next((each for each in reversed(random) if not question.test(name, [each]).contrasts), random[-1])
    hint = ""
    if scarce.name == "stimulus":
        hint = ". If the stimuli are the conditions themselves, set effect.random to [observer]"
    no_test = (
        f"a claim about new {scarce.plural} needs 2 in each class, or {FEWEST_GROUPS} in which the term varies, "
        f"and this study has {len(scarce):,} in all{hint}"
    )
    narrower = [each for each in random if each is not scarce]
    if "block" in trials:
        narrower.append(Grouping.of("block", question.model.observers.codes, Grouping.of_column(trials, "block").codes))
    for grouping in [*narrower, Grouping("trial", np.arange(len(trials)))]:
        if (test := question.test(name, [grouping])).contrasts:
            return _sizes(question, name, test) | {"no_test": no_test, "tests": test.tests}
    return {"no_test": no_test}


def _sizes(question: Question, name: str, test: TermTest) -> dict[str, Any]:
    responses = question.responses
    main = test.main
    comparison = test.model.comparisons[main.comparison]
    size = float(test.size(main.comparison, main.points).size[0])
    course = _course(test.contrasts[main.comparison], responses.traces)
    top = main.points.start + int((np.sign(size) * course.size[main.points]).argmax())
    percent = percent_per_unit(responses)
    cells = Cells(question, question.model.matrix.terms[name])
    means, bands = cells.curves(within=test.model.within_observers)
    return {
        "contrast": comparison.name,
        "classes": comparison.classes,
        "size": size,
        "size_window_ms": responses.span_ms(main.points),
        "percent": percent and percent * size,
        "overall_size": test.size(main.comparison, responses.period).size[0],
        "peak": Peak(
            time_ms=responses.times_ms[top], size=course.size[top], percent=percent and percent * course.size[top]
        ),
        "observers_showing": _observers_showing(question, test, size),
        "cells": cells.means(main.points),
        "curves": Curves(
            time_ms=responses.times_ms.tolist(),
            means=means,
            bands=bands,
            difference=course.size.tolist(),
            difference_band=course.half_width().tolist(),
        ),
    }


def _course(contrast: Contrast, traces: np.ndarray) -> Estimate:
    """At every point, a few at a time: a large study has no room for copies of its traces."""
    step = max(_CELLS // len(traces), 1)
    parts = [contrast.of_values(traces[:, start : start + step]) for start in range(0, traces.shape[1], step)]
    return Estimate(*(np.concatenate([getattr(part, name) for part in parts]) for name in ("size", "error", "df")))


def _windows(test: TermTest) -> list[Window]:
    windows = []
    for stretch in sorted(test.stretches, key=lambda each: (each.comparison, each.points.start)):
        comparison = test.model.comparisons[stretch.comparison]
        start, end = test.responses.span_ms(stretch.points)
        windows.append(
            Window(
                start_ms=start,
                end_ms=end,
                p_value=stretch.p_value,
                contrast=comparison.name,
                sign=1 if stretch.sign > 0 else -1,
                classes=comparison.classes and comparison.classes[:: stretch.sign],  # type: ignore[arg-type]
            )
        )
    return windows


def _pairs(test: TermTest) -> list[Pair]:
    if len(test.model.comparisons) == 1:
        return []
    scores = Outcomes.of(test.model.space, test.responses.mean(test.main.points)[:, None])
    sizes = test.model.estimators.T @ scores.values[:, 0]
    pairs = []
    for number, comparison in enumerate(test.model.comparisons):
        is_tested = number in test.contrasts
        interval = test.contrasts[number].estimate(scores).interval(test.alpha) if is_tested else None
        p_value = test.corrected(test.smallest_p(number)) if is_tested else None
        pairs.append(Pair(contrast=comparison.name, size=sizes[number], interval=interval, p_value=p_value))
    return pairs


def _standardised(question: Question, test: TermTest) -> dict[str, Any]:
    """The size over the deviation of the observers' own sizes (d_z), or between observers of their own means (d)."""
    observers = question.model.observers
    contrast = test.model.contrast(test.main.comparison, [observers])
    if not contrast.can_be_tested:
        return {}
    t = float(contrast.of_values(question.responses.mean(test.main.points)).t[0])
    if test.model.within_observers:
        return {"standardised_size": t / np.sqrt(contrast.clusters[0].informed.sum()), "standardised_as": "d_z"}
    of_observers = np.bincount(observers.codes, contrast.estimator * contrast.space.roots)
    return {"standardised_size": t * np.linalg.norm(of_observers), "standardised_as": "d"}


def _observers_showing(question: Question, test: TermTest, size: float) -> tuple[int, int] | None:
    if not test.model.within_observers:
        return None
    (clusters,) = test.model.contrast(test.main.comparison, [question.model.observers]).clusters
    scores = Outcomes.of(test.model.space, question.responses.mean(test.main.points)[:, None])
    own = clusters.null_scores(scores)[clusters.informed, 0]
    return int(np.count_nonzero(own * size > 0)), len(own)
