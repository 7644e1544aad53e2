"""What every suggestion is made of: the files that were found, and the settings with their remarks."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from veracity.describe.files import file_patterns, names_in
from veracity.describe.text import delay, on_messages, on_variables, quoted
from veracity.text import listed

NO_LABEL = "the variable that holds the class; or give `labels`, patterns for the stimulus's name"
NO_STIMULUS = "name it if observers share stimuli, or a model can score by recognising one"
NO_ONSET = "the message at the stimulus's first frame. Until then, time zero is a trial's start"

_ONSET = re.compile("onset|synctime|first.?frame", re.IGNORECASE)


@dataclass(frozen=True)
class Found:
    """Paths from the folder, with forward slashes: the recordings', and every other file's."""

    folder: Path
    paths: list[str]
    others: list[str]


@dataclass
class Draft:
    tracker: str
    files: int
    settings: dict[str, Any]
    remarks: dict[str, str] = field(default_factory=dict)  # by key
    comments: list[list[str]] = field(default_factory=list)  # paragraphs

    def name_files(self, found: Found, roles: Sequence[str], usual: Sequence[str] = ()) -> None:
        patterns = self.settings["files"] = file_patterns(found.paths, found.others, roles, usual)
        names = [names for path in found.paths for pattern in patterns if (names := names_in(path, pattern))]
        if observers := list(dict.fromkeys(each["observer"] for each in names if "observer" in each)):
            self.remarks["files"] = f"observers: {listed(map(quoted, observers), 3)}. Is each one person?"

    def ask(self, section: str, key: str, value: str | None, question: str) -> None:
        """Give the key its value, or leave it as a comment that says what to put there."""
        self.settings.setdefault(section, {})[key] = value
        if value is None:
            self.remarks[key] = question

    def add_comments(
        self, place: str, sent: Mapping[str, np.ndarray], starts: np.ndarray, values: Mapping[str, Iterable[object]]
    ) -> None:
        if paragraphs := [each for each in (on_messages(sent, starts), on_variables(values)) if each]:
            self.comments += [[place, *paragraphs[0]], *paragraphs[1:]]


def named_onset(sent: Mapping[str, np.ndarray], starts: np.ndarray) -> str | None:
    """The one message in each trial that calls itself the onset, if there is just one."""
    onsets = [each for each in sent if _ONSET.search(each) and delay(sent[each], starts) is not None]
    return onsets[0] if len(onsets) == 1 else None
