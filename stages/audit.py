"""Run the controls and the permutation test."""

from stages.common import prepared_protocols, run_stage, write_result
from stages.paths import RESULTS, STUDY, output_folder, trials_after
from veracity.evaluation.audit import audit
from veracity.params import Params
from veracity.study.store import load_study


def main(params: Params) -> None:
    studies = {protocol: load_study(trials_after("reshape", protocol)) for protocol in prepared_protocols(params)}
    result = audit(load_study(STUDY, channels=()), studies["strict"], studies.get("paper"), params)
    with output_folder(RESULTS / "audit") as folder:
        write_result(folder / "results.json", result)


if __name__ == "__main__":
    run_stage(main, "audit")
