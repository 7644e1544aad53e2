"""Run one experiment, from the project's root: `python -m replication.run <name>`."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from replication import jiang, rong
from replication.bench import HERE, Bench
from stages.common import Params, output_folder, run_stage, write_json

EXPERIMENTS: dict[str, Callable[[Bench], dict[str, Any]]] = {
    "controls": rong.controls,
    "rong": rong.main_results,
    "shapes": rong.shapes,
    "alphas": rong.alphas,
    "readings": rong.readings,
    "fcnn": jiang.fcnn,
    "deep_paper": jiang.deep_paper,
    "deep_widths": jiang.deep_widths,
    "deep_strict": jiang.deep_strict,
    "deep_strict_narrow": partial(jiang.deep_strict, narrow=True),
}


def main(params: Params) -> None:
    results = EXPERIMENTS[sys.argv[1]](Bench(params))
    with output_folder(HERE / "data" / "results" / sys.argv[1]) as folder:
        write_json(folder / "results.json", results)


if __name__ == "__main__":
    run_stage(main)
