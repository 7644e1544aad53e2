"""Repair the traces: whole for `paper`, and cut to one length first for `strict`."""

from stages.common import DATA, Params, output_folder, run_stage
from veracity.signals.clean import check_classes_remain, clean
from veracity.signals.cut import StrictParams, frames_to_keep
from veracity.signals.repair import CleanParams
from veracity.study.store import load_study


def main(params: Params) -> None:
    strict, cleaning = params.typed("strict", StrictParams), params.typed("clean", CleanParams)
    study = load_study(DATA / "ingest")
    with output_folder(DATA / "clean") as folder:
        for protocol, frames in {"strict": frames_to_keep(study.trials, strict), "paper": None}.items():
            cleaned = clean(study.trials, study.rate, cleaning, frames)
            check_classes_remain(cleaned)
            cleaned.to_parquet(folder / f"{protocol}.parquet")


if __name__ == "__main__":
    run_stage(main)
