"""Simulate the demo study."""

from stages.common import DATA, Params, output_folder, run_stage
from veracity.study.demo import write_workbooks
from veracity.study.simulate import DemoParams, simulate


def main(params: Params) -> None:
    study = simulate(params.typed("demo", DemoParams))
    with output_folder(DATA / "demo") as folder:
        write_workbooks(study, folder)


if __name__ == "__main__":
    run_stage(main)
