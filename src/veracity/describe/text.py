"""The text of a suggested study.yaml: its settings, a file's commonest messages, and the variables that vary."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import yaml

from veracity.io.names import natural, tidy
from veracity.text import listed

_MOST_MESSAGES, _MOST_VARIABLES, _MOST_VALUES, _WIDEST = 20, 16, 8, 60
_BLANK = {"", ".", "-", "na", "n/a", "nan", "none", "undefined"}
# What trackers log of their own accord, and variables.
_ROUTINE = re.compile(
    r"(!|var |RECCFG|ELCL|(GAZE|DISPLAY)_COORDS|THRESHOLDS|VALIDATE|DRIFTCORRECT|PUPIL_DATA_TYPE|CAMERA_LENS"
    r"|RETRACE_INTERVAL|FRAMERATE|NO Reply|recording\.(begin|end)$|(SMP|MSG)$"
    r"|(Mouse|Keyboard)Event|Eye tracker Calibration|\w*(Stimulus|Recording)(Start|End)\b)"
)


def quoted(text: str) -> str:
    """As a YAML string on one line and in ASCII, which no terminal acts on and every editor saves alike."""
    return yaml.safe_dump(text, default_style='"', width=float("inf")).strip()


def as_yaml(settings: Mapping[str, Any], remarks: Mapping[str, str], indent: str = "") -> str:
    """`remarks` go after the keys that they are filed under. A value of None is left for the user to fill in."""
    lines = []
    for name, value in settings.items():
        shown = name if re.fullmatch("[a-z_]+", name) else quoted(name)
        remark = f"  # {remarks[name]}" if name in remarks else ""
        if isinstance(value, Mapping):  # a section with nothing filled in yet reads as absent
            inner = remarks if name in ("columns", "epochs") else {}
            lines.append(f"{indent}{shown}:{remark}\n{as_yaml(value, inner, indent + '  ')}")
        elif value is None:
            lines.append(f"{indent}# {shown}:{remark}\n")
        else:
            lines.append(f"{indent}{shown}: {_value(value)}{remark}\n")
    return "".join(lines)


def _value(value: int | str | list[str]) -> str:
    if isinstance(value, int):
        return str(value)
    if isinstance(value, list):
        return _value(value[0]) if len(value) == 1 else f"[{', '.join(map(_value, value))}]"
    is_plain = re.fullmatch(r"[A-Za-z][\w-]*", value, re.ASCII) and yaml.safe_load(value) == value
    return value if is_plain else quoted(value)


def message_times(messages: pd.DataFrame) -> dict[str, np.ndarray]:
    """When the experiment's own messages were sent, by patterns that take in their like: `TRIALID *`."""
    messages = messages.dropna(subset=["time", "text"]).sort_values("time", kind="stable", ignore_index=True)
    texts = messages["text"].astype(object)
    distinct = {text: tidy(text) for text in texts.unique()}
    own = {text: re.sub(r"[][*?{}]", "?", each) for text, each in distinct.items() if _is_own(each)}
    patterns = texts.map(own).dropna().astype(str)
    for varying in (r"-?\d+(\.\d+)?", r"(?<= ).*"):
        families = patterns.str.replace(varying, "*", regex=True)
        members = patterns.groupby(families)
        # "Tone 1" and "Tone 2" come again and again, and so are different messages.
        many = members.transform("nunique") ** 2 > members.transform("size")
        patterns = families.where(many & (families != "*"), patterns)
    return {str(pattern): times.to_numpy(float) for pattern, times in messages["time"].groupby(patterns, sort=False)}


def delay(sent: np.ndarray, starts: np.ndarray) -> float | None:
    """How long after a trial's start a message usually comes, if nearly every trial has it once."""
    trials = np.searchsorted(starts, sent, "right") - 1
    once = len(starts) > 1 and trials.min() >= 0 and len(set(trials)) == len(sent) >= 0.8 * len(starts)
    return float(np.median(sent - starts[trials])) if once else None


def on_messages(sent: Mapping[str, np.ndarray], starts: np.ndarray) -> list[str]:
    """`sent` has each pattern's times, in seconds like the trials' `starts`."""
    commonest = sorted(sent, key=lambda pattern: -len(sent[pattern]))[:_MOST_MESSAGES]
    lines = []
    for pattern in filter(commonest.__contains__, sent):
        late = delay(sent[pattern], starts)
        when = "" if late is None else f"  about {late * 1000:,.0f} ms into each trial"
        lines.append(f"{len(sent[pattern]):>6,}  {quoted(pattern[:_WIDEST] + '*' * (len(pattern) > _WIDEST))}{when}")
    return ["The commonest messages. `epochs.onset` takes the one that is time zero:", *lines] if lines else []


def on_variables(variables: Mapping[str, Iterable[object]]) -> list[str]:
    """`variables` have a value for each trial. Those with the fewest values come first, the most even before all."""
    tallies = {
        name: pd.Series(list(values), dtype=object).map(tidy).value_counts() for name, values in variables.items()
    }
    tallies = {name: tally[~tally.index.str.casefold().isin(_BLANK)] for name, tally in tallies.items()}
    varying = [name for name, tally in tallies.items() if len(tally) > 1]
    varying.sort(key=lambda name: (len(tallies[name]), -tallies[name].min()))
    lines = []
    for name in varying[:_MOST_VARIABLES]:
        values = [quoted(value[:_WIDEST]) for value in sorted(tallies[name].index, key=natural)]
        lines.append(f"  {quoted(name)}: {listed(values, _MOST_VALUES if len(values) <= _MOST_VALUES else 3)}")
    if rest := varying[_MOST_VARIABLES:]:
        lines.append(f"  and {listed(map(quoted, rest), 4)}")
    heading = "Variables that differ between trials, for `columns.label`, `columns.stimulus` or `keep`:"
    return [heading, *lines] if lines else []


def is_blank(text: str) -> bool:
    return text.strip().casefold() in _BLANK


def _is_own(text: str) -> bool:
    return not is_blank(text) and not _ROUTINE.match(text)
