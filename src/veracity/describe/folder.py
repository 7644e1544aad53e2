"""A study.yaml to start from, for a folder that has none."""

import os
import re
from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path

from veracity.describe.draft import Draft, Found
from veracity.describe.layouts import for_bids, for_eyelink
from veracity.describe.tables import for_table
from veracity.describe.text import as_yaml, quoted
from veracity.describe.trackers import PUPILS, TRACKERS, Tracker, tracker_of
from veracity.errors import VeracityError
from veracity.io import limits, recognise
from veracity.io.files import SETTINGS
from veracity.io.header import Header
from veracity.io.names import matches, natural
from veracity.text import listed, printable

_MOST_FILES = 20 * limits.FILES
_BY_HAND = f"docs/study-yaml.md shows how to describe a table or workbooks in a {SETTINGS}"


def suggest(folder: Path) -> str:
    """The text of a study.yaml that reads the recordings in `folder`. Its comments say what is left to choose."""
    paths = _files(folder)
    kinds, headers = defaultdict(list), {}
    for path in paths:
        kind = recognise.kind_of(folder / path)
        if kind == "table":
            for header in recognise.headers(folder / path):
                if (tracker := tracker_of(header.names)) and not matches(path, tracker.not_samples):
                    kind, headers[path] = tracker.name, header
                    break
        kinds[kind].append(path)

    def found(kind: str) -> Found:
        return Found(folder, kinds[kind], sorted(set(paths) - set(kinds[kind])))

    tables = [tracker for tracker in TRACKERS if tracker.name in kinds]
    if "bids" in kinds:
        draft = for_bids(found("bids"))
    elif "eyelink" in kinds and (not tables or tables[0] is TRACKERS[-1] or _reads_eyelink(kinds["eyelink"])):
        draft = for_eyelink(found("eyelink"))
    elif tables:
        kinds[tables[0].name] = alike = _most_alike(folder, kinds[tables[0].name], tables[0], headers)
        draft = for_table(found(tables[0].name), tables[0], headers[alike[0]])
    else:
        raise VeracityError(printable(_why_not(folder, kinds)))
    read = set(kinds[draft.tracker])
    return _text(draft, [path for path in headers if path not in read])


def _most_alike(folder: Path, paths: list[str], tracker: Tracker, headers: dict[str, Header]) -> list[str]:
    """Summaries and cleaned copies lie among samples, under other headers. The samples are what is largest."""
    if tracker is not TRACKERS[-1]:
        return paths
    groups = defaultdict(list)
    for path in paths:
        groups[tuple(tuple(tracker.find(role, headers[path].names)[:1]) for role in ("time", *PUPILS))].append(path)
    return max(groups.values(), key=lambda group: sum((folder / path).stat().st_size for path in group))


def _reads_eyelink(paths: list[str]) -> bool:
    return find_spec("eyelinkio") is not None or any(recognise.suffix(Path(path)) == ".asc" for path in paths)


def _text(draft: Draft, unread: list[str]) -> str:
    opening = [
        f"Recognised: {draft.tracker}, in {draft.files:,} file{'s' * (draft.files > 1)}. Save this as {SETTINGS} in "
        "that folder, check it, and inspect again.",
        *[f"Other tables with a pupil are not read: {listed(map(quoted, unread), 3)}"] * bool(unread),
    ]
    paragraphs = ["".join(f"# {line}\n" for line in comment) for comment in (opening, *draft.comments) if comment]
    return paragraphs[0] + "\n".join([as_yaml(draft.settings, draft.remarks), *paragraphs[1:]])


def _files(folder: Path) -> list[str]:
    """From the folder, less what is hidden, through links to folders but never twice through one."""
    paths, seen = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        place = Path(parent)
        if place.resolve() in seen:
            folders.clear()
            continue
        seen.add(place.resolve())
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        shown = [place / name for name in names if not name.startswith((".", "~$")) and name != SETTINGS]
        paths += [path.relative_to(folder).as_posix() for path in shown if path.is_file()]
        limits.refuse_above(_MOST_FILES, len(paths), "files or more", folder, "Give the folder of one study")
    return sorted(paths, key=lambda path: (natural(path), path))


def _why_not(folder: Path, kinds: dict[str, list[str]]) -> str:
    reasons = [
        f"We do not read {known[0]} ({listed(paths, 2)}). {known[1]}"
        for kind, paths in kinds.items()
        if (known := recognise.unread(kind))
    ]
    for path in sorted(kinds.get("table", []), key=lambda path: -(folder / path).stat().st_size)[:1]:
        names = max((header.names for header in recognise.headers(folder / path)), key=len, default=())
        columns = f" Those of {path} are {listed((quoted(name[:40]) for name in names if name), 12)}." * bool(names)
        if sum(bool(re.search("fix|sacc", name, re.IGNORECASE)) for name in names) > 2:
            columns += " That looks like a report of fixations: export the samples, with the pupil's size."
        reasons.append(f"No table has columns that we know as a time and a pupil size.{columns} {_BY_HAND}")
    usual = f"A study is either PDleft.xlsx with PDright.xlsx, or a {SETTINGS} that describes its files"
    return f"{folder} has no {SETTINGS} and no recording that we recognise. " + ". ".join(reasons or [usual])
