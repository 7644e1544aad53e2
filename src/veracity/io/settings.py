"""The keys of `study.yaml` that every layout of files has."""

import io
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, StringConstraints, field_validator, model_validator

from veracity.io.files import NOT, ROLES
from veracity.io.names import RESERVED, key
from veracity.params import Section

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_ONE_OR_MORE = BeforeValidator(lambda one: [one] if isinstance(one, str) else one)
Texts = Annotated[list[Text], _ONE_OR_MORE, Field(min_length=1)]
TimeUnit = Literal["s", "ms", "us", "100ns", "ns"]


class Pupil(Section):
    measure: Literal["diameter", "area"] | None = None
    unit: Literal["mm", "m", "um", "px", "arbitrary"] | None = None
    signed: bool | None = None


class Epochs(Section):
    onset: Texts | None = None
    start: Texts | None = None
    end: Texts | None = None
    onset_ms: float | None = Field(default=None, ge=0, le=86_400_000)
    origin_ms: float | None = None
    window_ms: tuple[float, float] | None = None
    events: dict[Text, Texts] = Field(default_factory=dict)

    @property
    def patterns(self) -> list[str]:
        return [*(self.onset or ()), *(self.start or ()), *(self.end or ())]

    @property
    def sought(self) -> list[str]:
        """The `patterns` that mark trials, and those of the events."""
        return [*self.patterns, *(pattern for patterns in self.events.values() for pattern in patterns)]

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.onset and self.onset_ms is not None:
            raise ValueError("give `onset` or `onset_ms`, not both")
        if self.origin_ms is not None and (self.patterns or self.onset_ms is not None):
            raise ValueError("`origin_ms` gives the onset, so leave out the messages and `onset_ms`")
        if self.window_ms and self.window_ms[1] <= max(self.window_ms[0], 0):
            raise ValueError("`window_ms` must end after its start, and after the onset")
        return self


class SideFile(Section):
    file: Text
    time_unit: TimeUnit | None = None


class TimedFile(SideFile):
    offset: float | Literal["info.player.json"] = 0.0


class Events(TimedFile):
    time: Text
    message: Texts


class Blinks(TimedFile):
    start: Text
    end: Text


class Log(SideFile):
    match: dict[Text, Text] = Field(default_factory=dict)
    time: Text | None = None
    trial_offset: int | None = None
    skip: dict[Text, Texts] = Field(default_factory=dict)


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
    variables: Annotated[list[Text], _ONE_OR_MORE] | None = None

    @property
    def of_trials(self) -> list[str]:
        groups = [getattr(self, role) for role in (*ROLES, "source", "covariates", "variables")]
        return [name for group in (*groups, [self.order]) for name in group or () if name]

    @field_validator("covariates")
    @classmethod
    def _are_free(cls, names: list[str] | None) -> list[str] | None:
        for name in names or ():
            if name in RESERVED:
                raise ValueError(f"the trials have a column {name} of their own. Write it as {name.upper()}")
        return names


class Layout(Section):
    model_config = ConfigDict(defer_build=True)  # a study has one layout, and building them all slows every command

    labels: dict[Text, Texts] = Field(default_factory=dict)
    keep: dict[Text, Texts] = Field(default_factory=dict)
    exclude: dict[Text, Texts] = Field(default_factory=dict)
    epochs: Epochs = Epochs()
    decimal: Literal[".", ","] | None = None
    pupil: Pupil = Pupil()
    missing: Annotated[list[float], _ONE_OR_MORE] | None = None
    clock: Literal["session", "trial"] | None = None
    timestamps: Literal["exact", "arrival", "uneven"] | None = None
    tracker: Text | None = None

    @field_validator("exclude", mode="before")
    @classmethod
    def _may_be_empty(cls, rules: Any) -> Any:
        return {name: each for name, each in rules.items() if each != []} if isinstance(rules, dict) else rules

    @property
    def stated_facts(self) -> dict[str, Any]:
        """Those that study.yaml gives, by their dotted keys."""
        facts = {f"pupil.{name}": value for name, value in self.pupil}
        facts |= {name: getattr(self, name) for name in ("missing", "clock", "timestamps", "tracker")}
        return {name: value for name, value in facts.items() if value is not None}

    @property
    def has_labels(self) -> bool:
        return bool(self.labels)

    @property
    def can_label(self) -> bool:
        return self.has_labels

    def is_role(self, name: str) -> bool:
        """Whether this key of `keep` or `exclude` is one of the trials' own names, and not just a column's."""
        return name in ("observer", "trial", "observer/trial", "stimulus", "label")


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
    def reads_messages(self) -> bool:
        return self.by_messages or bool(self.epochs.events)

    @property
    def has_labels(self) -> bool:
        return bool(self.labels) or self.states("label")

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
