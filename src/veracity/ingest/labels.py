"""The patterns of `labels`, `keep` and `exclude`: which class a trial has, and whether it is read."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from veracity.errors import VeracityError
from veracity.io.columns import Coded
from veracity.io.names import as_number, matches, natural
from veracity.io.settings import Layout
from veracity.text import listed

Patterns = Mapping[str, list[str]]
REASONS = {"keep": "not kept", "exclude": "excluded"}


class LabelError(VeracityError):
    """The recordings can be read, and predicted, but not trained on."""


@dataclass
class Matcher:
    """Applies a layout's patterns, and remembers which of them fitted, and some of what they were tried on."""

    layout: Layout
    fitted: set[tuple[str, str, str]] = field(default_factory=set)
    tried: dict[tuple[str, str], set[str]] = field(default_factory=dict)

    def rules(self) -> Iterator[tuple[str, str]]:
        return ((section, name) for section in REASONS for name in getattr(self.layout, section))

    def leaves_out(self, section: str, name: str, *spellings: Coded) -> np.ndarray:
        """For each row or trial, whether this rule leaves it out. A pattern may fit any of its `spellings`."""
        fits = np.logical_or.reduce([self._fits(section, name, each) for each in spellings])
        return fits if section == "exclude" else ~fits

    def classify(self, names: Coded, place: object) -> np.ndarray:
        """Each name's class, or "" if it has none."""
        for label in self.layout.labels:
            self._fits("labels", label, names)
        return names.rename(lambda name: name and label_of(name, self.layout.labels, place, required=False)).texts()

    def absorb(self, other: "Matcher") -> None:
        self.fitted |= other.fitted
        for rule, names in other.tried.items():
            self.tried.setdefault(rule, set()).update(names)

    def unmatched(self) -> list[str]:
        return [
            f"study.yaml: among {listed(sorted(self.tried.get((section, name), ()), key=natural), 6) or 'no values'}, "
            f"the pattern {pattern!r} of {section}.{name} matches nothing"
            for section in (*REASONS, "labels")
            for name, patterns in getattr(self.layout, section).items()
            for pattern in patterns
            if (section, name, pattern) not in self.fitted
        ]

    def _fits(self, section: str, name: str, values: Coded) -> np.ndarray:
        patterns = getattr(self.layout, section)[name]
        seen = [values.names[code] for code in np.flatnonzero(np.bincount(values.codes))]
        self.tried.setdefault((section, name), set()).update(filter(None, seen[:50]))
        self.fitted |= {(section, name, each) for each in patterns if any(matches(value, [each]) for value in seen)}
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


def require_classes(labels: Iterable[str], place: object, *, named: bool) -> None:
    """Two or more, and no measurement, unless the user `named` them one by one."""
    classes = set(labels)
    if len(classes) < 2:
        raise LabelError(f"{place}: every trial is {classes.pop()!r}, but training needs two classes or more")
    numbers = sorted(number for name in classes if (number := as_number(name)) is not None)
    if named or len(numbers) < 0.8 * len(classes):
        return
    are_codes = numbers[-1] - numbers[0] == len(numbers) - 1 and all(number.is_integer() for number in numbers)
    if len(numbers) > (12 if are_codes else 6):
        middle = f"{numbers[len(numbers) // 2]:g}"
        raise LabelError(
            f"{place}: the label takes {len(numbers):,} values from {numbers[0]:g} to {numbers[-1]:g}, so it is a "
            "continuous number and no class. Group it in study.yaml, at a bound that you choose beforehand, as in "
            f'`labels: {{low: "<{middle}", high: ">={middle}"}}`; or make it one of `columns.covariates`'
        )
