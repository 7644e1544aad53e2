"""Values as the report writes them, before they are escaped."""

from math import floor, log10
from typing import Any

from veracity.io.names import tidy


def number(value: float) -> str:
    return f"{value:z,.6g}" if isinstance(value, float) else f"{value:,}"


def with_interval(mean: float | None, interval: tuple[float, float] | None) -> str:
    """To two digits of the interval's width, since two of the mean's own would not tell 4.12 mm from 4.14."""
    if mean is None:
        return ""
    if interval is None or interval[0] == interval[1]:
        return number(mean)
    low, high = interval
    places = max(1 - floor(log10(high - low)), 0)
    return f"{mean:z,.{places}f} ({low:z,.{places}f} to {high:z,.{places}f})"


def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"


def p_value(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:.2g}" if value >= 1e-4 else "< 0.0001"


def setting(value: Any) -> str:
    """A value of params.yaml or study.yaml."""
    if isinstance(value, dict):
        return " and ".join(f"{key} {setting(each)}" for key, each in value.items()) or "none"
    if isinstance(value, list | tuple):
        return ", ".join(map(setting, value)) or "none"
    if value is None:
        return "null"
    return str(value).lower() if isinstance(value, bool) else tidy(value)
