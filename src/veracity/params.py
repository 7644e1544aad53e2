"""Parameters: the packaged defaults, changes to them, and typed sections in which unknown keys are refused."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args

import yaml
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from veracity.errors import VeracityError
from veracity.location import PIPELINE

T = TypeVar("T")
Protocol = Literal["strict", "paper"]
PROTOCOLS: tuple[Protocol, ...] = ("strict", "paper")


class _Loader(yaml.CSafeLoader):
    """Reads 6e-3 as a number, as DVC does. PyYAML would take it for text."""


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), "+-.0123456789"
)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class DataParams(Section):
    dir: Path
    study: Path | None


class IngestParams(Section):
    rate: float = Field(ge=1, le=2000)


class Params(dict[str, Any]):
    """The contents of a params.yaml."""

    @classmethod
    def of(cls, changes: Mapping[str, Any] | None = None) -> "Params":
        """The packaged defaults with `changes`, checked. A `Params` is complete already, and is returned as it is."""
        from veracity.schema import check_sections

        if isinstance(changes, Params):
            return changes
        params = defaults().changed(changes or {})
        check_sections(params, dict.fromkeys(str(key).partition(".")[0] for key in changes or ()))
        return params

    @classmethod
    def read(cls, path: Path) -> "Params":
        return cls.load(path.read_bytes(), str(path))

    @classmethod
    def load(cls, content: bytes, source: str) -> "Params":
        try:
            return cls(parse(dict[str, Any], yaml.load(content, _Loader), source))
        except yaml.YAMLError as error:
            raise VeracityError(f"{source}: not valid YAML: {' '.join(str(error).split())}") from None

    def changed(self, changes: Mapping[str, Any]) -> "Params":
        """With other values, given as `{"cv.repeats": 2}` or `{"cv": {"repeats": 2}}`."""
        params = Params(self)
        for key, value in changes.items():
            name, *path = str(key).split(".")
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
def defaults() -> Params:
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
