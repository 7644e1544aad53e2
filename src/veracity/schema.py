"""Which sections params.yaml may have, and the check of all their values."""

from collections.abc import Iterable
from difflib import get_close_matches
from pkgutil import resolve_name
from typing import Any

from pydantic import NonNegativeInt

from veracity.errors import VeracityError
from veracity.models import MODELS
from veracity.params import Params

# Beside these, each model names its own sections. Import strings, so that only those checked are loaded.
SECTIONS: dict[str, Any] = {
    "seed": NonNegativeInt,
    "data": "veracity.params:DataParams",
    "models": list[str],
    "classifiers": "veracity.models.registry:Classifiers",
    "demo": "veracity.simulation.simulate:DemoParams",
    "ingest": "veracity.params:IngestParams",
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


def check_sections(params: Params, names: Iterable[str]) -> None:
    for name in names:
        known = SECTIONS if name in SECTIONS else SECTIONS | _models_sections()
        if name not in known:
            guess = "".join(f" Is it {each}?" for each in get_close_matches(name, known, 1))
            raise VeracityError(f"params.yaml: {name} is not a known setting.{guess} They are {', '.join(known)}")
        params.typed(name, resolve_name(known[name]) if isinstance(known[name], str) else known[name])


def _models_sections() -> dict[str, Any]:
    return {name: kind for path in MODELS.values() for name, kind in resolve_name(path).sections().items()}
