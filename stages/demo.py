"""Simulate the demo study."""

from stages.common import run_stage
from stages.paths import DATA, output_folder
from veracity.params import Params
from veracity.simulation.demo import write_workbooks
from veracity.simulation.simulate import DemoParams, simulate


def main(params: Params) -> None:
    with output_folder(DATA / "demo") as folder:
        write_workbooks(simulate(params.typed("demo", DemoParams)), folder)


if __name__ == "__main__":
    run_stage(main, "demo")
