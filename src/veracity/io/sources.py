"""Which files a layout names, and the reader for each."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from veracity.errors import VeracityError
from veracity.io import vendors
from veracity.io.bids import read_bids, runs_of
from veracity.io.coded import Coded
from veracity.io.columns import Rows, Table
from veracity.io.eyelink import read_eyelink
from veracity.io.files import find_files
from veracity.io.glasses import read_glasses
from veracity.io.iohub import read_iohub
from veracity.io.layouts import ROW, Bids, EyeLink, Glasses, IoHub, Tables, Wide
from veracity.io.names import key
from veracity.io.recording import Recording
from veracity.io.samples import to_recording
from veracity.io.settings import Recordings
from veracity.io.table import MixedObservers, by_observer, open_file
from veracity.io.threads import in_order
from veracity.io.wanted import Wanted
from veracity.io.wide import read_wide

T = TypeVar("T")


def files_of(folder: Path, layout: Recordings) -> dict[Path, dict[str, str]]:
    """Each file of samples, with the names that its path gives its trials."""
    files = find_files(folder, layout.files)
    return runs_of(folder, layout, files) if isinstance(layout, Bids) else files


def read_file(path: Path, layout: Recordings, use: Callable[[Recording], T], threads: int, notes: list[str]) -> list[T]:
    """Read a file of any layout.

    Parameters
    ----------
    path : one of `files_of`.
    layout : how to read it.
    use : is given each recording. A table has one for each observer, and few are held at once.
    threads : how many may parse a table, and call `use`.
    notes : gains what was odd about the file as a whole.

    Returns
    -------
    What `use` made of each recording.
    """
    if isinstance(layout, Bids):
        return [use(read_bids(path, layout))]
    if isinstance(layout, EyeLink):
        return [use(read_eyelink(path, layout.encoding, offsets=layout.message_offsets, patterns=layout.epochs.sought))]
    if isinstance(layout, IoHub):
        return [use(recording) for recording in read_iohub(path, layout.encoding)]
    if isinstance(layout, Glasses):
        return [use(read_glasses(path))]
    assert isinstance(layout, Tables)
    try:
        return _read_table(Samples.open(path, layout, threads), use, threads, notes, mixed=False)
    except MixedObservers:
        return _read_table(Samples.open(path, layout, threads), use, threads, notes, mixed=True)


@dataclass(frozen=True)
class Samples:
    """An open table of samples."""

    path: Path
    layout: Tables  # with what the vendor's own columns add
    table: Table
    variables: dict[str, str]  # what holds for the whole file
    no_message: str = ""

    @classmethod
    def open(cls, path: Path, layout: Tables, threads: int) -> "Samples":
        variables = vendors.variables_beside(path)
        if isinstance(layout, Wide):
            wanted = _wanted(layout, variables)
            wanted = replace(wanted, clocks=[], texts=[name for name in wanted.texts if name != ROW])
            file = open_file(path, replace(wanted, numbers=[]), threads)
            return cls(path, layout, read_wide(file, wanted, layout), variables)
        file = open_file(path, _wanted(layout, variables), threads)
        layout = vendors.completed(layout, file.header)
        return cls(path, layout, file.read(_wanted(layout, variables)), variables, vendors.no_message(file.header))

    @property
    def observer(self) -> list[str]:
        """The table's columns that name the observer."""
        return [name for name in self.layout.columns.observer or () if name not in self.table.absent]

    def recording(self, rows: list[Rows]) -> Recording:
        """These rows as a recording. A variable of the file stands in for a column of its name."""
        recording = to_recording(self.path, self.table, rows, self.layout)
        for name in self.table.absent:
            if value := self.variables.get(key(name)):
                recording.columns[name] = Coded.constant(value, len(recording.time))
        messages = recording.messages[recording.messages["text"] != self.no_message]
        return replace(recording, messages=messages, variables=self.variables)


def _read_table(
    samples: Samples, use: Callable[[Recording], T], threads: int, notes: list[str], mixed: bool
) -> list[T]:
    observers = by_observer(samples.path, samples.table, samples.observer, mixed=mixed)
    try:
        results = list(in_order(lambda rows: use(samples.recording(rows)), observers, threads))
    except VeracityError:
        # The fault may be only that more of the observer's rows come later. Reading on then raises MixedObservers.
        if samples.observer and not mixed:
            deque(observers, maxlen=0)
        raise
    if not results:
        raise VeracityError(f"{samples.path}: there are no samples under the header")
    notes.extend(samples.table.notes)
    return results


def _wanted(layout: Tables, variables: dict[str, str]) -> Wanted:
    columns = layout.columns
    clocks = [columns.time] if columns.time else []
    of_samples = [columns.eye, columns.tracked, columns.model, *layout.flags.values(), *(columns.message or ())]
    own = [name for name in (*of_samples, *(columns.observer or ())) if name]
    needed = {*own, *clocks, *columns.numeric}
    if not layout.by_messages:
        needed.update(columns.trial or ())
    # A message or the log may give these in place of a column, and a study that is only predicted needs no label.
    elsewhere = layout.values if layout.by_messages or layout.log else columns.label or ()
    texts = [*own, *layout.values, *(columns.variables or ())]
    optional = {*elsewhere, *(columns.variables or ())} - needed
    beside = {name for name in texts if key(name) in variables}
    return Wanted(
        clocks=clocks,
        numbers=columns.numeric,
        texts=texts,
        optional=frozenset(optional | beside),
        messages=layout.message_columns,
        time_unit=layout.time_unit,
        rate=layout.rate,
        decimal=layout.decimal,
        encoding=layout.encoding,
        sheet=layout.sheet,
        header=layout.header,
    )
