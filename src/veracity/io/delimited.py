"""CSV and TSV, plain or compressed: find the header under any preamble, and read the rows a block at a time."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from veracity.errors import VeracityError
from veracity.io import limits
from veracity.io.columns import Rows, Table, TableFile
from veracity.io.delimited_rows import Parser
from veracity.io.header import SPACE, Header, find_header, given_header, single_spaced, split
from veracity.io.lines import BREAK, Block, after_lines, numbered, unreadable, whole_lines
from veracity.io.threads import in_order
from veracity.io.wanted import Wanted
from veracity.text import listed

BLOCK_BYTES = 1 << 22


def open_delimited(path: Path, wanted: Wanted, threads: int = 1) -> TableFile:
    """The header is the line with most of the `wanted` columns. The rows can be read once."""
    texts = whole_lines(path, wanted.encoding, BLOCK_BYTES)
    first = next(texts)
    header = _header(first, wanted, path)
    line = header.line + 1

    def read_at(wanted: Wanted, positions: dict[str, int]) -> Table:
        if wanted.numbers and not after_lines(first, line).strip():
            raise VeracityError(f"{path}: there are no samples under the header on line {line}")
        parser = Parser(path, wanted, header.delimiter, header.names, positions)
        notes: list[str] = []
        blocks = under_header(chain([first], texts), header)
        return Table(_rows(parser, blocks, threads, notes), parser.place, notes)

    where = f"{path}, by `header`" if wanted.header else f"{path}, line {line}"
    return TableFile(header.names, where, read_at)


def under_header(texts: Iterator[bytes], header: Header) -> Iterator[Block]:
    """The blocks of rows, from all of a file's text."""
    body = after_lines(next(texts), header.line + 1)
    texts = chain([body], texts)
    if header.delimiter == SPACE:
        texts = map(single_spaced, texts)
    return numbered(texts, header.line + 2)


def _rows(parser: Parser, blocks: Iterator[Block], threads: int, notes: list[str]) -> Iterator[Rows]:
    path = parser.path
    odd: dict[int, str] = {}
    quoted_breaks = 0
    total = 0
    for parsed in in_order(parser.parse, blocks, threads):
        odd |= parsed.odd
        quoted_breaks += parsed.quoted_breaks
        total += len(parsed.rows)
        if len(odd) > max(limits.ODD_LINES, limits.ODD_SHARE * total) or (odd and not total):
            number, text = min(odd.items())
            raise VeracityError(
                f"{path}, line {number}: the row has {len(split(text, parser.delimiter))} cells, but the header "
                f"has {len(parser.header)}: {text[:60]!r}. Uneven rows so far: {len(odd):,}"
            )
        yield parsed.rows
    if odd:
        notes.append(f"{path.name}: lines that are cut short or odd are skipped: {listed(sorted(odd))}")
    if quoted_breaks > 0:
        notes.append(f"{path.name}: {quoted_breaks:,} line breaks are inside quotes; is a quote left open?")


def _header(text: bytes, wanted: Wanted, path: Path) -> Header:
    top = BREAK.split(text, maxsplit=limits.PREAMBLE_LINES)[: limits.PREAMBLE_LINES]
    lines = [line.decode(errors="replace").lstrip("\ufeff") for line in top]
    if not any(line.strip() for line in lines):
        raise VeracityError(f"{path}: the file is empty")
    _require_text(lines, wanted, path)
    if wanted.header:
        return given_header(lines, wanted.header, path)
    header = find_header(lines, wanted)
    needed = wanted.count_in(set(wanted.columns) - wanted.optional)
    if "\ufffd" in lines[header.line] and wanted.count_in(header.names) < needed:
        raise unreadable(path, wanted.encoding, UnicodeError())
    return header


def _require_text(lines: list[str], wanted: Wanted, path: Path) -> None:
    """Zero bytes at the top of a file mean that it is UTF-16, or not text at all."""
    if "\0" not in lines[0] and "".join(lines[:5]).count("\0") < 5:
        return
    letters = "".join(lines).replace("\0", "")
    if wanted.header or any(name in letters for name in wanted.columns if len(name) > 1):
        raise unreadable(path, wanted.encoding, UnicodeError())
    raise VeracityError(f"{path}: not a format that we read as a table. Export it as CSV, TSV, xlsx or Parquet")
