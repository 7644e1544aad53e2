"""Scale the usable trials and average their eyes."""

import pandas as pd

from stages.common import DATA, Params, output_folder, run_stage
from veracity.signals.clean import usable
from veracity.signals.dataset import PROTOCOLS
from veracity.signals.normalize import NormalizeParams, normalize


def main(params: Params) -> None:
    scaling, rate = params.typed("normalize", NormalizeParams), params.typed("ingest.rate", float)
    with output_folder(DATA / "normalize") as folder:
        for protocol in PROTOCOLS:
            trials = usable(pd.read_parquet(DATA / "clean" / f"{protocol}.parquet"))
            normalize(trials, rate, scaling).to_parquet(folder / f"{protocol}.parquet", index=True)


if __name__ == "__main__":
    run_stage(main)
