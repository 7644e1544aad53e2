"""Read the workbooks once, so that no experiment depends on the readers' code."""

from stages.paths import DATA, STUDY, output_folder
from veracity.ingest.read import read_study
from veracity.params import Params
from veracity.study.store import save_study


def main(params: Params) -> None:
    with output_folder(STUDY.parent) as folder:
        save_study(read_study(DATA / "anger", params["ingest"]["rate"]), folder / STUDY.name)
