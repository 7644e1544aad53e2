"""Do the classifier's p-value and interval keep their promises? On simulated studies, whose truth is known."""

import argparse
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from benchmarks.common import PARAMS, print_table, simulated
from veracity.evaluation.audit import Audit, audit
from veracity.models.inputs import prepared
from veracity.parallel import RunParams, run_all
from veracity.params import Params
from veracity.simulation.kinds import Kind

_UNEQUAL = Kind("trial", turns=(0, 1, 1, 1, 1))
ROWS: dict[str, tuple[Kind, dict[str, Any]]] = {
    "No effect, with the length leak": (Kind(), {"effect": 0}),
    "No effect, and no leak": (Kind(), {"effect": 0, "length_leak": False}),
    "No effect: each observer's has its own sign": (Kind("trial", own_effect=0.15), {"effect": 0, "observers": 12}),
    "No effect: the same, with labels on stimuli": (Kind(own_effect=0.15), {"effect": 0, "observers": 8, "videos": 60}),
    "No effect: eight actors, one class each": (
        Kind("source", clips=3, source_effect=0.1),
        {"effect": 0, "videos": 24},
    ),
    "0.15 mm": (Kind(), {}),
    "0.15 mm, classes of 20 and 80 in a hundred": (Kind(turns=(0, 1, 1, 1, 1)), {"videos": 40}),
    "No effect: 20 and 80 within each observer": (_UNEQUAL, {"effect": 0, "observers": 10, "videos": 40}),
    "No effect: the same, and each has their own sign": (
        replace(_UNEQUAL, own_effect=0.15),
        {"effect": 0, "observers": 12, "videos": 40},
    ),
    "0.15 mm, 20 and 80 within each observer": (_UNEQUAL, {"observers": 10, "videos": 40}),
}


def judge(params: Params, kind: Kind, demo: dict[str, Any], seed: int) -> Audit:
    study = simulated(kind, seed=seed, **demo)
    return audit(study, prepared(study, "strict", params), None, params)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200)
    parser.add_argument("--deals", type=int, default=99)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--model", default=PARAMS["audit"]["model"])
    options = parser.parse_args()
    params = Params.of({"audit": {"deals": options.deals, "model": options.model}, "cv.repeats": options.repeats})
    rows = []
    for number, (name, (kind, demo)) in enumerate(ROWS.items()):
        seeds = range(number * options.studies, (number + 1) * options.studies)
        audits = run_all(partial(judge, params, kind, demo), seeds, params.typed("run", RunParams), name)
        tests = [each.permutation for each in audits if each.permutation]
        # The truth is what the procedure scores on average over all such studies.
        truth = np.mean([test.real.accuracy for test in tests])
        shares = [
            np.mean([test.p_value < 0.05 for test in tests]),
            np.mean([test.real.interval[0] <= truth <= test.real.interval[1] for test in tests]),
            np.mean([each.leak for each in audits]),
        ]
        rows.append([name, f"{truth:.3f}", *(f"{share:.1%}" for share in shares)])
    print_table(["Simulated design", "Mean accuracy", "p < 0.05", "Interval covers that mean", "`leak` set"], rows)


if __name__ == "__main__":
    main()
