"""Parts that were parsed, kept so that another label, filter or question needs no parsing.

An entry is one zip file of JSON and raw numbers. It appears whole or not at all, and is copied out before it is used,
so runs may share the folder and be interrupted. A cache that cannot be read or written is simply not used.
"""

import hashlib
import json
import os
import time
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, is_dataclass, replace
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import pandas as pd
import pyarrow as pa

from veracity.describe.facts import Evidence, Given, Reading
from veracity.describe.signs import Signs
from veracity.ingest.found import Found
from veracity.ingest.part import Part
from veracity.ingest.spool import spool, unspool
from veracity.io.files import SETTINGS, could_be, walk
from veracity.io.layouts import Bids
from veracity.io.settings import Layout, Recordings
from veracity.provenance import source_fingerprint

MOST_ENTRIES = 3
_ABANDONED = 86_400  # seconds, after which a draft is no running process's
_CLASSES = {kind.__name__: kind for kind in (Part, Found, Evidence, Reading, Signs)}
_AFTER_PARSING: dict[str, Any] = {
    **dict.fromkeys(["labels", "keep", "exclude", "log", "tracker", "features"], True),
    "columns": {"label", "source", "order", "covariates", "variables"},
}


@dataclass(frozen=True)
class Entry:
    """The place in the cache for one state of a folder, parsed in one way by one version of the code."""

    path: Path
    folder: Path

    @classmethod
    def of(cls, cache: Path, folder: Path, layout: Layout, files: Iterable[Path], given: Given, rate: float) -> "Entry":
        """`files` are those of samples, since which they are may depend on more than the layout's values."""
        files = list(files)
        state = _state(folder, cache, looks_above=isinstance(layout, Bids))
        parsed = {path.name for path in files}
        key = {
            "states_offsets": "message_offsets" in layout.model_fields_set,
            "has_log": isinstance(layout, Recordings) and bool(layout.log),
            "layout": [type(layout).__name__, layout.model_dump(mode="json", exclude=_AFTER_PARSING)],
            "files": [path.relative_to(folder).as_posix() for path in files],
            "fallbacks": given.fallbacks,
            "rate": float(rate),
            "state": [each for each in state if each[0].name in parsed or not _is_log(each[0], layout)],
            "code": [source_fingerprint(), np.__version__, pd.__version__, pa.__version__],
        }
        digest = hashlib.sha256(json.dumps(key, sort_keys=True, default=str).encode()).hexdigest()
        return cls(cache / f"{digest[:32]}.parsed", folder)

    def load(self, scratch: Path) -> tuple[list[Part], list[str]] | None:
        """The parts, with their frames spooled in `scratch`, and the columns that were asked of the files."""
        try:
            with zipfile.ZipFile(self.path) as archive:
                content = json.loads(archive.read("parts.json"), object_hook=self._decode)
                parts = []
                with archive.open("frames") as frames:
                    for part, names in content["parts"]:
                        size = 8 * int(part.clock["frames"].sum())
                        channels = {name: spool(np.frombuffer(frames.read(size)), scratch) for name in names}
                        parts.append(replace(part, channels=channels))
                    frames.read()  # the checksum is tested at the end
        except (OSError, EOFError, RuntimeError, ValueError, LookupError, TypeError, zipfile.BadZipFile):
            return None
        with suppress(OSError):
            os.utime(self.path)
        return parts, content["asked"]

    def save(self, parts: Sequence[Part], asked: Sequence[str]) -> None:
        content = {"asked": asked, "parts": [[replace(part, channels={}), list(part.channels)] for part in parts]}
        draft = self.path.with_name(f"{uuid4().hex}.draft")
        with suppress(OSError):
            try:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                with zipfile.ZipFile(draft, "w") as archive:
                    archive.writestr("parts.json", json.dumps(self._encode(content)))
                    with archive.open("frames", "w", force_zip64=True) as frames:
                        for part in parts:
                            for channel in part.channels.values():
                                frames.write(unspool(channel).tobytes())
                draft.replace(self.path)
            finally:
                draft.unlink(missing_ok=True)
            _prune(self.path.parent)

    def _encode(self, value: Any) -> Any:
        """As JSON, in which each object says what it is."""
        if isinstance(value, np.ndarray):
            return {"array": value.tolist(), "dtype": value.dtype.str}
        if isinstance(value, Mapping):
            return {"mapping": [[name, self._encode(each)] for name, each in value.items()]}
        if isinstance(value, list):
            return [self._encode(each) for each in value]
        if isinstance(value, tuple):
            return {"tuple": [self._encode(each) for each in value]}
        if isinstance(value, Path):
            return {"path": value.relative_to(self.folder).as_posix()}
        if is_dataclass(value):
            members = [self._encode(getattr(value, each.name)) for each in fields(value)]
            return {"class": type(value).__name__, "fields": members}
        return value.item() if isinstance(value, np.generic) else value

    def _decode(self, value: dict[str, Any]) -> Any:
        if "array" in value:
            return np.array(value["array"], value["dtype"])
        if "mapping" in value:
            return dict(value["mapping"])
        if "tuple" in value:
            return tuple(value["tuple"])
        if "path" in value:
            return self.folder / value["path"]
        return _CLASSES[value["class"]](*value["fields"])


def _state(folder: Path, cache: Path, *, looks_above: bool) -> list[tuple[Path, int, int, int, int]]:
    """Of every file that could be read, for events, sidecars and their like are found only while parsing."""
    folder = folder.resolve()
    paths = [path for path in walk(folder, without=cache) if path.name != SETTINGS]
    if looks_above:  # BIDS inherits sidecars from the folders above
        paths += [path for above in folder.parents[:3] for kind in ("*.json", "*.tsv") for path in above.glob(kind)]
    state = []
    for path in paths:
        with suppress(OSError):
            about = path.stat()
            state.append((path, about.st_size, about.st_mtime_ns, about.st_ctime_ns, about.st_ino))
    return sorted(state)


def _is_log(path: Path, layout: Layout) -> bool:
    """A log is read afresh each time, so that mending it needs no parsing. In BIDS it may be an events file too."""
    if isinstance(layout, Bids) or not (isinstance(layout, Recordings) and layout.log):
        return False
    timed = [side.file for side in (layout.events, layout.blinks) if side]
    return could_be(path, layout.log.file) and not any(could_be(path, pattern) for pattern in timed)


def _prune(cache: Path) -> None:
    """Keep the entries that were used last."""
    entries = sorted(cache.glob("*.parsed"), key=lambda path: path.stat().st_mtime_ns)
    abandoned = [path for path in cache.glob("*.draft") if time.time() - path.stat().st_mtime > _ABANDONED]
    for path in (*entries[:-MOST_ENTRIES], *abandoned):
        path.unlink(missing_ok=True)
