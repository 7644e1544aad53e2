"""The stages from `clean` to `reshape` in one object, which a saved model carries."""

from typing import Self

from veracity.errors import VeracityError
from veracity.params import Params, Protocol, Section
from veracity.signals.clean import clean
from veracity.signals.cut import StrictParams, frames_to_keep
from veracity.signals.normalize import NormalizeParams, normalize
from veracity.signals.repair import CleanParams
from veracity.signals.reshape import reshape
from veracity.study.study import Study


class Preprocessing(Section):
    """A step that a study has been through already, as its channels show, is not repeated."""

    strict: StrictParams
    clean: CleanParams
    normalize: NormalizeParams

    @classmethod
    def of(cls, params: Params) -> Self:
        return cls(**{name: params.typed(name, field.annotation) for name, field in cls.model_fields.items()})

    def cleaned(self, study: Study, protocol: Protocol) -> Study:
        return study if "repaired" in study.channels else clean(study, protocol, self.strict, self.clean)

    def scaled(self, study: Study, protocol: Protocol) -> Study:
        if "pupil" in study.channels:
            return study
        return normalize(self.cleaned(study, protocol), protocol, self.normalize)

    def prepare(self, study: Study, protocol: Protocol) -> Study:
        scaled = self.scaled(study, protocol)
        if not len(scaled):
            frames = frames_to_keep(study, self.strict) if protocol == "strict" and len(study) else None
            length = f"at least {frames} frames at {study.rate:g} Hz and " if frames else ""
            raise VeracityError(f"{study.name}: no trial has {length}a usable eye")
        return reshape(scaled)

    def fixed_for(self, study: Study) -> Self:
        """With all that `strict` would learn from this study written down, so that new recordings are treated alike."""
        return self.model_copy(update={"strict": StrictParams(frames=frames_to_keep(study, self.strict))})
