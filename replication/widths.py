"""Jiang's Figure 8: the deep LSTM at every width. Each fit is kept as it ends, so a stopped run loses little."""

import hashlib
import json
from pathlib import Path

import pandas as pd

from replication.width_fit import Experiment, Measured, code_hash, fit_widths
from stages.paths import DATA, read_json
from veracity.parallel import RunParams, run_all
from veracity.params import Params

TABLE = Path("widths.csv")
_EXAMPLES = DATA / "width_examples"
_FITS = DATA / "width_fits"


def main(params: Params) -> None:
    asked = params["jiang"]["deep_widths"]
    widths = range(1, params["deep_lstm"]["hidden"] + 1) if asked == "all" else asked
    run = params.typed("run", RunParams)
    rows = []
    for split in range(1, params["jiang"]["width_splits"] + 1):
        experiment = Experiment.from_json((_EXAMPLES / f"{split}.json").read_text("ascii"))
        fits = KeptFits(experiment, _FITS)
        fits.train_missing(list(widths), run)
        rows += [(split, width, *fits.read(width)) for width in sorted(widths, reverse=True)]
    table = pd.DataFrame(rows, columns=["split", "units", *Measured._fields])
    table.to_csv(TABLE, index=False, float_format="%.7g", lineterminator="\n")


class KeptFits:
    """A file a width, in a folder that is named by a hash of all that the fits depend on: none can be stale."""

    def __init__(self, experiment: Experiment, root: Path) -> None:
        self.experiment = experiment
        key = code_hash(experiment.device) + experiment.as_json()
        self.folder = root / hashlib.sha256(key.encode()).hexdigest()[:16]

    def train_missing(self, widths: list[int], run: RunParams) -> None:
        missing = [width for width in sorted(widths, key=spread_evenly) if not self._path(width).exists()]
        on_a_gpu = self.experiment.device != "cpu"
        stacks = [missing] if on_a_gpu and missing else [[width] for width in missing]
        results = run_all(self._train, stacks, run, "deep_lstm, widths")
        for stack, measured in zip(stacks, results, strict=True):
            self._keep(stack, measured)  # a cluster's workers kept theirs on their own disks

    def read(self, width: int) -> Measured:
        return Measured(*read_json(self._path(width)))

    def _train(self, widths: list[int]) -> list[Measured]:
        measured = fit_widths(self.experiment, widths)
        self._keep(widths, measured)
        return measured

    def _keep(self, widths: list[int], measured: list[Measured]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        for width, point in zip(widths, measured, strict=True):
            draft = self._path(width).with_suffix(".unfinished")
            draft.write_text(json.dumps(point), "ascii")
            draft.replace(self._path(width))

    def _path(self, width: int) -> Path:
        return self.folder / f"{width}.json"


def spread_evenly(width: int) -> str:
    """A sort key, the binary digits backwards: 64, 32, 16, 48, 8, 40, ... Any first few cover the whole range."""
    return f"{width:011b}"[::-1]
