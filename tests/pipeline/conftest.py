import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.helpers import ROOT

SMALL = {
    "data": {"dir": "data/demo"},
    "demo": {"observers": 6, "videos": 8},
    "cv": {"folds": 2, "repeats": 2},
    "lstm": {"epochs": 25, "hidden": 8},
    "bdr": {"alpha": 0.8},
    "fcnn": {"epochs": 10, "hidden": 4},
    "audit": {"deals": 19},
    "run": {"workers": 1, "scheduler": None},
}


class Project:
    """A git repository in a temporary folder, used as from a shell with the environment active."""

    def __init__(self, path):
        self.path = path
        author = {f"GIT_{role}_{part}": "test" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
        self.env = os.environ | author | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        # Each copy of the project runs its own library, as a clone with an environment of its own would.
        self.env["PYTHONPATH"] = str(path / "src")

    def run(self, *command, fails=False):
        result = subprocess.run(command, cwd=self.path, env=self.env, capture_output=True, text=True, check=False)
        assert bool(result.returncode) == fails, result.stdout + result.stderr
        assert "Traceback" not in result.stderr, result.stderr
        return result

    def stages_run_by(self, *command):
        """Besides `plan`, which always runs."""
        return set(re.findall(r"Running stage '(.+)'", self.run(*command).stdout)) - {"plan"}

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
        if (ROOT / name).is_file():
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
