"""The patterns of `labels`, `keep` and `exclude`: which class a trial has, and whether it is read."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from veracity.errors import VeracityError
from veracity.io.coded import Coded
from veracity.io.names import matches, natural
from veracity.io.settings import Layout
from veracity.text import listed

Patterns = Mapping[str, list[str]]
REASONS = {"keep": "not kept", "exclude": "excluded"}
_EXAMPLES = 50  # of one recording's values, for the note on a pattern that matches none


class LabelError(VeracityError):
    """The recordings can be read, and predicted, but not trained on."""


def rules_of(layout: Layout) -> Iterator[tuple[str, str, list[str]]]:
    """Each rule's section, which is `keep` or `exclude`, its key and its patterns."""
    for section in REASONS:
        for name, patterns in getattr(layout, section).items():
            yield section, name, patterns


@dataclass
class Matcher:
    """Applies a layout's patterns, and remembers which of them fitted, and some of what they were tried on."""

    layout: Layout
    fitted: set[tuple[str, str, str]] = field(default_factory=set)
    tried: dict[tuple[str, str], set[str]] = field(default_factory=dict)

    def leaves_out(self, section: str, name: str, *spellings: Iterable[str]) -> np.ndarray:
        """For each trial, whether this rule leaves it out. A pattern may fit any of its `spellings`."""
        fits = np.logical_or.reduce([self._fits(section, name, Coded.of(each)) for each in spellings])
        return fits if section == "exclude" else ~fits

    def classify(self, names: Iterable[str], place: object) -> np.ndarray:
        """Each name's class, or "" if it has none."""
        coded = Coded.of(names)
        for label in self.layout.labels:
            self._fits("labels", label, coded)
        return coded.rename(lambda name: name and label_of(name, self.layout.labels, place, required=False)).texts()

    def unmatched(self) -> list[str]:
        """A note for each pattern that has matched nothing."""
        notes = []
        for section in (*REASONS, "labels"):
            for name, patterns in getattr(self.layout, section).items():
                tried = listed(sorted(self.tried.get((section, name), ()), key=natural), 6) or "no values"
                notes += [
                    f"study.yaml: among {tried}, the pattern {pattern!r} of {section}.{name} matches nothing"
                    for pattern in patterns
                    if (section, name, pattern) not in self.fitted
                ]
        return notes

    def _fits(self, section: str, name: str, values: Coded) -> np.ndarray:
        patterns = getattr(self.layout, section)[name]
        self.tried.setdefault((section, name), set()).update(filter(None, values.names[:_EXAMPLES]))
        for pattern in patterns:
            rule = (section, name, pattern)
            if rule not in self.fitted and any(matches(value, [pattern]) for value in values.names):
                self.fitted.add(rule)
        return values.where(lambda value: matches(value, patterns))


def label_of(name: str, patterns: Patterns, place: object, *, required: bool) -> str:
    """The one class with a pattern that matches `name`; "" if there is none and none is required."""
    classes = [label for label, globs in patterns.items() if matches(name, globs)]
    if len(classes) > 1:
        raise VeracityError(f"{place}: {name!r} matches the labels of more than one class: {listed(classes)}")
    if required and not classes:
        known = "; ".join(f"{label} is {listed(globs)}" for label, globs in patterns.items())
        raise LabelError(
            f"{place}: {name!r} has no label ({known}). Change `labels` in study.yaml, or leave it out with `exclude`"
        )
    return classes[0] if classes else ""


def require_two_classes(labels: Iterable[str], place: object) -> None:
    classes = set(labels)
    if len(classes) < 2:
        raise LabelError(f"{place}: every trial is {classes.pop()!r}, but training needs two classes or more")
