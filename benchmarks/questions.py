"""How long a question takes: `python -m benchmarks.questions --P 2.7`.

`--export FILE` writes `flash-lag` for `benchmarks/peer_time_series_test.py`.
"""

import argparse
import resource
import time

import numpy as np
import pandas as pd

import veracity as vr
from benchmarks.common import print_table, real, with_variables
from veracity.params import Params
from veracity.stats.responses import measure


def crossed_study(observers=40, stimuli=200, frames=240):
    """Simulated, with everything that a control needs."""
    rng = np.random.default_rng(0)
    observer, stimulus = np.indices((observers, stimuli)).reshape(2, -1)
    order = rng.permuted(stimulus.reshape(observers, -1), axis=1).ravel()
    trials = pd.DataFrame({"observer": observer, "stimulus": stimulus, "trial": order, "block": order // 50}).astype(
        str
    )
    load, rt = (observer + stimulus) % 2, rng.normal(size=len(trials))
    trials = trials.assign(order=order, onset=30, rt=rt, load=load, group=np.where(observer % 4 < 2, "a", "b"))
    pupil, x, y = rng.normal(0, 0.01, (3, len(trials), frames)).cumsum(axis=2)
    pupil += 4 + 0.05 * np.outer(load + rt, np.arange(frames) > 60)
    return vr.Study.of_traces("crossed", 60, trials, {"left": pupil, "x": x, "y": y})


def seconds(work, *arguments):
    turns = []
    for _ in range(2):
        start = time.perf_counter()
        work(*arguments)
        turns.append(time.perf_counter() - start)
    return min(turns)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--P", type=float, required=True, help="seconds; see docs/performance.md")
    parser.add_argument("--export")
    options = parser.parse_args()
    flash_lag, of_flash_lag = with_variables("flash-lag"), Params.of({"effect.formula": "field * lag_ms"})
    if options.export:
        responses = measure(flash_lag, of_flash_lag)
        columns = {name: responses.trials[name].to_list() for name in ("observer", "field", "lag_ms")}
        np.savez(options.export, traces=responses.traces[:, responses.period], **columns)
    jobs = {
        "40 observers × 200 stimuli, four terms": (
            vr.find_effect,
            crossed_study(),
            {"effect.formula": "load * group + rt"},
        ),
        "`flash-lag`, three terms": (vr.find_effect, flash_lag, of_flash_lag),
        "The 24 default variants on `cueing`": (vr.check_robustness, real("cueing")),
    }
    rows = []
    for name, job in jobs.items():
        taken = seconds(*job)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        rows.append([name, f"{taken:.2f}", f"{taken / options.P:.2f}", f"{peak:.0f}"])
    print_table(["From the trials as read, with controls", "Seconds", "P", "Peak MB so far"], rows)


if __name__ == "__main__":
    main()
