"""Which sections params.yaml may have, and the check of all their values."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from pydantic import Field, NonNegativeInt

from veracity.errors import VeracityError
from veracity.validation import Section, parse


class DataParams(Section):
    dir: Path
    study: Path | None


class IngestParams(Section):
    rate: float = Field(ge=1, le=2000)


# A section's type lives beside the code that reads it, and is registered here by name, as a model is in MODELS. Only
# the sections that are checked are loaded. Beside these, each model names its own.
SECTIONS: dict[str, Any] = {
    "seed": NonNegativeInt,
    "data": DataParams,
    "models": list[str],
    "classifiers": "veracity.models.registry:Classifiers",
    "demo": "veracity.simulation.simulate:DemoParams",
    "ingest": IngestParams,
    "strict": "veracity.signals.cut:StrictParams",
    "clean": "veracity.signals.repair:CleanParams",
    "exclude": "veracity.signals.exclude:ExcludeParams",
    "normalize": "veracity.signals.normalize:NormalizeParams",
    "effect": "veracity.stats.settings:EffectParams",
    "questions": "veracity.stats.settings:Questions",
    "robustness": "veracity.stats.settings:RobustnessParams",
    "cv": "veracity.evaluation.crossval:CvParams",
    "prune": "veracity.nn.pruning.curves:PruneParams",
    "audit": "veracity.evaluation.audit:AuditParams",
    "save": "veracity.saved.fit:SaveParams",
    "run": "veracity.parallel:RunParams",
}
_MODELS = "veracity.models:MODELS"


def check_sections(params: Mapping[str, Any], names: Iterable[str]) -> None:
    """Refuse an unknown section among `names`, and an unknown key or a wrong value in any of them."""
    for name in names:
        known = SECTIONS if name in SECTIONS else SECTIONS | _models_sections()
        if name not in known:
            guess = "".join(f" Is it {each}?" for each in get_close_matches(name, known, 1))
            raise VeracityError(f"params.yaml: {name} is not a known setting.{guess} They are {', '.join(known)}")
        kind = resolve_name(known[name]) if isinstance(known[name], str) else known[name]
        parse(kind, params[name], "params.yaml", name)


def _models_sections() -> dict[str, Any]:
    sections: dict[str, Any] = {}
    for path in resolve_name(_MODELS).values():
        sections |= resolve_name(path).sections()
    return sections
