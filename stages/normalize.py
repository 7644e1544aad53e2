"""Scale each eye, and average the two."""

from stages.common import prepared_protocols, run_stage
from stages.paths import DATA, output_folder, trials_after
from veracity.params import Params
from veracity.signals.normalize import NormalizeParams, normalize
from veracity.study.store import load_study, save_study


def main(params: Params) -> None:
    scaling = params.typed("normalize", NormalizeParams)
    with output_folder(DATA / "normalize") as folder:
        for protocol in prepared_protocols(params):
            scaled = normalize(load_study(trials_after("clean", protocol)), protocol, scaling)
            save_study(scaled, folder / f"{protocol}.parquet")


if __name__ == "__main__":
    run_stage(main, "normalize")
