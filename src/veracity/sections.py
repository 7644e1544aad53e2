"""Typed sections of a YAML file: values are converted, ranges checked and unknown keys refused."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from veracity.errors import VeracityError

T = TypeVar("T")


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def parse(kind: type[T], value: object, source: str, key: str = "") -> T:
    """Check `value`, found at `key` in the file `source`, and return it as a `kind`."""
    try:
        return TypeAdapter(kind).validate_python(value)
    except ValidationError as error:
        problems = "; ".join(_describe(problem, key) for problem in error.errors())
        raise VeracityError(f"{source}: {problems}") from None


def _describe(problem: Mapping[str, Any], key: str) -> str:
    place = ".".join(str(part) for part in (key, *problem["loc"]) if part != "")
    if problem["type"] == "extra_forbidden":
        return f"{place} is not a known setting"
    if problem["type"] == "missing":
        return f"{place} is missing"
    message = problem["msg"].removeprefix("Value error, ")
    message = message[0].lower() + message[1:]
    if isinstance(problem["input"], dict):
        return f"{place}: {message}" if place else message
    return f"{place or 'the file'} is {problem['input']!r}, but {message}"
