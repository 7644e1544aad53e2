"""An effect as git may hold it: without what rests on so few observers that it is nearly one person's."""

from typing import Any, TypeVar

from veracity.signals.quality import FEWEST_OBSERVERS
from veracity.stats.result import Cell, Curves, Effect, Term

_TERMS_SIZES = (
    "size",
    "interval",
    "t",
    "standardised_size",
    "percent",
    "percent_interval",
    "overall_size",
    "overall_interval",
    "peak",
    "observers_showing",
)
_CONTROLS_SIZES = ("difference", "difference_interval", "adjusted_size", "adjusted_interval")

AnyTerm = TypeVar("AnyTerm", bound=Term)


def public(effect: Effect) -> Effect:
    """The same verdicts and counts. A curve is left out, and a mean or a size is None, where it is too personal."""
    terms = {name: _public_term(term) for name, term in effect.terms.items()}
    design_cells = [_public_cell(cell) for cell in effect.design_cells]
    return _public_term(effect).model_copy(update={"terms": terms, "design_cells": design_cells})


def _public_term(term: AnyTerm) -> AnyTerm:
    thin = {cell.name for cell in term.cells if cell.observers < FEWEST_OBSERVERS}
    if not thin:
        return term
    # Any contrast but that of two levels may rest on every cell.
    levels = {name.removeprefix(f"{column} ") for name in thin for column in term.cells[0].levels}  # "load 3" is "3"
    contrast_is_thin = term.classes is None or not (thin | levels).isdisjoint(term.classes)
    changes: dict[str, Any] = {
        "cells": [_public_cell(cell) for cell in term.cells],
        "curves": None if contrast_is_thin or not term.curves else _without(term.curves, thin),
        "pairs": [pair if pair.interval else pair.model_copy(update={"size": None}) for pair in term.pairs],
    }
    # A difference that can be tested rests on several observers, and is the finding.
    if contrast_is_thin and term.p_value is None:
        changes |= dict.fromkeys(_TERMS_SIZES)
        changes["controls"] = [control.model_copy(update=dict.fromkeys(_CONTROLS_SIZES)) for control in term.controls]
    return term.model_copy(update=changes)


def _public_cell(cell: Cell) -> Cell:
    return cell if cell.observers >= FEWEST_OBSERVERS else cell.model_copy(update={"mean": None, "interval": None})


def _without(curves: Curves, cells: set[str]) -> Curves:
    means = {name: curve for name, curve in curves.means.items() if name not in cells}
    return curves.model_copy(update={"means": means, "bands": {name: curves.bands[name] for name in means}})
