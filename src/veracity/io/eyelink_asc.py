"""EyeLink's text format. A line that starts with a digit is a sample; Arrow parses those, many at a time."""

import re
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from veracity.errors import VeracityError
from veracity.io import limits
from veracity.io.eyelink_log import Block, Log
from veracity.io.packed import unpacked

_LINES_AT_ONCE = 2**17
_EYES = {b"LEFT": "left", b"RIGHT": "right", b"L": "left", b"R": "right"}
_LOST = [" " * width + "." for width in range(8)]
_HALVES = {"samples": "events", "Samples": "Events", "SAMPLES": "EVENTS"}
_TIME = rb"(\d+(?:\.\d+)?)"
_MESSAGE = re.compile(rb"MSG[ \t]+" + _TIME + rb"[ \t]?(.*)")
_BOUND = re.compile(rb"(START|END)\s+" + _TIME)
_BLINK = re.compile(rb"EBLINK\s+([LR])\s+" + _TIME + rb"\s+" + _TIME)
_INPUT = re.compile(rb"INPUT\s+" + _TIME + rb"\s+(\d+)")
_MEASURE = re.compile(rb"PUPIL\s+(AREA|DIAMETER)")

Settings = list[tuple[int, list[str]]]  # the lines that name the recorded eyes, with those eyes


def read_asc(path: Path) -> Log:
    """The samples and events of an ASC file, or of its two halves."""
    lines, initials = _lines(path)
    is_sample = (initials >= ord("0")) & (initials <= ord("9"))
    log, settings = _read_events(lines, initials)
    if not settings:
        first_sample = lines.take(np.flatnonzero(is_sample)[:1])
        log, settings = _read_other_half(path, first_sample)
    for (first, eyes), (last, _) in pairwise([*settings, (len(lines), [])]):
        for start in range(first, last, _LINES_AT_ONCE):
            rows = slice(start, min(start + _LINES_AT_ONCE, last))
            if is_sample[rows].any():
                log.blocks.append(_block(lines[rows].filter(is_sample[rows]), eyes))
    total = is_sample.sum()
    odd = total - sum(len(block.time) for block in log.blocks)
    if odd > max(1, limits.ODD_ASC_SHARE * total):
        raise VeracityError(
            f"{path}: {odd:,} of {total:,} sample lines do not hold a time, and gaze and pupil size for "
            "each eye that the SAMPLES line names. Convert the EDF again"
        )
    if odd:
        log.notes.append(f"{path.name}: skipped odd or cut sample lines ({odd:,})")
    return log


def events_file(path: Path) -> Path | None:
    """`edf2asc -s` and `-e` write a recording in two halves, which people name `s1_samples` and `s1_events`."""
    for samples, events in _HALVES.items():
        name = path.name.replace(samples, events)
        other_folder = path.parent.parent / path.parent.name.replace(samples, events)
        for other in (path.with_name(name), other_folder / name):
            if other != path and other.is_file():
                return other
    return None


def _read_other_half(path: Path, first_sample: pa.Array) -> tuple[Log, Settings]:
    other = events_file(path)
    log, settings = _read_events(*_lines(other)) if other else (Log(b""), [])
    if not settings:
        raise VeracityError(
            f"{path}: no START line, so this is not a whole EyeLink ASC file. Convert the EDF with samples and events, "
            "or name the two halves as in s1_samples.asc and s1_events.asc"
        )
    eyes = settings[0][1]
    if any(later != eyes for _, later in settings):
        raise VeracityError(f"{other}: the recorded eye changes. Convert the EDF to one file, with samples and events")
    sent = [time for time, _ in log.messages] or [np.nan]
    if not all(min(sent) - 1 <= time <= max(sent) + 1 for time in _numbers(first_sample, 1)[0]):
        raise VeracityError(f"{other}: its messages are not from the time of the samples in {path.name}")
    return log, [(0, eyes)]


def _lines(path: Path) -> tuple[pa.Array, np.ndarray]:
    """The file's lines, with their ends and without a copy, and the first byte of each."""
    data = unpacked(path) or b"\n"
    text = np.frombuffer(data, np.uint8)
    breaks = np.flatnonzero(text[:-1] == ord("\n"))
    offsets = np.concatenate([[0], breaks + 1, [len(text)]])
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    lines = pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, buffers)
    return lines, text[offsets[:-1]]


def _read_events(lines: pa.Array, initials: np.ndarray) -> tuple[Log, Settings]:
    """A log of all but the samples."""
    preamble = lines.take(np.flatnonzero(initials == ord("*")))
    log = Log(b"".join(preamble.to_pylist()))
    settings = []
    started = 0.0
    rows = np.flatnonzero(np.isin(initials, list(b"MSEPI")))
    for row, line in zip(rows.tolist(), lines.take(rows).to_pylist(), strict=True):
        if found := _MESSAGE.match(line):
            log.messages.append((float(found[1]), found[2]))
        elif found := _BLINK.match(line):
            log.blinks.append((_EYES[found[1]], float(found[2]), float(found[3])))
        elif found := _BOUND.match(line):
            started = float(found[2])
            log.add_bound(started, begins=found[1] == b"START")
        elif found := _INPUT.match(line):
            log.add_input(float(found[1]), int(found[2]))
        elif found := _MEASURE.match(line):
            log.measures.append((started, found[1].decode().lower()))
        words = line.split() if line.startswith((b"START", b"SAMPLES")) else []
        if eyes := [_EYES[word] for word in (b"LEFT", b"RIGHT") if word in words]:
            settings.append((row, eyes))
    return log, settings


def _block(lines: pa.Array, eyes: list[str]) -> Block:
    values = _numbers(lines, 1 + 3 * len(eyes))
    by_eye = np.split(values[1:], len(eyes))
    return Block(values[0], dict(zip(eyes, by_eye, strict=True)))


def _numbers(lines: pa.Array, count: int) -> np.ndarray:
    """(count, samples): the first numbers of each line. Velocity, input, flags and the head's position may follow."""
    names = [f"f{column}" for column in range(count)]
    try:
        table = csv.read_csv(
            lines.buffers()[2],
            csv.ReadOptions(autogenerate_column_names=True, use_threads=False),
            csv.ParseOptions(delimiter="\t", quote_char=False),
            csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.float64()), null_values=_LOST, include_columns=names
            ),
        )
    except (pa.ArrowInvalid, pa.ArrowKeyError):
        return _numbers_of_sound_lines(lines, names)
    return np.array([column.to_numpy() for column in table.columns])


def _numbers_of_sound_lines(lines: pa.Array, names: list[str]) -> np.ndarray:
    """The slower way, for lines that are not all alike or have decimal commas."""
    from pyarrow import compute

    pattern = "^" + "".join(rf"(?P<{name}>-?\d+[.,]?\d*(?:e[-+]?\d+)?|\.)\s+" for name in names)
    fields = compute.extract_regex(lines, pattern).drop_null().flatten()
    texts = [compute.replace_substring_regex(field, r"^\.$", "nan") for field in fields]
    return np.array([compute.replace_substring(text, ",", ".").cast(pa.float64()).to_numpy() for text in texts])
