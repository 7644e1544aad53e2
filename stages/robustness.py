"""Answer each question again under every combination of the choices in `robustness.vary`."""

from pydantic import RootModel

from stages.common import run_stage, write_result
from stages.paths import RESULTS, STUDY, output_folder, read_json
from veracity.params import Params
from veracity.stats.result import Effect, Variant
from veracity.stats.robustness import vary_questions
from veracity.study.store import load_study


def main(params: Params) -> None:
    answers = {name: Effect(**each) for name, each in read_json(RESULTS / "effect" / "results.json").items()}
    variants = vary_questions(load_study(STUDY), params, answers, progress="robustness")
    with output_folder(RESULTS / "robustness") as folder:
        write_result(folder / "results.json", RootModel[dict[str, list[Variant]]](variants))


if __name__ == "__main__":
    run_stage(main, "robustness")
