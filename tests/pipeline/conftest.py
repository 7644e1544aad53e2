import contextlib
import io
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from tests.helpers import ROOT, simulated
from veracity.cli.main import main

SMALL = {
    "demo": {"observers": 6, "videos": 8},
    "cv": {"folds": 2, "repeats": 2},
    "lstm": {"epochs": 25, "hidden": 8},
    "bdr": {"alpha": 0.8},
    "fcnn": {"epochs": 10, "hidden": 4},
    "audit": {"deals": 19},
    "effect": {"permutations": 199},
    "robustness": {"vary": {"effect.baseline": ["subtract", "divide"]}},
    "run": {"workers": 1, "scheduler": None},
}
# Names that must stay text, and that must not reach git.
OBSERVERS = ["=1+1", "Quillfeather", "Zanzibarian", "Marrowgate", "Oxbridgeton"]
CLASSES = ["<b>", "=SUM(A1)", "$a|b$"]


class Project:
    """A git repository in a temporary folder, used as from a shell with the environment active."""

    def __init__(self, path):
        self.path = path
        author = {f"GIT_{role}_{part}": "test" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
        self.env = os.environ | author | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        # Each copy of the project runs its own library, as a clone with an environment of its own would.
        self.env["PYTHONPATH"] = os.pathsep.join([str(path / "src"), str(ROOT / "src")])

    def run(self, *command, fails=False):
        text = {"encoding": "utf-8", "errors": "replace"}  # git prints UTF-8, and Python the system's code page
        result = subprocess.run(command, cwd=self.path, env=self.env, capture_output=True, check=False, **text)
        assert bool(result.returncode) == fails, result.stdout + result.stderr
        assert "Traceback" not in result.stderr, result.stderr
        return result

    def stages_run_by(self, *command):
        """Besides `plan`, which always runs."""
        return set(re.findall(r"Running stage '(.+)'", self.run(*command).stdout)) - {"plan"}

    def veracity(self, *arguments):
        """What the command prints, to either stream. It runs in this process, which is quicker."""
        printed = io.TextIOWrapper(io.BytesIO(), "utf-8", newline="\n", write_through=True)
        with (
            contextlib.chdir(self.path),
            contextlib.redirect_stdout(printed),
            contextlib.redirect_stderr(printed),
            pytest.MonkeyPatch.context() as patch,
        ):
            for name in self.env.keys() - os.environ.keys():
                patch.setenv(name, self.env[name])
            main(list(map(str, arguments)))
        return printed.buffer.getvalue().decode()

    def compare(self, *revisions):
        """The changes by their metric, and the warnings."""
        warnings, bracket, rest = self.veracity("compare", "--json", *revisions).rpartition("[\n  {")
        return {change["metric"]: change for change in json.loads(bracket + rest)}, warnings

    def plan(self, fails=False):
        return self.run(sys.executable, "-m", "stages", "plan", fails=fails)

    def changed_files(self):
        return self.run("git", "status", "--porcelain").stdout

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(text, encoding="utf-8")

    def append(self, name, text):
        with (self.path / name).open("a", encoding="utf-8") as file:
            file.write(text)

    def set(self, **changes):
        params = yaml.safe_load(self.read("params.yaml"))
        params |= {key: params[key] | value if isinstance(value, dict) else value for key, value in changes.items()}
        (self.path / "params.yaml").write_text(yaml.safe_dump(params, sort_keys=False))

    def shrink(self, **changes):
        self.set(**SMALL)
        self.set(**changes)

    def commit(self):
        self.run("git", "add", "--all")
        self.run("git", "commit", "--quiet", "--message", "Test")

    def read(self, name):
        return (self.path / name).read_text(encoding="utf-8")

    def contents(self, *folders):
        files = (path for folder in folders for path in (self.path / folder).rglob("*") if path.is_file())
        return {path.relative_to(self.path).as_posix(): path.read_bytes() for path in files}


@pytest.fixture(scope="session")
def project_at():
    return Project


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A clone of the working tree, uncommitted changes included, after a small `dvc repro`."""
    project = Project(tmp_path_factory.mktemp("clone"))
    listed = Project(ROOT).run("git", "ls-files", "--cached", "--others", "--exclude-standard").stdout.splitlines()
    for name in listed:
        if (ROOT / name).is_file() and not name.startswith(("tests/", "docs/", "benchmarks/", "metrics/", "plots/")):
            (project.path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(ROOT / name, project.path / name)
    (project.path / "dvc.lock").unlink()
    project.run("git", "init", "--quiet")
    project.shrink()
    project.run("dvc", "repro")
    project.commit()
    return project


@pytest.fixture
def project(finished, tmp_path):
    """A copy of `finished`, for one test to change."""
    return Project(shutil.copytree(finished.path, tmp_path / "project"))


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """A researcher's own table, simulated, with its study.yaml beside it."""
    folder = tmp_path_factory.mktemp("elsewhere") / "my study"
    folder.mkdir()
    made = simulated(observers=5, videos=9)
    trials = made.trials.assign(left=made.traces("left"), right=made.traces("right"))
    samples = pd.concat(
        pd.DataFrame({"t": np.arange(len(trial.left)) / 60, "l": trial.left, "r": trial.right}).assign(
            who=OBSERVERS[int(trial.observer[1:]) - 1], clip=f"*{trial.stimulus}*", kind=CLASSES[clip % 3]
        )
        for trial, clip in zip(trials.itertuples(), trials.stimulus.factorize()[0], strict=True)
    )
    samples.to_csv(folder / "samples.csv", index=False, float_format="%.5f")
    names = {"observer": "who", "trial": "clip", "stimulus": "clip", "label": "kind"}
    columns = names | {"time": "t", "left": "l", "right": "r"}
    settings = {"layout": "table", "files": "*.csv", "time_unit": "s", "columns": columns}
    (folder / "study.yaml").write_text(yaml.safe_dump(settings))
    return folder


@pytest.fixture(scope="session")
def analysed(study, tmp_path_factory):
    """A project made by `veracity init --study`, with its results committed."""
    project = Project(tmp_path_factory.mktemp("analysis"))
    project.veracity("init", ".", "--study", study)
    project.shrink()
    project.first_stages = project.stages_run_by("dvc", "repro")
    project.commit()
    return project


@pytest.fixture
def analysis(analysed, tmp_path):
    """A copy of `analysed`, for one test to change."""
    return Project(shutil.copytree(analysed.path, tmp_path / "analysis"))
