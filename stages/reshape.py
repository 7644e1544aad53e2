"""Turn the tables of trials into the arrays that the models read."""

import pandas as pd

from stages.common import DATA, Params, output_folder, run_stage
from veracity.signals.dataset import PROTOCOLS
from veracity.signals.reshape import ReshapeParams, reshape
from veracity.study.store import load_features


def main(params: Params) -> None:
    shape = params.typed("reshape", ReshapeParams)
    with output_folder(DATA / "reshape") as folder:
        for protocol in PROTOCOLS:
            trials = pd.read_parquet(DATA / "normalize" / f"{protocol}.parquet")
            features = load_features(DATA / "ingest") if protocol == "paper" else None
            reshape(trials, shape, features).save(folder / f"{protocol}.npz")


if __name__ == "__main__":
    run_stage(main)
