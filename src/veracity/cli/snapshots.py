"""The files of a commit, an experiment or the workspace, as far as `veracity compare` reads them."""

import io
from collections.abc import Iterable
from pathlib import Path

from veracity.errors import VeracityError
from veracity.git import git, git_paths
from veracity.provenance import REQUIREMENTS
from veracity.recordings import is_litter

WORKSPACE = "workspace"
_FILES = ("params.yaml", "dvc.yaml", "dvc.lock", REQUIREMENTS)
_FOLDERS = ("metrics/", "plots/", "stages/", "src/veracity/", "wheels/")


class Snapshot:
    """`files` has their contents, by their paths from the project's `root`. `commit` is None for the workspace."""

    def __init__(self, revision: str) -> None:
        self.revision = revision
        self.root = _project_root()
        self.commit = None if revision == WORKSPACE else _resolve(self.root, revision)
        self.files: dict[str, bytes] = {}
        self._blobs = _blobs_of(self.root, self.commit) if self.commit else {}
        paths = self._blobs if self.commit else _workspace_paths(self.root)
        self.add(filter(_is_read, paths))

    @property
    def is_checked_out(self) -> bool:
        return self.commit is None or self.commit == _resolve(self.root, "HEAD")

    def add(self, paths: Iterable[str]) -> None:
        """Read those of `paths` that it has."""
        if self.commit is None:
            self.files |= {path: (self.root / path).read_bytes() for path in paths if (self.root / path).is_file()}
            return
        blobs = {path: self._blobs[path] for path in paths if path in self._blobs}
        contents = io.BytesIO(git(self.root, "cat-file", "--batch", stdin="\n".join(blobs.values()).encode()) or b"")
        for path in blobs:  # each comes as a line "<hash> blob <size>", its bytes and a line end
            size = int(contents.readline().split()[2])
            self.files[path] = contents.read(size + 1)[:-1]


def _workspace_paths(root: Path) -> set[str]:
    listed = git_paths(root, "ls-files", "--cached", "--others", "--exclude-standard")
    results = [*root.glob("metrics/**/*"), *root.glob("plots/**/*")]  # even if git ignores them
    return {*_FILES, *listed, *(path.relative_to(root).as_posix() for path in results)}


def _blobs_of(root: Path, commit: str) -> dict[str, str]:
    """Each file's name in git's store, by its path."""
    blobs = {}
    for entry in git_paths(root, "ls-tree", "-r", commit):
        about, path = entry.split("\t", 1)
        _, kind, name = about.split()
        if kind == "blob":
            blobs[path] = name
    return blobs


def _is_read(path: str) -> bool:
    return (path in _FILES or path.startswith(_FOLDERS) or path.endswith(".py")) and not is_litter(Path(path).name)


def _project_root() -> Path:
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / "params.yaml").is_file():
            return folder
    raise VeracityError("there is no params.yaml here or above: run this inside the project")


def _resolve(root: Path, revision: str) -> str:
    if commit := git(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"):
        return commit.decode().strip()
    # DVC keeps experiments as refs/exps/<ab>/<rest of the parent commit>/<name>.
    refs = git(root, "for-each-ref", "--format=%(objectname) %(refname)", "refs/exps/*/*/*") or b""
    commits = {ref.split()[0] for ref in refs.decode().splitlines() if ref.endswith(f"/{revision}")}
    if len(commits) > 1:
        raise VeracityError(f"several experiments are called {revision}; name one of {', '.join(sorted(commits))}")
    if not commits:
        raise VeracityError(f"{revision} is no commit, branch, tag or experiment of this repository")
    return commits.pop()
