"""Put the anger study where the replication reads it: `python -m replication.fetch [folder]`.

The files come from the folder if one is named, and otherwise from their public repositories. Either way their
checksums are checked. With the copy, no user's path goes into dvc.lock.
"""

import hashlib
import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from veracity.errors import VeracityError, plain_errors

STUDY = Path("replication/data/anger")


class Source(NamedTuple):
    repository: str
    commit: str
    sha256: str

    def matches(self, content: bytes) -> bool:
        return hashlib.sha256(content).hexdigest() == self.sha256


_WORKBOOKS = "https://github.com/Homecat1998/DeepLearning", "55a2154b2dd97407714c4bbc1f863e875c9a099c"
_FEATURES = (
    "https://github.com/yuyunyuan/Bimodal-Distribution-Removal-on-Neural-network",
    "3eddad483d607a531b1a1666379f3b76044b0b76",
)
SOURCES = {
    "Anger.xlsx": Source(*_FEATURES, "0d02cb44bfcfae6ffd7493e257649bd4cdf6836963426e10b50e08beaf9673bc"),
    "PDleft.xlsx": Source(*_WORKBOOKS, "a0f33e6b934390e39128a69bcd52a809cff2b11408846698b5db454bda59bc90"),
    "PDright.xlsx": Source(*_WORKBOOKS, "ab4867208dbdbdda894444439d8d963f0ef55b50f25784b56de56553649fb2dc"),
}


def fetch(folder: str, study: Path, sources: Mapping[str, Source]) -> None:
    """Fill `study` with the files of `sources`, from `folder` or, if that is empty, from their repositories."""
    for name, source in sources.items():
        path = study / name
        if folder:
            content = _read(Path(folder).expanduser(), name)
        elif path.is_file() and source.matches(path.read_bytes()):
            continue
        else:
            content = _download(name, source)
        if not source.matches(content):
            place = folder or source.repository
            raise VeracityError(f"{name} in {place} is not the file that the papers used: its SHA-256 checksum differs")
        study.mkdir(parents=True, exist_ok=True)
        if not path.is_file() or path.read_bytes() != content:
            path.write_bytes(content)


def _read(folder: Path, name: str) -> bytes:
    path = folder / "anger" / name if (folder / "anger").is_dir() else folder / name
    if not path.is_file():
        raise VeracityError(f"{path} is missing. Without DATA, `make replicate` fetches the study's public copy")
    return path.read_bytes()


def _download(name: str, source: Source) -> bytes:
    """That one file of that one commit, without the rest of the repository."""
    print(f"Fetching {name} from {source.repository}, which states no licence: see docs/real-data.md.", file=sys.stderr)
    with TemporaryDirectory() as clone:
        try:
            _git(clone, "init", "--bare")
            _git(clone, "remote", "add", "origin", source.repository)
            _git(clone, "fetch", "--depth=1", "--filter=blob:none", "origin", source.commit)
            return _git(clone, "cat-file", "blob", f"{source.commit}:{name}")
        except subprocess.CalledProcessError as error:
            cause = " ".join(error.stderr.decode(errors="replace").split())
            raise VeracityError(
                f"{name} could not be fetched from {source.repository} ({cause}). "
                "If you have a copy of the study: make replicate DATA=/path/to/anger"
            ) from None


def _git(clone: str, *arguments: str) -> bytes:
    environment = os.environ | {"GIT_TERMINAL_PROMPT": "0"}  # a repository that has gone would ask for a password
    command = ["git", "--git-dir", clone, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, check=True).stdout


if __name__ == "__main__":
    with plain_errors():
        fetch(sys.argv[1] if len(sys.argv) > 1 else "", STUDY, SOURCES)
        if subprocess.run(["git", "diff", "--quiet", "HEAD", "--", "params.yaml"], check=False).returncode:
            print("params.yaml has uncommitted changes, and the replication will use them.", file=sys.stderr)
