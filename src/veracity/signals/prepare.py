"""The stages from `clean` to `reshape` in one object, which a saved model carries."""

from typing import Self

from pydantic import Field

from veracity.describe.units import MICROMETRES
from veracity.errors import VeracityError
from veracity.params import Params, Protocol
from veracity.signals.clean import Cleaner
from veracity.signals.conform import conform
from veracity.signals.losses import explain
from veracity.signals.normalize import NormalizeParams, normalize, usual_change
from veracity.signals.reshape import reshape
from veracity.signals.settings import Cleaning, Record
from veracity.signals.units import UNIT
from veracity.study.study import Study

_SECTIONS = ("strict", "clean", "exclude", "normalize")


class Preprocessing(Cleaning):
    """A step that a study has been through already, as its channels show, is not repeated."""

    normalize: NormalizeParams
    # The dotted keys that the caller chose, where the others are only defaults. None is all of them.
    given: frozenset[str] | None = Field(default=None, exclude=True)

    @classmethod
    def of(cls, params: Params) -> Self:
        sections = {name: params.typed(name, cls.model_fields[name].annotation) for name in _SECTIONS}
        return cls(**sections, given=params.given)

    def cleaned(self, study: Study, protocol: Protocol) -> Study:
        """The usable trials, repaired. Under `strict` they are cut first, and the rules of `exclude` apply."""
        if is_cleaned(study):
            return conform(study, protocol, self, self._is_given)
        return Cleaner(study).cleaned(self, protocol)

    def cleaned_uncut(self, study: Study) -> Study:
        """As under `strict`, but with each trial as long as it is given."""
        if is_cleaned(study):
            return conform(study, "uncut", self, self._is_given)
        return Cleaner(study).cleaned_uncut(self)

    def scaled(self, study: Study, protocol: Protocol) -> Study:
        if "pupil" in study.channels:
            return study
        return normalize(self.cleaned(study, protocol), protocol, self.normalize)

    def prepare(self, study: Study, protocol: Protocol) -> Study:
        """Cleaned, scaled, and with only what a model may see."""
        scaled = self.scaled(study, protocol)
        if not len(scaled):
            needs = "a usable eye"
            if protocol == "strict" and self.strict.frames != "auto":
                needs = f"at least {self.strict.frames} frames at {study.rate:g} Hz and {needs}"
            raise VeracityError(f"{study.name}: no trial has {needs}: {explain(scaled.dropped['reason'])}")
        return reshape(scaled)

    def as_used_for(self, cleaned: Study) -> Self:
        """With the settings that this study was really cleaned with, which may be another call's."""
        done = Record.of(cleaned)
        if done is None:
            return self
        return self.model_copy(update={name: getattr(done, name) for name in Cleaning.model_fields})

    def fixed_for(self, study: Study) -> Self:
        """With all that `strict` would learn from this study written down, so that new recordings are treated alike."""
        cleaned = self.cleaned(study, "strict")
        used = self.as_used_for(cleaned)
        cleaning = used.clean.under("strict")
        if cleaning.units == "auto":
            unit = cleaned.fact(UNIT)
            cleaning = cleaning.model_copy(update={"units": unit if unit in MICROMETRES and not study.signed else ()})
        scaling = self.normalize.under("strict")
        if scaling.method == "baseline" and scaling.scale == "auto":
            scaling = scaling.model_copy(update={"scale": usual_change(cleaned)})
        return type(self)(
            strict=used.strict.fixed_for(cleaned), clean=cleaning, exclude=used.exclude, normalize=scaling
        )

    def _is_given(self, key: str) -> bool:
        """Whether the caller chose this key, or any within it."""
        return self.given is None or any(f"{each}.".startswith(f"{key}.") for each in self.given)


def is_cleaned(study: Study) -> bool:
    return "repaired" in study.channels
