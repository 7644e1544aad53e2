"""Write users' names into messages, pages and spreadsheets so that they stay text."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}


def listed(names: Iterable[object], most: int = 8) -> str:
    names = list(names)
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(str(name) for name in names[:most]) + more


def printable(text: str) -> str:
    """Escape whatever a terminal would act on instead of showing."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def one_line(text: object) -> str:
    """With a space for each control character."""
    return "".join(character if character.isprintable() else " " for character in str(text))


def markdown(text: object) -> str:
    """Text that Markdown shows as it is: no markup, HTML, link, formula or end of a table's cell."""
    # Beside a space these three mean nothing, and "p < 0.05" is then as legible in the source.
    plain = re.sub(r"[&<](?! )|(?<!\S )>", lambda sign: _ENTITIES[sign[0]], one_line(text))
    return re.sub(r"[\\`*\[\]|~$#!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", r"\\\g<0>", plain)


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """The cells are Markdown already."""
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in (header, ["---"] * len(header), *rows))


def to_csv(table: "pd.DataFrame", missing: str = "", places: int = 4) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    words = table.select_dtypes(exclude=["number", "bool"]).columns
    safe = table.assign(**{column: table[column].map(_not_a_formula) for column in words})
    safe = safe.rename(columns=_not_a_formula)
    return str(safe.round(places).to_csv(index=False, na_rep=missing, lineterminator="\n"))


def _not_a_formula(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r]", cell) else cell
