"""Everything that the report is made from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from veracity.models.registry import build_model
from veracity.params import PROTOCOLS, Params
from veracity.report.quality import ledger, quality
from veracity.study.study import Study


@dataclass(frozen=True)
class Results:
    params: Params
    study: Study
    cleaned: dict[str, Study]  # by protocol
    made_from: dict[str, Any]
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
        return {protocol: quality(ledger(cleaned)) for protocol, cleaned in self.cleaned.items()}

    def scores(self, protocol: str) -> dict[str, dict[str, Any]]:
        """By model. The paper protocol never goes without the length baseline."""
        scores = {name: results[protocol]["scores"] for name, results in self.models.items()}
        return scores | ({"length_only": self.length_only} if protocol == "paper" else {})

    @property
    def frames(self) -> int:
        return int(self.cleaned["strict"].lengths[0] - self.cleaned["strict"].trials.onset.iloc[0])

    def title(self, model: str) -> str:
        return "Length alone" if model == "length_only" else build_model(model, self.params).title
