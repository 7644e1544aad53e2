"""Check settings against their types, and say in plain words what is wrong with them."""

from collections.abc import Mapping
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from veracity.errors import VeracityError

T = TypeVar("T")


class Section(BaseModel):
    """Settings that cannot be changed, among which an unknown key is refused."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def parse(kind: type[T], value: object, source: str, key: str = "") -> T:
    """Check `value`, found at `key` in the file `source`, and return it as a `kind`."""
    try:
        return TypeAdapter(kind).validate_python(value)
    except ValidationError as error:
        problems = "; ".join(_describe(problem, key, kind) for problem in error.errors())
        raise VeracityError(f"{source}: {problems}") from None


def _settings_of(kind: Any) -> dict[str, Any]:
    """Their types by name, if `kind` is a section, perhaps an optional one."""
    sections = [each for each in (kind, *get_args(kind)) if hasattr(each, "model_fields")]
    fields = sections[0].model_fields if sections else {}
    return {field.alias or name: field.annotation for name, field in fields.items()}


def _describe(problem: Mapping[str, Any], key: str, kind: object) -> str:
    place = ".".join(str(part) for part in (key, *problem["loc"]) if part != "")
    if problem["type"] == "extra_forbidden":
        known = _settings_of(kind)
        for section in problem["loc"][:-1]:
            known = _settings_of(known.get(section))
        return f"{place} is not a known setting" + (f" (there are {', '.join(known)})" if known else "")
    if problem["type"] == "missing":
        return f"{place} is missing"
    message = problem["msg"].removeprefix("Value error, ")
    message = message[0].lower() + message[1:]
    if isinstance(problem["input"], dict):
        return f"{place}: {message}" if place else message
    return f"{place or 'the file'} is {problem['input']!r}, but {message}"
