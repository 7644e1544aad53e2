"""What messages say: which of them fit a pattern, and the variables that they log."""

import re

import numpy as np
import pandas as pd

from veracity.io.files import PLACEHOLDER
from veracity.io.names import tidy

TRIAL_STARTS = (["TRIALID {trial}", "TRIALID"], ["start_trial {trial}", "start_trial"], ["recording.begin"])
_VARIABLE = re.compile(r"(?:# ?Message: ?)?(?:(?:!V\s+)?TRIAL_VAR|var)\s+(\S+)\s*(.*)", re.DOTALL | re.IGNORECASE)
SMI_PREFIX = re.compile(r"^# ?Message: ?")  # SMI's

Variable = tuple[np.ndarray, np.ndarray]  # the positions of the messages that log it, and its value in each
Fits = tuple[np.ndarray, list[dict[str, str]]]


def find(texts: pd.Series, patterns: list[str]) -> Fits:
    """The positions of the messages that fit a pattern, and what `{label}` and its like stand for in each."""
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
    readings = [text] if ";" not in text and text[:1] != "#" else [*SMI_PREFIX.sub("", text).split(";"), text]
    for reading in readings:
        for expression in expressions:
            if match := expression.fullmatch(reading.strip()):
                return {role: tidy(name) for role, name in match.groupdict().items() if name}
    return None


def variables(texts: pd.Series) -> dict[str, Variable]:
    """By name, what `!V TRIAL_VAR name value` and `var name value` log."""
    logged: dict[str, tuple[list[int], list[str]]] = {}
    for position, text in enumerate(texts.tolist()):
        statements = re.split(r"; ?(?=!V|var )", text) if ";" in text else [text]
        for match in filter(None, map(_VARIABLE.fullmatch, statements)):
            positions, values = logged.setdefault(match[1], ([], []))
            positions.append(position)
            values.append(match[2])
    return {name: (np.array(positions), np.array(values, object)) for name, (positions, values) in logged.items()}
