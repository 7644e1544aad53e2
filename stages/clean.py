"""Repair the traces: whole for `paper`, and cut to one length first for `strict`."""

from stages.common import prepared_protocols, run_stage
from stages.paths import DATA, STUDY, output_folder
from veracity.params import Params
from veracity.signals.losses import check_classes_remain
from veracity.signals.prepare import Preprocessing
from veracity.study.store import load_study, save_samples, save_study


def main(params: Params) -> None:
    study = load_study(STUDY)
    preprocessing = Preprocessing.of(params)
    with output_folder(DATA / "clean") as folder:
        for protocol in prepared_protocols(params):
            cleaned = preprocessing.cleaned(study, protocol)
            check_classes_remain(cleaned)
            save_study(cleaned, folder / f"{protocol}.parquet")
            if protocol == "strict":
                save_samples(cleaned, folder / "samples.parquet")


if __name__ == "__main__":
    run_stage(main, "clean")
