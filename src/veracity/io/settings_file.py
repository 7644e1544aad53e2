"""Find and read a `study.yaml`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from veracity.errors import VeracityError
from veracity.io import limits
from veracity.io.files import SETTINGS, look_up
from veracity.io.layouts import LAYOUTS, Workbooks
from veracity.io.names import key
from veracity.io.settings import Recordings
from veracity.params import parse

_MISNAMED, _ANGER_EYES = ("study.yml", f"{SETTINGS}.txt"), ("PDleft.xlsx", "PDright.xlsx")

# The path of a study.yaml, what one would hold, or the result of `parse_layout`.
Settings = str | Path | Mapping[str, Any] | Workbooks | Recordings


def is_described(folder: Path) -> bool:
    """Whether the folder says how to read it. An empty study.yaml does not: `> study.yaml` makes one in advance."""
    if settings := look_up(folder, SETTINGS):
        return settings.stat().st_size > 0
    return any(look_up(folder, name) for name in (*_MISNAMED, *_ANGER_EYES))


def read_layout(folder: Path, settings: Settings | None = None) -> Workbooks | Recordings:
    """What `settings` say; without them, the folder's `study.yaml`, or the anger layout if it has none."""
    if isinstance(settings, Workbooks | Recordings):
        return settings
    if isinstance(settings, Mapping):
        return parse_layout(json.dumps(dict(settings), default=str, ensure_ascii=False), "settings")
    path = look_up(folder, SETTINGS) if settings is None else Path(settings).expanduser()
    if path is None:
        return _anger_layout(folder)
    if not path.is_file():
        raise VeracityError(f"{path}: no such file, though it is named as the study's {SETTINGS}")
    limits.refuse_above(limits.SETTINGS_BYTES, path.stat().st_size, "bytes", path)
    return parse_layout(path.read_bytes(), path)


def parse_layout(content: str | bytes, path: object = SETTINGS) -> Workbooks | Recordings:
    """What this text of a `study.yaml` says. `path` names it in errors."""
    settings = _load(content, path)
    form = key(settings.pop("layout", "")) if isinstance(settings, dict) else ""
    if form not in LAYOUTS:
        others = ", ".join(name for name in LAYOUTS if name != "table")
        raise VeracityError(f"{path}: it needs a line `layout: table`, or else one of {others}")
    return parse(LAYOUTS[form], settings, str(path))


class _TextLoader(yaml.BaseLoader):
    """Keeps `007`, `No` and `1.10` as they were typed, and refuses a key that is given twice."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        seen = set()
        for name, value in node.value:
            if name.value in seen:
                raise yaml.MarkedYAMLError(None, None, f"{name.value} is given twice", name.start_mark)
            seen.add(name.value)
            if value.value in ("", "~", "null") and not value.style:
                del mapping[name.value]
        return mapping


def _load(content: str | bytes, path: object) -> Any:
    try:
        return yaml.load(content, _TextLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = f"{path}, line {mark.line + 1}, column {mark.column + 1}" if mark else path
        hint = ". Indent with spaces, and put quotes round a value that starts with *, ! or {"
        raise VeracityError(f"{place}: not valid YAML: {error.problem}{hint}") from None
    except (yaml.YAMLError, RecursionError) as error:
        reason = str(error).splitlines()[0]
        raise VeracityError(f"{path}: not valid YAML: {reason}. Save it as plain UTF-8 text") from None


def _anger_layout(folder: Path) -> Workbooks:
    for misnamed in _MISNAMED:
        if look_up(folder, misnamed):
            raise VeracityError(f"{folder / misnamed}: rename it to {SETTINGS}")
    (left, right), features = _ANGER_EYES, "Anger.xlsx"
    absent = [name for name in _ANGER_EYES if not look_up(folder, name)]
    if len(absent) == len(_ANGER_EYES):
        raise VeracityError(f"{folder} has no {SETTINGS}. `veracity inspect FOLDER --write` drafts one")
    if absent:
        raise VeracityError(f"{folder} has no {absent[0]}. Add it, or describe the one eye's workbook in a {SETTINGS}")
    return Workbooks(
        left=left,
        right=right,
        rate=60,
        labels={"genuine": ["T*"], "posed": ["F*"]},
        features=features if look_up(folder, features) else None,
    )
