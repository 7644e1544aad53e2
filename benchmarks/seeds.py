"""Does `veracity compare` call a change of seed noise, and one epoch of training worse?"""

import argparse
import json
from collections import Counter
from pathlib import Path

from benchmarks.commands import scratch_project
from benchmarks.common import PARAMS, print_table

_SCORES = ("strict.", "paper.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--study", type=Path, help="a study's folder (default: the simulated demo)")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--repeats", type=int, default=PARAMS["cv"]["repeats"])
    options = parser.parse_args()
    # Pruning and the permutation test get no verdict, so they are kept short.
    base = {"prune": {"methods": {}}, "audit": {"deals": 1}, "cv": {"repeats": options.repeats}}
    base["data"] = {"dir": str(options.study.resolve())} if options.study else {}
    with scratch_project() as project:

        def verdicts(**changes: object) -> dict[str, str]:
            project.set(**base | changes)
            project.run("dvc repro && veracity compare --json > data/verdicts.json")
            found = json.loads((project.folder / "data/verdicts.json").read_text())
            return {change["metric"]: change["verdict"] for change in found if change["metric"].startswith(_SCORES)}

        project.set(**base)
        project.run("dvc repro && git add -A && git commit -m run")
        counts = Counter(verdict for seed in range(1, options.seeds + 1) for verdict in verdicts(seed=seed).values())
        print_table(["Verdict on another seed", "Metrics"], counts.items())
        print_table(["Metric", "Verdict on `lstm.epochs=1`"], verdicts(lstm={"epochs": 1}).items())


if __name__ == "__main__":
    main()
