"""The commands that users wait for, each timed as a whole process in a scratch project."""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from benchmarks.common import PARAMS, SIZES, print_table
from veracity.params import Params

_STAGES = [
    *("plan", "ingest", "effect", "robustness", "clean", "normalize", "reshape"),
    *(f"train_cv {model}" for model in PARAMS["models"]),
    *("prune_sweep", "audit", "save_model", "report"),
]
# A child's peak memory starts at its parent's, so a small process stands between.
_WATCH = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1], shell=True, check=True, stdout=sys.stderr); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


class Project:
    def __init__(self, scratch: Path, study: Path | None) -> None:
        self.folder = scratch / "project"
        self.folder.mkdir()
        author = {f"GIT_{role}_{part}": "benchmark" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.environment = os.environ | author | {"PATH": path, "XDG_CACHE_HOME": str(scratch / "cache")}
        self.set_up = self.run("veracity init ." + (f" --study {shlex.quote(str(study))}" if study else ""))

    def set(self, **changes: Any) -> None:
        """params.yaml becomes the defaults with `changes`."""
        (self.folder / "params.yaml").write_text(yaml.safe_dump(dict(PARAMS.changed(changes))))

    def change(self, changes: dict[str, Any]) -> None:
        """params.yaml keeps its other values."""
        params = Params.read(self.folder / "params.yaml").changed(changes)
        (self.folder / "params.yaml").write_text(yaml.safe_dump(dict(params), sort_keys=False))

    def run(self, command: str) -> tuple[float, float]:
        """Seconds, and the megabytes of the largest process."""
        start = time.perf_counter()
        watch = [sys.executable, "-S", "-c", _WATCH, command]
        result = subprocess.run(
            watch, cwd=self.folder, env=self.environment, capture_output=True, text=True, check=False
        )
        if result.returncode:
            raise SystemExit(f"{command} failed:\n{result.stderr}")
        return time.perf_counter() - start, int(result.stdout) / 1024


@contextmanager
def scratch_project(study: Path | None = None) -> Iterator[Project]:
    with tempfile.TemporaryDirectory() as scratch:
        yield Project(Path(scratch), study)


def time_commands(folder: Path | None, plain_fit: float) -> None:
    data = {"dir": str(folder)} if folder else {}
    with scratch_project() as project:
        project.set(data=data)
        times = {"`dvc repro`, cold, compiling included": project.run("dvc repro")}
        project.run("git add -A && git commit -m run")
        for command in (
            "dvc repro",
            "dvc exp run --temp -S bdr.alpha=0.7",
            "dvc exp run -S bdr.alpha=0.9",
            "dvc exp run -S bdr.alpha=0.8",
            "veracity compare",
            f"veracity inspect '{folder or 'data/demo'}'",
            f"veracity predict data/model '{folder or 'data/demo'}'",
        ):
            times[f"`{command.split(chr(39))[0].strip()}`"] = project.run(command)
        times |= {f"Stage `{stage.replace(' ', '@')}`": project.run(f"python -m stages {stage}") for stage in _STAGES}
        project.set(data=data, cv={"protocols": ["paper"]})
        project.run("python -m stages plan")
        times["Stage `train_cv@lstm`, the 100 `paper` fits"] = project.run("python -m stages train_cv lstm")
    _print_times(times, plain_fit)


def time_questions(folder: Path, plain_fit: float) -> None:
    """In a project made by `veracity init --study`: what it costs to ask again."""
    with scratch_project(folder) as project:
        times = {"`dvc repro`, cold": project.run("dvc repro")}
        project.run("git add -A && git commit -m run")
        times["Stage `robustness`, the default variants"] = project.run("python -m stages robustness")
        for change in ("effect.baseline=divide", "effect.window_ms=[500,900]", "+questions.raw.baseline=none"):
            times[f"`dvc exp run -S {change}`"] = project.run(f"dvc exp run -S '{change}'")
            project.run("git restore . && git clean -fd metrics plots")
    _print_times(times, plain_fit)


def _print_times(times: dict[str, tuple[float, float]], plain_fit: float) -> None:
    rows = ([name, f"{seconds / plain_fit:.1f}", f"{peak:.0f}"] for name, (seconds, peak) in times.items())
    print_table(["Command", "Time in P", "Peak MB"], rows)


def time_scaling() -> None:
    """At one repeat, which is all that the audit and the sweep run anyway."""
    stages, times = ["plan", "demo", *_STAGES[1:]], {}
    with scratch_project() as project:
        for size, demo in [("compile", {"observers": 3}), *SIZES.items()]:
            project.set(demo=demo, cv={"repeats": 1})
            times[size] = [project.run(f"python -m stages {stage}") for stage in stages]
    rows = [
        [f"`{stage.replace(' ', '@')}`"]
        + [f"{times[size][n][0] / times['Demo'][n][0]:.1f}, {times[size][n][1]:.0f} MB" for size in SIZES]
        for n, stage in enumerate(stages)
    ]
    print_table(["Stage: relative time, peak memory", *SIZES], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["defaults", "questions"], help="every default model, or a changed question")
    parser.add_argument("study", type=Path, help="a study's folder")
    parser.add_argument(
        "--P", type=float, default=1, help="P in seconds, from benchmarks.speed (default: give seconds)"
    )
    options = parser.parse_args()
    timer = time_commands if options.part == "defaults" else time_questions
    timer(options.study.resolve(), options.P)
