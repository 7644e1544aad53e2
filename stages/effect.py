"""Test whether, when and by how much the classes' pupils differ."""

from stages.common import run_stage, write_result
from stages.paths import RESULTS, output_folder, trials_after
from veracity.evaluation.effect.verdict import find_effect
from veracity.params import Params
from veracity.study.store import load_study


def main(params: Params) -> None:
    effect = find_effect(load_study(trials_after("clean", "strict")), params)
    with output_folder(RESULTS / "effect") as folder:
        write_result(folder / "results.json", effect)


if __name__ == "__main__":
    run_stage(main, "effect")
