"""How one term fares under other choices: in a few numbers, and as a specification curve."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from veracity.report.style import BLUE, GREY, LETTER, VERMILION, Plot, legend_below, legend_text, panels, plain_numbers
from veracity.report.words import setting
from veracity.stats.result import Term, Variant

_SIZES = ["comparable_size", "comparable_low", "comparable_high"]
_COLOURS = {"effect": BLUE, "confounded": VERMILION, "not shown": GREY}
_MARKERS = {"effect": "o", "confounded": "s", "not shown": "x"}
_ROW_HEIGHT = 0.2  # inches for each value of a choice


@dataclass(frozen=True)
class Robustness:
    term: Term  # under the declared settings
    choices: list[str]  # the keys of params.yaml that vary
    table: pd.DataFrame  # a row a variant

    @classmethod
    def of(cls, term: Term, variants: Sequence[Variant]) -> Self:
        """From the variants of this term."""
        settings = pd.DataFrame([{key: setting(value) for key, value in each.settings.items()} for each in variants])
        findings = pd.DataFrame([each.model_dump(exclude={"settings", "term", "no_test"}) for each in variants])
        findings = findings.astype(dict.fromkeys(["p_value", "size", *_SIZES], float))
        same_way = np.sign(findings["comparable_size"]) == np.sign(term.size or 0)
        findings["holds"] = (findings["verdict"] == "effect") & same_way
        return cls(term, [key for key in settings if settings[key].nunique() > 1], settings.join(findings))

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The effect `holds` where the verdict is `effect`, and goes the way of the declared result."""
        by_choice = {
            choice: {value: _tally(rows) for value, rows in self.table.groupby(choice, sort=False)}
            for choice in self.choices
        }
        return _tally(self.table) | {"unit": self.term.unit, "matters_most": self._matters_most(), "choices": by_choice}

    def _matters_most(self) -> str | None:
        """The choice whose values differ most in how often the effect holds, or if none does, in its mean size."""
        spreads = {}
        for choice in self.choices:
            means = self.table.groupby(choice)[["holds", "comparable_size"]].mean()
            spread = (means.max() - means.min()).fillna(0)
            spreads[choice] = (round(spread["holds"], 9), spread["comparable_size"])
        most = max(spreads, key=spreads.__getitem__, default=None)
        return most if most and any(spreads[most]) else None

    def plot(self) -> Plot:
        """The variants from the smallest size to the largest, over the choices that make each."""
        table = self.table.sort_values("comparable_size", kind="stable", ignore_index=True)
        rows = {
            f"{legend_text(choice)}:{legend_text(value)}": table[choice] == value
            for choice in self.choices
            for value in self.table[choice].unique()
        }
        heights = [2.2, _ROW_HEIGHT * (len(rows) + 1)]
        subject = "" if self.term.name == "label" else f" on{legend_text(self.term.name)}"
        figure, grid = panels(
            f"The verdict{subject} under other choices: an effect holds in {table['holds'].sum()} of {len(table)}",
            rows=2,
            height=sum(heights) / 2 + 0.35,
            left=max(1.2, 0.2 + LETTER * max(map(len, rows), default=0)),
            sharex=True,
            height_ratios=heights,
        )
        above, below = grid[:, 0]
        self._draw_sizes(above, table)
        _draw_choices(below, table, rows)
        legend_below(figure)
        return Plot(table, figure)

    def _draw_sizes(self, axes: Axes, table: pd.DataFrame) -> None:
        for verdict, rows in table.groupby("verdict"):
            colour = _COLOURS[str(verdict)]
            axes.vlines(rows.index, rows["comparable_low"], rows["comparable_high"], colour, linewidth=1)
            axes.plot(rows["comparable_size"], _MARKERS[str(verdict)], color=colour, label=str(verdict).capitalize())
        plain_numbers(axes)
        axes.axhline(0, color="black", linewidth=0.8)
        axes.axhline(self.term.size or 0, color="black", linestyle=":", label="The size under the declared settings")
        axes.set(title="Each variant's size, with its 95% interval", ylabel=f"Size ({self.term.unit})")


def _draw_choices(axes: Axes, table: pd.DataFrame, rows: dict[str, pd.Series]) -> None:
    is_chosen = np.array(list(rows.values()), bool).reshape(len(rows), len(table))
    for verdict, colour in _COLOURS.items():
        places, variants = np.nonzero(is_chosen & (table["verdict"] == verdict).to_numpy())
        axes.plot(variants, places, "s", color=colour, markersize=4)
    axes.set_yticks(range(len(rows)), list(rows))
    axes.set(ylim=(len(rows) - 0.3, -0.7), xticks=[], xlabel="Variants, from the smallest size to the largest")


def _tally(variants: pd.DataFrame) -> dict[str, Any]:
    effects = int((variants["verdict"] == "effect").sum())
    holds = int(variants["holds"].sum())
    return {
        "variants": len(variants),
        "holds": holds,
        "other_way": effects - holds,
        "confounded": int((variants["verdict"] == "confounded").sum()),
        "untested": int(variants["p_value"].isna().sum()),
        "size_range": _range(variants["comparable_size"]),
        "p_range": _range(variants["p_value"]),
    }


def _range(values: pd.Series) -> list[float] | None:
    return [float(values.min()), float(values.max())] if values.notna().any() else None
