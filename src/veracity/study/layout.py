"""`study.yaml`: which files make up a study, and what is where in them."""

import io
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import BeforeValidator, Field, StringConstraints, field_validator, model_validator

from veracity.errors import VeracityError
from veracity.sections import Section, parse
from veracity.study import limits
from veracity.study.files import look_up
from veracity.study.names import key

SETTINGS = "study.yaml"
PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Texts = Annotated[
    list[Text], BeforeValidator(lambda one: [one] if isinstance(one, str) else one), Field(min_length=1)
]


class Layout(Section):
    labels: dict[Text, Texts] = Field(default_factory=dict)
    decimal: Literal[".", ","] | None = None


class Workbooks(Layout):
    left: Text | None = None
    right: Text | None = None
    rate: float = Field(ge=limits.SLOWEST_HZ, le=limits.FASTEST_HZ)
    features: Text | None = None

    @model_validator(mode="after")
    def _has_an_eye(self) -> Self:
        if not (self.left or self.right):
            raise ValueError("name the workbook of at least one eye, as `left` or `right`")
        return self


class Columns(Section):
    observer: Texts
    trial: Texts
    time: Text
    stimulus: Texts | None = None
    label: Texts | None = None
    left: Text | None = None
    right: Text | None = None
    eye: Text | None = None
    pupil: Text | None = None

    @model_validator(mode="after")
    def _has_pupils(self) -> Self:
        if bool(self.eye) != bool(self.pupil) or bool(self.pupil) == bool(self.left or self.right):
            raise ValueError("give `left`, `right` or both, or else `eye` and `pupil`")
        numbers = [key(name) for name in (self.time, self.left, self.right, self.pupil) if name]
        if len(set(numbers)) < len(numbers):
            raise ValueError("the time and each eye need a column of their own")
        return self


class Table(Layout):
    files: Texts
    time_unit: Literal["s", "ms", "us", "ns"]
    columns: Columns
    eyes: dict[Literal["left", "right"], Text] = Field(default={"left": "left", "right": "right"})
    keep: dict[Text, Texts] = Field(default_factory=dict)
    encoding: Text = "utf-8"
    sheet: Text | None = None
    longest_gap: float = Field(default=10.0, gt=0)

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, encoding: str) -> str:
        try:
            io.TextIOWrapper(io.BytesIO(), encoding)
        except LookupError:
            raise ValueError("no encoding has that name; try utf-8, utf-16 or cp1252") from None
        return encoding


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
        hint = '. Quote a pattern that starts with a star: "*.csv"' if "alias" in str(error) else ""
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
