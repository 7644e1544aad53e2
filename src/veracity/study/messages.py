"""What messages say: which of them fit a pattern, and the variables that they log."""

import re

import numpy as np
import pandas as pd

from veracity.io.names import key, tidy
from veracity.study.files import PLACEHOLDER

_VARIABLE = re.compile(r"(?:# ?Message: ?)?(?:!V\s+TRIAL_VAR|var)\s+(\S+)\s*(.*)", re.DOTALL)
_PREFIX = re.compile(r"^# ?Message: ?")  # SMI's

Variable = tuple[np.ndarray, np.ndarray]  # the positions of the messages that log it, and its value in each


def find(texts: pd.Series, patterns: list[str] | None) -> tuple[np.ndarray, list[dict[str, str]]]:
    """The positions of the messages that fit a pattern, and what `{label}` and its like stand for in each."""
    if not patterns:
        return np.empty(0, int), []
    expressions = [_expression(pattern) for pattern in patterns]
    codes, distinct = pd.factorize(texts)
    fits = [_fit(text, expressions) for text in distinct.tolist()]
    positions = np.flatnonzero(np.array([fit is not None for fit in fits], bool)[codes])
    return positions, [fits[code] or {} for code in codes[positions]]


def _expression(pattern: str) -> re.Pattern[str]:
    parts, seen = [], set()
    for token in re.findall(r"\{\w+\}|\[[^]]+\]|.", tidy(pattern)):
        if re.fullmatch(PLACEHOLDER, token):
            parts.append(f"(?P={token[1:-1]})" if token in seen else rf"(?P<{token[1:-1]}>\S.*?)")
            seen.add(token)
        elif len(token) > 2 and token[0] == "[":
            letters = re.sub(r"^!", "^", re.sub(r"[\\\[^]", r"\\\g<0>", token[1:-1]))
            parts.append(f"(?:{re.escape(token)}|[{letters}])" if _compiles(f"[{letters}]") else re.escape(token))
        else:
            parts.append({"*": ".*?", "?": ".", " ": r"\s+"}.get(token, re.escape(token)))
    return re.compile("".join(parts).replace(r"\s+.*?", r"(?:\s.*?|$)"), re.IGNORECASE | re.DOTALL)


def _compiles(expression: str) -> bool:
    try:
        return bool(re.compile(expression))
    except re.error:
        return False


def _fit(text: str, expressions: list[re.Pattern[str]]) -> dict[str, str] | None:
    """Data Viewer puts all of a sample's messages in one cell, with semicolons between them."""
    readings = [text] if ";" not in text and text[:1] != "#" else [*_PREFIX.sub("", text).split(";"), text]
    for reading in readings:
        for expression in expressions:
            if match := expression.fullmatch(reading.strip()):
                return {role: tidy(name) for role, name in match.groupdict().items() if name}
    return None


def variables(texts: pd.Series) -> dict[str, Variable]:
    """By name, what `!V TRIAL_VAR name value` and `var name value` log."""
    logged: dict[str, tuple[list[int], list[str]]] = {}
    for position, text in enumerate(texts.tolist()):
        if match := _VARIABLE.fullmatch(text):
            positions, values = logged.setdefault(match[1], ([], []))
            positions.append(position)
            values.append(match[2])
    return {name: (np.array(positions), np.array(values, object)) for name, (positions, values) in logged.items()}


def called(name: str, names: list[str]) -> str | None:
    """The one of `names` that the user means."""
    return name if name in names else next((each for each in names if key(each) == key(name)), None)


def value_in(variable: Variable, opens: np.ndarray, closes: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """Each trial's value: the last one from its open to its close, or else the last before its limit."""
    positions, values = variable

    def last(since: np.ndarray, before: np.ndarray) -> np.ndarray:
        at = np.searchsorted(positions, before) - 1
        return np.where((at >= 0) & (positions[at] >= since), at, -1)

    if len(opens) and positions[0] < opens[0] and positions[-1] < opens[-1]:
        # It is logged ahead of its trial, or once for a whole block.
        at = last(np.append(0, opens[:-1]) * (2 * len(positions) > len(opens)), opens)
    else:
        at = np.where((within := last(opens, closes)) >= 0, within, last(opens, limits))
    return np.array(["" if each < 0 or values[each] == "." else tidy(values[each]) for each in at], object)
