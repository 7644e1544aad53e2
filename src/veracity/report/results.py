"""Everything that the report is made from."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from veracity.describe.fact import Fact
from veracity.params import Params, Protocol
from veracity.report.conditions import Conditions, factors_of
from veracity.report.public import public
from veracity.report.quality import quality
from veracity.report.robustness import Robustness
from veracity.signals.cut import lengths_from_onset
from veracity.signals.prepare import Preprocessing
from veracity.signals.quality import FEWEST_OBSERVERS
from veracity.stats.result import Effect, Variant
from veracity.stats.selection import Selection
from veracity.stats.settings import MAIN, EffectParams
from veracity.study.study import Study

if TYPE_CHECKING:
    from veracity.report.classifiers import Classifiers


@dataclass(frozen=True)
class Results:
    params: Params
    made_from: dict[str, Any]  # hashes of the parameters and the code
    study: Study  # as it was read
    cleaned: dict[Protocol, Study]  # `strict` first
    effects: dict[str, Effect]  # by the question's name, the main one first
    variants: dict[str, list[Variant]]  # by question, if it was answered under other choices
    classifiers: "Classifiers | None"

    @property
    def frames(self) -> int:
        """How many `strict` keeps from each onset."""
        first = self.cleaned["strict"].trials.iloc[0]
        return int(first["frames"] - first["onset"])

    @property
    def lengths_vary(self) -> bool:
        """By more than the frame that a clock's rounding may cost."""
        return bool(np.ptp(lengths_from_onset(self.study)) > 1)

    @cached_property
    def public_effects(self) -> dict[str, Effect]:
        return {question: public(effect) for question, effect in self.effects.items()}

    @property
    def public_facts(self) -> dict[str, Fact]:
        """Their evidence may be a pupil's usual size, which in a study of one or two is nearly one person's."""
        facts = self.cleaned["strict"].facts
        has_enough = self.study.trials["observer"].nunique() >= FEWEST_OBSERVERS
        return {key: fact if has_enough else fact._replace(evidence="") for key, fact in facts.items()}

    @cached_property
    def robustness(self) -> dict[str, dict[str, Robustness]]:
        """By question and term."""
        found: dict[str, dict[str, Robustness]] = {}
        for question, variants in self.variants.items():
            for name, term in self.effects[question].terms.items():
                if its_own := [variant for variant in variants if variant.term == name]:
                    found.setdefault(question, {})[name] = Robustness.of(term, its_own)
        return found

    @cached_property
    def conditions(self) -> Conditions:
        """Those of the main question, or else the classes."""
        return Conditions.of(self.study.trials, factors_of(self.effects[MAIN]) or ["label"])

    @cached_property
    def quality(self) -> dict[Protocol, dict[str, Any]]:
        return {protocol: quality(cleaned, self.conditions) for protocol, cleaned in self.cleaned.items()}

    def as_tested(self) -> tuple[Study, Study]:
        """The main question's trials as read, and as cleaned for it. With a lock, all trials from their onsets."""
        settings = self.params.typed(MAIN, EffectParams)
        if not settings.lock:
            preprocessing = Preprocessing.of(self.params)
            selection = Selection.of(self.study, settings, preprocessing)
            first = self.cleaned["strict"].trials.iloc[0]
            if settings.where or selection.shown != range(-first["onset"], self.frames):
                return selection.study, selection.cleaned(preprocessing)
        return self.study, self.cleaned["strict"]

    def plot_name(self, question: str, term: str, kind: str = MAIN) -> str:
        """In plots/, with no suffix. A term's own name may not suit a file, so it goes by its place in the formula."""
        parts = [kind] if question == MAIN else [f"questions/{question}", *[kind] * (kind != MAIN)]
        place = list(self.effects[question].terms).index(term) + 1
        return ".".join(parts if place == 1 else [*parts, str(place)])

    def private_plot_name(self, question: str, term: str) -> str | None:
        """In data/report, if some of the term's curves may not go into git."""
        if self.effects[question].terms[term].curves == self.public_effects[question].terms[term].curves:
            return None
        return f"whole_{self.plot_name(question, term)}"
