"""The methods paragraph: every step that a question took, and none that it did not."""

from collections.abc import Mapping

import numpy as np

from veracity.signals.methods import cleaning_methods
from veracity.stats.level import DIFFERS, SIGNIFICANCE
from veracity.stats.question import Question
from veracity.stats.result import Term
from veracity.stats.selection import LATENCY_MS, NO_VALUE
from veracity.stats.words import named
from veracity.text import joined

REFERENCES = {
    "Alday, 2019": "Alday, P. M. (2019). How much baseline correction do we need in ERP research? Extended GLM model "
    "can replace baseline correction while lifting its limits. Psychophysiology, 56, e13451.",
    "Bell and McCaffrey, 2002": "Bell, R. M., and McCaffrey, D. F. (2002). Bias reduction in standard errors for "
    "linear regression with multi-stage samples. Survey Methodology, 28(2), 169–181.",
    "Cameron et al., 2011": "Cameron, A. C., Gelbach, J. B., and Miller, D. L. (2011). Robust inference with multiway "
    "clustering. Journal of Business and Economic Statistics, 29(2), 238–249.",
    "Kline and Santos, 2012": "Kline, P., and Santos, A. (2012). A score based approach to wild bootstrap inference. "
    "Journal of Econometric Methods, 1(1), 23–41.",
    "Langsrud, 2005": "Langsrud, Ø. (2005). Rotation tests. Statistics and Computing, 15, 53–60.",
    "Lee, 2009": "Lee, D. S. (2009). Training, wages, and sample selection: estimating sharp bounds on treatment "
    "effects. Review of Economic Studies, 76(3), 1071–1102.",
    "Morey, 2008": "Morey, R. D. (2008). Confidence intervals from normalized data: a correction to Cousineau (2005). "
    "Tutorials in Quantitative Methods for Psychology, 4, 61–64.",
    "Westfall and Young, 1993": "Westfall, P. H., and Young, S. S. (1993). Resampling-based multiple testing: examples "
    "and methods for p-value adjustment. Wiley.",
}
_ADJUSTED_AS = {
    "order": "a cubic in the trial's place in the session",
    "block": "the block",
    "baseline": "the baseline",
    "missing": "the share of the trial that was interpolated",
    "gaze": "gaze (its mean position in the size's window and in the baseline, and its distance from the observer's "
    "median position)",
}
_NOT_ADJUSTED = ("length", "noise", "previous", "early", "dropped")


def describe_methods(question: Question, terms: Mapping[str, Term]) -> tuple[str, list[str]]:
    """The paragraph, and its references.

    Parameters
    ----------
    question : Question
    terms : mapping of str to Term
        Its findings.

    Returns
    -------
    paragraph : str
    references : list of str
    """
    cleaning = cleaning_methods(question.responses.study)
    tested = [term for term in terms.values() if term.p_value is not None]
    sentences = [*_selection(question), *cleaning.sentences, *_measure(question)]
    if tested:
        sentences += [*_model(question, tested), *_inference(question, tested), *_controls(tested)]
    sentences += [
        f"The term {term.name} was not tested, because {term.no_test}." for term in terms.values() if term.no_test
    ]
    paragraph = " ".join(sentences)
    return paragraph, [*cleaning.references, *(full for short, full in REFERENCES.items() if short in paragraph)]


def _selection(question: Question) -> list[str]:
    rules = [f"{name} {' or '.join(map(str, patterns))}" for name, patterns in question.settings.where.items()]
    return [f"Only trials with {joined(rules)} were analysed."] if rules else []


def _measure(question: Question) -> list[str]:
    responses = question.responses
    settings = question.settings
    trials = responses.trials
    sentences = []
    for reason, count in responses.study.dropped["reason"].value_counts().sort_index().items():
        if str(reason).startswith(NO_VALUE):
            sentences.append(f"Trials with {reason} were left out ({count:,}).")
    if measure := responses.study.fact("pupil.measure"):
        sentences.append(f"Pupil size was measured as {measure}.")
    binocular = (trials["left_used"] & trials["right_used"]).any()
    if binocular:
        sentences.append("The eyes were averaged.")
    if settings.baseline == "none":
        sentences.append("No baseline was taken off.")
    else:
        median = "the mean of its eyes' medians" if binocular else "its median"
        use = {
            "subtract": "was subtracted",
            "divide": "was subtracted, and the change was divided by it",
            "covariate": "was subtracted, and was also a covariate at each time (Alday, 2019)",
        }[settings.baseline]
        sentences.append(f"Each trial's baseline, {median} {_span(responses.baseline_ms)} after the onset, {use}.")
    if settings.lock:
        sentences.append(f"Time was counted from each trial's {settings.lock}, rounded to a frame.")
    if not responses.window_is_fixed and (step := int(np.diff(responses.edges).max())) > 1:
        sentences.append(f"From the start of the tested period, frames were averaged in bins of {step}.")
    return sentences


def _model(question: Question, tested: list[Term]) -> list[str]:
    responses = question.responses
    model = question.model
    span = _span(responses.span_ms(responses.period))
    outcome = (
        f"to each trial's mean {span}, a window fixed in advance"
        if responses.window_is_fixed
        else f"at each time {span}"
    )
    sample = f"{len(responses.trials):,} trials of {len(model.observers):,} observers"
    sentences = [
        f"The formula {question.settings.formula.strip()} was fitted by weighted least squares {outcome} ({sample}), "
        "with factors sum-coded and numbers centred.",
        "Each trial had the weight 1 / (n + m), where n is its observer's number of trials and m is the median of n.",
    ]
    with_means: dict[str, list[str]] = {}
    for term in tested:
        if within := question.model.of_term(term.name).within:
            with_means.setdefault(joined([f"each {each.name}" for each in within]), []).append(term.name)
    sentences += [
        f"The model for {joined(names)} also had a mean for {groups}." for groups, names in with_means.items()
    ]
    clusters = joined([f"{each.plural} (n = {len(each):,})" for each in model.random])
    sentences.append(
        f"Standard errors were cluster-robust by {clusters}, with Satterthwaite's degrees of freedom "
        "(CR2; Bell and McCaffrey, 2002)."
    )
    if len(model.random) == 2:
        sentences.append(
            "The two variances were added, less the smallest of them and the variance clustered by their intersection "
            "(Cameron et al., 2011); the degrees of freedom were Satterthwaite's for that sum, and at least the "
            "smaller factor's."
        )
    return sentences


def _inference(question: Question, tested: list[Term]) -> list[str]:
    draws = f"{question.settings.permutations:,}"
    ways: dict[str, dict[str, None]] = {}
    for term in tested:
        for test in term.tests:
            ways.setdefault(test.method, {})[test.over] = None
    plain = [term.name for term in tested if term.tests[0].method == "t test"]
    sentences = (
        [f"For {joined(plain)}, the p-value and the interval are those of that two-sided t test."] if plain else []
    )
    if len(plain) < len(tested):
        over = ["all times"] * (not question.responses.window_is_fixed)
        over += ["all pairwise contrasts of its levels"] * any(term.pairs for term in tested)
        sources = []
        if "bootstrap" in ways:
            groups = " and, in turn, of ".join(ways["bootstrap"])
            sources.append(
                f"{draws} draws of a wild cluster bootstrap, which gave random signs to the null scores of whole "
                f"{groups} (Kline and Santos, 2012)"
            )
        if "rotation" in ways:
            groups = " and, in turn, of ".join(ways["rotation"])
            sources.append(
                f"{draws} random rotations of the null scores of {groups}, too few for signs (Langsrud, 2005)"
            )
        sentences.append(
            f"{'Each other' if plain else 'A'} term's statistic was its smallest two-sided p-value over {joined(over)} "
            f"(Westfall and Young, 1993), and was compared with that in {joined(sources)}."
        )
        if len(question.model.random) == 2:
            sentences.append("The larger of the two p-values is reported.")
        if not question.responses.window_is_fixed:
            sentences.append(
                f"A window is a run of times with uncorrected p < {SIGNIFICANCE} that holds a time with corrected "
                f"p < {SIGNIFICANCE}, with the first threshold halved until the run's mean passes the corrected "
                "one. A size is the mean in the window with the best time, or with none over all the times."
            )
        sentences.append("Intervals use the corrected threshold, and so allow for that choice.")
    if len(tested) > 1:
        sentences.append("As in an analysis of variance, there was no correction for the number of terms.")
    if any(term.standardised_as == "d_z" for term in tested):
        sentences.append("Bands around the cells' mean traces are 95% within-observer intervals (Morey, 2008).")
    return sentences


def _controls(tested: list[Term]) -> list[str]:
    controls = [control for term in tested for control in term.controls]
    names = list(dict.fromkeys(control.name for control in controls))
    fitted = {control.name for control in controls if control.adjusted_size is not None}
    adjusted = [_ADJUSTED_AS.get(name, name) for name in names if name in fitted and name not in _NOT_ADJUSTED]
    inseparable = list(dict.fromkeys(control.name for control in controls if control.outcome == "inseparable"))
    sentences = [f"The same model was fitted with each of these as its outcome: {named(names)}."]
    if adjusted:
        sentences.append(f"Each size was estimated again with each of these in the model: {'; '.join(adjusted)}.")
    if adjusted and any(":" in term.name for term in tested):
        sentences.append("For an interaction, those were also multiplied by all of its variables but one, in turn.")
    if inseparable:
        sentences.append(f"No size could be estimated apart from {named(inseparable)}.")
    if "previous" in fitted:
        sentences.append("It was also estimated with the previous trial's condition in the model, as a description.")
    bounds = {
        "early": f"the difference in the linear change from {LATENCY_MS} ms before the onset to {LATENCY_MS} ms after",
        "dropped": "the most that losing only the most extreme trials would add (Lee, 2009)",
    }
    for name in filter(fitted.__contains__, bounds):
        sentences.append(f"Where conditions differed in {named([name])} (p < {DIFFERS}), {bounds[name]} was taken off.")
    sentences.append(
        f"An effect was called confounded if it went with a control (p < {SIGNIFICANCE}), allowing for that took over "
        "a quarter of its size or of its t, and what was left was not significant or was under a quarter of the size."
    )
    return sentences


def _span(window: tuple[float, float]) -> str:
    return f"from {window[0]:z,.0f} up to {window[1]:z,.0f} ms"
