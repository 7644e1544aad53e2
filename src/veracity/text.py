"""Write names and numbers into messages, pages and spreadsheets. Users' names stay text."""

import codecs
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
_IRREGULAR_PLURALS = {"stimulus": "stimuli", "pass": "passes"}
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


def listed(names: Iterable[object], most: int = 8) -> str:
    names = list(names)
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(str(name) for name in names[:most]) + more


def joined(parts: Sequence[str], separator: str = ", ") -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, [separator.join(parts[:-1]), *parts[-1:]]))


def plural(noun: str) -> str:
    return _IRREGULAR_PLURALS.get(noun, f"{noun}s")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else plural(noun)}"


def seven_digits(value: float) -> float:
    """As results are stored: processors may differ in a number's last digits, and the files' hashes are in git."""
    return float(f"{value:.7g}") + 0.0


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
    """With numbers rounded to so many `places`, and no text that a spreadsheet would run."""
    return str(_without_formulas(table).round(places).to_csv(index=False, na_rep=missing, lineterminator="\n"))


def for_spreadsheet(table: "pd.DataFrame") -> bytes:
    """A CSV file with every digit of the numbers, and all text in quotes: the one way that CSV has to call 007 text."""
    import pyarrow as pa
    import pyarrow.csv

    safe = _without_formulas(table)
    for flag in safe.select_dtypes("bool"):
        safe[flag] = safe[flag].map({True: "TRUE", False: "FALSE"})  # R reads no other spelling as logical
    columns = [pa.array(column, from_pandas=True) for _, column in safe.items()]
    file = pa.BufferOutputStream()
    pyarrow.csv.write_csv(pa.Table.from_arrays(columns, names=list(safe.columns)), file)
    content = bytes(file.getvalue())
    # Without the mark, Excel takes the file to be in the computer's own code page.
    return content if content.isascii() else codecs.BOM_UTF8 + content


def _without_formulas(table: "pd.DataFrame") -> "pd.DataFrame":
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    safe = table.copy()
    for column in table.select_dtypes(exclude=["number", "bool"]):
        safe[column] = table[column].map(_not_a_formula)
    return safe.rename(columns=_not_a_formula)


def _not_a_formula(cell: object) -> object:
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not _NEGATIVE_NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell
