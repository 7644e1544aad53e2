"""What a vendor's export says of itself beside the columns that `study.yaml` names. Its exact headers identify it."""

import json
from collections.abc import Iterable
from pathlib import Path

from veracity.errors import VeracityError
from veracity.io.layouts import Tables
from veracity.io.names import key

_VARJO = {"raw_timestamp", "left_status", "right_status"}
# Varjo's header file: 0 is not tracked, 1 visible but not reliably tracked, 2 tracked though compromised, 3 tracked.
VARJO_TRACKED = ">=2"
BEGAZE_NO_BLINK = "[!B]*"  # any category but Blink
_EYETRIBE = {"timestamp", "time", "fix", "state", "psize"}
# By the column of each pupil.
_GAZEPOINT_FLAGS = {"lpmm": "lpmmv", "lpd": "lpv", "lpupild": "lpupilv"}
_GAZEPOINT_FLAGS |= {"rpmm": "rpmmv", "rpd": "rpv", "rpupild": "rpupilv"}
WEARER = "wearer_name"  # Neon's
_NEON_SAMPLES = "3d_eye_states.csv"


def completed(layout: Tables, header: Iterable[object]) -> Tables:
    """The layout, with the columns that qualify its pupils in a file with this header. What it states is kept."""
    cells = {key(cell) for cell in header}
    columns = layout.columns
    pupils = {key(name) for name in layout.pupils.values()}
    more_columns: dict[str, str] = {}
    more: dict[str, object] = {}
    if not layout.flags and not columns.eye:
        flags, more["valid"] = _flags(layout.pupils, cells)
        more_columns |= {f"{eye}_valid": flag for eye, flag in flags.items()}
    if pupils == {"diameter_3d"} and "model_id" in cells and not columns.model:  # Pupil Core
        more_columns["model"] = "model_id"
    if pupils <= {"left_pupil_size", "right_pupil_size"} and "eye_tracked" in cells and not columns.tracked:
        more_columns["tracked"] = "EYE_TRACKED"  # EyeLink Data Viewer
    if cells >= _EYETRIBE and key(columns.time) == "timestamp" and not (layout.events or layout.blinks):
        # PyGaze does not pad its messages' milliseconds, so that .42 is 42 ms. `time` is the same clock as a number.
        more_columns["time"] = "time"
        more["time_unit"] = "ms"
    return layout.model_copy(update=more | {"columns": columns.model_copy(update=more_columns)})


def _flags(pupils: dict[str, str], cells: set[str]) -> tuple[dict[str, str], list[str] | None]:
    """Each eye's flag and its good values, for the trackers that go on giving a size while an eye is lost."""
    if cells >= _VARJO:
        return {eye: f"{eye}_status" for eye in pupils}, [VARJO_TRACKED]
    if "recordingtime[ms]" in cells:  # SMI's BeGaze
        categories = {eye: f"category{eye}" if f"category{eye}" in cells else "categorybinocular" for eye in pupils}
        return {eye: flag for eye, flag in categories.items() if flag in cells}, [BEGAZE_NO_BLINK]
    gazepoints = {eye: _GAZEPOINT_FLAGS.get(key(name), "") for eye, name in pupils.items()}
    return {eye: flag for eye, flag in gazepoints.items() if flag and flag in cells}, None


def no_message(header: Iterable[object]) -> str:
    """What a file with this header writes for a sample with no message. Gazepoint's USER is 0 until it is set."""
    cells = {key(cell) for cell in header}
    return "0" if "user" in cells and cells & _GAZEPOINT_FLAGS.keys() else ""


def variables_beside(path: Path) -> dict[str, str]:
    """What holds for a whole file of samples. Pupil Cloud names Neon's wearer only in the `info.json` beside it."""
    info = path.with_name("info.json")
    if path.name != _NEON_SAMPLES or not info.is_file():
        return {}
    try:
        wearer = json.loads(info.read_bytes()).get(WEARER)
    except (ValueError, AttributeError, RecursionError) as error:
        raise VeracityError(f"{info}: not a valid JSON object: {error}") from None
    return {WEARER: str(wearer)} if wearer else {}
