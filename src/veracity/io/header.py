"""The header of a text table: which line it is, what parts its cells, and how they line up with the rows below."""

import csv
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from veracity.errors import VeracityError
from veracity.io.wanted import Wanted

DELIMITERS = ",\t;|"
SPACE = " "  # one or more, in a line that has no other delimiter
NUMBER = re.compile(r"[-+]?[\d.,]*\d[\d.,]*([eE][-+]?\d+)?")
_TELLING_ROWS = 20


@dataclass(frozen=True)
class Header:
    line: int  # from 0; it is -1 if the rows start on the first line
    names: tuple[str, ...]
    delimiter: str = ""  # none in a spreadsheet or in Parquet
    encoding: str = "utf-8"

    @classmethod
    def at(cls, lines: Sequence[str], line: int, delimiter: str, encoding: str = "utf-8") -> "Header":
        """With a name for each cell of the rows below, though it be empty."""
        names = _names(lines[line], delimiter)
        below = [text for text in lines[line + 1 : line + 1 + _TELLING_ROWS] if text.strip()]
        rows = [split(text, delimiter) for text in below]
        if _have_row_names(below, rows, len(names)):
            names.insert(0, "")
        elif rows:  # a delimiter may end the header alone, or every row but the header
            usual = sorted(rows, key=len)[len(rows) // 2]
            shorter, longer = sorted((names, usual), key=len)
            if not any(cell.strip() for cell in longer[len(shorter) :]):
                names = (names + [""] * len(usual))[: len(usual)]
        return cls(line, tuple(names), delimiter, encoding)


def find_header(lines: Sequence[str], wanted: Wanted) -> Header:
    """The line with most of the wanted columns. Of two with no number between them, the first only describes them."""
    best_line = 0
    best_delimiter = ","
    most = -1
    width = 0
    has_rows = False  # under the best so far
    everything = wanted.count_in(wanted.columns)
    for line, text in enumerate(lines):
        has_rows = has_rows or not wanted.clocks or has_number(split(text, best_delimiter))
        if has_rows and most == everything:
            break
        for delimiter in [each for each in DELIMITERS if each in text] or [",", SPACE]:
            names = _names(text, delimiter)
            found = wanted.count_in(names)
            was_described = found == everything and line > best_line
            is_wider = found == most == 0 and len(names) > width and delimiter != SPACE  # to list in the complaint
            if found > most or was_described or is_wider:
                best_line = line
                best_delimiter = delimiter
                most = found
                width = len(names)
                has_rows = False
    return Header.at(lines, best_line, best_delimiter)


def given_header(lines: Sequence[str], names: Sequence[str], path: Path) -> Header:
    """For a file that has none. Its rows start at the first line of samples that has a cell for each name."""
    for line, text in enumerate(lines):
        # A comma is tried late, since it may be decimal.
        for delimiter in (*reversed(DELIMITERS), SPACE):
            cells = [cell.strip() for cell in split(text, delimiter)]
            spare = cells[len(names) :]
            if len(cells) >= len(names) and not any(spare) and has_number(cells):
                return Header(line - 1, (*names, *spare), delimiter)
    raise VeracityError(
        f"{path}: `header` names {len(names)} columns, but no line near the top has that many cells, with a number "
        f"among them. The first is {next(filter(str.strip, lines))[:60]!r}"
    )


def has_number(cells: Iterable[str]) -> bool:
    """Whether a row may be one of samples, and is no title."""
    return any(map(NUMBER.fullmatch, cells))


def split(line: str, delimiter: str) -> list[str]:
    """A line at a time, so that an open quote spoils one row only."""
    line = (line.strip() if delimiter == SPACE else line)[: csv.field_size_limit() - 1]
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def single_spaced(text: bytes) -> bytes:
    """Without the spaces that align columns."""
    return re.sub(rb"(?<![^ \r\n]) +| +(?![^\r\n])", b"", text)


def _names(line: str, delimiter: str) -> list[str]:
    """NumPy writes `# ` before a header."""
    return split(re.sub(r"^ *#+ +" if delimiter == SPACE else r"^#+ *(?=\")", "", line), delimiter)


def _have_row_names(texts: list[str], rows: list[list[str]], width: int) -> bool:
    """R's `write.table` starts each row with its number, and gives that column no name."""
    if not rows or any(len(row) != width + 1 or not row[0].isdecimal() for row in rows):
        return False
    numbers = [int(row[0]) for row in rows]
    is_marked = all(text.startswith('"') for text in texts) or numbers == list(range(1, len(rows) + 1))
    return is_marked and len(set(numbers)) == len(rows) and any(row[-1].strip() for row in rows)
