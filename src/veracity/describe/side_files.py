"""Files that go with each recording: its events, its blinks, its behavioural log, and who wore the tracker."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import pandas as pd

from veracity.describe.draft import Draft
from veracity.describe.headers import TEXT, headers, names_only, suffix
from veracity.describe.messages import literal
from veracity.describe.paths import Found, drafted_files
from veracity.describe.time_column import Clock, numbers_in
from veracity.describe.trackers import EVENTS, Tracker
from veracity.errors import VeracityError
from veracity.io.files import find_beside, find_files
from veracity.io.peek import peek
from veracity.io.samples import DAY
from veracity.io.units import PER_SECOND
from veracity.io.vendors import WEARER

_CORE_INFO = "info.player.json"  # has the start of a Pupil Core recording on both its own clock and the computer's
_EVENTS_NAME = re.compile("msg|message|event|annotation|marker|trigger", re.IGNORECASE)


@dataclass(frozen=True)
class EventsFile:
    """The first recording's."""

    path: str
    time: str
    message: str
    rows: pd.DataFrame  # `time`, in the file's unit, and `text`

    def is_on(self, clock: Clock) -> bool:
        return bool(self.rows["time"].between(clock.first, clock.last).any())


def find_events(found: Found) -> EventsFile | None:
    """A table beside the first recording that is called its events, and has their times and texts."""
    for path in _tables_beside(found):
        if not _EVENTS_NAME.search(PurePosixPath(path).name):
            continue
        for header in filter(names_only, headers(found.folder / path)):
            times = EVENTS.find("time", header.names)
            texts = EVENTS.find("message", header.names)
            if not (times and texts):
                continue
            rows = peek(found.folder / path, header)
            events = pd.DataFrame({"time": numbers_in(rows[times[0]]), "text": rows[texts[0]]}).dropna()
            if len(events):
                return EventsFile(path, times[0], texts[0], events)
    return None


def clock_of(events: EventsFile | None, clocks: Sequence[Clock]) -> Clock:
    """The clock that the events are on: the one of their name, or that runs while they come. Else the first."""
    if events is None:
        return clocks[0]
    running = [clock for clock in clocks if events.is_on(clock)]
    named = [clock for clock in clocks if clock.column == events.time]
    both = [clock for clock in named if clock in running]
    return [*both, *running, *named, *clocks][0]


def offset_for(found: Found, events: EventsFile, clock: Clock) -> str | int | None:
    """What `events.offset` must be, or None if only the user can know."""
    if clock.unit is None:
        return None
    day = DAY * PER_SECOND[clock.unit]  # since the first rows do not show how long the recording is
    times = events.rows["time"]
    if times.between(clock.first, clock.first + day).any():
        return 0
    start = _read_json(found, found.first, _CORE_INFO).get("start_time_system_s")
    if isinstance(start, int | float) and times.between(start, start + day).any():
        return _CORE_INFO
    return None


def set_events(draft: Draft, found: Found, events: EventsFile, offset: str | int | None) -> None:
    """After `files` and `epochs`."""
    setting = {"file": _pattern_for(draft, found, events.path), "time": events.time, "message": events.message}
    if offset is None:
        question = "its times are not on the samples' clock: give the offset, and then `epochs.onset`"
        draft.ask("events", question, setting | {"offset": 0})
    elif not draft.get("epochs.onset"):
        draft.ask("events", "if they mark the trials, give `epochs.onset` too", setting)
    elif offset:
        draft.set("events", setting | {"offset": offset}, "its times are the computer's, and the samples' are not")
    else:
        draft.set("events", setting)


def set_blinks(draft: Draft, found: Found, tracker: Tracker) -> None:
    if tracker.blinks and all(
        (found.folder / path).with_name(tracker.blinks["file"]).is_file() for path in found.paths
    ):
        draft.set("blinks", tracker.blinks)


def offer_log(draft: Draft, found: Found, events: EventsFile | None) -> None:
    """Another table that is named after the first observer. How its rows fit the trials is the user's to say."""
    for path in _tables_beside(found):
        pattern = _pattern_for(draft, found, path)
        if "{observer}" in pattern and (events is None or path != events.path):
            question = "if it has a row a trial, its columns become variables; see `match` in docs/study-yaml.md"
            draft.ask("log", question, {"file": pattern})
            return


def wearers(found: Found) -> list[str]:
    """Who wore Neon in each recording, if each says so."""
    names = []
    for path in found.paths:
        name = _read_json(found, found.folder / path, "info.json").get(WEARER)
        if not name:
            return []
        names.append(name)
    return names


def _tables_beside(found: Found) -> list[str]:
    """Those in the first recording's folder or above it. The nearest come first, and those named most like it."""
    first = PurePosixPath(found.paths[0])
    words = set(re.split(r"[_. -]", first.name))
    beside = [PurePosixPath(path) for path in found.others if PurePosixPath(path).parent in first.parents]
    beside.sort(key=lambda path: (-len(path.parts), -len(words.intersection(re.split(r"[_. -]", path.name)))))
    return [str(path) for path in beside if suffix(Path(path)) in (*TEXT, ".xlsx")]


def _pattern_for(draft: Draft, found: Found, path: str) -> str:
    """The file's name, with placeholders for the names that the first recording's path gives."""
    pattern = literal(PurePosixPath(path).name)
    for role, name in find_files(found.folder, drafted_files(draft))[found.first].items():
        whole_word = rf"(?<![^\W_]){re.escape(literal(name))}(?![^\W_])"
        pattern = re.sub(whole_word, f"{{{role}}}", pattern, count=1)
    return pattern


def _read_json(found: Found, recording: Path, name: str) -> dict:
    """Empty, if no such file lies beside the recording or above it, or if it is damaged."""
    try:
        return dict(json.loads(find_beside(found.folder, recording, name, {}).read_bytes()))
    except (VeracityError, ValueError, TypeError):
        return {}
