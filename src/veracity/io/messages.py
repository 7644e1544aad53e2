"""What messages say: which of them fit a pattern, and the variables that they log."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
import pandas as pd

from veracity.io.files import PLACEHOLDER
from veracity.io.names import tidy
from veracity.io.recording import BEGIN, END, as_messages

TRIAL_STARTS = (["TRIALID {trial}", "TRIALID"], ["start_trial {trial}", "start_trial"], [BEGIN])
SMI_PREFIX = re.compile(r"^# ?Message: ?")

_STATEMENT = re.compile(
    r"(?:# ?Message: ?)?(?:!V\s+)?(?P<kind>TRIAL_VAR_LABELS|TRIAL_VAR_DATA|TRIAL_VAR|var)\s+(?P<rest>\S.*)",
    re.DOTALL | re.IGNORECASE,
)
_NEXT_STATEMENT = re.compile(r"; ?(?=!V|var |TRIAL_VAR)")
_OFFSET = re.compile(r"([-+]?\d+)\s+(\S.*)", re.DOTALL)
_TOKEN = re.compile(r"\{\w+\}|\[[^]]+\]|.")
_WILDCARDS = {"*": ".*?", "?": ".", " ": r"\s+"}

Variable = tuple[np.ndarray, np.ndarray]  # the positions of the messages that log it, and its value in each
Fits = tuple[np.ndarray, list[dict[str, str]]]


def find(texts: pd.Series, patterns: list[str]) -> Fits:
    """The positions of the messages that fit a pattern, and what `{label}` and its like stand for in each."""
    expressions = [_expression(pattern) for pattern in patterns]
    codes, distinct = pd.factorize(texts)
    # The bounds of a recording are our own messages, and no `{label}` of the user's.
    naming_bounds = [_expression(pattern) for pattern in patterns if "recording" in pattern.casefold()]
    fits = [_fit(text, naming_bounds if text in (BEGIN, END) else expressions) for text in distinct.tolist()]
    does_fit = np.array([fit is not None for fit in fits], bool)
    positions = np.flatnonzero(does_fit[codes])
    return positions, [fits[code] or {} for code in codes[positions]]


def variables(texts: pd.Series) -> dict[str, Variable]:
    """By name, what these messages log.

    The forms are `!V TRIAL_VAR name value`, `var name value`, and `!V TRIAL_VAR_DATA value value` for the names that
    the last `TRIAL_VAR_LABELS name name` listed.
    """
    positions: dict[str, list[int]] = {}
    values: dict[str, list[str]] = {}
    for position, name, value in _assignments(texts):
        positions.setdefault(name, []).append(position)
        values.setdefault(name, []).append(value)
    return {name: (np.array(positions[name]), np.array(values[name], object)) for name in positions}


def without_offsets(
    sent: list[tuple[float, str]], millisecond: float, patterns: Sequence[str] = ()
) -> tuple[pd.DataFrame, dict[str, set[int]]]:
    """Move each EyeLink message to its event. A number before its text says how many milliseconds late it was.

    Parameters
    ----------
    sent : each message's time and text.
    millisecond : how long one is on their clock.
    patterns : those that are looked for. Where one fits a message only with its number, that is a code, and stays.

    Returns
    -------
    The messages in order of their new times, and by text the numbers that were taken from before it.
    """
    expressions = [_expression(pattern) for pattern in patterns]

    @cache
    def is_code(number: str, text: str) -> bool:
        fits_with = _fit(f"{number} {text}", expressions) is not None
        return number.isdecimal() and fits_with and _fit(text, expressions) is None

    moved = []
    taken: dict[str, set[int]] = {}
    for time, text in sent:
        match = _OFFSET.fullmatch(text)
        if match and not is_code(*match.groups()):
            late = int(match[1])
            text = match[2]
            time -= late * millisecond
            taken.setdefault(text, set()).add(late)
        moved.append((time, text))
    return as_messages(moved), taken


def _assignments(texts: pd.Series) -> Iterator[tuple[int, str, str]]:
    """The position of each message that gives a variable a value, with the name and the value."""
    labels: list[str] = []
    for position, text in enumerate(texts.tolist()):
        statements = _NEXT_STATEMENT.split(text) if ";" in text else [text]
        for match in filter(None, map(_STATEMENT.fullmatch, statements)):
            kind = match["kind"].upper()
            if kind == "TRIAL_VAR_LABELS":
                labels = match["rest"].partition(";")[0].split()
            elif kind == "TRIAL_VAR_DATA":
                for name, value in zip(labels, _values_for(labels, match["rest"]), strict=True):
                    yield position, name, value
            else:
                name, *rest = match["rest"].split(maxsplit=1)
                yield position, name, "".join(rest)


def _values_for(labels: list[str], text: str) -> list[str]:
    """One value for each label. With too many or too few, there is no telling which is whose, so all are empty."""
    text = text.partition(";")[0]
    for values in (text.split(), text.split("\t"), [text]):
        if len(values) == len(labels):
            return values
    return [""] * len(labels)


def _expression(pattern: str) -> re.Pattern[str]:
    parts = []
    captured = set()
    for token in _TOKEN.findall(tidy(pattern)):
        if token in captured:
            parts.append(f"(?P={token[1:-1]})")
        elif re.fullmatch(PLACEHOLDER, token):
            parts.append(rf"(?P<{token[1:-1]}>\S.*?)")
            captured.add(token)
        elif len(token) > 2 and token[0] == "[":
            parts.append(_brackets(token))
        else:
            parts.append(_WILDCARDS.get(token, re.escape(token)))
    # `show *` fits a bare `show` too.
    expression = "".join(parts).replace(r"\s+.*?", r"(?:\s.*?|$)")
    return re.compile(expression, re.IGNORECASE | re.DOTALL)


def _brackets(token: str) -> str:
    """`[abc]` fits one of those letters, or itself."""
    letters = re.sub(r"[\\\[^]", r"\\\g<0>", token[1:-1])
    letters = re.sub(r"^!", "^", letters)
    try:
        re.compile(f"[{letters}]")
    except re.error:
        return re.escape(token)
    return f"(?:{re.escape(token)}|[{letters}])"


def _fit(text: str, expressions: list[re.Pattern[str]]) -> dict[str, str] | None:
    """Data Viewer puts all of a sample's messages in one cell, with semicolons between them."""
    readings = [text]
    if ";" in text or text.startswith("#"):
        readings = [*SMI_PREFIX.sub("", text).split(";"), text]
    for reading in readings:
        for expression in expressions:
            if match := expression.fullmatch(reading.strip()):
                return {role: tidy(name) for role, name in match.groupdict().items() if name}
    return None
