"""A study.yaml in the making: what is set, what is asked of the user, and the comments below."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from veracity.describe.fact import Fact
from veracity.describe.yaml_text import Line, as_comment, as_yaml, how_known

# Any other key comes after these.
_ORDER = ("layout", "files", "encoding", "sheet", "header", "tracker", "time_unit", "rate", "columns", "valid", "eyes")
_FACTS = ("pupil", "missing", "clock", "timestamps")

_QUESTIONS = {
    "columns.label": "optional: the condition, for classifiers and the default formula",
    "columns.stimulus": "name it if observers share stimuli, or a few odd ones can pass for an effect",
    "epochs.onset": "the message at the stimulus's first frame. Until then, time zero is a trial's start",
    "epochs.window_ms": "such as [-200, 3000]: what to keep around the onset",
    "pupil.measure": "diameter or area? The files do not say, and a change in percent is twice as large in area",
    "rate": "needed: how many samples a second, as no column has their time",
    "tracker": "its make and model, for the methods",
}


@dataclass
class Draft:
    """Keys are written with dots, as in `columns.time`."""

    recognised: str  # what the files are
    file_count: int
    lines: dict[str, Line] = field(default_factory=dict)
    opening: list[str] = field(default_factory=list)  # said above the settings
    comments: list[list[str]] = field(default_factory=list)  # paragraphs below them
    asides: list[str] = field(default_factory=list)  # not in the text, which goes into git, for they may name people

    def set(self, key: str, value: Any, remark: str = "") -> None:
        if isinstance(value, list) and len(value) == 1 and key != "columns.variables":
            value = value[0]
        self.lines[key] = Line(value, remark)

    def ask(self, key: str, question: str = "", offered: Any = None) -> None:
        """Leave the key as a comment that says what to put there, unless it is set."""
        if self.get(key) is None:
            self.lines[key] = Line(offered, question or _QUESTIONS.get(key, ""), is_active=False)

    def get(self, key: str) -> Any:
        """The key's value, or None if it is not set."""
        line = self.lines.get(key)
        return line.value if line and line.is_active else None

    def remove(self, key: str) -> None:
        self.lines.pop(key, None)

    def needed(self) -> list[str]:
        """The keys that are asked for, and without which nothing can be read."""
        return [key for key, line in self.lines.items() if not line.is_active and line.remark.startswith("needed")]

    def set_tracker(self, make: str | None) -> None:
        if make:
            self.set("tracker", make, "for the methods, where it should have its model")
        self.ask("tracker")

    def set_one_trial_a_file(self) -> None:
        self.set("epochs.onset_ms", 0, "each file is read as one trial. If it holds more, name what marks them instead")

    def ask_for_names(self) -> None:
        """The label and the stimulus, unless something gives them."""
        if not self.get("labels") and "columns.label" not in self.lines:
            self.ask("columns.label")
        if self.get("epochs.onset") != "{stimulus}" and "columns.stimulus" not in self.lines:
            self.ask("columns.stimulus")

    def add_facts(self, facts: Mapping[str, Fact]) -> None:
        """As comments: a key that was set would count as the user's word, and hold for files that come later."""
        self.ask("pupil.measure")
        for key, fact in facts.items():
            if fact.source == "stated":
                continue
            if key == "tracker":
                self.set_tracker(fact.value)
            elif key.split(".")[0] in _FACTS:
                question = ". Is that so?" if fact.source == "assumed" else ""
                self.ask(key, how_known(fact) + question, fact.value)

    def settings(self) -> dict[str, Any]:
        """What is set, as study.yaml would be read."""
        return _nested({key: line.value for key, line in self.lines.items() if line.is_active})

    def text(self) -> str:
        files = f"{self.file_count:,} file" + ("s" if self.file_count > 1 else "")
        heading = f"Recognised: {self.recognised}, in {files}. Check each line; a # before a key leaves it unset."
        sections = _nested(self.lines)
        facts = {key: sections.pop(key) for key in _FACTS if key in sections}
        first = {key: sections.pop(key) for key in _ORDER if key in sections}
        parts = [as_comment([heading, *self.opening]) + as_yaml(first | sections)]
        if facts:
            overrule = "These facts are worked out at each reading. To overrule one, remove its # and change it."
            parts.append(as_comment([overrule]) + as_yaml(facts))
        parts += [as_comment(paragraph) for paragraph in self.comments if paragraph]
        return "\n".join(parts)


def _nested(by_dotted_key: Mapping[str, Any]) -> dict[str, Any]:
    sections: dict[str, Any] = {}
    for key, value in by_dotted_key.items():
        *parents, name = key.split(".")
        section = sections
        for parent in parents:
            section = section.setdefault(parent, {})
        section[name] = value
    return sections
