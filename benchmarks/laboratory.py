"""A laboratory's study from `veracity init --study` to the report, then each function of the library on it."""

import argparse
import io
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import veracity as vr
from benchmarks.commands import scratch_project
from benchmarks.common import print_table
from benchmarks.ingest import SAMPLES, TRIALS, write_study
from veracity.saved.fit import fit_whole_study
from veracity.study.study import Study


def time_laboratory(observers: list[int], plain_fit: float) -> None:
    """Times are in units of `plain_fit` seconds."""
    with tempfile.TemporaryDirectory() as scratch:
        rows, library = [], {"The demo": _time_library(vr.simulate, Path(scratch, "model"))}
    for count in observers:
        with tempfile.TemporaryDirectory() as scratch:
            write_study(Path(scratch), "P*.csv", count)
            size = f"{count} observers, {count * TRIALS * SAMPLES / 1e6:.0f} million rows"
            for models, changes in {"The default": {}, "`[]`": {"models": []}}.items():
                with scratch_project(Path(scratch)) as project:
                    project.change(changes)
                    steps = [project.set_up, project.run("dvc repro ingest"), project.run("dvc repro")]
                seconds, peaks = zip(*steps, strict=True)
                rows.append([size, models, f"{sum(seconds) / plain_fit:.1f}", f"{peaks[1]:.0f}", f"{max(peaks):.0f}"])
            if count == observers[0]:
                library[size] = _time_library(lambda: vr.read_study(scratch), Path(scratch, "model"))
    print_table(["Simulated study", "`models`", "Time in P", "Peak MB in `ingest`", "In any stage"], rows)
    calls = library["The demo"]
    cells = [[f"`{call}`", *(f"{times[call] / plain_fit:.3f}" for times in library.values())] for call in calls]
    print_table(["Time in P", *library], cells)


def _time_library(make: Callable[[], Study], file: Path) -> dict[str, float]:
    """The second of two calls, so that no import is counted."""
    study, once = make(), {"cv.repeats": 1}
    model, effect = fit_whole_study(study, once), vr.find_effect(study)
    calls = {
        "simulate, read_study": make,
        "samples": study.samples,
        "clean": lambda: vr.clean(study),
        "find_effect": lambda: vr.find_effect(study),
        "plot": lambda: effect.plot().savefig(io.BytesIO()),
        "StrictFolds(10, 10).split": lambda: list(vr.StrictFolds(10, 10).split(study)),
        "cross_validate": lambda: vr.cross_validate(study).auc,
        'cross_validate(study, "linear")': lambda: vr.cross_validate(study, "linear").auc,
        "fit_whole_study": lambda: fit_whole_study(study).save(file),
        "load_model": lambda: vr.load_model(file),
        "predict": lambda: model.predict(study),
    }
    times = {}
    for name, call in calls.items():
        call()
        start = time.perf_counter()
        call()
        times[name] = time.perf_counter() - start
    return times


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--observers", type=int, nargs="+", default=[40, 400])
    parser.add_argument(
        "--P", type=float, default=1, help="P in seconds, from benchmarks.speed (default: give seconds)"
    )
    options = parser.parse_args()
    time_laboratory(options.observers, options.P)
