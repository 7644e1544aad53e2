"""How near each cleaning comes to the simulator's truth, what it costs the real studies, and how long it takes."""

import os
import time
from itertools import product

import numpy as np

from benchmarks.common import print_table, real, simulated
from veracity.params import Params
from veracity.signals.clean import Cleaner
from veracity.signals.losses import LONG_GAP, NO_EYE, TOO_SHORT
from veracity.signals.prepare import Preprocessing
from veracity.simulation.simulate import Kind
from veracity.study.study import Study

_STUDIES = 5
_METHODS = ("tukey", "speed")
_REAL = ("anger", "smiles", "arithmetic", "cueing", "sums", "luminance", "memory", "shopping", "faces")
_REASONS = (TOO_SHORT, NO_EYE, LONG_GAP)


def cleaned(study: Study, method: str, **changes: object) -> Study:
    return Preprocessing.of(Params.of({"clean": {"method": method} | changes})).cleaned(study, "strict")


def errors(method: str, blinks: float) -> list[str]:
    deviations, repaired, dropped = [], [], []
    for seed in range(_STUDIES):
        study = cleaned(simulated(Kind(blinks_per_second=blinks), seed=seed, frames=360), method)
        dropped.append(len(study.dropped) / (len(study) + len(study.dropped)))
        # The truth is the two eyes' mean, which one eye alone would miss by its constant difference.
        channels = study[study.trials["left_used"] & study.trials["right_used"]].channels
        misses = ((channels["left"] + channels["right"]) / 2 - channels["truth"]).reshape(-1, study.lengths[0])
        deviations.extend(np.sqrt(np.square(misses).mean(axis=1)))
        repaired.append(channels["repaired"].mean())
    microns = [f"{1000 * error:.0f}" for error in np.quantile(deviations, [0.5, 0.95, 0.99])]
    return [*microns, f"{np.mean(repaired):.1%}", f"{np.mean(dropped):.1%}"]


def losses(name: str) -> list[object]:
    raw = real(name)
    study = cleaned(raw, "speed")
    by_their_limit = cleaned(raw, "speed", max_gap_ms=250)
    counts = [(study.dropped["reason"] == reason).sum() for reason in _REASONS]
    kept = [f"{len(each):,}" for each in (raw, study, by_their_limit)]
    return [f"`{name}`", *kept[:2], *counts, f"{study.channels['repaired'].mean():.1%}", kept[2]]


def seconds(method: str, trials: int) -> str:
    study = of_size(trials)
    start = time.perf_counter()
    cleaned(study, method)
    return f"{time.perf_counter() - start:.2f}"


def seconds_for_variants(trials: int) -> str:
    """The eight ways of cleaning that `robustness.vary` has by default."""
    vary = {key: values for key, values in Params.of()["robustness"]["vary"].items() if key.startswith("clean.")}
    variants = [Preprocessing.of(Params.of(dict(zip(vary, each, strict=True)))) for each in product(*vary.values())]
    cleaner = Cleaner(of_size(trials))
    start = time.perf_counter()
    for variant in variants:
        cleaner.cleaned(variant)
    return f"{time.perf_counter() - start:.2f}"


def of_size(trials: int) -> Study:
    study = simulated(frames=480).crop(0, 240)
    return study[np.arange(trials) % len(study)]


def main() -> None:
    print_table(
        ["Blinks a second", "Method", "Median error, µm", "95th percentile", "99th", "Repaired", "Trials dropped"],
        ([blinks, f"`{method}`", *errors(method, blinks)] for blinks in (0.25, 1) for method in _METHODS),
    )
    if "VERACITY_DATA" in os.environ:
        header = ["Study", "Trials", "Kept", *map(str.capitalize, _REASONS), "Repaired", "Kept at 250 ms"]
        print_table(header, map(losses, _REAL))
    print_table(
        ["Trials of 240 frames, two eyes", *(f"`{method}`, s" for method in _METHODS), "Eight variants, s"],
        (
            [f"{trials:,}", *(seconds(method, trials) for method in _METHODS), seconds_for_variants(trials)]
            for trials in (8_000, 80_000)
        ),
    )


if __name__ == "__main__":
    main()
