"""The lines at the top of a table that could be its header."""

import codecs
import re
from dataclasses import replace
from pathlib import Path

from veracity.describe.draft import Draft
from veracity.errors import VeracityError
from veracity.io import limits
from veracity.io.header import DELIMITERS, NUMBER, SPACE, Header, split
from veracity.io.names import tidy
from veracity.io.packed import unpacked
from veracity.io.peek import top_rows

TEXT = (".csv", ".tsv", ".txt", ".xls", ".dat", ".tab", ".gazedata", ".asc")
_ANY_BYTES = "latin-1"  # shows the columns of a file whose encoding only the user knows

_HEAD_BYTES = 2**17
_ROW_OF_NUMBERS = re.compile(r"-?[\d.]+[,\t;|]")  # most lines, which are quick to pass over
_LINE_END = re.compile(r"\r*\n|\r")


def suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def head(path: Path, size: int) -> bytes:
    """A file's first bytes. Nothing, if it is packed and cannot be unpacked."""
    try:
        return unpacked(path, size)
    except VeracityError:
        return b""


def headers(path: Path) -> list[Header]:
    """The lines near the top that have several cells, and start with a name."""
    if suffix(path) not in TEXT:
        rows = [tuple(map(tidy, row)) for row in top_rows(path, limits.PREAMBLE_LINES)]
        return [Header(line, row) for line, row in enumerate(rows) if _starts_with_a_name(row)]
    lines, encoding = _top_lines(path)
    found = [_header_at(lines, line, encoding) for line, text in enumerate(lines) if not _ROW_OF_NUMBERS.match(text)]
    return [header for header in found if header]


def set_encoding(draft: Draft, header: Header) -> None:
    if header.encoding == _ANY_BYTES:
        draft.ask("encoding", "the file is not in UTF-8. This is what Windows writes in Western Europe", "cp1252")
    elif header.encoding != "utf-8":
        draft.set("encoding", header.encoding)


def names_only(header: Header) -> bool:
    return not any(map(NUMBER.fullmatch, header.names))


def top_numbers(path: Path) -> list[list[str]]:
    """The cells of a text's first lines, if they start with numbers and so have no header."""
    lines = _top_lines(path)[0][:-1] if suffix(path) in TEXT else []
    if not lines:
        return []
    delimiter = _delimiter(lines[0])
    rows = [[cell.strip() for cell in split(line, delimiter)] for line in lines]
    return rows if len(rows[0]) > 1 and all(map(NUMBER.fullmatch, rows[0][:2])) else []


def _top_lines(path: Path) -> tuple[list[str], str]:
    data = head(path, _HEAD_BYTES)
    encoding = _encoding(data)
    text = data.decode(encoding, "ignore").lstrip("\ufeff")
    return _LINE_END.split(text, limits.PREAMBLE_LINES)[: limits.PREAMBLE_LINES], encoding


def _encoding(data: bytes) -> str:
    """UTF-16 says so in its first two bytes. No other encoding does, so none is guessed."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    try:
        codecs.getincrementaldecoder("utf-8")().decode(data)
    except UnicodeError:
        return _ANY_BYTES
    return "utf-8"


def _header_at(lines: list[str], line: int, encoding: str) -> Header | None:
    delimiter = _delimiter(lines[line])
    if not _starts_with_a_name(tuple(split(lines[line][:200], delimiter))):
        return None
    header = Header.at(lines, line, delimiter, encoding)
    may_be_a_remark = delimiter == SPACE or lines[line].startswith("#")
    if may_be_a_remark and not _numbers_follow(lines, header):
        return None
    return replace(header, names=tuple(tidy(name).lstrip("# ") for name in header.names))


def _delimiter(line: str) -> str:
    commonest = max(DELIMITERS, key=line.count)
    return commonest if commonest in line else SPACE


def _starts_with_a_name(cells: tuple[str, ...]) -> bool:
    return len(cells) > 1 and not NUMBER.fullmatch(cells[0].strip())


def _numbers_follow(lines: list[str], header: Header) -> bool:
    """Whether the next line is as wide, and has a number."""
    below = lines[header.line + 1 : header.line + 2]
    cells = split("".join(below), header.delimiter)
    return len(cells) == len(header.names) and any(map(NUMBER.fullmatch, cells))
