"""Classes, from patterns over sheet names or over a column's values."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

from veracity.errors import VeracityError
from veracity.study.names import key, listed

Patterns = Mapping[str, list[str]]


class LabelError(VeracityError):
    """The recordings can be read, and predicted, but not trained on."""


def matches(name: str, globs: list[str]) -> bool:
    return any(key(name) == key(glob) or fnmatchcase(key(name), key(glob)) for glob in globs)


def label_of(name: str, patterns: Patterns, place: str, *, required: bool) -> str:
    """The one class with a pattern that matches `name`; "" if there is none and none is required."""
    classes = [label for label, globs in patterns.items() if matches(name, globs)]
    if len(classes) > 1:
        raise VeracityError(f"{place}: {name!r} matches the labels of more than one class: {listed(classes)}")
    if required and not classes:
        known = "; ".join(f"{label} is {listed(globs)}" for label, globs in patterns.items())
        raise LabelError(f"{place}: {name!r} has no label ({known}). Change it, or `labels` in study.yaml")
    return classes[0] if classes else ""


def require_two_classes(labels: Iterable[str], place: object) -> None:
    classes = set(labels)
    if len(classes) < 2:
        raise LabelError(f"{place}: every trial is {classes.pop()!r}, but training needs two classes or more")
