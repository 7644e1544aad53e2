"""The one look of every figure, and its files, whose bytes depend on nothing but what is drawn."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
import pandas as pd
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font
from matplotlib.ticker import PercentFormatter
from PIL import Image

from veracity.text import one_line, to_csv

# Okabe and Ito's palette, which stays distinct with the common kinds of colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY = COLOURS
GREY = "#666666"
LINES = ("-", "--", "-.", ":")  # for print without colour

LETTER = 0.075  # inches that a character is wide, on average

_TOP = 0.6  # these three margins are in inches
_BOTTOM = 0.5
_RIGHT = 0.2
_FONT = "DejaVu Sans"  # Matplotlib brings it along
_LONGEST = 40  # characters of a user's name
_SIMULATED = " (simulated data)"
_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.limits": (-3, 6),  # longer numbers would not fit the margin
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "axes.titley": 1.0,
    "figure.titleweight": "bold",
    "font.size": 9.5,
    "font.sans-serif": [_FONT, "Verdana"],
    "grid.color": "#E8E8E8",
    "legend.frameon": False,
    "svg.fonttype": "none",  # text stays text, which an author can edit
    "svg.hashsalt": "veracity",
    "text.parse_math": False,  # a class's name may hold dollar signs
}


class Plot(NamedTuple):
    table: pd.DataFrame  # what the figure shows
    figure: Figure

    def write(self, stem: Path, simulated: bool) -> None:
        """As CSV, PNG and SVG."""
        stem.parent.mkdir(exist_ok=True)
        text = to_csv(self.table.assign(simulated=simulated), "NaN", places=12)  # DVC plots an empty cell as 0
        stem.with_name(f"{stem.name}.csv").write_bytes(text.encode())
        for suffix in ("png", "svg"):
            save(self.figure, stem.with_name(f"{stem.name}.{suffix}"), simulated)


@contextmanager
def styled() -> Iterator[None]:
    """Ignoring the user's own matplotlibrc, so that the same results give the same bytes."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def panels(
    title: str, rows: int = 1, columns: int = 1, height: float = 2.8, left: float = 0.8, **shared: Any
) -> tuple[Figure, np.ndarray]:
    """A figure and its (rows, columns) axes. `height` is one row's and `left` the margin, in inches.

    The margins are fixed: a layout engine takes as long as the drawing, and its last digits vary.
    """
    gap_across = 0.25 if shared.get("sharey") else 0.85
    gap_down = 0.35 if shared.get("sharex") else 0.8
    wide = max(8, 2.6 * columns)
    tall = rows * height + _TOP + _BOTTOM - gap_down
    panel_width = (wide - left - _RIGHT + gap_across) / columns - gap_across
    figure = Figure(figsize=(wide, tall), dpi=110)
    figure.suptitle(title)
    figure.subplots_adjust(
        left=left / wide,
        bottom=_BOTTOM / tall,
        right=1 - _RIGHT / wide,
        top=1 - _TOP / tall,
        wspace=gap_across / panel_width,
        hspace=gap_down / (height - gap_down),
    )
    return figure, figure.subplots(rows, columns, squeeze=False, **shared)


def legend_below(figure: Figure) -> None:
    """One legend for all the panels, each label once. The figure grows to hold it."""
    entries = {str(line.get_label()): line for axes in figure.axes for line in axes.get_legend_handles_labels()[0]}
    wide, tall = figure.get_size_inches()
    widths = sorted((0.6 + LETTER * len(label) for label in entries), reverse=True)
    columns = max(int(np.count_nonzero(np.cumsum(widths) <= wide)), 1)
    more = 0.1 + 0.21 * ceil(len(entries) / columns)
    figure.set_figheight(tall + more)
    bottom = (figure.subplotpars.bottom * tall + more) / (tall + more)
    top = (figure.subplotpars.top * tall + more) / (tall + more)
    figure.subplots_adjust(bottom=bottom, top=top)
    figure.legend(entries.values(), entries, loc="lower center", ncols=columns, borderaxespad=0.2)


def looks(cells: Sequence[Sequence[str]]) -> list[tuple[str, str]]:
    """A colour and a kind of line for each cell, which is a level of each of some factors.

    The factor with the most levels sets the colour, and the others the line. More levels than the palette has are
    taken in their order from a ramp, which suits the steps or doses that they mostly are.
    """
    levels = [list(dict.fromkeys(factor)) for factor in zip(*cells, strict=True)]
    if not levels:
        return [(BLUE, LINES[0])]
    coloured = max(range(len(levels)), key=lambda factor: len(levels[factor]))
    count = len(levels[coloured])
    ramp = [to_hex(colour) for colour in matplotlib.colormaps["viridis"](np.linspace(0, 0.92, count))]
    colours = dict(zip(levels[coloured], COLOURS if count <= len(COLOURS) else ramp, strict=False))
    rests = [(*cell[:coloured], *cell[coloured + 1 :]) for cell in cells]
    if len(levels) == 1 and count <= len(LINES):
        rests = [tuple(cell) for cell in cells]  # the line repeats what the colour says, for print
    lines = dict(zip(dict.fromkeys(rests), cycle(LINES)))
    return [(colours[cell[coloured]], lines[rest]) for cell, rest in zip(cells, rests, strict=True)]


def legend_text(name: object) -> str:
    """A user's name for something. Matplotlib leaves out a label that starts with an underscore."""
    text = one_line(name)
    return " " + (text if len(text) <= _LONGEST else f"{text[: _LONGEST // 2]}…{text[1 - _LONGEST // 2 :]}")


def fit_titles(figure: Figure) -> None:
    """Users' names can make a title too long for its figure."""
    for title in (*figure.texts, *(axes.title for axes in figure.axes)):
        fitting = int(8 * figure.get_figwidth() / LETTER / max(len(title.get_text()), 1))
        title.set_fontsize(min(float(title.get_fontsize()), fitting))


def font_has(text: str) -> bool:
    """Whether the one font of a PNG has every character. An SVG is shown in the reader's own fonts."""
    characters = get_font(findfont(_FONT)).get_charmap()
    return all(ord(character) in characters for character in set(text) if character.isprintable())


def plain_numbers(axes: Axes) -> None:
    """Even for sizes in metres: a power of ten above the axis would run into the title."""
    axes.ticklabel_format(axis="y", scilimits=(-7, 7), useOffset=False)


def as_percent(axis: Any) -> None:
    axis.set_major_formatter(PercentFormatter(1, 0))


def save(figure: Figure, path: Path, simulated: bool) -> None:
    """As SVG or PNG, by the suffix."""
    if simulated:
        figure.suptitle(f"{figure.get_suptitle().removesuffix(_SIMULATED)}{_SIMULATED}")
    fit_titles(figure)
    if path.suffix == ".svg":
        text = io.StringIO()
        figure.savefig(text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
        path.write_bytes(_steady_svg(text.getvalue()).encode())
    else:
        pixels, size = FigureCanvasAgg(figure).print_to_buffer()
        # In 256 colours the file is a third of the size. The palette's white is a mean, and so a little grey.
        image = Image.frombytes("RGBA", size, pixels).convert("RGB").quantize(method=Image.Quantize.FASTOCTREE)
        image.putpalette([255 if value > 250 else value for value in image.getpalette() or ()])
        image.save(path)


def _steady_svg(svg: str) -> str:
    """Without the last digits, in which processors may differ, or the ids that Matplotlib hashes from them."""
    ids: dict[str, int] = {}

    def steady(tag: re.Match[str]) -> str:
        short = re.sub(r"(?<=\.\d\d)\d+|(?<=<g) id=\S+\d\"", "", " ".join(tag[0].split()))
        return re.sub(r"\b[a-zA-Z]\w*[0-9a-f]{10}\b", lambda id: f"i{ids.setdefault(id[0], len(ids))}", short)

    return re.sub(r"<(?!\?)[^>]*>", steady, re.sub(r"(?m)^ +", "", svg))
