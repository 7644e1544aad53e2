"""`study.yaml`: which files make up a study, and what is where in them."""

import io
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import BeforeValidator, Field, StringConstraints, field_validator, model_validator

from veracity.errors import VeracityError
from veracity.io import limits
from veracity.io.names import key
from veracity.params import Section, parse
from veracity.study.files import NOT, ROLES, SETTINGS, look_up
from veracity.study.study import EYES

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Texts = Annotated[list[Text], BeforeValidator(lambda one: [one] if isinstance(one, str) else one), Field(min_length=1)]
TimeUnit = Literal["s", "ms", "us", "100ns", "ns"]

_MISNAMED, _ANGER_EYES = ("study.yml", f"{SETTINGS}.txt"), ("PDleft.xlsx", "PDright.xlsx")
# The columns that reading and cleaning give the trials.
_TAKEN = {
    *(*ROLES, *EYES, "order", "source", "x", "y", "row", "reason", "first_frame", "frames", "onset"),
    *("length", "baseline", "noise", "unit_factor", "reference"),
    *(name for eye in EYES for name in (f"has_{eye}", f"{eye}_used", f"{eye}_missing", f"{eye}_repaired")),
}


class Epochs(Section):
    onset: Texts | None = None
    start: Texts | None = None
    end: Texts | None = None
    onset_ms: float | None = Field(default=None, ge=0, le=86_400_000)
    window_ms: tuple[float, float] | None = None

    @property
    def patterns(self) -> list[str]:
        return [*(self.onset or ()), *(self.start or ()), *(self.end or ())]

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.onset and self.onset_ms is not None:
            raise ValueError("give `onset` or `onset_ms`, not both")
        if self.window_ms and self.window_ms[1] <= max(self.window_ms[0], 0):
            raise ValueError("`window_ms` must end after its start, and after the onset")
        return self


class SideFile(Section):
    file: Text
    time_unit: TimeUnit | None = None


class Events(SideFile):
    time: Text
    message: Texts


class Blinks(SideFile):
    start: Text
    end: Text


class Log(Section):
    file: Text
    match: dict[Text, Text] = Field(default_factory=dict)


class TrialColumns(Section):
    """What says something about a whole trial: a table's columns, logged variables, or the columns of the log."""

    observer: Texts | None = None
    trial: Texts | None = None
    stimulus: Texts | None = None
    label: Texts | None = None
    block: Texts | None = None
    source: Texts | None = None
    order: Text | None = None
    covariates: Texts | None = None

    @property
    def of_trials(self) -> list[str]:
        groups = [getattr(self, role) for role in (*ROLES, "source", "covariates")]
        return [name for group in (*groups, [self.order]) for name in group or () if name]

    @field_validator("covariates")
    @classmethod
    def _are_free(cls, names: list[str] | None) -> list[str] | None:
        for name in names or ():
            if name in _TAKEN:
                raise ValueError(f"the trials have a column {name} of their own. Write it as {name.upper()}")
        return names


class Columns(TrialColumns):
    time: Text
    left: Text | None = None
    right: Text | None = None
    eye: Text | None = None
    pupil: Text | None = None
    x: Text | None = None
    y: Text | None = None
    confidence: Text | None = None
    left_valid: Text | None = None
    right_valid: Text | None = None
    valid: Texts | None = None
    message: Texts | None = None

    @property
    def numeric(self) -> list[str]:
        return [name for name in (self.left, self.right, self.pupil, self.x, self.y, self.confidence) if name]

    @model_validator(mode="after")
    def _has_pupils(self) -> Self:
        if bool(self.eye) != bool(self.pupil) or bool(self.pupil) == bool(self.left or self.right):
            raise ValueError("give `left`, `right` or both, or else `eye` and `pupil`")
        numeric = {key(name) for name in (self.time, *self.numeric)}
        names = (*(self.observer or ()), *(self.trial or ()), *(self.stimulus or ()), self.eye)
        if len(numeric) <= len(self.numeric) or numeric & set(map(key, names)):
            raise ValueError("the time and each eye need a column of their own")
        return self


class Layout(Section):
    labels: dict[Text, Texts] = Field(default_factory=dict)
    keep: dict[Text, Texts] = Field(default_factory=dict)
    exclude: dict[Text, Texts] = Field(default_factory=dict)
    epochs: Epochs = Epochs()
    decimal: Literal[".", ","] | None = None

    @field_validator("exclude", mode="before")
    @classmethod
    def _may_be_empty(cls, rules: Any) -> Any:
        return {name: each for name, each in rules.items() if each != []} if isinstance(rules, dict) else rules

    @property
    def has_labels(self) -> bool:
        return bool(self.labels)

    def is_role(self, name: str) -> bool:
        """Whether this key of `keep` or `exclude` is one of the trials' own names, and not just a column's."""
        return name in ("observer", "trial", "observer/trial", "stimulus", "label")


class Workbooks(Layout):
    left: Text | None = None
    right: Text | None = None
    rate: float = Field(ge=limits.SLOWEST_HZ, le=limits.FASTEST_HZ)
    features: Text | None = None

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if not (self.left or self.right):
            raise ValueError("name the workbook of at least one eye, as `left` or `right`")
        if self.epochs.patterns:
            raise ValueError("workbooks have no messages, so `epochs` takes only `onset_ms` and `window_ms`")
        if other := [name for name in (*self.keep, *self.exclude) if not self.is_role(name)]:
            raise ValueError(f"workbooks have no {other[0]}. Keep or exclude by observer, stimulus, trial or label")
        return self


class Recordings(Layout):
    """Files of samples, each with its time."""

    files: Texts
    columns: TrialColumns = TrialColumns()
    events: Events | None = None
    blinks: Blinks | None = None
    log: Log | None = None
    time_unit: TimeUnit | None = None
    encoding: Text = "utf-8"
    longest_gap: float = Field(default=10.0, gt=0)

    @property
    def by_messages(self) -> bool:
        """Whether messages mark the trials."""
        return True

    @property
    def has_labels(self) -> bool:
        return bool(self.labels) or self.states("label")

    @property
    def can_label(self) -> bool:
        return self.has_labels or isinstance(self, Bids)

    @property
    def values(self) -> list[str]:
        """The columns, or the variables, whose value for each trial is needed."""
        named = self.columns.of_trials
        ruled = (*self.keep, *self.exclude, *(self.log.match if self.log else ()))
        others = [name for name in ruled if not self.is_role(name) or key(name) in map(key, named)]
        return list(dict.fromkeys([*named, *others]))

    def is_role(self, name: str) -> bool:
        return (
            name in ("observer", "trial", "observer/trial") or self.states(name) or (name == "label" and self.can_label)
        )

    def states(self, role: str) -> bool:
        """Whether a column, a path or a message gives the trials this kind of name."""
        captured = any(f"{{{role}}}" in pattern for pattern in (*self.files, *self.epochs.patterns))
        return role in (*ROLES, "source") and (captured or bool(getattr(self.columns, role)))

    @model_validator(mode="after")
    def _has_paths_alike(self) -> Self:
        if self.files[0].startswith(NOT):
            raise ValueError(f"in `files`, a pattern with {NOT} comes after the one that it takes files from")
        for role in ROLES:
            if len({f"{{{role}}}" in pattern for pattern in self.files if not pattern.startswith(NOT)}) > 1:
                raise ValueError(f"put {{{role}}} in every pattern of `files`, or in none")
        return self

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, encoding: str) -> str:
        try:
            io.TextIOWrapper(io.BytesIO(), encoding)
        except LookupError:
            raise ValueError("no encoding has that name; try utf-8, utf-16 or cp1252") from None
        return encoding


class EyeLink(Recordings):
    pass


class Bids(Recordings):
    """Unless something else is named, a trial's label is its event's trial_type."""

    files: Texts = Field(default=["**/sub-*_physio.tsv.gz"])


class Tables(Recordings):
    columns: Columns
    eyes: dict[Literal["left", "right"], Text] = Field(default={"left": "left", "right": "right"})
    valid: Texts | None = None
    sheet: Text | None = None
    min_confidence: float = 0.6

    @property
    def by_messages(self) -> bool:
        return bool(self.epochs.patterns)

    @model_validator(mode="after")
    def _names_its_trials(self) -> Self:
        if not (self.columns.observer or "{observer}" in self.files[0]):
            raise ValueError("columns.observer is missing. Name its column, or put {observer} in `files`")
        is_named = self.columns.trial or "{trial}" in self.files[0]
        if not (is_named or self.epochs.onset or self.epochs.start or self.epochs.onset_ms is not None):
            raise ValueError(
                "columns.trial is missing. Name its column, put {trial} in `files`, or give `epochs.onset`. "
                "If each file is one trial, say when it starts, as in `epochs: {onset_ms: 0}`"
            )
        if (self.valid or self.columns.valid) and not (self.columns.left_valid or self.columns.right_valid):
            raise ValueError("`valid` lists a flag's good values. Name its column as `left_valid` and `right_valid`")
        if self.events and not self.by_messages:
            raise ValueError("`events` needs `epochs.onset`, the events that start a trial")
        return self


_LAYOUTS: dict[str, type[Workbooks | Recordings]] = {
    "workbooks": Workbooks,
    "table": Tables,
    "eyelink": EyeLink,
    "bids": Bids,
}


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
    if form not in _LAYOUTS:
        raise VeracityError(f"{path}: it needs a line `layout: table`, or else workbooks, eyelink or bids")
    return parse(_LAYOUTS[form], settings, str(path))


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
