"""Fit one model to the whole study under `strict`, and save it."""

from stages.common import run_stage
from stages.paths import DATA, output_folder, trials_after
from veracity.evaluation.splitters import TooFewGroups
from veracity.params import Params
from veracity.saved.file import FILE, NOT_SAVED
from veracity.saved.fit import fit_whole_study
from veracity.study.store import load_study


def main(params: Params) -> None:
    with output_folder(DATA / "model") as folder:
        try:
            fit_whole_study(load_study(trials_after("clean", "strict")), params).save(folder / FILE)
        except TooFewGroups as reason:
            # A model with no held-out score is not kept, but the paper protocol can still be reported.
            (folder / NOT_SAVED).write_bytes(f"No model is saved: {reason}\n".encode())
            print(f"No model is saved: {reason}")


if __name__ == "__main__":
    run_stage(main, "save_model")
