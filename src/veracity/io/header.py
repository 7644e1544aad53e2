"""The header of a text table: which line it is, what parts its cells, and how they line up with the rows below."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass

from veracity.io.columns import Wanted

DELIMITERS = ",\t;|"
SPACE = " "  # one or more, in a line that has no other delimiter
NUMBER = re.compile(r"[-+]?[\d.,]*\d[\d.,]*([eE][-+]?\d+)?")
_TELLING_ROWS = 20


@dataclass(frozen=True)
class Header:
    line: int  # from 0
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
    best, most, width, is_settled = (0, ","), -1, 0, False
    everything = wanted.count_in(wanted.columns)
    for line, text in enumerate(lines):
        is_settled = is_settled or not wanted.clocks or any(map(NUMBER.fullmatch, split(text, best[1])))
        if is_settled and most == everything:
            break
        for delimiter in [each for each in DELIMITERS if each in text] or [",", SPACE]:
            names = _names(text, delimiter)
            found = wanted.count_in(names)
            was_described = found == everything and line > best[0]
            is_wider = found == most == 0 and len(names) > width and delimiter != SPACE  # to list in the complaint
            if found > most or was_described or is_wider:
                best, most, width, is_settled = (line, delimiter), found, len(names), False
    return Header.at(lines, *best)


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
