"""Where a project's recordings lie on this computer, and one hash of them that is the same wherever they lie."""

import hashlib
import json
import os
import stat
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

DEMO = Path("data/demo")
SETTINGS = "study.yaml"
_LOCATIONS = Path("data/locations.json")  # by data.dir, where `veracity locate` was told that a copy is
_HASHES = Path("data/.hashes.json")  # by each file's state, so that only the files that changed are read again


def workspace() -> Path:
    """The project's own folder, also from the copy in which `dvc exp run --temp` or `--queue` runs."""
    return Path(os.environ.get("DVC_ROOT", "."))


def local_folder(root: Path, data_dir: str) -> Path:
    """Where the folder that params.yaml calls `data_dir` is, for the project in `root`."""
    if Path(data_dir) == DEMO:
        return DEMO  # each run makes its own
    folder = _read(root / _LOCATIONS).get(data_dir, data_dir)
    return root / Path(folder).expanduser()


def set_local_folder(root: Path, data_dir: str, folder: Path) -> None:
    _write(root / _LOCATIONS, _read(root / _LOCATIONS) | {data_dir: str(folder)})


def study_name(data_dir: str) -> str:
    """What the results call the study: the last part of data.dir, whichever system it was written on."""
    return PureWindowsPath(data_dir).name or "study"


def is_litter(name: str) -> bool:
    """Whether a file is one that an office suite or a file manager leaves behind."""
    return name in (".DS_Store", "Thumbs.db", "desktop.ini") or name.startswith(("~$", ".~lock.", "._"))


@dataclass
class Listing:
    """A folder's files at one moment, those behind links included. Both mappings are by the path within it."""

    folder: Path
    states: dict[str, str] = field(default_factory=dict)  # whatever writing to the file changes
    unreadable: dict[str, str] = field(default_factory=dict)  # why

    @classmethod
    def of(cls, folder: Path, *, with_settings: bool) -> "Listing":
        """The folder's own study.yaml counts only `with_settings`. Hidden files never do."""
        listing = cls(folder)
        listing._add(folder, above=())
        if not with_settings:
            listing.states = {name: state for name, state in listing.states.items() if name.lower() != SETTINGS}
        return listing

    def hash(self, root: Path) -> str:
        """Of the files' names and contents. Each file's own hash is remembered by the project in `root`."""
        known = _read(root / _HASHES)
        changed = [name for name, state in self.states.items() if state not in known]
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            for name, digest in zip(changed, threads.map(self._hash_file, changed), strict=True):
                known[self.states[name]] = digest
        if changed:
            _write(root / _HASHES, {state: known[state] for state in self.states.values()})
        digests = {name: known[state] for name, state in self.states.items()}
        digests |= dict.fromkeys(self.unreadable, "unreadable")
        # macOS may spell an accent as a character of its own.
        lines = sorted(unicodedata.normalize("NFC", f"{name} {digest}") for name, digest in digests.items())
        return hashlib.sha256(json.dumps(lines).encode()).hexdigest()[:16]

    def _hash_file(self, name: str) -> str:
        with (self.folder / name).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def _add(self, path: Path, above: tuple[Path, ...]) -> None:
        name = path.relative_to(self.folder).as_posix()
        try:
            status = path.stat()
            children = sorted(path.iterdir()) if stat.S_ISDIR(status.st_mode) else []
        except OSError as error:
            dangling = isinstance(error, FileNotFoundError) and path.is_symlink()
            self.unreadable[name] = "it is a link to nothing" if dangling else str(error.strerror).lower()
            return
        if not os.access(path, os.R_OK):
            self.unreadable[name] = "permission denied"
        elif stat.S_ISREG(status.st_mode):
            times = f"{status.st_mtime_ns} {status.st_ctime_ns}"
            self.states[name] = f"{path.absolute()} {status.st_ino} {status.st_size} {times}"
        elif path.resolve() not in above:  # a link may lead back up
            for child in children:
                if not (child.name.startswith(".") or is_litter(child.name)):
                    self._add(child, (*above, path.resolve()))


def _read(path: Path) -> dict[str, str]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError):
        return {}


def _write(path: Path, content: dict[str, str]) -> None:
    """Whole or not at all, as queued experiments share the file."""
    path.parent.mkdir(exist_ok=True)
    draft = path.with_name(f".{os.getpid()}.part")
    draft.write_text(json.dumps(content, indent=2) + "\n")
    draft.replace(path)
