"""The pairs of classes that a design lets us compare, and over what."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from veracity.evaluation.effect.contrast import Contrast
from veracity.study.design import FEWEST_ACROSS, FEWEST_WITHIN, PLURALS, Design, Level

MOST_CLASSES = 20


@dataclass(frozen=True)
class Pair:
    """Each pair has a design of its own: two classes may lie within observers and two others between them."""

    classes: tuple[str, str]
    rows: np.ndarray  # of the study
    contrast: Contrast
    obstacle: str | None  # why nothing can be claimed. The contrast's levels are then narrower, or it has none


def pairs_of(design: Design) -> list[Pair]:
    """Without stray trials. Only the pairs that can be tested, if there are any."""
    if len(design.classes) > MOST_CLASSES:
        return []
    kept = np.flatnonzero(~design.strays)
    labels = design.labels[kept]
    pairs = []
    for first, second in combinations(np.unique(labels).tolist(), 2):
        rows = kept[(labels == first) | (labels == second)]
        two = Design(design.classes[[first, second]], (design.labels[rows] == second) * 1, design.take(rows).codes)
        if (strays := two.strays).any() and len(np.unique(two.labels[~strays])) == 2:
            rows, two = rows[~strays], two.take(~strays)
        levels, obstacle = _levels(two)
        contrast = Contrast(two, levels)
        if contrast.possible:
            pairs.append(Pair((str(two.classes[0]), str(two.classes[1])), rows, contrast, obstacle))
    return [pair for pair in pairs if pair.obstacle is None] or pairs


def _levels(design: Design) -> tuple[list[Level], str | None]:
    levels = [exchange.level for exchange in design.exchanges]
    if obstacle := next(filter(None, (_too_few(design, level) for level in levels)), None):
        blocks: list[Level] = ["block"] if "block" in design.owners else []
        narrower: list[Level] = [*levels, *(blocks or ["trial"])]
        return [level for level in narrower if not _too_few(design, level)][:1], obstacle
    # What lies within one group of another level varies with that group, and is tested with it.
    for inner, outer in (levels, levels[::-1]) if len(levels) == 2 else ():
        if design.nested(inner, outer):
            return [outer], None
    return levels, None


def _too_few(design: Design, level: Level) -> str | None:
    counts, plural = design.class_counts(level), PLURALS[level]
    if design.exchange(level).across and len(counts) > 1:
        groups = np.bincount(counts.argmax(axis=1), minlength=2)
        if groups.min() >= FEWEST_ACROSS:
            return None
        hint = ". If the stimuli are the conditions themselves, name none" if level == "stimulus" else ""
        scarcest = f"“{design.classes[groups.argmin()]}” has {groups.min()}"
        return f"a claim about new {plural} needs {FEWEST_ACROSS} in each class, and {scarcest}{hint}"
    if not design.compares_within(level) and np.count_nonzero(counts, axis=0).min() >= FEWEST_WITHIN:
        return None
    both = int(counts.all(axis=1).sum())
    if both >= FEWEST_WITHIN:
        return None
    return f"a claim about new {plural} needs {FEWEST_WITHIN} with trials of both classes, and this study has {both}"
