"""The recordings of Tobii Pro Glasses 2 and 3, which have a JSON object on each line. pyarrow parses the samples."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from veracity.errors import VeracityError
from veracity.io.files import look_up
from veracity.io.names import tidy
from veracity.io.packed import unpacked
from veracity.io.recording import BEGIN, END, EYES, Recording, as_messages

_NUMBER = pa.float64()
_POINT = pa.list_(_NUMBER)
_EYE_3 = pa.struct({"pupildiameter": _NUMBER})
_GAZE_3 = pa.struct({"gaze2d": _POINT, "eyeleft": _EYE_3, "eyeright": _EYE_3})
_GLASSES_3 = pa.schema({"type": pa.string(), "timestamp": _NUMBER, "data": _GAZE_3})
_GLASSES_2 = pa.schema({"ts": _NUMBER, "s": _NUMBER, "pd": _NUMBER, "eye": pa.string(), "gp": _POINT})
_EVENT_2 = re.compile(rb'"(?:ets|sig)"')  # a key of an event that a script sent, or of a signal at the port
_MICROSECONDS = 1e6

Channels = dict[str, np.ndarray]
Sent = list[tuple[float, str]]


def read_glasses(path: Path) -> Recording:
    """Read Glasses 3's `gazedata.gz`, with the `eventdata.gz` beside it, or Glasses 2's `livedata.json.gz`.

    Returns
    -------
    A recording that lies between the messages `recording.begin` and `recording.end`. Gaze is in the scene camera's
    image, from 0 to 1. An event that a script sent is a message, and so is a signal at the port, as `INPUT 1`.
    """
    notes: list[str] = []
    text = _whole_objects(path, notes)
    version = 2 if b'"ts"' in text[: text.find(b"}")] else 3
    if version == 2:
        time, channels = _samples_2(_parsed(text, _GLASSES_2, path))
        sent = _events_2(text, path)
    else:
        time, channels = _samples_3(_parsed(text, _GLASSES_3, path), path)
        sent = _events_3(path, notes)
    if not len(time):
        raise VeracityError(f"{path}: no samples of gaze. Name gazedata.gz or livedata.json.gz in `files`")
    facts = {"tracker": f"Tobii Pro Glasses {version}", "pupil.measure": "diameter", "pupil.unit": "mm"}
    messages = as_messages([(time[0], BEGIN), *sent, (time[-1], END)])
    return Recording(path, time, channels, messages, notes, facts=facts)


def _whole_objects(path: Path, notes: list[str]) -> bytes:
    text = unpacked(path).removeprefix(b"\xef\xbb\xbf").strip()
    last = text.rfind(b"\n") + 1
    if last and text.count(b"{", last) > text.count(b"}", last):
        notes.append(f"{path.name}: its last line is cut short, and is skipped")
        return text[:last]
    return text


def _parsed(text: bytes, schema: pa.Schema, path: Path) -> pa.Table:
    try:
        return pyarrow.json.read_json(
            pa.BufferReader(text),
            pyarrow.json.ReadOptions(use_threads=False),
            pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore"),
        )
    except pa.ArrowException as error:
        raise VeracityError(f"{path}: not the lines of JSON that Tobii's glasses write ({error})") from None


def _samples_3(table: pa.Table, path: Path) -> tuple[np.ndarray, Channels]:
    """Each line is a sample. An eye that was not seen has no values."""
    if not pc.any(pc.equal(table["type"], "gaze")).as_py():  # as in imudata.gz
        return np.empty(0), {}
    if table["timestamp"].null_count:
        first = pc.index(pc.is_null(table["timestamp"]), True).as_py()
        raise VeracityError(f"{path}: sample {first + 1} has no timestamp")
    channels = {eye: pc.struct_field(table["data"], [f"eye{eye}", "pupildiameter"]) for eye in EYES}
    channels |= _axes(pc.struct_field(table["data"], "gaze2d"))
    time = table["timestamp"].to_numpy()
    order = np.argsort(time, kind="stable")
    return time[order], {name: values.to_numpy()[order] for name, values in channels.items()}


def _samples_2(table: pa.Table) -> tuple[np.ndarray, Channels]:
    """Each line has one value, and the lines of a sample share its time. A status `s` other than 0 is an error."""
    stamps = table["ts"].to_numpy()
    is_sound = table["s"].to_numpy() == 0
    values = {eye: pc.if_else(pc.equal(table["eye"], eye), table["pd"], None) for eye in EYES}
    values |= _axes(table["gp"])
    has_pupil = pc.is_valid(table["pd"]).to_numpy()
    time = np.unique(stamps[has_pupil & ~np.isnan(stamps)])
    channels = {}
    for name, column in values.items():
        numbers = column.to_numpy()
        lines = np.flatnonzero(is_sound & ~np.isnan(numbers))
        lines = lines[np.isin(stamps[lines], time)]
        channels[name] = np.full(len(time), np.nan)
        channels[name][np.searchsorted(time, stamps[lines])] = numbers[lines]
    return time / _MICROSECONDS, channels


def _axes(points: pa.ChunkedArray) -> dict[str, pa.ChunkedArray]:
    pairs = pc.if_else(pc.equal(pc.list_value_length(points), 2), points, None)
    return {"x": pc.list_element(pairs, 0), "y": pc.list_element(pairs, 1)}


def _events_3(samples: Path, notes: list[str]) -> Sent:
    path = samples.with_name(samples.name.replace("gazedata", "eventdata"))
    if path == samples or not look_up(path.parent, path.name):
        return []
    sent = []
    for line in filter(bytes.strip, _whole_objects(path, notes).splitlines()):
        try:
            event = json.loads(line)
            data = event["data"]
            if event["type"] == "event":
                sent.append((float(event["timestamp"]), _text(data["tag"], data.get("object"))))
            elif event["type"] == "syncport" and data["direction"] == "in":
                sent.append((float(event["timestamp"]), f"INPUT {data['value']}"))
        except (ValueError, KeyError, TypeError):
            raise _no_event(line, path) from None
    return sent


def _events_2(text: bytes, path: Path) -> Sent:
    sent = []
    for start in sorted({text.rfind(b"\n", 0, match.start()) + 1 for match in _EVENT_2.finditer(text)}):
        end = text.find(b"\n", start)
        line = text[start : end if end > 0 else None]
        try:
            event = json.loads(line)
            if "ets" in event:
                sent.append((event["ts"] / _MICROSECONDS, _text(event["type"], event.get("tag"))))
            elif event.get("dir") == "in":
                sent.append((event["ts"] / _MICROSECONDS, f"INPUT {event['sig']}"))
        except (ValueError, KeyError, TypeError):
            raise _no_event(line, path) from None
    return sent


def _text(name: str, content: Any) -> str:
    """An event's name, and what was sent with it: `show cat`, or for an object `show image cat size 2`."""
    if isinstance(content, dict):
        content = " ".join(f"{field} {tidy(value)}" for field, value in content.items())
    return tidy(f"{name} {tidy(content)}")


def _no_event(line: bytes, path: Path) -> VeracityError:
    return VeracityError(f"{path}: {line[:80].decode(errors='replace')!r} is not an event as the glasses write one")
