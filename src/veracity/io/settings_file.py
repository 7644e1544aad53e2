"""Find and read a `study.yaml`."""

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


def is_described(folder: Path) -> bool:
    """Whether the folder says how to read it. An empty study.yaml does not: `> study.yaml` makes one in advance."""
    if settings := look_up(folder, SETTINGS):
        return settings.stat().st_size > 0
    return any(look_up(folder, name) for name in (*_MISNAMED, *_ANGER_EYES))


def read_layout(folder: Path) -> Workbooks | Recordings:
    """What the folder's `study.yaml` says, or the anger layout if it has none."""
    path = look_up(folder, SETTINGS)
    if path is None:
        return _anger_layout(folder)
    settings = _load(path)
    form = key(settings.pop("layout", "")) if isinstance(settings, dict) else ""
    if form not in LAYOUTS:
        raise VeracityError(f"{path}: it needs a line `layout: table`, or else workbooks, eyelink or bids")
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


def _load(path: Path) -> Any:
    limits.refuse_above(limits.SETTINGS_BYTES, path.stat().st_size, "bytes", path)
    try:
        return yaml.load(path.read_bytes(), _TextLoader)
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
    if absent := [name for name in (left, right) if not look_up(folder, name)]:
        raise VeracityError(
            f"{folder} has no {' and no '.join(absent)}. "
            f"A study is either {left} with {right}, or a {SETTINGS} that describes its files. "
            "`veracity inspect` suggests one"
        )
    return Workbooks(
        left=left,
        right=right,
        rate=60,
        labels={"genuine": ["T*"], "posed": ["F*"]},
        features=features if look_up(folder, features) else None,
    )
