"""The messages that an experiment sent, gathered under patterns, and when in a trial each comes."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from veracity.describe.yaml_text import quoted
from veracity.io.messages import SMI_PREFIX
from veracity.io.names import tidy

Sent = Mapping[str, np.ndarray]  # each pattern's times in seconds, in the order of their first

TRIGGER = "INPUT "  # before a code on EyeLink's port
_MOST_LISTED = 20
_WIDEST = 60
_MOST_TRIALS = 0.8  # the share that must have a message for it to be one of every trial

_BLANK = {"", ".", "-", "na", "n/a", "nan", "none", "undefined"}
_AT_REST = re.compile(rf"({TRIGGER})?0(\.0+)?")  # what a port or a column of triggers holds between them
# What trackers log of their own accord, and variables.
_ROUTINE = re.compile(
    r"!|var |TRIAL_VAR|RECCFG|ELCL|(GAZE|DISPLAY)_COORDS|THRESHOLDS|VALIDATE|DRIFTCORRECT|PUPIL_DATA_TYPE|CAMERA_LENS"
    r"|RETRACE_INTERVAL|FRAMERATE|NO Reply|recording\.(begin|end)$|(SMP|MSG)$"
    r"|(Mouse|Keyboard)Event|\w*(Stimulus|Recording)(Start|End)\b"
)
# A calibration, and PyGaze's reports. What is sent between the start and the end of one is part of it.
_SETUP = re.compile(r"calibration|validation|\breport (start|end)$", re.IGNORECASE)
_EDGE = re.compile(r"(?<![a-z])(?:(?P<start>start|begin)|(?P<end>end|stop|finish|done))", re.IGNORECASE)
# What may vary among messages of one kind: a number, all after the first word, or all after an underscore.
_VARYING = (r"-?\d+(\.\d+)?", r"(?<= ).*", r"(?<=_).*")


def is_blank(text: str) -> bool:
    return text.strip().casefold() in _BLANK


def is_at_rest(text: str) -> bool:
    return _AT_REST.fullmatch(text) is not None


def message_times(messages: pd.DataFrame) -> Sent:
    """When the experiment's own messages were sent, under patterns that take in their like: `TRIALID *`."""
    messages = _one_a_row(messages)
    texts = messages["text"]
    literals = {text: literal(text) for text in texts.unique() if _is_own(text)}
    patterns = texts[~_in_setup(texts)].map(literals).dropna().astype(str)
    for varying in _VARYING:
        patterns = _merged(patterns, varying)
    groups = messages["time"].groupby(patterns, sort=False)
    return {str(pattern): times.to_numpy(float) for pattern, times in groups}


def literal(text: str) -> str:
    """A pattern for this text. A wildcard stands in for whatever a pattern would take for more than a letter."""
    return re.sub(r"[][*?{}\\]", "?", text)


def delays(times: np.ndarray, starts: np.ndarray) -> np.ndarray | None:
    """How long after each trial's start a message comes. None, unless nearly every trial has it, and none twice."""
    trials = np.searchsorted(starts, times, "right") - 1
    if len(starts) < 2 or len(times) < _MOST_TRIALS * len(starts):
        return None
    if trials.min() < 0 or len(set(trials)) < len(trials):
        return None
    return times - starts[trials]


def list_messages(sent: Sent, starts: np.ndarray, place: str) -> list[str]:
    """A comment on the commonest messages. `starts` are the trials', in seconds."""
    commonest = sorted(sent, key=lambda pattern: -len(sent[pattern]))[:_MOST_LISTED]
    lines = []
    for pattern, times in sent.items():
        if pattern not in commonest:
            continue
        shown = pattern if len(pattern) <= _WIDEST else pattern[:_WIDEST] + "*"
        line = f"{len(times):>6,}  {quoted(shown)}"
        late = delays(times, starts)
        if late is not None:
            line += f"  about {np.median(late) * 1000:,.0f} ms into each trial"
        lines.append(line)
    if not lines:
        return []
    return [f"The commonest messages in {place}. `epochs.onset` takes the one that is time zero:", *lines]


def _one_a_row(messages: pd.DataFrame) -> pd.DataFrame:
    """In order of time. Data Viewer puts all of a sample's messages in one cell, with semicolons between them."""
    messages = messages[["time", "text"]].dropna()
    cells = messages["text"].astype(object)
    parts = {cell: list(map(tidy, SMI_PREFIX.sub("", cell).split(";"))) for cell in cells.unique()}
    messages = messages.assign(text=cells.map(parts)).explode("text")
    return messages.sort_values("time", kind="stable", ignore_index=True)


def _is_own(text: str) -> bool:
    return not (is_blank(text) or is_at_rest(text) or _ROUTINE.match(text))


def _in_setup(texts: pd.Series) -> pd.Series:
    """Whether each message speaks of a calibration, or lies between the start and the end of one."""
    of_setup = [text for text in texts.unique() if _SETUP.search(text)]
    edges = texts.map({text: edge.lastgroup for text in of_setup if (edge := _EDGE.search(text))})
    is_inside = edges.ffill().eq("start") & edges.bfill().eq("end")
    return texts.isin(of_setup) | is_inside


def _merged(patterns: pd.Series, varying: str) -> pd.Series:
    """With * for the part that varies, where there are more variants than repeats of each.

    So `TRIALID 1` to `TRIALID 90` are one message, while `Tone 1` and `Tone 2`, which come again and again, are two.
    """
    families = patterns.str.replace(varying, "*", regex=True)
    members = patterns.groupby(families)
    variants = members.transform("nunique")
    repeats = members.transform("size") / variants
    is_one = (variants > repeats) & ~families.isin(["*", f"{TRIGGER}*"])
    return families.where(is_one, patterns)
