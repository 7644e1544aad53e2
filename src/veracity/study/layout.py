"""`study.yaml`: which files make up a study, and what is where in them."""

import io
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, field_validator, model_validator

from veracity.params import Section
from veracity.study import limits
from veracity.study.names import key
from veracity.study.study import NAMES

SETTINGS = "study.yaml"
PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Texts = Annotated[list[Text], BeforeValidator(lambda one: [one] if isinstance(one, str) else one), Field(min_length=1)]


class Layout(Section):
    labels: dict[Text, Texts] = Field(default_factory=dict)
    decimal: Literal[".", ","] | None = None


class Workbooks(Layout):
    left: Text | None = None
    right: Text | None = None
    rate: float = Field(ge=limits.SLOWEST_HZ, le=limits.FASTEST_HZ)
    features: Text | None = None

    @property
    def has_labels(self) -> bool:
        return bool(self.labels)

    @model_validator(mode="after")
    def _has_an_eye(self) -> Self:
        if not (self.left or self.right):
            raise ValueError("name the workbook of at least one eye, as `left` or `right`")
        return self


class Columns(Section):
    observer: Texts | None = None
    trial: Texts | None = None
    time: Text
    stimulus: Texts | None = None
    label: Texts | None = None
    left: Text | None = None
    right: Text | None = None
    eye: Text | None = None
    pupil: Text | None = None
    confidence: Text | None = None
    x: Text | None = None
    y: Text | None = None
    order: Text | None = None
    block: Text | None = None
    source: Text | None = None
    covariates: Texts | None = None

    @property
    def extras(self) -> dict[str, str]:
        named = {role: name for role in ("order", "block", "source") if (name := getattr(self, role))}
        return named | {name: name for name in self.covariates or ()}

    @property
    def pupils(self) -> list[str]:
        return [name for name in (self.left, self.right, self.pupil) if name]

    @model_validator(mode="after")
    def _has_pupils(self) -> Self:
        if bool(self.eye) != bool(self.pupil) or bool(self.pupil) == bool(self.left or self.right):
            raise ValueError("give `left`, `right` or both, or else `eye` and `pupil`")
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
    min_confidence: float = 0.6

    @property
    def numeric(self) -> list[str]:
        columns = self.columns
        return [name for name in (columns.time, *columns.pupils, columns.confidence, columns.x, columns.y) if name]

    @property
    def textual(self) -> list[str]:
        columns = self.columns
        groups = (columns.observer, columns.trial, columns.stimulus, [columns.eye], self.keep, columns.extras.values())
        return [name for group in groups for name in group or () if name]

    @property
    def essential(self) -> set[str]:
        """The columns without which a file cannot even be predicted."""
        return {*self.textual, *self.numeric}

    @property
    def wanted(self) -> list[str]:
        return list(dict.fromkeys([*self.textual, *self.numeric, *(self.columns.label or ())]))

    @property
    def has_labels(self) -> bool:
        return bool(self.labels or self.columns.label or "{label}" in self.files[0])

    @model_validator(mode="after")
    def _has_one_source_for_each(self) -> Self:
        for role in NAMES:
            column = getattr(self.columns, role)
            in_paths = [f"{{{role}}}" in pattern for pattern in self.files]
            if any(in_paths) and (column or not all(in_paths)):
                raise ValueError(f"give the {role} either under `columns` or in every pattern of `files`")
            if role in ("observer", "trial") and not (column or any(in_paths)):
                raise ValueError(f"columns.{role} is missing. Name its column, or put {{{role}}} in `files`")
        numeric = {key(name) for name in self.numeric}
        if len(numeric) < len(self.numeric) or numeric & {key(name) for name in self.textual}:
            raise ValueError("the time and each eye need a column of their own")
        return self

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, encoding: str) -> str:
        try:
            io.TextIOWrapper(io.BytesIO(), encoding)
        except LookupError:
            raise ValueError("no encoding has that name; try utf-8, utf-16 or cp1252") from None
        return encoding
