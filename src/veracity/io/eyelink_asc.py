"""EyeLink's text format. A line that starts with a digit is a sample; Arrow parses those, many at a time."""

import gzip
import re
import zlib
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from veracity.errors import VeracityError
from veracity.io.eyelink_log import BEGIN, END, Block, Log

_LINES_AT_ONCE = 2**17
_ODD_SHARE = 0.01  # of sample lines. With more than this unreadable, the file is not what we take it for
_EYES = {b"LEFT": "left", b"RIGHT": "right", b"L": "left", b"R": "right"}
_LOST = [" " * width + "." for width in range(8)]
_TIME = rb"(\d+(?:\.\d+)?)"
_MESSAGE = re.compile(rb"^MSG[ \t]+" + _TIME + rb"[ \t]?(.*)", re.MULTILINE)
_BOUND = re.compile(rb"(START|END)\s+" + _TIME)
_HALVES = {"samples": "events", "Samples": "Events", "SAMPLES": "EVENTS"}
_BLINK = re.compile(rb"EBLINK\s+([LR])\s+" + _TIME + rb"\s+" + _TIME)


def read_asc(path: Path) -> Log:
    lines, initials = _lines(path)
    is_sample = (initials >= ord("0")) & (initials <= ord("9"))
    log = Log()
    settings = _read_events(lines, initials, log)
    if not settings:
        settings = _read_other_half(path, lines.take(np.flatnonzero(is_sample)[:1]), log)
    for (first, eyes), (last, _) in pairwise([*settings, (len(lines), [])]):
        for start in range(first, last, _LINES_AT_ONCE):
            rows = slice(start, min(start + _LINES_AT_ONCE, last))
            if eyes and is_sample[rows].any():
                values = _numbers(lines[rows].filter(is_sample[rows]), 1 + 3 * len(eyes))
                by_eye = dict(zip(eyes, np.split(values[1:], len(eyes)), strict=True))
                log.blocks.append(Block(values[0], by_eye))
    odd = is_sample.sum() - sum(len(block.time) for block in log.blocks)
    if odd > max(1, _ODD_SHARE * is_sample.sum()):
        raise VeracityError(
            f"{path}: {odd:,} of {is_sample.sum():,} sample lines do not hold a time, and gaze and pupil size for "
            "each eye that the SAMPLES line names. Convert the EDF again"
        )
    if odd:
        log.notes.append(f"{path.name}: skipped odd or cut sample lines ({odd:,})")
    return log


def events_file(path: Path) -> Path | None:
    """`edf2asc -s` and `-e` write a recording in two halves, which people name `s1_samples` and `s1_events`."""
    for samples, events in _HALVES.items():
        other = path.parent.parent / f"{path.parent.name}/{path.name}".replace(samples, events)
        for each in (path.with_name(other.name), other):
            if each != path and each.is_file():
                return each
    return None


def _read_other_half(path: Path, first: pa.Array, log: Log) -> list[tuple[int, list[str]]]:
    other = events_file(path)
    if not (other and (settings := _read_events(*_lines(other), log))):
        raise VeracityError(
            f"{path}: no START line, so this is not a whole EyeLink ASC file. Convert the EDF with samples and events, "
            "or name the two halves as in s1_samples.asc and s1_events.asc"
        )
    if len({tuple(eyes) for _, eyes in settings}) > 1:
        raise VeracityError(f"{other}: the recorded eye changes. Convert the EDF to one file, with samples and events")
    sent = [time for time, _ in log.messages] or [np.nan]
    if not all(min(sent) - 1 <= time <= max(sent) + 1 for time in _numbers(first, 1)[0]):
        raise VeracityError(f"{other}: its messages are not from the time of the samples in {path.name}")
    return [(0, settings[0][1])]


def _lines(path: Path) -> tuple[pa.Array, np.ndarray]:
    """The file's lines, with their ends and without a copy, and the first byte of each."""
    try:
        data = gzip.decompress(path.read_bytes()) if path.suffix.lower() == ".gz" else path.read_bytes()
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise VeracityError(f"{path}: cannot be unpacked: {error}") from None
    data = data or b"\n"
    text = np.frombuffer(data, np.uint8)
    offsets = np.concatenate([[0], np.flatnonzero(text[:-1] == ord("\n")) + 1, [len(text)]])
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, buffers), text[offsets[:-1]]


def _read_events(lines: pa.Array, initials: np.ndarray, log: Log) -> list[tuple[int, list[str]]]:
    """Put the events in the log. Returns the rows at which settings are given, with the eyes."""
    settings, rows = [], np.flatnonzero(np.isin(initials, list(b"MSEP")))
    for row, line in zip(rows.tolist(), lines.take(rows).to_pylist(), strict=True):
        if found := _MESSAGE.match(line):
            log.messages.append((float(found[1]), found[2]))
        elif found := _BLINK.match(line):
            log.blinks.append((_EYES[found[1]], float(found[2]), float(found[3])))
        elif found := _BOUND.match(line):
            log.messages.append((float(found[2]), BEGIN if found[1] == b"START" else END))
        elif line.startswith(b"PUPIL\t"):
            log.pupil_measures.add(line.strip())
        words = line.split() if line.startswith((b"START", b"SAMPLES")) else []
        if eyes := [_EYES[word] for word in (b"LEFT", b"RIGHT") if word in words]:
            settings.append((row, eyes))
    return settings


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
