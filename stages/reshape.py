"""Keep what a model may see, and nothing else."""

import numpy as np

from stages.common import prepared_protocols, run_stage
from stages.paths import DATA, output_folder, trials_after
from veracity.params import Params
from veracity.signals.reshape import CHANNELS, reshape
from veracity.study.store import load_study, save_study


def main(params: Params) -> None:
    with output_folder(DATA / "reshape") as folder:
        for protocol in prepared_protocols(params):
            scaled = load_study(trials_after("normalize", protocol), CHANNELS, np.float32)
            save_study(reshape(scaled), folder / f"{protocol}.parquet")


if __name__ == "__main__":
    run_stage(main, "reshape")
