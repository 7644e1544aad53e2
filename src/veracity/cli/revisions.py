"""Read a run's parameters and metrics from a commit, an experiment or the workspace."""

import io
import json
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from veracity.cli.staleness import why_stale
from veracity.errors import VeracityError
from veracity.evaluation.compare import FORMAT, Run
from veracity.params import PROTOCOLS, Params
from veracity.provenance import flatten_params, installed_code

WORKSPACE = "workspace"
_READ = ("params.yaml", "dvc.lock", "metrics", "plots", "stages", "src/veracity", "*.py")


def read_run(revision: str) -> Run:
    root = _project_root()
    files = _workspace_files(root) if revision == WORKSPACE else _committed_files(root, _resolve(revision))
    try:
        return _assemble(files, revision)
    except (KeyError, TypeError, AttributeError) as error:
        raise VeracityError(f"the metrics in {revision} are not as the pipeline writes them: {error!r}") from None


def _assemble(files: Mapping[str, bytes], revision: str) -> Run:
    def read(path: str) -> Any:
        if path not in files:
            raise VeracityError(f"{revision} has no {path}: run `dvc repro` there, and commit what it writes")
        if not path.endswith(".json"):
            return Params.load(files[path], f"{path} in {revision}")
        try:
            return json.loads(files[path])
        except ValueError as error:
            raise VeracityError(f"{path} in {revision} cannot be read: {error}") from None

    summary, data, audit = (read(f"metrics/{name}.json") for name in ("summary", "data", "audit"))
    if data["format"] > FORMAT:
        raise VeracityError(f"metrics/data.json has format {data['format']}, which needs a newer pupil-veracity")
    accuracies = {
        f"{protocol}.{model}": read(f"metrics/{model}.json")[protocol] | {"accuracy": accuracy}
        for protocol in PROTOCOLS
        for model, accuracy in summary.get(protocol, {}).items()
    }
    effect = read("metrics/effect.json") if "metrics/effect.json" in files else {}  # format 1 has none
    others = {f"effect.{key}": effect[key] for key in ("verdict", "p_value", "size", "confounds") if effect}
    others |= {"data": summary["data"], "audit.leak": audit["leak"], "audit.p_value": audit["p_value"]}
    params = read("params.yaml")
    if revision == WORKSPACE and "made_from" in data and "src/veracity/__init__.py" not in files:
        files = {**files, **installed_code()}
    stale = why_stale(files, params, read("dvc.lock")["stages"], data.get("made_from"))
    return Run(flatten_params(params), data["trials_hash"], data["simulated"], accuracies, others, stale)


def _workspace_files(root: Path) -> dict[str, bytes]:
    listing = _git("-C", str(root), "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *_READ) or b""
    results = [*root.glob("metrics/*"), *root.glob("plots/*")]  # even if git ignores them
    paths = {*listing.decode().split("\0"), *(path.relative_to(root).as_posix() for path in results)}
    return {path: (root / path).read_bytes() for path in paths if _is_read(path) and (root / path).is_file()}


def _committed_files(root: Path, commit: str) -> dict[str, bytes]:
    entries = (_git("-C", str(root), "ls-tree", "-rz", commit) or b"").decode().split("\0")[:-1]
    listed = (entry.split("\t", 1) for entry in entries)
    blobs = {path: about.split()[2] for about, path in listed if " blob " in about and _is_read(path)}
    contents, files = io.BytesIO(_git("cat-file", "--batch", stdin="\n".join(blobs.values())) or b""), {}
    for path in blobs:  # each comes as a line "<hash> blob <size>", its bytes and a line end
        size = int(contents.readline().split()[2])
        files[path] = contents.read(size + 1)[:-1]
    return files


def _is_read(path: str) -> bool:
    hidden = Path(path).name in (".DS_Store", "Thumbs.db") or Path(path).name.startswith("~$")  # as in .dvcignore
    return not hidden and (path.endswith(".py") or any(f"{path}/".startswith(f"{each}/") for each in _READ))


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


def _git(*arguments: str, stdin: str = "") -> bytes | None:
    result = subprocess.run(["git", *arguments], input=stdin.encode(), capture_output=True, check=False)
    return None if result.returncode else result.stdout
