"""Whether a term goes with something other than the response, and what its size is when that is allowed for."""

from dataclasses import replace

import numpy as np

from veracity.stats import confounds
from veracity.stats.attrition import loss_difference, trimming_shift
from veracity.stats.confounds import Confound
from veracity.stats.contrasts import Contrast, Estimate
from veracity.stats.level import DIFFERS, SIGNIFICANCE
from veracity.stats.question import Question
from veracity.stats.result import Control, Outcome
from veracity.stats.thresholding import TermTest

MATTERS = 0.25  # of an effect
_CONSTANT = 1e-4  # a t below which a measure differs by rounding alone
CAUSES = ("explains", "inseparable")


def check_controls(question: Question, term: str, test: TermTest) -> list[Control]:
    """Every control of a term's main contrast, in the window of its size.

    An effect is confounded if a control goes with the term, allowing for it takes over a quarter of the size or of t,
    and what is left is not significant or is under a quarter of the size.

    Parameters
    ----------
    question : Question
    term : str
    test : TermTest
        The term's.

    Returns
    -------
    list of Control
    """
    responses = question.responses
    checker = _Checker(test)
    comparison = test.model.comparisons[test.main.comparison]
    adjustable = confounds.adjustable(question, test.main.points)
    controls = [checker.adjusted(confounds.crossed(each, comparison)) for each in adjustable]
    early = responses.early_change()
    # Only what was recorded before the onset can show that a difference in the baseline is steady, and not fading.
    may_fade = early is None and responses.settings.baseline in ("subtract", "divide")
    for confound in confounds.described(question):
        if confound.name == "baseline" and may_fade:
            controls.append(checker.adjusted(confound))
        else:
            controls.append(checker.control(confound.name, checker.difference(confound)))
    without_carry_over = checker.contrast
    if (previous := confounds.previous_trial(question, term)) and (separate := checker.apart_from(previous)):
        controls.append(checker.carry_over(previous, separate))
        without_carry_over = separate
    looks_before_onset = not responses.settings.lock and responses.frames(responses.period).start < 0
    if early is not None and not looks_before_onset:
        difference = without_carry_over.of_values(early)
        controls.append(checker.bounded("early", difference, abs(float(difference.size[0]))))
    controls.append(_dropped(question, term, checker))
    return controls


class _Checker:
    def __init__(self, test: TermTest) -> None:
        self.test = test
        self.contrast = test.contrasts[test.main.comparison]
        self.scores = test.responses.mean(test.main.points)
        self.estimate = self.contrast.of_values(self.scores)

    def difference(self, confound: Confound) -> Estimate:
        """The same fit with the confound as its outcome."""
        return self.contrast.of_values(confound.measures)

    def adjusted(self, confound: Confound) -> Control:
        """The same fit with the confound as more terms."""
        difference = self.difference(confound)
        contrast = self.contrast.adjusted_for(confound.measures)
        if contrast is None or not contrast.can_be_tested:
            control = self.control(confound.name, difference)
            vetoes = self.test.stretches and control.p_value < SIGNIFICANCE
            return control.model_copy(update={"outcome": "inseparable"}) if vetoes else control
        return self.control(confound.name, difference, contrast.of_values(self.scores))

    def bounded(self, name: str, difference: Estimate, most: float) -> Control:
        """What no term can allow for. If it is shown to differ, the `most` that it could add is taken off the size."""
        if difference.p_values[0] >= DIFFERS:
            return self.control(name, difference)
        size = self.estimate.size
        return self.control(name, difference, replace(self.estimate, size=size - np.sign(size) * most))

    def apart_from(self, confound: Confound) -> Contrast | None:
        """None if allowing for it takes half of the contrast's information, as the previous trial does in blocks."""
        contrast = self.contrast.adjusted_for(confound.measures)
        if contrast is None or not contrast.can_be_tested:
            return None
        is_separate = contrast.estimator @ contrast.estimator < 2 * self.contrast.estimator @ self.contrast.estimator
        return contrast if is_separate else None

    def carry_over(self, confound: Confound, contrast: Contrast) -> Control:
        """A condition that does nothing carries nothing over, so this can change a size but cannot make an effect."""
        adjusted = contrast.of_values(self.scores)
        control = self.control(confound.name, self.difference(confound), adjusted, vetoes=False)
        # In any shuffled list a condition follows itself a little less often than it follows another.
        matters = abs(adjusted.size[0] - self.estimate.size[0]) > MATTERS * abs(self.estimate.size[0])
        return control if matters else control.model_copy(update={"outcome": "same"})

    def control(
        self, name: str, difference: Estimate, adjusted: Estimate | None = None, *, vetoes: bool = True
    ) -> Control:
        p_value = min(float(difference.p_values.min()) * len(difference.size), 1)
        outcome: Outcome = "differs" if p_value < DIFFERS else "same"
        if self.test.stretches and adjusted is not None and vetoes:
            if p_value < SIGNIFICANCE and self._is_explained(adjusted):
                outcome = "explains"
            elif p_value < DIFFERS:
                outcome = "harmless"
        is_one_measure = len(difference.size) == 1 and abs(difference.t[0]) > _CONSTANT
        return Control(
            name=name,
            p_value=max(p_value, 1e-12),  # smaller ones, of a difference with no error, are rounding
            outcome=outcome,
            difference=difference.size[0] if is_one_measure else None,
            difference_interval=difference.interval() if is_one_measure else None,
            adjusted_size=None if adjusted is None else adjusted.size[0],
            adjusted_interval=None if adjusted is None else adjusted.interval(self.test.alpha),
        )

    def _is_explained(self, adjusted: Estimate) -> bool:
        of_size = adjusted.size[0] / self.estimate.size[0]
        of_t = adjusted.t[0] / self.estimate.t[0]
        # A control is measured with error, so a strong one leaves a little, and that may be significant.
        holds = of_size > MATTERS and adjusted.p_values[0] < self.test.alpha
        return bool(min(of_size, of_t) < 1 - MATTERS and not holds)


def _dropped(question: Question, term: str, checker: _Checker) -> Control:
    """A slope's loss is only described: the cut and the lock take a range of its variable, which biases nothing."""
    difference = loss_difference(question, term, checker.test.main.comparison)
    if not all(predictor.levels for predictor in question.model.matrix.terms[term]):
        return checker.control("dropped", difference)
    space = checker.contrast.space
    residuals = space.residuals(space.weighted(checker.scores[:, None]))[:, 0] / space.roots
    return checker.bounded("dropped", difference, residuals.std() * trimming_shift(difference.size[0]))
