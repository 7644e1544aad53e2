"""The report replaces metrics/ and plots/ whole, so it must not run while a user's own files are in them."""

import json
from pathlib import Path

from stages.paths import DATA
from veracity.errors import VeracityError
from veracity.recordings import is_litter, workspace
from veracity.text import listed, printable

_FOLDERS = (Path("metrics"), Path("plots"))
_WRITTEN = Path("metrics/written.txt")  # by the run that is in git
_EVER_WRITTEN = DATA / ".written.txt"  # by any run here, as `git restore` leaves an experiment's new files behind
_SUMMARY = Path("metrics/summary.json")


def refuse_users_files() -> None:
    ours = _lines(_WRITTEN) or _written_before_format_3()
    ours |= {_WRITTEN.as_posix(), *_lines(workspace() / _EVER_WRITTEN)}
    if others := sorted(_files() - ours):
        raise VeracityError(
            f"the report replaces metrics/ and plots/ whole, and would delete {printable(listed(others))}, "
            "which it did not write. Keep your own files in another folder"
        )


def list_written_files() -> None:
    written = _files()
    _write_lines(_WRITTEN, written)
    _write_lines(workspace() / _EVER_WRITTEN, written | _lines(workspace() / _EVER_WRITTEN))


def _files() -> set[str]:
    paths = [path for folder in _FOLDERS for path in folder.rglob("*")]
    return {path.as_posix() for path in paths if (path.is_symlink() or not path.is_dir()) and not is_litter(path.name)}


def _written_before_format_3() -> set[str]:
    """Those results have no list, but their names were fixed."""
    if not _SUMMARY.is_file():
        return set()
    try:
        summary = json.loads(_SUMMARY.read_bytes())
    except ValueError:
        return set()
    metrics = ["summary", "data", "audit", "effect", "prune", *summary.get("strict", ()), *summary.get("paper", ())]
    plots = ["accuracy", "audit", "effect", "errors", "learning_curves", "lengths", "pruning", "responses"]
    names = {"metrics/report.md", *(f"metrics/{name}.json" for name in metrics)}
    return names | {f"plots/{name}.{kind}" for name in plots for kind in ("csv", "png", "svg")}


def _lines(path: Path) -> set[str]:
    return set(path.read_text("utf-8").splitlines()) if path.is_file() else set()


def _write_lines(path: Path, lines: set[str]) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in sorted(lines)), "utf-8", newline="\n")
