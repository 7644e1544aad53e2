"""Time single fits beside their peers, then the commands, then the stages on larger studies. Linux only."""

import argparse
from pathlib import Path

from benchmarks.commands import time_commands, time_scaling
from benchmarks.common import PARAMS, simulated
from benchmarks.fits import time_fits
from veracity.ingest.read import read_study

PARTS = ("fits", "commands", "scaling")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--study", type=Path, help="a study's folder (default: the simulated demo)")
    parser.add_argument("--until", choices=PARTS, default=PARTS[-1], help="the last part to run")
    options = parser.parse_args()
    folder = options.study and options.study.resolve()
    plain_fit = time_fits(read_study(folder, PARAMS["ingest"]["rate"]) if folder else simulated())
    print(f"P is {plain_fit:.2f} s.\n")
    if options.until != "fits":
        time_commands(folder, plain_fit)
    if options.until == "scaling":
        time_scaling()


if __name__ == "__main__":
    main()
