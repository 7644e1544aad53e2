"""Each term of `load * group + rt`: its false positives, and its power beside lmerTest's maximal model.

`python -m benchmarks.formulas`. The part `lmer` needs `Rscript` with the package lmerTest.
"""

import argparse
import io
import subprocess
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd

import veracity as vr
from benchmarks.common import add_study_options, over_studies, print_table
from benchmarks.noise import REAL, SIMULATED, Planted, lasting
from veracity.params import Params
from veracity.stats.question import Question
from veracity.stats.responses import measure
from veracity.stats.terms import answer

FORMULA = "load * group + rt"
TERMS = ("load", "group", "rt", "load:group")
LARGE = dict.fromkeys(TERMS, 0.3)
MODEST = {"load": 0.06, "group": 0.09, "rt": 0.025, "load:group": 0.09}
STIMULI = 20


class Design(NamedTuple):
    first_group: int  # of 24 observers
    absent: float  # the share of trials
    restless: float  # how many times more the first group's observers differ
    stimuli_in_both_loads: bool


DESIGNS = {
    "Balanced, each stimulus under both loads": Design(12, 0, 1, True),
    "Balanced, each stimulus with one load": Design(12, 0, 1, False),
    "Groups of 6 and 18, the smaller twice as varied, 30% of trials absent": Design(6, 0.3, 2, True),
}


def plant(design, sizes, source, rng):
    """Observers and stimuli each have their own mean, and their own size of every term that varies within them."""
    planted = Planted.of(source, rng, (2 * STIMULI,) * 24)
    trials = planted.trials
    shown = trials.sample(frac=1, random_state=rng).groupby(["observer", "label"]).cumcount().sort_index()
    trials["stimulus"] = shown + (0 if design.stimuli_in_both_loads else STIMULI * planted.first)
    load = planted.first - 0.5
    group = (trials["observer"] < design.first_group).to_numpy() - 0.5
    rt = rng.normal(size=len(trials)) + load
    columns = {"1": 1, "load": load, "group": group, "rt": rt, "load:group": load * group}
    response = sum(sizes[term] * columns[term] for term in TERMS)
    spread = np.where(group > 0, design.restless, 1)
    for term, deviation in {"1": 0.05, "load": 0.04, "rt": 0.02}.items():
        response += spread * planted.by("observer", rng.normal(0, deviation, 24)) * columns[term]
    for term in ("1", "group", "load", "load:group")[: 4 if design.stimuli_in_both_loads else 2]:
        response += planted.by("stimulus", rng.normal(0, 0.03, 2 * STIMULI)) * columns[term]
    planted.add(response, lasting())
    planted.trials = trials.assign(load=trials["label"], group=np.where(group > 0, "x", "y"), rt=rt)
    return planted.study()[rng.random(len(trials)) >= design.absent]


def false_positives(design, sources, draws, seed):
    """Each term in a study of its own, where the others are large."""
    params = Params.of({"effect.formula": FORMULA, "effect.permutations": draws, "seed": seed})
    found = {}
    for term in TERMS:
        study = plant(design, LARGE | {term: 0}, sources[seed % len(sources)], np.random.default_rng(seed))
        found[term] = answer(Question.of(study, params), term).verdict == "effect"
    return found


def told_the_window(design, sizes, folder, seed):
    """Our p-values. Each trial's mean in the window is left in the folder, for lmerTest."""
    sources = (*REAL, SIMULATED)
    study = vr.clean(plant(design, sizes, sources[seed % len(sources)], np.random.default_rng(seed)))
    params = Params.of({"effect.formula": FORMULA, "effect.window_ms": [1000, 2500]})
    responses = measure(study, params)
    table = responses.trials[["observer", "stimulus", "load", "group", "rt"]]
    table.assign(y=responses.mean(responses.period)).to_csv(Path(folder) / f"{seed}.csv", index=False)
    return {name: term.verdict == "effect" for name, term in vr.find_effect(study, params).terms.items()}


def lmer_rates(design, folder):
    by_stimulus = "load * group" if design.stimuli_in_both_loads else "group"
    model = f"y ~ {FORMULA} + (load + rt | observer) + ({by_stimulus} | stimulus)"
    command = ["Rscript", str(Path(__file__).with_name("lmer.R")), model, folder]
    p_values = pd.read_csv(io.BytesIO(subprocess.run(command, capture_output=True, check=True).stdout), names=TERMS)
    return (p_values < 0.05).mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["none", "lmer"], help="none, lmer")
    add_study_options(parser)
    options = parser.parse_args()
    designs = {name: design for name, design in DESIGNS.items() if options.only.lower() in name.lower()}

    def cells(*rates):
        return [" / ".join(f"{each[term]:.1%}" for each in rates) for term in TERMS]

    if "none" in options.parts:
        rows = []
        for name, design in designs.items():
            judges = [partial(false_positives, design, sources, options.draws) for sources in (REAL, [SIMULATED])]
            rows.append([name, *cells(*(over_studies(judge, name, options).mean() for judge in judges))])
        print_table(["No effect of this term: real / simulated trials", *TERMS], rows)
    if "lmer" in options.parts:
        rows = []
        for name, design in designs.items():
            for title, sizes in (("no effect", dict.fromkeys(TERMS, 0)), ("effects", MODEST)):
                with TemporaryDirectory() as folder:
                    ours = over_studies(partial(told_the_window, design, sizes, folder), name + title, options).mean()
                    rows.append([f"{name}: {title}", *cells(ours, lmer_rates(design, folder))])
        print_table(["Ours / lmerTest", *TERMS], rows)


if __name__ == "__main__":
    main()
