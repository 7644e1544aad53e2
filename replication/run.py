"""Run one stage as the plan says: `python -m replication.run <name>`."""

import os
import sys
from pkgutil import resolve_name
from typing import Any

from pydantic import RootModel

from stages.common import run_stage, write_result
from stages.paths import PLAN, RESULTS, output_folder, read_json
from veracity.params import Params


def main(params: Params) -> None:
    """An experiment returns its results. The other stages write their own files."""
    results = resolve_name(read_json(PLAN / f"{sys.argv[1]}.json")["call"])(params)
    if results is not None:
        with output_folder(RESULTS / sys.argv[1]) as folder:
            write_result(folder / "results.json", RootModel[dict[str, Any]](results))


if __name__ == "__main__":
    os.chdir("replication")  # which is laid out as the project is, so the stages' paths hold
    run_stage(main, sys.argv[1])
