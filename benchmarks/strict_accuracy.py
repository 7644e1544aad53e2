"""The matched filter, `linear` and MiniRocket under `strict`: `python -m benchmarks.strict_accuracy simulated|real`."""

import argparse
import subprocess
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.common import PARAMS, prepared, print_table, procedure, real, simulated
from veracity.evaluation.crossval import Outcome, Procedure, Tested
from veracity.evaluation.permutation import permutation_test
from veracity.evaluation.scores import estimate_accuracy
from veracity.evaluation.statistics import Estimate
from veracity.models.registry import build_model
from veracity.signals.dataset import Dataset
from veracity.study.simulate import Kind
from veracity.study.study import Study

OURS = "matched_filter"
SCALINGS = ("minmax", "observer", "none")
NUISANCES: dict[str, Any] = {"light": 0.04, "habit": 0.04, "unrest": 0.03, "unevenness": 0.35}
SHORT, LONG, SMALL = (20, 20, 60), (11, 19, 720), (8, 6, 600)  # observers, videos, frames
SCENARIOS: list[tuple] = [  # size, what the label belongs to, response, effect in mm
    (SHORT, "stimulus", "dilation", 0),
    (SHORT, "stimulus", "dilation", 0.08),
    (SHORT, "stimulus", "transient", 0.06),
    (SHORT, "stimulus", "tonic", 0.08),
    (SHORT, "stimulus", "oscillation", 0.08),
    (SHORT, "stimulus", "blinks", 0.15),
    (SHORT, "observer", "dilation", 0.12),
    (LONG, "stimulus", "dilation", 0.08),
    (LONG, "stimulus", "wave", 0.12),
    (LONG, "stimulus", "transient", 0.15),
    (SMALL, "trial", "dilation", 0.15),
    (SMALL, "trial", "ramp", 0.3),
    (SMALL, "trial", "wave", 0.2),
]


def contest(study: Study, steps: Procedure, aeon: str | None, **changes: dict) -> dict[str, tuple[Outcome, float]]:
    """Each contender's outcome on the same folds, and its seconds from prepared traces to predictions."""
    datasets = {method: prepared(study, "strict", normalize={"method": method}, **changes) for method in SCALINGS}
    results = {OURS: _ours(OURS, datasets["none"], steps)}
    results |= {f"linear, {method}": _ours("linear", datasets[method], steps) for method in SCALINGS}
    if aeon:
        for method in SCALINGS[:2]:
            results[f"MiniRocket, {method}"] = _minirocket(datasets[method], results[OURS][0], aeon)
    return results


def _ours(name: str, dataset: Dataset, steps: Procedure) -> tuple[Outcome, float]:
    model, start = build_model(name, PARAMS), time.perf_counter()
    return steps.cross_validate(model, model.examples(dataset, "strict"), "strict"), time.perf_counter() - start


def _minirocket(dataset: Dataset, like: Outcome, python: str) -> tuple[Outcome, float]:
    design, splits = dataset.design, [fit.split for fit in like.fits]
    held_out = [np.isin(np.arange(len(design)), split.test) for split in splits]
    with tempfile.TemporaryDirectory() as scratch:
        source, target = Path(scratch, "in.npz"), Path(scratch, "out.npz")
        np.savez(source, traces=dataset.pupil.values.reshape(len(design), -1), labels=design.labels, held_out=held_out)
        subprocess.run([python, Path(__file__).with_name("minirocket.py"), source, target], check=True)
        with np.load(target) as arrays:
            votes, seconds = np.eye(len(design.classes))[arrays["answers"]], float(arrays["seconds"])
    parts = np.split(votes, np.cumsum([len(split.test) for split in splits])[:-1])
    fits = [Tested(split, part, None, np.empty(0, int)) for split, part in zip(splits, parts, strict=True)]
    return replace(like, fits=fits), seconds


def on_simulated(options: argparse.Namespace) -> None:
    rows: list[list] = []
    for number in options.kinds:
        size, level, response, effect = SCENARIOS[number]
        (observers, videos, frames), scores = size, defaultdict(list)
        for seed in range(100 * number, 100 * number + options.studies):
            demo = {"seed": seed, "effect": effect, "observers": observers, "videos": videos, "frames": 2 * frames}
            study = simulated(Kind(level, response, **NUISANCES), **demo)
            if size == SMALL:
                study = replace(study, trials=study.trials.assign(stimulus=""))
            results = contest(study, procedure(1, repeats=1), options.aeon, strict={"frames": frames})
            for name, (outcome, _) in results.items():
                scores[name].append(estimate_accuracy(outcome).value)
        rows.append([f"{observers} × {videos} × {frames}", level, f"{response}, {effect} mm"])
        rows[-1] += [np.mean(values) for values in scores.values()]
    with_effect = [row[3:] for row, number in zip(rows, options.kinds, strict=True) if SCENARIOS[number][-1]]
    if with_effect:
        rows.append(["Mean with an effect", "", "", *np.mean(with_effect, axis=0)])
    cells = [[*row[:3], *(f"{value:.3f}" for value in row[3:])] for row in rows]
    print_table(["Observers × videos × frames", "Label of", "Effect", *scores], cells)


def on_real(options: argparse.Namespace) -> None:
    names, model = ("anger", "smiles", "arithmetic"), build_model(OURS, PARAMS)
    estimates, seconds, tests = defaultdict(list), defaultdict(list), []
    for study in map(real, names):
        for name, (outcome, taken) in contest(study, procedure(1, repeats=options.repeats), options.aeon).items():
            estimates[name].append(estimate_accuracy(outcome))
            seconds[name].append(taken)
        if options.deals:
            examples = model.examples(prepared(study, "strict"), "strict")
            test = permutation_test(procedure(1, repeats=1), model, examples, options.deals)
            tests.append(test | test["real"])
    means = {name: f"{np.mean([each.value for each in row]):.3f}" for name, row in estimates.items()}
    print_table(["Model", *names, "Mean"], [[name, *map(_cell, row), means[name]] for name, row in estimates.items()])
    if tests:
        keys = "accuracy", "dealt_mean", "dealt_95th_percentile", "p_value"
        print_table(["Permutation test", *names], [[key, *(f"{test[key]:.3f}" for test in tests)] for key in keys])
    ratios = {name: np.divide(row, seconds[OURS]) for name, row in seconds.items()}
    times = [[name, *map("{:.2f} s ({:.1f}×)".format, seconds[name], ratios[name])] for name in seconds]
    print_table([f"Time (over {OURS}'s)", *names], times)


def _cell(estimate: Estimate) -> str:
    return "{:.3f} ({:.2f} to {:.2f})".format(estimate.value, *estimate.interval(0, 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("on", choices=["simulated", "real"])
    parser.add_argument("--aeon", metavar="PYTHON", help="an interpreter that has aeon; without it, no MiniRocket")
    parser.add_argument("--studies", type=int, default=10, help="simulated: studies of each kind")
    every = range(len(SCENARIOS))
    parser.add_argument("--kinds", type=int, nargs="+", choices=every, default=every, help="simulated: only these rows")
    parser.add_argument("--repeats", type=int, default=PARAMS["cv"]["repeats"], help="real: of the cross-validation")
    parser.add_argument("--deals", type=int, default=PARAMS["audit"]["deals"], help="real: 0 skips the test")
    options = parser.parse_args()
    with threadpool_limits(1):
        (on_real if options.on == "real" else on_simulated)(options)


if __name__ == "__main__":
    main()
