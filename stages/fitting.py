"""What the stages that fit models read."""

from pydantic import NonNegativeInt

from stages.common import DATA, Params
from veracity.evaluation.crossval import CvParams, Procedure
from veracity.parallel import RunParams
from veracity.signals.dataset import Dataset, ProtocolName


def read_procedure(params: Params) -> Procedure:
    return Procedure(params.typed("seed", NonNegativeInt), params.typed("cv", CvParams), params.typed("run", RunParams))


def read_dataset(protocol: ProtocolName) -> Dataset:
    return Dataset.load(DATA / "reshape" / f"{protocol}.npz")
