"""Do the p-value and the strict interval keep their promises? On simulated studies, whose truth is known."""

import argparse
from functools import partial
from typing import Any

import numpy as np

from benchmarks.common import PARAMS, prepared, print_table, procedure, simulated
from veracity.evaluation.audit import length_leaks
from veracity.evaluation.permutation import permutation_test
from veracity.evaluation.scores import headline
from veracity.models.length_only import LengthOnly
from veracity.models.registry import build_model
from veracity.parallel import run_all


def judge(demo: dict[str, Any], repeats: int, deals: int, name: str = "linear") -> dict[str, Any]:
    """One study's strict score, p-value and leak, as the pipeline finds them."""
    study, model, cv = simulated(**demo), build_model(name, PARAMS), procedure(workers=1, repeats=repeats)
    examples = model.examples(prepared(study, "strict"), "strict")
    lengths = LengthOnly().examples(prepared(study, "paper"), "paper")
    return headline(cv.cross_validate(model, examples, "strict")) | {
        "p_value": permutation_test(cv.repeated(PARAMS["audit"]["repeats"]), model, examples, deals)["p_value"],
        "leak": length_leaks(headline(cv.cross_validate(LengthOnly(), lengths, "paper"))),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200)
    parser.add_argument("--deals", type=int, default=199)
    parser.add_argument("--model", default=PARAMS["audit"]["model"])
    options = parser.parse_args()
    work = partial(judge, repeats=PARAMS["cv"]["repeats"], deals=options.deals, name=options.model)
    rows = []
    for number, (effect, leak) in enumerate([(0, True), (0, False), (PARAMS["demo"]["effect"], True)]):
        seeds = range(number * options.studies, (number + 1) * options.studies)
        studies = run_all(
            work, [{"seed": seed, "effect": effect, "length_leak": leak} for seed in seeds], procedure().run, "studies"
        )
        # With an effect, the truth is what the procedure scores on average over all such studies.
        truth = np.mean([study["accuracy"] for study in studies]) if effect else 0.5
        shares = [
            np.mean([study["p_value"] < 0.05 for study in studies]),
            np.mean([study["interval"][0] <= truth <= study["interval"][1] for study in studies]),
            np.mean([study["leak"] for study in studies]),
        ]
        rows.append([f"{effect:g} mm", "yes" if leak else "no", f"{truth:.3f}", *(f"{share:.1%}" for share in shares)])
    print_table(
        ["Simulated effect", "Length leak", "True accuracy", "p < 0.05", "Interval covers it", "`leak` set"], rows
    )


if __name__ == "__main__":
    main()
