"""The chance that `find_effect` finds a given effect: its own test, on new studies made from a pilot's noise."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np

from veracity.errors import VeracityError
from veracity.parallel import RunParams, run_all
from veracity.params import Params
from veracity.simulation.simulate import DILATION_RISE, rise
from veracity.stats.contrasts import Outcomes
from veracity.stats.design_matrix import Predictor
from veracity.stats.model import Model
from veracity.stats.new_studies import Noise, resized
from veracity.stats.question import Question
from veracity.stats.responses import Responses
from veracity.stats.thresholding import TermTest
from veracity.stats.variation import Sizes, Variation
from veracity.study.study import Study
from veracity.text import listed

SMALLEST, LARGEST = 4, 2000  # of either of a study's sizes
RANGE = 0.9  # how often the range should hold the true power
STUDIES = 200  # simulated for each size
_FEWEST_STUDIES = 30  # for a term with many contrasts
_DRAWS = 399  # of each one's bootstrap, at most
_ALIKE = 0.97  # the correlation above which a time adds too little to the one before it to be simulated
_MOST_TRIES = 3  # further sizes that are simulated in the search for the one that is needed


@dataclass(frozen=True)
class Forecast:
    """The chance of finding the effect, and the range that the pilot's own size leaves for it."""

    power: float
    low: float
    high: float


@dataclass(frozen=True)
class Row:
    """For one number of observers."""

    forecasts: list[Forecast | None]  # for each second size; None where such a study cannot test the term
    needed: int | None  # the least second size with the power that was asked for; None if not even LARGEST has it


@dataclass(frozen=True)
class Plan:
    """An effect of one term, to be found in studies like a pilot.

    >>> plan = Plan.of(vr.simulate(), effect=0.15)
    >>> plan.size_names, plan.forecast((20, 40)).power > 0.95
    (('observers', 'stimuli'), True)
    """

    question: Question  # the pilot's, with its observers as the first random factor
    term: str
    effect: np.ndarray  # its size at each time that is simulated
    variation: Variation
    studies: int

    @classmethod
    def of(
        cls,
        pilot: Study,
        params: Mapping[str, Any] | None = None,
        *,
        effect: float,
        term: str | None = None,
        window_ms: tuple[float, float] | None = None,
        studies: int = STUDIES,
    ) -> "Plan":
        """Measure a pilot's noise, for a question as `find_effect` would ask it.

        Parameters
        ----------
        pilot : Study
        params : mapping, optional
            As for `find_effect`.
        effect : float
            The size of the term's first contrast. It rises within a second of time zero, and lasts.
        term : str, optional
            By default the formula's first.
        window_ms : (float, float), optional
            The effect is there from the one time to the other instead, at its full size.
        studies : int
            How many to simulate for each size. A term with several contrasts gets fewer.

        Returns
        -------
        Plan
        """
        question = Question.of(pilot, Params.of(params))
        random = sorted(question.model.random, key=lambda each: each.name != "observer")
        question = replace(question, model=replace(question.model, random=random))
        term = _find_term(question, term)
        test = question.test(term)
        if 0 not in test.contrasts:
            counts = " and ".join(f"{len(each):,} {each.plural}" for each in random)
            raise VeracityError(f"{pilot.name} is too small to be a pilot: {term} cannot be tested in its {counts}")
        values, shape = _as_tested(question.responses, window_ms)
        times = _distinct_times(test.outcomes, shape)
        variation = Variation.of(question.model, test.contrasts[0], values[:, times], _counts(question))
        if not variation.parts(variation.counts).sum(axis=0).all():
            raise VeracityError(f"{pilot.name} cannot be a pilot: its trials do not differ, so it shows no noise")
        studies = max(studies // len(test.contrasts), min(studies, _FEWEST_STUDIES))
        return cls(question, term, effect * shape[times], variation, studies)

    @property
    def size_names(self) -> tuple[str, str]:
        """What a study's two sizes count."""
        first, *second = (each.plural for each in self.question.model.random)
        return first, second[0] if second else "trials each"

    def forecast(self, sizes: tuple[int, int]) -> Forecast | None:
        """For a study of these `sizes`; None if it is too small for the term to be tested."""
        return self._forecast(sizes, self._least_multiples(sizes))

    def table(self, firsts: Sequence[int], seconds: Sequence[int], power: float, run: RunParams) -> list[Row]:
        """A row for each of the `firsts`, with a forecast for each of the `seconds` and the one that gives `power`."""
        return run_all(partial(self._row, seconds, power), firsts, run.on_cores, "Simulating")

    def _row(self, seconds: Sequence[int], power: float, first: int) -> Row:
        simulated = {second: self._least_multiples((first, second)) for second in seconds}
        forecasts = [self._forecast((first, second), simulated[second]) for second in seconds]
        for _ in range(_MOST_TRIES):
            guess = self._needed(first, power, simulated) or LARGEST
            if any(abs(np.log(guess / second)) < np.log(1.2) for second in simulated):
                break
            simulated[guess] = self._least_multiples((first, guess))
        return Row(forecasts, self._needed(first, power, simulated))

    def _needed(self, first: int, power: float, simulated: Mapping[int, np.ndarray | None]) -> int | None:
        """The least even size with that `power`, between the sizes that were simulated or beyond them."""
        tested = {second: each for second, each in sorted(simulated.items()) if each is not None}
        if not tested:
            return None
        # What a study must have of signal to noise changes with its size far less than what it has.
        musts = [np.quantile(each, power) * self._clarity((first, second)) for second, each in tested.items()]
        for second in range(SMALLEST, LARGEST + 1, 2):
            must = np.interp(np.log(second), np.log(list(tested)), musts)
            if self._clarity((first, second)) >= must and (second >= min(tested) or self._new_design((first, second))):
                return second
        return None

    def _forecast(self, sizes: Sizes, multiples: np.ndarray | None) -> Forecast | None:
        """Noise that is truly twice as large as the pilot's is as good as an effect half the size."""
        if multiples is None:
            return None
        clarities = np.abs(self.effect) / np.sqrt(self.variation.parts(sizes).sum(axis=0))
        totals = self.variation.plausible_totals(sizes, int(clarities.argmax()))
        plausible = (np.abs(self.effect) / np.sqrt(totals)).max(axis=1) / clarities.max()
        low, high = np.quantile(plausible, [(1 - RANGE) / 2, (1 + RANGE) / 2])
        return Forecast(*(float(np.mean(multiples <= each)) for each in (1, low, high)))

    def _clarity(self, sizes: Sizes) -> float:
        """The effect over its standard error, at the time when that is largest."""
        return float(np.max(np.abs(self.effect) / np.sqrt(self.variation.parts(sizes).sum(axis=0))))

    def _new_design(self, sizes: tuple[int, int]) -> tuple[Model, TermTest] | None:
        """With its test, which has no traces of its own yet; None if it is too small for one."""
        pilot = self.question
        try:
            model = resized(pilot.model, sizes, np.random.default_rng([pilot.seed, *b"design"]))
            test = replace(pilot, model=model).test(self.term)
        except VeracityError:
            return None
        return (model, test) if 0 in test.contrasts else None

    def _least_multiples(self, sizes: tuple[int, int]) -> np.ndarray | None:
        """For each new study, how many times the effect its test needs: it is found where that is 1 or less."""
        if not (design := self._new_design(sizes)):
            return None
        model, test = design
        pilot = self.question
        noise = Noise.of(pilot.model, self.variation, model, test.model, self.variation.parts(sizes))
        pattern = _pattern(model.matrix.terms[self.term])
        planted = np.outer(pattern, self.effect)
        true_sizes = test.model.estimators.T @ test.model.space.weighted(planted)
        points = len(self.effect)
        responses = replace(pilot.responses, edges=np.arange(points + 1), period=slice(0, points))
        multiples = []
        for study in range(self.studies):
            traces = planted + noise.draw([pilot.seed, study, *b"power"])
            new = replace(test, responses=replace(responses, traces=traces), draws=min(test.draws, _DRAWS), seed=study)
            multiples += _least_multiple(new, true_sizes)
        return np.array(multiples)


def _least_multiple(test: TermTest, true_sizes: np.ndarray) -> list[float]:
    """The multiple of the effect at which the test first finds it, with its true sign and at a time when it is there.

    A planted effect moves the estimates and not their errors. The study with the opposite noise is as likely and has
    the same errors, so it is judged too.
    """
    least = np.full(2, np.inf)
    for comparison, estimate in test.estimates.items():
        true = true_sizes[comparison]
        is_there = np.abs(true) > 1e-9 * np.abs(true_sizes).max()
        luck = (estimate.size - true) * np.sign(true)
        lacking = estimate.half_width(test.alpha) - np.array([luck, -luck])
        least = np.minimum(least, (lacking[:, is_there] / np.abs(true[is_there])).min(axis=1, initial=np.inf))
    return least.tolist()


def _pattern(predictors: Sequence[Predictor]) -> np.ndarray:
    """What an effect of 1 adds to each trial. A factor's first two levels differ by it, and others lie midway."""
    parts = [
        ((each.values == 0) * 0.5 - (each.values == 1) * 0.5) if each.levels else each.values - each.values.mean()
        for each in predictors
    ]
    return reduce(np.multiply, parts)


def _find_term(question: Question, name: str | None) -> str:
    """Whatever the order of its variables."""
    terms = list(question.model.matrix.terms)
    if name is None:
        return terms[0]
    for term in terms:
        if sorted(term.casefold().split(":")) == sorted(part.strip(" `") for part in name.casefold().split(":")):
            return term
    raise VeracityError(f"the formula {question.settings.formula!r} has no term {name!r}. It has {listed(terms, 40)}")


def _counts(question: Question) -> Sizes:
    """Trials that were lost count, since a new study will lose as many."""
    first, *second = map(len, question.model.random)
    if second:
        return first, second[0]
    name = question.model.random[0].name
    lost = question.lost[name].isin(question.responses.trials[name]).sum()
    return first, (len(question.responses.trials) + lost) / first


def _as_tested(responses: Responses, window_ms: tuple[float, float] | None) -> tuple[np.ndarray, np.ndarray]:
    """The pilot's traces and the shape of the effect: at each time that is tested, or their means in a fixed window."""
    period = responses.period
    times = responses.times_ms
    if period.start == period.stop:
        raise VeracityError(f"{responses.study.name} cannot be a pilot: the trials end with their baseline")
    shape = (window_ms[0] <= times) & (times < window_ms[1]) if window_ms else rise(times.clip(0) / 1000, DILATION_RISE)
    if not shape[period].any():
        start, end = responses.span_ms(period)
        what = "the effect's window lies" if window_ms else "an effect with no window starts at time zero, and so lies"
        raise VeracityError(f"{what} outside what is tested, from {start:,.0f} to {end:,.0f} ms")
    if responses.window_is_fixed:
        return responses.mean(period)[:, None], replace(responses, traces=1.0 * shape[None]).mean(period)
    return responses.traces[:, period], 1.0 * shape[period]


def _distinct_times(outcomes: Outcomes, shape: np.ndarray) -> np.ndarray:
    """Enough times to stand for all, since a pupil is slow. They include the one at which the effect is clearest."""
    lengths = np.maximum(np.linalg.norm(outcomes.residuals, axis=0), outcomes.floor)
    correlations = outcomes.residuals.T @ outcomes.residuals / np.outer(lengths, lengths)
    clearest = int(np.argmax(shape / lengths))
    times = [clearest]
    for onwards in (range(clearest - 1, -1, -1), range(clearest + 1, len(shape))):
        last = clearest
        for time in onwards:
            if correlations[last, time] < _ALIKE:
                times.append(time)
                last = time
    return np.sort(times)
