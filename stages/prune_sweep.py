"""Make each listed network narrower, by each of its methods."""

from pydantic import RootModel

from stages.common import run_stage, write_result
from stages.paths import RESULTS, output_folder, trials_after
from veracity.evaluation.crossval import CvParams
from veracity.evaluation.sweep import Sweep, sweep
from veracity.params import Params
from veracity.study.store import load_study


def main(params: Params) -> None:
    results: dict[str, dict] = {}
    design = load_study(trials_after("reshape", "strict"), channels=()).design
    for protocol in params.typed("cv", CvParams).scored_protocols(design):
        results[protocol] = {}
        for name, methods in params["prune"]["methods"].items():
            if name in params["models"]:
                study = load_study(trials_after("reshape", protocol))
                label = f"pruning {name}, {protocol}"
                results[protocol][name] = sweep(study, name, protocol, methods, params, progress=label)
    with output_folder(RESULTS / "prune_sweep") as folder:
        write_result(folder / "results.json", RootModel[dict[str, dict[str, dict[str, Sweep]]]](results))


if __name__ == "__main__":
    run_stage(main, "prune_sweep")
