"""Each question answered again under every combination of the choices in `robustness.vary`."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import product
from math import prod
from typing import Any, NamedTuple

import pandas as pd

from veracity.errors import VeracityError
from veracity.parallel import RunParams, run_all
from veracity.params import Params
from veracity.signals.clean import Cleaner
from veracity.signals.prepare import Preprocessing
from veracity.stats.controls import check_controls
from veracity.stats.effect import answer_questions
from veracity.stats.question import Question, shown_columns, terms_in
from veracity.stats.result import Effect, Term, Variant
from veracity.stats.selection import Selection, frames_in
from veracity.stats.settings import EffectParams, RobustnessParams, questions_of
from veracity.stats.terms import verdict_of
from veracity.stats.thresholding import TermTest
from veracity.stats.words import PROPORTION
from veracity.study.study import Study

Changes = dict[str, Any]
# From the dearest to the cheapest to change once a study has been cleaned. Any other choice is dearer still.
_CHEAP = ("clean.low_pass_hz", "clean.low_pass_order", "clean.max_missing", "effect")


class _Job(NamedTuple):
    """Variants of one question that share the search for artefacts."""

    question: str
    params: Params
    declared: Effect
    variants: list[Changes]


def check_robustness(study: Study, params: Mapping[str, Any] | None = None) -> pd.DataFrame:
    """Answer each question under every combination of the choices in `robustness.vary`.

    Parameters
    ----------
    study : Study
        As it was read, since it is cleaned in several ways.
    params : mapping, optional
        Changes to params.yaml, such as `{"robustness.vary": {"clean.low_pass_hz": [4, 10]}}`.

    Returns
    -------
    DataFrame
        A row for each variant and term: a column for each setting that is varied, and `question`, `term`, `verdict`,
        `p_value` and `size`, as `find_effect` would give them. `comparable_size`, `comparable_low` and
        `comparable_high` are for the declared result's own contrast, window and unit.

    >>> vary = {"effect.baseline": ["subtract", "divide"]}
    >>> variants = vr.check_robustness(vr.simulate(), {"robustness.vary": vary})
    >>> variants[["effect.baseline", "verdict"]].to_numpy().tolist()
    [['subtract', 'effect'], ['divide', 'effect']]
    """
    params = Params.of(params)
    found = vary_questions(study, params, answer_questions(study, params))
    rows = [
        variant.settings | {"question": question} | variant.model_dump(exclude={"settings"})
        for question, variants in found.items()
        for variant in variants
    ]
    findings = [name for name in Variant.model_fields if name != "settings"]
    return pd.DataFrame(rows, columns=[*params["robustness"]["vary"], "question", *findings])


def vary_questions(
    study: Study, params: Params, answers: Mapping[str, Effect], progress: str = ""
) -> dict[str, list[Variant]]:
    """By question, from the `answers` under the declared settings. One that has no test has no variants."""
    vary = params.typed("robustness", RobustnessParams).vary
    if study.cleaning and any(not key.startswith("effect.") for key in vary):
        raise VeracityError(f"{study.name} is cleaned already, and robustness.vary cleans it anew. Give it as read")
    jobs = [
        _Job(name, asked, answers[name], variants)
        for name, asked in questions_of(params).items()
        if vary and any(term.p_value is not None for term in answers[name].terms.values())
        for variants in _sharing_work(_choices(vary, asked, study))
    ]
    results = run_all(partial(_run, study), jobs, params.typed("run", RunParams).on_cores, progress)
    found: dict[str, list[Variant]] = {}
    for job, variants in zip(jobs, results, strict=True):
        found.setdefault(job.question, []).extend(variants)
    return found


def _choices(vary: Mapping[str, list[Any]], params: Params, study: Study) -> dict[str, list[Any]]:
    """Signed values cannot be divided by their baseline, and to give a question one that has none is to ask another."""
    choices = dict(vary)
    if "effect.baseline" in vary:
        declared = params["effect"]["baseline"]
        possible = [each for each in vary["effect.baseline"] if not (each == "divide" and study.signed)]
        is_another_question = declared == "none" and declared not in possible
        choices["effect.baseline"] = [declared] if is_another_question or not possible else possible
    return choices


def _sharing_work(choices: Mapping[str, list[Any]]) -> list[list[Changes]]:
    """Every combination, in groups that differ in cheap choices alone, the cheapest changing fastest."""

    def cheapness(key: str) -> int:
        return next((rank for rank, start in enumerate(_CHEAP, 1) if key.startswith(start)), 0)

    keys = sorted(choices, key=cheapness)
    variants = [dict(zip(keys, values, strict=True)) for values in product(*(choices[key] for key in keys))]
    variants = [{key: variant[key] for key in choices} for variant in variants]
    size = prod(len(choices[key]) for key in keys if cheapness(key))
    return [variants[start : start + size] for start in range(0, len(variants), size)]


@dataclass
class _Cleanings:
    """Keeps the last selection of a study's trials and its last cleaning, for the variants that share them."""

    study: Study
    selected: tuple[object, Selection, Cleaner] | None = None
    cleaned: tuple[Preprocessing, Study] | None = None

    def question(self, params: Params) -> Question:
        settings = params.typed("effect", EffectParams)
        preprocessing = Preprocessing.of(params)
        terms = terms_in(self.study, settings.formula)
        selecting = (
            settings.model_dump(exclude={"baseline", "random", "permutations"}),
            preprocessing.strict,
            preprocessing.exclude,
        )
        if self.selected is None or self.selected[0] != selecting:
            selection = Selection.of(self.study, settings, preprocessing, shown_columns(self.study, terms))
            self.selected = (selecting, selection, Cleaner(selection.study))
            self.cleaned = None
        _, selection, cleaner = self.selected
        if self.cleaned is None or self.cleaned[0] != preprocessing:
            self.cleaned = (preprocessing, selection.cleaned(preprocessing, cleaner))
        return Question.of_cleaned(self.cleaned[1], selection.shown, terms, settings, params["seed"])


def _run(study: Study, job: _Job) -> list[Variant]:
    cleanings = _Cleanings(study)
    tested = {name: term for name, term in job.declared.terms.items() if term.p_value is not None}
    variants = []
    for changes in job.variants:
        is_declared = all(job.params.typed(key, Any) == value for key, value in changes.items())
        try:
            question = cleanings.question(job.params.changed(changes))
            findings = {name: _finding(question, term) for name, term in tested.items()}
        except VeracityError as error:  # such as that a strict choice leaves a cell empty
            findings = {name: {"no_test": str(error)} for name in tested}
        variants += [Variant(settings=changes, declared=is_declared, term=name, **findings[name]) for name in tested]
    return variants


def _finding(question: Question, declared: Term) -> dict[str, Any]:
    test = question.test(declared.name)
    if not test.contrasts:
        return {"no_test": "too few observers or stimuli are left"}
    main = test.main
    controls = check_controls(question, declared.name, test) if test.stretches else []
    return {
        "verdict": verdict_of(test, controls),
        "p_value": main.p_value,
        "size": test.size(main.comparison, main.points).size[0],
        "trials": len(question.responses.trials),
        **_comparable(test, declared),
    }


def _comparable(test: TermTest, declared: Term) -> dict[str, float]:
    """The declared result's own contrast, in its window and its unit."""
    responses = test.responses
    same = [number for number in test.contrasts if test.model.comparisons[number].name == declared.contrast]
    assert declared.size_window_ms
    points = responses.points(frames_in(declared.size_window_ms, responses.study.rate))
    if not same or points.start == points.stop:
        return {}
    estimate = test.size(same[0], points)
    low, high = estimate.interval(test.alpha)
    divides = responses.settings.baseline == "divide"
    scale = responses.baselines.mean() ** (int(divides) - int(declared.unit == PROPORTION))
    return {"comparable_size": scale * estimate.size[0], "comparable_low": scale * low, "comparable_high": scale * high}
