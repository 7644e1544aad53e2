"""Light reflexes, blinks and drooping lids planted in real traces: what cleaning keeps of each.

The planted shapes are our assumptions. The noise and the slow changes beneath them are real.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import signal

import veracity as vr
from benchmarks.common import print_table, real
from veracity.describe.fact import Fact
from veracity.study.study import Study

RATE = 60
FRAMES = 150
CLEAR_OF_A_BLINK = 6  # frames
_TRIALS = 600
_POWER = {"diameter": 1, "area": 2}
_MEASURES = {"cueing": "area", "memory": "diameter", "shopping": "diameter", "smiles": "diameter"}


def undisturbed(study: Study, measure: str) -> np.ndarray:
    """Stretches of the left eye in which nothing is missing or rejected, as diameters."""
    pieces = [
        trace[start : start + FRAMES]
        for trace in study.traces("left")
        for start in range(0, len(trace) - FRAMES + 1, FRAMES)
    ]
    whole = np.array([piece for piece in pieces if (piece > 0).all()])
    cleaned = vr.clean(as_study(whole, None))
    untouched = cleaned.trials.index[cleaned.trials["left_repaired"] == 0]
    return whole[untouched[:_TRIALS]] ** (1 / _POWER[measure])


def reflexes(rng: np.random.Generator, count: int) -> np.ndarray:
    """The diameter falls by 20% to 55% and stays so, at a peak speed of up to 1.2 times its size a second."""
    depth = rng.uniform(0.2, 0.55, (count, 1))
    start = rng.uniform(0.4, 1.6, (count, 1))
    lag = rng.uniform(0.2, 0.3, (count, 1))
    since = (np.arange(FRAMES) / RATE - start).clip(0) / lag
    return 1 - depth * (1 - (1 + since) * np.exp(-since))


def blinks(rng: np.random.Generator, count: int, droop: bool) -> np.ndarray:
    """The share of the pupil that is seen. After the blink a lid may `droop` for 300 ms, and then shut again."""
    time = np.arange(FRAMES) / RATE
    shuts = rng.uniform(0.3, 1.3, (count, 1))
    opens = shuts + rng.uniform(0.1, 0.3, (count, 1))
    last_opens = opens + 0.45 * droop
    seen = np.maximum((shuts - time) / 0.05, (time - last_opens) / 0.1).clip(0, 1)
    return np.where(droop & (time > opens) & (time < opens + 0.3), 0.25, seen)


def as_study(traces: np.ndarray, measure: str | None) -> Study:
    names = [str(number) for number in range(len(traces))]
    facts = {"pupil.measure": Fact(measure, "stated")} if measure else {}
    facts["pupil.unit"] = Fact("arbitrary", "stated")
    study = Study.of_traces("planted", RATE, pd.DataFrame({"observer": names, "trial": names}), {"left": traces})
    return replace(study, facts=facts)


def faults(truth: np.ndarray, seen: np.ndarray, measure: str | None) -> tuple[float, float]:
    """The shares of trials that are lost or have a clean stretch moved by over 5%, and that keep a dip over 20%."""
    cleaned = vr.clean(as_study(np.where(seen > 0, truth * seen, np.nan), measure))
    kept = cleaned.trials.index
    # Taking the tracker's noise away is no fault.
    smooth = signal.sosfiltfilt(signal.butter(4, 4, fs=RATE, output="sos"), truth[kept], padtype="even", padlen=RATE)
    errors = cleaned.channels["left"].reshape(len(kept), FRAMES) / smooth - 1
    margin = np.ones(2 * CLEAR_OF_A_BLINK + 1)
    near_a_blink = np.array([np.convolve(row < 1, margin, "same") > 0 for row in seen[kept]])
    moved = np.abs(np.where(near_a_blink, 0, errors)).max(axis=1) > 0.05
    dips = np.where(near_a_blink, errors, 0).min(axis=1) < -0.2
    return (moved.sum() + len(truth) - len(kept)) / len(truth), dips.mean()


def rows(name: str) -> list[list[str]]:
    diameters = undisturbed(real(name), _MEASURES[name])
    count = len(diameters)
    table = []
    for measure, power in _POWER.items():
        rng = np.random.default_rng(0)
        steady = diameters**power
        lit = (diameters * reflexes(rng, count)) ** power
        for stated in (None, measure):
            shares = [
                faults(lit, np.ones_like(lit), stated)[0],
                faults(lit, blinks(rng, count, droop=False), stated)[0],
                faults(steady, blinks(rng, count, droop=False), stated)[1],
                faults(steady, blinks(rng, count, droop=True), stated)[1],
            ]
            table.append([f"`{name}`", str(count), measure, "yes" if stated else "no", *(f"{s:.1%}" for s in shares)])
    return table


def main() -> None:
    header = ["Study", "Traces", "Measure", "Stated", "A reflex is moved", "With a blink", "A blink dips", "A lid dips"]
    print_table(header, (row for name in _MEASURES for row in rows(name)))


if __name__ == "__main__":
    main()
