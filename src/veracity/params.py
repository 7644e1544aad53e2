"""Parameters: the packaged defaults, changes to them, and typed sections in which unknown keys are refused."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal

import yaml

from veracity.errors import VeracityError
from veracity.location import PIPELINE
from veracity.provenance import flatten_params
from veracity.schema import DataParams, IngestParams, check_sections
from veracity.validation import Section, parse

__all__ = ["PROTOCOLS", "DataParams", "IngestParams", "Params", "Protocol", "Section", "defaults", "parse"]

Protocol = Literal["strict", "paper"]
PROTOCOLS: tuple[Protocol, ...] = ("strict", "paper")

# The user names the keys of these tables, and a dot in one is part of its name: `clean.low_pass_hz`, `key_resp.corr`.
_TABLE = re.compile(r"(effect|questions\.[^.]+)\.where|exclude\.(trials|observers)|robustness\.vary")


class _Loader(yaml.CSafeLoader):
    """Reads 6e-3 as a number, as DVC does. PyYAML would take it for text."""


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), "+-.0123456789"
)


class Params(dict[str, Any]):
    """The contents of a params.yaml.

    Attributes
    ----------
    given : frozenset of str, or None
        The dotted keys that were changed since `Params.of`; None if the parameters came whole, as from a file.
    """

    given: frozenset[str] | None = None

    @classmethod
    def of(cls, changes: Mapping[str, Any] | None = None) -> "Params":
        """The packaged defaults with `changes`, checked. A `Params` is complete already, and is returned as it is."""
        if isinstance(changes, Params):
            return changes
        unchanged = cls(defaults())
        unchanged.given = frozenset()
        params = unchanged.changed(changes or {})
        sections = dict.fromkeys(str(key).partition(".")[0] for key in changes or ())
        check_sections(params, sections)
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
        """A copy with other values.

        Parameters
        ----------
        changes : mapping
            As `{"cv.repeats": 2}` or `{"cv": {"repeats": 2}}`. A section keeps the keys that are not named. A value
            within it, such as `effect.where` or `robustness.vary`, is replaced whole, and so are the `questions`.

        Returns
        -------
        Params
            Not yet checked.
        """
        params = Params(self)
        given = set()
        for key, value in self._settings_in(changes):
            section, *path = _split(key)
            params[section] = _with(params.get(section), path, _tidied(key, value))
            given.add(key)
        if self.given is not None:
            params.given = self.given | given
        return params

    def typed(self, key: str, kind: Any) -> Any:
        """The value at a dotted `key`, checked and converted to `kind`."""
        value: Any = self
        for part in _split(key):
            if not isinstance(value, dict) or part not in value:
                raise VeracityError(f"params.yaml: {key} is missing")
            value = value[part]
        return parse(kind, value, "params.yaml", key)

    def _settings_in(self, changes: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
        """Each value that is to be replaced, by its dotted key."""
        for key, value in changes.items():
            if key == "robustness" and not value:
                yield "robustness.vary", {}
            elif key in ("questions", "classifiers"):
                yield key, {} if value is None else value
            elif isinstance(self.get(key), dict) and isinstance(value, Mapping):
                for name, each in value.items():
                    yield f"{key}.{name}", each
            else:
                yield str(key), value


@cache
def defaults() -> Params:
    return Params.read(PIPELINE / "params.yaml")


def _split(key: str) -> list[str]:
    """The steps from the top of params.yaml to a dotted key's value."""
    parts = key.split(".")
    for depth in range(1, len(parts)):
        if _TABLE.fullmatch(".".join(parts[:depth])):
            return [*parts[:depth], ".".join(parts[depth:])]
    return parts


def _with(tree: Any, path: list[str], value: object) -> object:
    if not path:
        return value
    tree = tree if isinstance(tree, dict) else {}
    return tree | {path[0]: _with(tree.get(path[0]), path[1:], value)}


def _tidied(key: str, value: Any) -> Any:
    """With every table flat and none null, for `dvc exp run -S` nests a key at its dots and cannot empty a table."""
    if value is None and _TABLE.fullmatch(key):
        return {}
    if not isinstance(value, Mapping):
        return value
    if _TABLE.fullmatch(key):
        return flatten_params(value)
    return {name: _tidied(f"{key}.{name}", each) for name, each in value.items()}
