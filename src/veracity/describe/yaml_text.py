"""Settings as lines of YAML, with remarks, and with a # before those that are only offered."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import yaml

from veracity.describe.fact import Fact


@dataclass(frozen=True)
class Line:
    value: Any  # None is left for the user to fill in
    remark: str = ""
    is_active: bool = True  # else the line is a comment


def as_yaml(lines: Mapping[str, Any], indent: str = "") -> str:
    """`lines` has a `Line` under each key, or a section of more. A section with no active line reads as absent."""
    text = ""
    for key, line in lines.items():
        if not isinstance(line, Line):
            text += f"{indent}{key}:\n"
            text += as_yaml(line, indent + "  ")
            continue
        mark = "" if line.is_active else "# "
        value = "" if line.value is None else f" {as_value(line.value)}"
        remark = f"  # {in_ascii(line.remark)}" if line.remark else ""
        text += f"{indent}{mark}{key}:{value}{remark}\n"
    return text


def as_comment(lines: list[str]) -> str:
    return "".join(f"# {in_ascii(line)}\n" for line in lines)


def how_known(fact: Fact) -> str:
    """A fact's source and its evidence, in words."""
    sources = {"stated": "as study.yaml states", "file": "from the files"}
    source = sources.get(fact.source, fact.source)
    return f"{source}: {fact.evidence}" if fact.evidence else source


def quoted(text: str) -> str:
    """As a YAML string on one line and in ASCII, which no terminal acts on and every editor saves alike."""
    return yaml.safe_dump(text, default_style='"', width=float("inf")).strip()


def in_ascii(text: str) -> str:
    """With escapes for all else, so that a file's text cannot end a comment and start a setting."""
    return re.sub(r"[^ -~]", lambda letter: ascii(letter[0])[1:-1], text)


def as_value(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return str(value)
    if isinstance(value, Mapping):
        pairs = [f"{as_value(key)}: {as_value(each)}" for key, each in value.items()]
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(as_value, value))}]"
    is_word = re.fullmatch(r"[A-Za-z][\w-]*", value, re.ASCII)
    return value if is_word and yaml.safe_load(value) == value else quoted(value)
