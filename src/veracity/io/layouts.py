"""The keys of `study.yaml` that belong to one layout of files."""

from typing import Literal, Self

from pydantic import Field, model_validator

from veracity.io import limits
from veracity.io.names import key
from veracity.io.settings import Layout, Recordings, Text, Texts, TrialColumns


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


class EyeLink(Recordings):
    pass


class Bids(Recordings):
    """Unless something else is named, a trial's label is its event's trial_type."""

    files: Texts = Field(default=["**/sub-*_physio.tsv.gz"])

    @property
    def can_label(self) -> bool:
        return True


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


LAYOUTS: dict[str, type[Workbooks | Recordings]] = {
    "workbooks": Workbooks,
    "table": Tables,
    "eyelink": EyeLink,
    "bids": Bids,
}
