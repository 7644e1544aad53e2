"""Work the facts out from all the parts together, and find the parts that were not read by them.

A recording is first read as its own values suggest, so that a large study is parsed once and never held whole.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from veracity.describe.clocks import Extents, work_out_clock
from veracity.describe.fact import Fact
from veracity.describe.facts import Given, Reading
from veracity.ingest.found import Chosen
from veracity.ingest.part import Part
from veracity.io.names import value_key
from veracity.io.settings import Epochs


@dataclass(frozen=True)
class Told:
    """How a recording must be read. `onset` has an entry for each trial that `is_read`."""

    reading: Reading
    is_read: np.ndarray
    onset: np.ndarray

    def was_obeyed_by(self, part: Part, chosen: Chosen) -> bool:
        is_kept = chosen.reason == ""
        if (is_kept & ~part.is_read).any():
            return False
        if not is_kept.any():
            return True
        if part.reading != self.reading:
            return False
        if "onset" not in part.clock:
            return True
        has_moved = part.clock["onset"] != self.onset
        return not has_moved[is_kept[part.is_read]].any()


def settle(
    parts: Sequence[Part], chosen: Sequence[Chosen], given: Given, epochs: Epochs
) -> tuple[dict[str, Fact], list[Told]]:
    """The study's facts, and how each part must be read. A recording that is left out whole has no say."""
    counted = [at for at, each in enumerate(chosen) if (each.reason[parts[at].is_read] == "").any()]
    told = [Told(part.reading, part.is_read[:0], np.empty(0)) for part in parts]
    if not counted:
        return {}, told
    observers = [chosen[at].names["observer"][parts[at].is_read] for at in counted]
    evidence = [parts[at].evidence for at in counted]
    files = [parts[at].found.path.name for at in counted]
    facts, readings = given.work_out(evidence, files, [names[0] for names in observers])

    times = [
        np.concatenate([parts[at].clock[name] for at in counted]) for name in ("start", "stop", "period", "marked")
    ]
    whose = np.array([value_key(name) for names in observers for name in names], object)
    known = given.known("clock", [each.said for each in evidence])
    facts["clock"], onset = work_out_clock(Extents(*times), whose, epochs, known, given.fallbacks.get("clock"))

    first = 0
    for at, reading, names in zip(counted, readings, observers, strict=True):
        own = slice(first, first + len(names))
        told[at] = Told(reading, parts[at].is_read, onset[own])
        first = own.stop
    return facts, told
