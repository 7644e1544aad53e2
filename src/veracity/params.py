"""Parameters: the packaged defaults, changes to them, and typed sections in which unknown keys are refused."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from veracity.errors import VeracityError
from veracity.location import PIPELINE

T = TypeVar("T")
Protocol = Literal["strict", "paper"]
PROTOCOLS: tuple[Protocol, ...] = ("strict", "paper")


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Params(dict[str, Any]):
    """The contents of a params.yaml."""

    @classmethod
    def of(cls, changes: "Mapping[str, Any] | None" = None) -> "Params":
        """The packaged defaults with `changes`. A `Params` is complete already, and is returned as it is."""
        return changes if isinstance(changes, Params) else _defaults().changed(changes or {})

    @classmethod
    def read(cls, path: Path) -> "Params":
        try:
            return cls(parse(dict[str, Any], yaml.safe_load(path.read_bytes()), str(path)))
        except yaml.YAMLError as error:
            raise VeracityError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from None

    def changed(self, changes: Mapping[str, Any]) -> "Params":
        """With other values, given as `{"cv.repeats": 2}` or `{"cv": {"repeats": 2}}`."""
        params = Params(self)
        for key, value in changes.items():
            name, *path = key.split(".")
            old = params.get(name)
            merge = not path and isinstance(old, dict) and isinstance(value, Mapping)
            params[name] = {**params[name], **value} if merge else _with(old, path, value)
        return params

    def typed(self, key: str, kind: Any) -> Any:
        """The value at a dotted `key`, checked and converted to `kind`."""
        value: Any = self
        for part in key.split("."):
            if not isinstance(value, dict) or part not in value:
                raise VeracityError(f"params.yaml: {key} is missing")
            value = value[part]
        return parse(kind, value, "params.yaml", key)


@cache
def _defaults() -> Params:
    return Params.read(PIPELINE / "params.yaml")


def _with(tree: Any, path: list[str], value: object) -> object:
    if not path:
        return value
    tree = tree if isinstance(tree, dict) else {}
    return tree | {path[0]: _with(tree.get(path[0]), path[1:], value)}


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
