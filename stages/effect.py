"""Answer each question: whether, when and by how much the pupil goes with each term of its formula."""

from pydantic import RootModel

from stages.common import run_stage, write_result
from stages.paths import RESULTS, STUDY, output_folder
from veracity.params import Params
from veracity.stats.effect import answer_questions
from veracity.stats.result import Effect
from veracity.study.store import load_study


def main(params: Params) -> None:
    answers = answer_questions(load_study(STUDY), params)
    with output_folder(RESULTS / "effect") as folder:
        write_result(folder / "results.json", RootModel[dict[str, Effect]](answers))


if __name__ == "__main__":
    run_stage(main, "effect")
