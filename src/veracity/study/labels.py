"""Classes, from patterns over sheet names or over a column's values."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

from veracity.errors import VeracityError
from veracity.study.names import key, listed

Patterns = Mapping[str, list[str]]


class LabelError(VeracityError):
    """The recordings can be read, and predicted, but not trained on."""


def label_of(name: str, patterns: Patterns, place: str, *, required: bool) -> str:
    """The one class with a pattern that matches `name`; "" if there is none and none is required."""
    matches = [
        label
        for label, globs in patterns.items()
        if any(key(name) == key(glob) or fnmatchcase(key(name), key(glob)) for glob in globs)
    ]
    if len(matches) > 1:
        raise VeracityError(f"{place}: {name!r} matches the labels of more than one class: {listed(matches)}")
    if required and not matches:
        known = "; ".join(f"{label} is {listed(globs)}" for label, globs in patterns.items())
        raise LabelError(f"{place}: {name!r} has no label ({known}). Change it, or `labels` in study.yaml")
    return matches[0] if matches else ""


def require_two_classes(labels: Iterable[str], place: object) -> None:
    classes = set(labels)
    if len(classes) < 2:
        raise LabelError(f"{place}: every trial is {classes.pop()!r}, but training needs two classes or more")
