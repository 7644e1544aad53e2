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
from veracity.io.eyelink_log import BEGIN, END, Block, Log

SIGNATURE = b"SR_RESEARCH"

_PREAMBLE_BYTES = 2**16
_NOTHING_MORE, _BLINK, _MESSAGE, _SETTINGS, _SAMPLE = 0, 4, 24, 30, 200
_MEND_INCONSISTENCIES = 2
_LOST = 1e8
_EYES = ("left", "right")
_SAMPLE_START = np.dtype([("time", "u4"), ("unused", "f4", 8), ("pupil", "f4", 2), ("x", "f4", 2), ("y", "f4", 2)])
_ONE_AT_A_TIME = threading.Lock()  # standard output belongs to the whole process


def read_edf(path: Path) -> Log:
    with path.open("rb") as file:
        head = file.read(_PREAMBLE_BYTES)
    if not head.startswith(SIGNATURE):
        raise VeracityError(f"{path}: not an EyeLink file. EEG's European Data Format is .edf too; we do not read it")
    damaged = VeracityError(f"{path}: the file is damaged or cut short. `edf2asc -failsafe` may recover it as ASC")
    if b"ENDP:\n" not in head:  # the library would crash
        raise damaged
    try:
        from eyelinkio.edf import _edf2py as api
    except ImportError:
        raise VeracityError(
            f"{path}: EDF files need eyelinkio. Run `pip install eyelinkio`, or convert them to ASC with edf2asc"
        ) from None
    except OSError as error:
        raise VeracityError(f"{path}: SR Research's library does not load ({error}). Use edf2asc") from None
    with _ONE_AT_A_TIME, _silence():
        failure = ctypes.c_int()
        edf = api.edf_open_file(os.fsencode(path), _MEND_INCONSISTENCIES, True, True, ctypes.byref(failure))
        if not edf or failure.value:
            raise damaged
        try:
            return _walk(api, edf)
        except (ValueError, IndexError):
            raise damaged from None
        finally:
            api.edf_close_file(edf)


def _walk(api: Any, edf: Any) -> Log:
    # The same two functions without argument checks, and holding the interpreter's lock: they run for each sample.
    advance = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(("edf_get_next_data", api.edfapi))
    address = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)(("edf_get_float_data", api.edfapi))
    handle, sample_at = ctypes.addressof(edf.contents), (ctypes.c_char * _SAMPLE_START.itemsize).from_address
    log, samples, eyes = Log(), bytearray(), 0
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
            log.blinks.append((_EYES[item.fe.eye], item.fe.sttime, item.fe.entime))
        elif kind == _SETTINGS:
            log.messages.append((item.rec.time, BEGIN if item.rec.state else END))
            if item.rec.state:
                eyes = item.rec.eye
                log.pupil_measures.add(item.rec.pupil_type)


def _block(samples: np.ndarray, eyes: int) -> Block:
    """`eyes` has a bit for each eye that was recorded."""
    values = np.array([samples["x"], samples["y"], samples["pupil"]], float)
    values[np.abs(values) >= _LOST] = np.nan
    recorded = {eye: values[..., side] for side, eye in enumerate(_EYES) if eyes >> side & 1}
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
