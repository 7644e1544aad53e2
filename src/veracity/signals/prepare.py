"""The stages from `clean` to `reshape` in one call, for whatever runs outside the pipeline."""

from collections.abc import Mapping
from typing import Any, Self

from veracity.errors import VeracityError
from veracity.params import Section, parse
from veracity.signals.clean import clean, usable
from veracity.signals.cut import StrictParams, frames_to_keep
from veracity.signals.dataset import Dataset, ProtocolName
from veracity.signals.normalize import NormalizeParams, normalize
from veracity.signals.repair import CleanParams
from veracity.signals.reshape import ReshapeParams, reshape
from veracity.study.study import Study


class Preprocessing(Section):
    strict: StrictParams
    clean: CleanParams
    normalize: NormalizeParams
    reshape: ReshapeParams

    @classmethod
    def from_params(cls, params: Mapping[str, Any], **changes: dict[str, Any]) -> Self:
        """From the sections of params.yaml, with `changes` to some of their values."""
        return parse(cls, {name: params[name] | changes.get(name, {}) for name in cls.model_fields}, "params.yaml")

    def prepare(self, study: Study, protocol: ProtocolName) -> Dataset:
        frames = frames_to_keep(study.trials, self.strict) if protocol == "strict" else None
        trials = usable(clean(study.trials, study.rate, self.clean, frames))
        if trials.empty:
            length = f"at least {frames} frames at {study.rate:g} Hz and " if frames else ""
            raise VeracityError(f"{study.name}: no trial has {length}a usable eye")
        features = study.features if protocol == "paper" else None
        return reshape(normalize(trials, study.rate, self.normalize), self.reshape, features)
