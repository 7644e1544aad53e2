"""The report replaces its folders whole, so it must not run while a user's own files are in them."""

import json
import re
from pathlib import Path

from stages.paths import DATA, METRICS, PLOTS, PRIVATE
from veracity.errors import VeracityError
from veracity.recordings import is_litter, workspace
from veracity.text import listed, printable

_WRITTEN = METRICS / "written.txt"  # by the run that is in git
_EVER_WRITTEN = DATA / ".written.txt"  # by any run here, as `git restore` leaves an experiment's new files behind
_SUMMARY = METRICS / "summary.json"
# What any release writes outside git. No list is kept of these, since their names follow a rule.
_PRIVATE_NAMES = re.compile(r"(report|quality)\.html|(trials|means|observers)\.csv|(traces|whole_.+)\.(csv|png|svg)")


def refuse_users_files() -> None:
    ours = _lines(_WRITTEN) or _written_before_format_3()
    ours |= {_WRITTEN.as_posix(), *_lines(workspace() / _EVER_WRITTEN)}
    others = _results_in(METRICS, PLOTS) - ours
    others |= {f"{PRIVATE.as_posix()}/{name}" for name in _names_in(PRIVATE) if not _PRIVATE_NAMES.fullmatch(name)}
    if others:
        raise VeracityError(
            "the report replaces metrics/, plots/ and data/report/ whole, and would delete "
            f"{printable(listed(sorted(others)))}, which it did not write. Keep your own files in another folder"
        )


def list_written_files(metrics: Path, plots: Path) -> None:
    """From the drafts of the two folders, so that however a run ends, no result is in place without being listed."""
    written = _results_in(metrics, plots)
    _write_lines(metrics / _WRITTEN.name, written)
    _write_lines(workspace() / _EVER_WRITTEN, written | _lines(workspace() / _EVER_WRITTEN))


def _results_in(metrics: Path, plots: Path) -> set[str]:
    """By their paths in the project, whether the folders are drafts or in place."""
    return {f"{METRICS}/{name}" for name in _names_in(metrics)} | {f"{PLOTS}/{name}" for name in _names_in(plots)}


def _names_in(folder: Path) -> list[str]:
    files = [path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir()]
    return [path.relative_to(folder).as_posix() for path in files if not is_litter(path.name)]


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
