"""Read a folder's `study.yaml`, or take the anger layout if it has none."""

from pathlib import Path
from typing import Any

import yaml

from veracity.errors import VeracityError
from veracity.params import parse
from veracity.study import limits
from veracity.study.files import look_up
from veracity.study.layout import SETTINGS, Table, Workbooks
from veracity.study.names import key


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


def read_layout(folder: Path) -> Workbooks | Table:
    path = look_up(folder, SETTINGS)
    if path is None:
        return _anger_layout(folder)
    settings = _load(path)
    form = key(settings.pop("layout", "")) if isinstance(settings, dict) else ""
    if form == "workbooks":
        return parse(Workbooks, settings, str(path))
    if form == "table":
        return parse(Table, settings, str(path))
    raise VeracityError(f"{path}: it needs a line `layout: workbooks` or `layout: table`")


def _load(path: Path) -> Any:
    limits.refuse_above(limits.SETTINGS_BYTES, path.stat().st_size, "bytes", path)
    try:
        return yaml.load(path.read_bytes(), _TextLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = f"{path}, line {mark.line + 1}, column {mark.column + 1}" if mark else path
        hint = ". Indent with spaces, and put quotes round a value that starts with * or {"
        raise VeracityError(f"{place}: not valid YAML: {error.problem}{hint}") from None
    except (yaml.YAMLError, RecursionError) as error:
        reason = str(error).splitlines()[0]
        raise VeracityError(f"{path}: not valid YAML: {reason}. Save it as plain UTF-8 text") from None


def _anger_layout(folder: Path) -> Workbooks:
    for misnamed in ("study.yml", f"{SETTINGS}.txt"):
        if look_up(folder, misnamed):
            raise VeracityError(f"{folder / misnamed}: rename it to {SETTINGS}")
    left, right, features = "PDleft.xlsx", "PDright.xlsx", "Anger.xlsx"
    if absent := [name for name in (left, right) if not look_up(folder, name)]:
        raise VeracityError(
            f"{folder} has no {' and no '.join(absent)}. "
            f"A study is either {left} with {right}, or a {SETTINGS} that describes its files"
        )
    return Workbooks(
        left=left,
        right=right,
        rate=60,
        labels={"genuine": ["T*"], "posed": ["F*"]},
        features=features if look_up(folder, features) else None,
    )
