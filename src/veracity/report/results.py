"""Everything that the report is made from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from veracity.models.length_only import LengthOnly
from veracity.models.registry import MODELS
from veracity.report.quality import quality
from veracity.signals.dataset import PROTOCOLS
from veracity.study.study import Study


@dataclass(frozen=True)
class Results:
    params: dict[str, Any]
    study: Study
    cleaned: dict[str, pd.DataFrame]  # by protocol: every trial, with what cleaning did to it
    scaled: pd.DataFrame  # the usable trials under strict
    models: dict[str, dict[str, Any]]  # by model, then protocol: what train_cv wrote
    pruning: dict[str, Any]  # by protocol, model and method
    audit: dict[str, Any]

    @property
    def protocols(self) -> list[str]:
        return [protocol for protocol in PROTOCOLS if protocol in self.params["cv"]["protocols"]]

    @property
    def length_only(self) -> dict[str, Any]:
        return dict(self.audit["controls"]["length_only"])

    @cached_property
    def quality(self) -> dict[str, dict[str, Any]]:
        """By protocol."""
        return {protocol: quality(cleaned) for protocol, cleaned in self.cleaned.items()}

    def scores(self, protocol: str) -> dict[str, dict[str, Any]]:
        """By model. The paper protocol never goes without the length baseline."""
        scores = {name: results[protocol]["scores"] for name, results in self.models.items()}
        return scores | ({"length_only": self.length_only} if protocol == "paper" else {})


def title(model: str) -> str:
    return LengthOnly.title if model == "length_only" else MODELS[model].title
