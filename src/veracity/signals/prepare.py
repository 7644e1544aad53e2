"""The stages from `clean` to `reshape` in one object, which a saved model carries."""

from collections.abc import Mapping
from typing import Any, Self

from veracity.errors import VeracityError
from veracity.params import Params, Protocol, Section
from veracity.signals.clean import clean, conform, explain
from veracity.signals.cut import StrictParams, cut
from veracity.signals.normalize import NormalizeParams, normalize, usual_change
from veracity.signals.repair import CleanParams
from veracity.signals.reshape import reshape
from veracity.signals.units import find_units, observer_sizes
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
        if "repaired" not in study.channels:
            return clean(study, protocol, self.strict, self.clean)
        return conform(study, self.strict, self.clean) if protocol == "strict" else study

    def scaled(self, study: Study, protocol: Protocol) -> Study:
        if "pupil" in study.channels:
            return study
        return normalize(self.cleaned(study, protocol), protocol, self.normalize)

    def prepare(self, study: Study, protocol: Protocol) -> Study:
        scaled = self.scaled(study, protocol)
        if not len(scaled):
            length = f"at least {self.strict.frames} frames at {study.rate:g} Hz and "
            needs = f"{length * (protocol == 'strict' and self.strict.frames != 'auto')}a usable eye"
            raise VeracityError(f"{study.name}: no trial has {needs}: {explain(scaled.dropped['reason'])}")
        return reshape(scaled)

    def fixed_for(self, study: Study) -> Self:
        """With all that `strict` would learn from this study written down, so that new recordings are treated alike."""
        strict = self.strict.fixed_for(study)
        cleaning, scaling = self.clean.under("strict"), self.normalize.under("strict")
        if cleaning.units == "auto":
            cleaning = cleaning.model_copy(update={"units": find_units(observer_sizes(cut(study, strict)))})
        if scaling.method == "baseline" and scaling.scale == "auto":
            scaling = scaling.model_copy(update={"scale": usual_change(self.cleaned(study, "strict"))})
        return type(self)(strict=strict, clean=cleaning, normalize=scaling)


def upgrade_format_1(stored: Mapping[str, Any], rate: float) -> dict[str, Any]:
    """The `preprocessing` of a saved model of format 1 in today's keys, with the steps that it never had turned off."""
    old, frame_ms = stored["clean"], 1000 / rate
    cleaning = {
        "baseline_ms": 200,
        "max_ratio": None,
        "max_speed": 0,
        "island_ms": 0,
        # Its gaps were measured without their neighbours, and its padding was rounded to the nearest frame.
        "min_gap_ms": old["min_gap_ms"] + frame_ms,
        "padding_ms": round(old["padding_ms"] * rate / 1000) * frame_ms,
        "trend_passes": 0,
        "max_gap_ms": None,
        "low_pass_order": 1,
        "units": [],
    }
    added = {"strict": {"before": 0}, "clean": cleaning, "normalize": {"scale": 1}}
    return {section: stored[section] | keys for section, keys in added.items()}
