"""The anger study and the pipeline's settings, ready for one experiment after another."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from replication.fetch import STUDY
from stages.common import Params
from stages.fitting import read_procedure
from veracity.evaluation.crossval import Outcome, Procedure
from veracity.evaluation.histories import describe_training
from veracity.evaluation.scores import score
from veracity.models.network import Network
from veracity.models.registry import build_model
from veracity.signals.dataset import PROTOCOLS, Dataset, ProtocolName
from veracity.signals.prepare import Preprocessing
from veracity.study.read import read_study
from veracity.study.study import Study

HERE = Path("replication")


@dataclass
class Bench:
    params: Params

    @cached_property
    def grid(self) -> Params:
        return Params.read(HERE / "params.yaml")

    @cached_property
    def study(self) -> Study:
        return read_study(STUDY, self.params["ingest"]["rate"])

    def dataset(self, protocol: ProtocolName, **changes: dict[str, Any]) -> Dataset:
        return Preprocessing.from_params(self.params, **changes).prepare(self.study, protocol)

    def model(self, name: str, **changes: dict[str, Any]) -> Network:
        model = build_model(name, self.params | {key: self.params[key] | values for key, values in changes.items()})
        assert isinstance(model, Network)
        return model

    def procedure(self, **cv: Any) -> Procedure:
        return read_procedure(Params(self.params | {"cv": self.params["cv"] | cv}))

    def both_protocols(
        self, model: Network, label: str, procedure: Procedure | None = None, **changes: dict[str, Any]
    ) -> dict[ProtocolName, Outcome]:
        return {
            protocol: (procedure or self.procedure()).cross_validate(
                model,
                model.examples(self.dataset(protocol, **changes), protocol),
                protocol,
                f"{label}, {protocol}",
                True,
            )
            for protocol in PROTOCOLS
        }


def summarise(outcomes: dict[ProtocolName, Outcome]) -> dict[str, Any]:
    return {protocol: score(outcome) | describe_training(outcome) for protocol, outcome in outcomes.items()}
