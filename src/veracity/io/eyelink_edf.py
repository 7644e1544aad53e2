"""EyeLink's binary format, through SR Research's library as eyelinkio bundles and declares it.

We walk the file ourselves. eyelinkio's own reader closes up the pauses between recordings, which moves every message
sent during one, and it refuses a file in which the recorded eye changes.
"""

import ctypes
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from veracity.errors import VeracityError
from veracity.io.extras import library
from veracity.io.eyelink_log import Block, Log
from veracity.io.recording import EYES

SIGNATURE = b"SR_RESEARCH"

_PREAMBLE_BYTES = 2**16
# The kinds of item in a file.
_NOTHING_MORE = 0
_BLINK = 4
_MESSAGE = 24
_INPUT = 28
_SETTINGS = 30
_SAMPLE = 200

_MEND_INCONSISTENCIES = 2
_LOST = 1e8
_MEASURES = ("area", "diameter")
_SAMPLE_START = np.dtype([("time", "u4"), ("unused", "f4", 8), ("pupil", "f4", 2), ("x", "f4", 2), ("y", "f4", 2)])
_ONE_AT_A_TIME = threading.Lock()  # standard output belongs to the whole process


def read_edf(path: Path) -> Log:
    """The samples and events of an EDF file."""
    with path.open("rb") as file:
        head = file.read(_PREAMBLE_BYTES)
    if not head.startswith(SIGNATURE):
        raise VeracityError(f"{path}: not an EyeLink file. EEG's European Data Format is .edf too; we do not read it")
    damaged = VeracityError(f"{path}: the file is damaged or cut short. `edf2asc -failsafe` may recover it as ASC")
    preamble, preamble_end, _ = head.partition(b"ENDP:\n")
    if not preamble_end:  # the library would crash
        raise damaged
    try:
        api = library("eyelinkio.edf._edf2py", path, "EDF files", "convert them to ASC with edf2asc")
    except OSError as error:
        raise VeracityError(f"{path}: SR Research's library does not load ({error}). Use edf2asc") from None
    with _ONE_AT_A_TIME, _silence():
        failure = ctypes.c_int()
        edf = api.edf_open_file(os.fsencode(path), _MEND_INCONSISTENCIES, True, True, ctypes.byref(failure))
        if not edf or failure.value:
            raise damaged
        try:
            return _walk(api, edf, Log(preamble))
        except (ValueError, IndexError):
            raise damaged from None
        finally:
            api.edf_close_file(edf)


def _walk(api: Any, edf: Any, log: Log) -> Log:
    # The same two functions without argument checks, and holding the interpreter's lock: they run for each sample.
    advance = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(("edf_get_next_data", api.edfapi))
    address = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)(("edf_get_float_data", api.edfapi))
    handle = ctypes.addressof(edf.contents)
    sample_at = (ctypes.c_char * _SAMPLE_START.itemsize).from_address
    samples = bytearray()
    eyes = 0
    while True:
        kind = advance(handle)
        if kind == _SAMPLE:
            samples += sample_at(address(handle))
            continue
        if kind in (_SETTINGS, _NOTHING_MORE) and samples:
            log.blocks.append(_block(np.frombuffer(samples, _SAMPLE_START), eyes))
            samples = bytearray()
        if kind == _NOTHING_MORE:
            return log
        item = api.edf_get_float_data(edf).contents
        if kind == _MESSAGE:
            text = item.fe.message.contents
            raw = ctypes.string_at(ctypes.addressof(text) + api.LSTRING.c.offset, text.len)
            log.messages.append((item.fe.sttime, raw.partition(b"\0")[0]))
        elif kind == _BLINK:
            log.blinks.append((EYES[item.fe.eye], item.fe.sttime, item.fe.entime))
        elif kind == _INPUT:
            log.add_input(item.fe.sttime, item.fe.input)
        elif kind == _SETTINGS:
            log.add_bound(item.rec.time, begins=bool(item.rec.state))
            if item.rec.state:
                eyes = item.rec.eye
                log.measures.append((item.rec.time, _MEASURES[bool(item.rec.pupil_type)]))


def _block(samples: np.ndarray, eyes: int) -> Block:
    """`eyes` has a bit for each eye that was recorded."""
    values = np.array([samples["x"], samples["y"], samples["pupil"]], float)
    values[np.abs(values) >= _LOST] = np.nan
    recorded = {eye: values[..., side] for side, eye in enumerate(EYES) if eyes >> side & 1}
    return Block(samples["time"].astype(float), recorded)


@contextmanager
def _silence() -> Iterator[None]:
    """The library prints from C, which would spoil `--json`."""
    flush_c = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).fflush
    sys.stdout.flush()
    kept = os.dup(1)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 1)
        yield
    finally:
        flush_c(None)
        os.dup2(kept, 1)
        os.close(kept)
