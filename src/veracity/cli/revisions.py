"""Read a run's parameters and metrics from a commit, an experiment or the workspace."""

import json
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from veracity.errors import VeracityError
from veracity.report.compare import FORMAT, Run
from veracity.signals.dataset import PROTOCOLS

WORKSPACE = "workspace"


def read_run(revision: str) -> Run:
    root = _project_root()
    commit = None if revision == WORKSPACE else _resolve(revision)

    def read(path: str, decode: Callable[[bytes], Any] = json.loads) -> Any:
        if commit:
            content = _git("-C", str(root), "show", f"{commit}:./{path}")
        else:
            content = (root / path).read_bytes() if (root / path).is_file() else None
        if content is None:
            raise VeracityError(f"{revision} has no {path}: run `dvc repro` there, and commit what it writes")
        try:
            return decode(content)
        except (ValueError, yaml.YAMLError) as error:
            raise VeracityError(f"{path} in {revision} cannot be read: {error}") from None

    try:
        return _assemble(read)
    except (KeyError, TypeError, AttributeError) as error:
        raise VeracityError(f"the metrics in {revision} are not as the pipeline writes them: {error!r}") from None


def _assemble(read: Callable[..., Any]) -> Run:
    summary, data, audit = (read(f"metrics/{name}.json") for name in ("summary", "data", "audit"))
    if data["format"] > FORMAT:
        raise VeracityError(f"metrics/data.json has format {data['format']}, which needs a newer pupil-veracity")
    accuracies = {
        f"{protocol}.{model}": read(f"metrics/{model}.json")[protocol] | {"accuracy": accuracy}
        for protocol in PROTOCOLS
        for model, accuracy in summary.get(protocol, {}).items()
    }
    others = {"data": summary["data"], "audit.leak": audit["leak"], "audit.p_value": audit["p_value"]}
    params = _flatten(read("params.yaml", yaml.safe_load))
    return Run(params, data["trials_hash"], data["simulated"], accuracies, others, _not_run(params, read))


def _not_run(params: dict[str, Any], read: Callable[..., Any]) -> tuple[str, ...]:
    """The parameters that were edited after the metrics were made."""
    stages = read("dvc.lock", yaml.safe_load)["stages"]
    used: dict[str, Any] = {}
    for stage in stages.values():
        used |= _flatten(stage.get("params", {}).get("params.yaml", {}))
    return tuple(key for key, value in used.items() if params.get(key) != value)


def _flatten(tree: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        flat |= _flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat


def _project_root() -> Path:
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / "params.yaml").is_file():
            return folder
    raise VeracityError("there is no params.yaml here or above: run this inside the project")


def _resolve(revision: str) -> str:
    if commit := _git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"):
        return commit.decode().strip()
    # DVC keeps experiments as refs/exps/<ab>/<rest of the parent commit>/<name>.
    refs = (_git("for-each-ref", "--format=%(objectname) %(refname)", "refs/exps/*/*/*") or b"").decode().splitlines()
    commits = {ref.split()[0] for ref in refs if ref.endswith(f"/{revision}")}
    if len(commits) > 1:
        raise VeracityError(f"several experiments are called {revision}; name one of {', '.join(sorted(commits))}")
    if not commits:
        raise VeracityError(f"{revision} is no commit, branch, tag or experiment of this repository")
    return commits.pop()


def _git(*arguments: str) -> bytes | None:
    result = subprocess.run(["git", *arguments], capture_output=True, check=False)
    return None if result.returncode else result.stdout
