"""The verdict: one test, fixed in advance, of each term of a formula."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from veracity.params import Params
from veracity.stats import confounds, words
from veracity.stats.cells import Cells
from veracity.stats.design_matrix import are_numbers
from veracity.stats.methods import describe_methods
from veracity.stats.question import Question
from veracity.stats.responses import Responses, measure
from veracity.stats.result import Effect
from veracity.stats.selection import LENGTH, SLACK, frames_in, is_left_out
from veracity.stats.settings import questions_of
from veracity.stats.terms import answer
from veracity.stats.variables import as_text, is_known
from veracity.study.study import Study

NO_QUESTION = "the study has no label. Give it one in study.yaml, or name its variables in effect.formula"


def find_effect(study: Study, params: Mapping[str, Any] | None = None) -> Effect:
    """Whether, when and how much the pupil goes with each term of a formula, in new observers and on new stimuli.

    Parameters
    ----------
    study : Study
        As it was read, or as `clean` returned it. A question that reaches past the cut needs it as it was read.
    params : mapping, optional
        Changes to params.yaml, such as `{"effect.formula": "load * group"}`.

    Returns
    -------
    Effect
        With each term's finding in `terms`, and the first term's as its own attributes.

    >>> effect = vr.find_effect(vr.simulate(), {"effect.window_ms": [500, 1000]})
    >>> effect.verdict, effect.analysed_ms
    ('effect', (500.0, 1000.0))
    """
    question = Question.of(study, Params.of(params))
    responses = question.responses
    terms = {name: answer(question, name) for name in question.model.matrix.terms}
    methods, references = describe_methods(question, terms)
    factors = [predictor for predictor in question.model.matrix.predictors if predictor.levels]
    has_period = responses.period.start < responses.period.stop
    effect = Effect(
        **dict(next(iter(terms.values()))),
        **_about_trials(responses),
        terms=terms,
        design_cells=Cells(question, factors).means(responses.period) if factors and has_period else [],
        unchecked=confounds.unchecked(question),
        suggestions=_suggestions(question),
        methods=methods,
        references=references,
    )
    return effect.model_copy(update={"headline": words.headline(effect)})


def design_matrix(study: Study, params: Mapping[str, Any] | None = None) -> pd.DataFrame:
    """The columns that `find_effect` fits, without the means of observers and stimuli.

    Parameters
    ----------
    study : Study
    params : mapping, optional
        As for `find_effect`.

    Returns
    -------
    DataFrame
        A row for each trial that is tested, with its index in `study.trials`.

    >>> list(vr.design_matrix(vr.simulate()))
    ['Intercept', 'label[genuine]']
    """
    question = Question.of(study, Params.of(params))
    return question.model.matrix.table().set_axis(question.responses.trials.index)


def answer_questions(study: Study, params: Params) -> dict[str, Effect]:
    """Every question of a project, by name. A study with no label need not answer the default formula."""
    answers = {}
    for name, asked in questions_of(params).items():
        answers[name] = find_effect(study, asked) if is_asked(study, asked) else _unasked(study, asked)
    return answers


def is_asked(study: Study, params: Params) -> bool:
    return params["effect"]["formula"] != "label" or bool(is_known(study.trials["label"]).any())


def _unasked(study: Study, params: Params) -> Effect:
    responses = measure(study, params)
    return Effect(
        **words.scale_of(responses),
        **_about_trials(responses),
        name="label",
        verdict="not shown",
        no_test=NO_QUESTION,
        headline=f"Nothing was tested, because {NO_QUESTION}.",
        terms={},
    )


def _about_trials(responses: Responses) -> dict[str, Any]:
    study = responses.study
    settings = responses.settings
    reasons = study.dropped["reason"]
    left_out = reasons[is_left_out(reasons)].value_counts().sort_index()
    share_used = responses.frames(responses.period).stop / np.median(responses.trials[LENGTH])
    return {
        "question": settings.model_dump(mode="json"),
        "observers": responses.trials["observer"].nunique(),
        "trials": len(study),
        "left_out": left_out.to_dict(),
        "share_used": None if settings.lock or share_used <= 0 else share_used,
        "simulated": study.simulated,
    }


def _suggestions(question: Question) -> list[str]:
    responses = question.responses
    lost = question.lost
    sentences = []
    asked = question.settings.window_ms or question.settings.period_ms
    if asked and len(frames_in(asked, responses.study.rate)) > len(responses.frames(responses.period)) + SLACK:
        sentences.append(f"The question asks for {asked[0]:,g} to {asked[1]:,g} ms, but no trial covers all of that.")
    for predictor in question.model.matrix.predictors:
        name = predictor.column
        if len(predictor.levels) > 2 and are_numbers(predictor.levels):
            how = "name the variable that gives them in" if name == "label" else "drop the C() from"
            sentences.append(f"The levels of {name} are ordered numbers. To test their slope, {how} effect.formula.")
        if predictor.levels and name in lost:
            gone = sorted(set(as_text(lost[name])) - {"", *predictor.levels})
            sentences += [f"Every trial with {name} “{level}” was lost." for level in gone]
    return sentences
