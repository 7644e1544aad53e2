"""The keys of `study.yaml` that belong to one layout of files."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from veracity.io import limits
from veracity.io.names import key
from veracity.io.recording import EYES
from veracity.io.settings import Layout, Recordings, Text, Texts, TrialColumns

TIME = "{time}"  # in a pattern of a wide table's columns
# The columns that a wide table gains as it is made long.
CLOCK = "(time)"
ROW = "(row)"


class Columns(TrialColumns):
    """The columns of a table of samples."""

    time: Text = ""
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
    tracked: Text | None = None
    model: Text | None = None
    message: Texts | None = None

    @property
    def numeric(self) -> list[str]:
        return [name for name in (self.left, self.right, self.pupil, self.x, self.y, self.confidence) if name]

    @model_validator(mode="after")
    def _has_pupils(self) -> Self:
        by_rows = bool(self.eye and self.pupil)
        by_columns = bool(self.left or self.right)
        if by_rows == by_columns or bool(self.eye) != bool(self.pupil):
            raise ValueError("give `left`, `right` or both, or else `eye` and `pupil`")
        numeric = [key(name) for name in (self.time, *self.numeric) if name]
        names = [*(self.observer or ()), *(self.trial or ()), *(self.stimulus or ()), self.eye]
        if len(set(numeric)) < len(numeric) or set(numeric) & set(map(key, names)):
            raise ValueError("the time and each eye need a column of their own")
        return self


class WideColumns(Columns):
    """Each column of numbers is a pattern, such as `t{time}`. `samples` is the pupil's, whichever eye it is of."""

    time: Text = CLOCK
    trial: Texts | None = Field(default=[ROW])

    @model_validator(mode="before")
    @classmethod
    def _name_the_pupil(cls, columns: Any) -> Any:
        if not isinstance(columns, dict):
            return columns
        has_eyes = any(columns.get(name) for name in ("left", "right", "pupil"))
        if ("samples" in columns) == has_eyes:
            raise ValueError('name the columns of samples, as in `samples: "t{time}"`; or else as `left` and `right`')
        pupil = "pupil" if columns.get("eye") else "left"
        return {pupil if name == "samples" else name: value for name, value in columns.items()}

    @model_validator(mode="after")
    def _has_patterns(self) -> Self:
        for pattern in self.numeric:
            if pattern.count(TIME) != 1:
                raise ValueError(f'{pattern!r} must show where the headers have the time, as "t{TIME}" does')
        if self.time != CLOCK or self.message:
            raise ValueError("a wide table has its times in its header, and takes no `time` or `message`")
        if self.eye and self.trial == [ROW]:
            raise ValueError("with a row for each eye, name the `trial` that two rows share")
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
    message_offsets: bool = True


class IoHub(Recordings):
    """PsychoPy's HDF5 files."""


class Glasses(Recordings):
    """The files of Tobii Pro Glasses 2 and 3."""


class BidsColumns(TrialColumns):
    """Other names for the columns of samples. `left` and `right` are for a file that holds both eyes."""

    time: Text = "timestamp"
    pupil: Text = "pupil_size"
    left: Text | None = None
    right: Text | None = None
    left_valid: Text | None = None
    right_valid: Text | None = None
    x: Text = "x_coordinate"
    y: Text = "y_coordinate"

    @property
    def pupils(self) -> list[str]:
        return [name for name in (self.left, self.right) if name] or [self.pupil]


class Bids(Recordings):
    """Unless something else is named, a trial's label is its event's trial_type."""

    files: Texts = Field(default=["**/sub-*_physio.tsv.gz"])
    columns: BidsColumns = BidsColumns()
    valid: Texts | None = None
    message_offsets: bool = True

    @property
    def can_label(self) -> bool:
        return True


class Tables(Recordings):
    """A row for each sample."""

    columns: Columns
    header: Texts | None = None
    rate: float | None = Field(default=None, ge=limits.SLOWEST_HZ, le=limits.FASTEST_HZ)
    eyes: dict[Literal["left", "right"], Text] = Field(default={"left": "left", "right": "right"})
    valid: Texts | None = None
    sheet: Text | None = None
    min_confidence: float = 0.6
    keep_refits: bool = False
    filler_rows: bool = True

    @property
    def by_messages(self) -> bool:
        return bool(self.epochs.patterns)

    @property
    def pupils(self) -> dict[str, str]:
        """Each eye's column, which is the same one if each eye has its own rows."""
        if self.columns.pupil:
            return dict.fromkeys(self.eyes, self.columns.pupil)
        return self._named({eye: eye for eye in EYES})

    @property
    def gaze(self) -> dict[str, str]:
        return self._named({"x": "x", "y": "y"})

    @property
    def flags(self) -> dict[str, str]:
        """By eye, the column that says whether a sample is valid."""
        return self._named({eye: f"{eye}_valid" for eye in EYES})

    @property
    def message_columns(self) -> list[str] | None:
        """None if no message is looked for."""
        return (self.columns.message or []) if self.reads_messages else None

    def _named(self, roles: dict[str, str]) -> dict[str, str]:
        return {channel: name for channel, role in roles.items() if (name := getattr(self.columns, role))}

    @model_validator(mode="after")
    def _has_one_clock(self) -> Self:
        if not (self.columns.time or self.rate):
            raise ValueError(
                "columns.time is missing. Name its column; or give `rate`, if the rows have no time; "
                "or use `layout: wide`, if each row is a trial"
            )
        if self.rate and self.time_unit and self.columns.time:
            raise ValueError("give `time_unit` for samples with times, or else `rate` for numbered ones")
        return self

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
        if (self.valid or self.columns.valid) and not self.flags:
            raise ValueError("`valid` lists a flag's good values. Name its column as `left_valid` and `right_valid`")
        if self.events and not self.reads_messages:
            raise ValueError("`events` needs `epochs.onset`, the events that start a trial")
        return self


class Wide(Tables):
    """A row for each trial, and a column for each time."""

    columns: WideColumns

    @model_validator(mode="after")
    def _has_times(self) -> Self:
        if not (self.time_unit or self.rate):
            raise ValueError(f"give the `time_unit` of {TIME}; or `rate`, if it only numbers the samples")
        if self.reads_messages or self.header:
            raise ValueError("a wide table has no messages and needs its own header. `epochs` takes only times")
        return self


LAYOUTS: dict[str, type[Workbooks | Recordings]] = {
    "workbooks": Workbooks,
    "table": Tables,
    "wide": Wide,
    "eyelink": EyeLink,
    "bids": Bids,
    "iohub": IoHub,
    "glasses": Glasses,
}
