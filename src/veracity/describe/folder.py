"""Find the recordings in a folder that has no study.yaml, and draft one for their kind."""

import re
from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path

from veracity.describe.bids import draft_bids
from veracity.describe.draft import Draft
from veracity.describe.headerless import draft_headerless
from veracity.describe.headers import headers, names_only, suffix, top_numbers
from veracity.describe.paths import Found
from veracity.describe.recognise import kind_of, why_unread
from veracity.describe.recordings import NAMES, draft_recordings
from veracity.describe.tables import draft_table
from veracity.describe.trackers import ANY_TRACKER, PUPILS, TRACKERS, Tracker, is_summary, tracker_of
from veracity.describe.wide import draft_wide, time_columns
from veracity.describe.yaml_text import quoted
from veracity.errors import VeracityError
from veracity.io import limits
from veracity.io.files import SETTINGS, walk
from veracity.io.header import Header
from veracity.io.names import matches, natural
from veracity.io.table import R_DATA
from veracity.text import listed

_MOST_FILES = 20 * limits.FILES
_BY_HAND = f"docs/study-yaml.md shows how to describe a table or workbooks in a {SETTINGS}"


def draft_folder(folder: Path) -> Draft:
    """From the names and the first rows of its files. A `VeracityError` says why, if none is a recording."""
    survey = _Survey(folder)
    if "bids" in survey.kinds:
        return draft_bids(survey.found(survey.kinds["bids"]))
    tracker = next((each for each in (*TRACKERS, ANY_TRACKER) if each.name in survey.samples), None)
    for layout in NAMES:
        paths = survey.kinds.get(layout, [])
        # A tracker's own export of them is better than files that need a library which is not there.
        if paths and (tracker in (None, ANY_TRACKER) or any(map(_can_be_read, paths))):
            return survey.noting_unread(draft_recordings(survey.found(paths), layout), [])
    if tracker:
        paths = survey.most_alike(tracker)
        draft = draft_table(survey.found(paths), tracker, survey.samples[tracker.name][paths[0]])
        return survey.noting_unread(draft, paths)
    if survey.wide:
        paths = list(survey.wide)
        return draft_wide(survey.found(paths), survey.wide[paths[0]])
    if numbers := [path for path in survey.kinds.get("table", []) if top_numbers(folder / path)]:
        bare = draft_headerless(survey.found(numbers), top_numbers(folder / numbers[0]))
        if bare:
            return bare
    raise VeracityError(survey.why_not())


class _Survey:
    """A folder's files by their kinds, and the header of each table that may hold samples."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.paths = _files(folder)
        self.kinds: dict[str, list[str]] = {}
        self.samples: dict[str, dict[str, Header]] = {}  # by the tracker's name, and by path
        self.wide: dict[str, Header] = {}
        self.faults: dict[str, str] = {}  # by path, why a file cannot be opened
        # R's files are slow to open, and beside other samples they are an analysis's copies.
        of_r = [path for path in self.paths if suffix(Path(path)) in R_DATA]
        self._sort([path for path in self.paths if suffix(Path(path)) not in R_DATA])
        if not (self.samples or self.kinds.keys() & {"bids", *NAMES}):
            self._sort(of_r)

    def _sort(self, paths: list[str]) -> None:
        for path in paths:
            try:
                kind = kind_of(self.folder / path)
                if kind == "table":
                    self._look_at(path)
            except VeracityError as error:
                self.faults[path] = str(error)
                continue
            self.kinds.setdefault(kind, []).append(path)

    def _look_at(self, path: str) -> None:
        for header in headers(self.folder / path):
            if time_columns(header.names):
                self.wide[path] = header
                return
            tracker = tracker_of(header.names) if names_only(header) else None
            if tracker and not matches(path, tracker.not_samples):
                self.samples.setdefault(tracker.name, {})[path] = header
                return

    def found(self, paths: list[str]) -> Found:
        return Found(self.folder, paths, sorted(set(self.paths) - set(paths)))

    def size(self, *paths: str) -> int:
        return sum((self.folder / path).stat().st_size for path in paths)

    def most_alike(self, tracker: Tracker) -> list[str]:
        """Summaries and cleaned copies lie among samples, under other headers. The samples are what is largest."""
        tables = self.samples[tracker.name]
        if tracker is not ANY_TRACKER:
            return list(tables)
        groups = defaultdict(list)
        for path, header in tables.items():
            columns = [tracker.find(role, header.names)[:1] for role in ("time", *PUPILS)]
            groups[str(columns)].append(path)
        return max(groups.values(), key=lambda paths: self.size(*paths))

    def noting_unread(self, draft: Draft, read: list[str]) -> Draft:
        tables = {path for paths in self.samples.values() for path in paths}
        if unread := sorted(tables - set(read), key=natural):
            draft.asides.append(f"Other tables with a pupil are not read: {listed(map(quoted, unread), 3)}")
        if self.faults:
            draft.asides.append(f"Files that cannot be opened are not read: {listed(map(quoted, self.faults), 3)}")
        return draft

    def why_not(self) -> str:
        reasons = list(self.faults.values())[:1]
        for kind, paths in self.kinds.items():
            if known := why_unread(kind):
                what, advice = known
                reasons.append(f"We do not read {what} ({listed(paths, 2)}). {advice}")
        if tables := self.kinds.get("table"):
            reasons.append(_why_no_samples(self.folder, max(tables, key=self.size)))
        if not reasons:
            holds = f"It holds {listed(self.paths, 4)}" if self.paths else "It is empty"
            reasons = [holds, "docs/trackers.md lists the files that we read"]
        return f"{self.folder} has no {SETTINGS} and no recording that we recognise. {'. '.join(reasons)}"


def _why_no_samples(folder: Path, path: str) -> str:
    names = max((each.names for each in headers(folder / path) if names_only(each)), key=len, default=())
    if is_summary(names):
        return (
            f"{path} is a Metrics export or a report of fixations, and has no samples. Export those, with the pupil's "
            "size: in Tobii Pro Lab make a Data export, and in Data Viewer a sample report"
        )
    reason = "No table has columns that we know as a time and a pupil size."
    if names:
        reason += f" Those of {path} are {listed((quoted(name[:40]) for name in names if name), 12)}."
        if any(re.search("fix|sacc", name, re.IGNORECASE) for name in names):
            reason += " If that is a report of fixations, export the samples, with the pupil's size."
    elif top_numbers(folder / path):
        reason += f" {path} has no header: name its columns as `header`."
    return f"{reason} {_BY_HAND}"


def _can_be_read(path: str) -> bool:
    library = {".edf": "eyelinkio", ".hdf5": "h5py"}.get(suffix(Path(path)))
    return library is None or find_spec(library) is not None


def _files(folder: Path) -> list[str]:
    """From the folder, less what is hidden."""
    paths = []
    for path in walk(folder, without=folder):
        if path.is_file() and not path.name.startswith((".", "~$")) and path.name != SETTINGS:
            paths.append(path.relative_to(folder).as_posix())
        limits.refuse_above(_MOST_FILES, len(paths), "files or more", folder, "Give the folder of one study")
    return sorted(paths, key=lambda path: (natural(path), path))
