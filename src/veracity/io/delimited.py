"""CSV and TSV, plain or compressed: find the header under any preamble, and let pyarrow parse a block at a time."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from veracity.errors import VeracityError
from veracity.io import limits
from veracity.io.columns import SHORT_ROWS, Rows, Table, Wanted
from veracity.io.header import SPACE, Header, find_header, single_spaced, split
from veracity.io.names import as_number
from veracity.io.numbers import MISSING, are_numbers, has_no_digit, holds_times
from veracity.io.threads import in_order
from veracity.text import listed

BLOCK_BYTES = 1 << 22
ODD_LINES, ODD_SHARE = 2, 0.001  # beyond both, the file is not what its header says
_USUAL_ENCODINGS = ("utf-8", "utf-16", "cp1252", "utf-16-le")
_BREAK = rb"\r\n|\r|\n"
_VALUE = re.compile(r"[-+]?[.,]?\d")  # how a number or a time of day begins
_NULLS = sorted({spelling for mark in MISSING for spelling in (mark, mark.upper())})


@dataclass(frozen=True)
class _Block:
    text: bytes  # whole lines, in UTF-8
    line: int  # the first one's number

    @property
    def is_whole(self) -> bool:
        return self.text.endswith((b"\n", b"\r"))

    @cached_property
    def lines(self) -> int:
        return (_count(self.text, b"\n") or _count(self.text, b"\r")) + (not self.is_whole)

    def with_lines(self, others: dict[bytes, bytes]) -> "_Block":
        """A last line without its end may be cut short, and stays."""
        *lines, last = re.split(_BREAK, self.text)
        return replace(self, text=b"\n".join([*(others.get(line, line) for line in lines), last]))


@dataclass(frozen=True)
class _Parser:
    path: Path
    wanted: Wanted
    delimiter: str
    header: tuple[str, ...]
    positions: dict[str, int]

    def place(self, line: int, name: str) -> str:
        return f"{self.path}, line {line}, column {name!r}"

    def parse(self, block: _Block) -> tuple[Rows, dict[int, str], int]:
        """The rows, the lines that are no row, and how many line breaks are inside quotes."""
        wanted, (table, uneven) = self.wanted, self._cells(block)
        for text in uneven.values() if len(uneven) < 100 else ():
            first, _, swallowed = text.encode().partition(b"\n")
            if swallowed and text.count('"') % 2 and first + b"\n" in block.text:  # it was cut inside quotes
                return self.parse(replace(block, text=block.text.replace(first + b"\n", b"cut\n", 1)))
        if filled := self._filled_up(uneven.values(), len(table)):
            table, uneven = self._cells(block.with_lines(filled))
        lines = np.delete(np.arange(len(table) + len(uneven)), [line - block.line for line in uneven]) + block.line
        columns = {name: table[str(position)].combine_chunks() for name, position in self.positions.items()}
        quoted, last = block.lines - len(table) - len(uneven), block.line + len(table) + len(uneven) - 1
        skipped = self._without_samples(columns, lines, uneven)
        if not block.is_whole and last not in uneven and self._ends_in_mid_cell(block.text):
            skipped[-1], uneven[last] = True, block.text.splitlines()[-1].decode(errors="replace")
        if skipped.any():
            columns, lines = {name: column.filter(~skipped) for name, column in columns.items()}, lines[~skipped]
        written = any(columns[name].type == pa.string() for name in wanted.measured)
        rows = Rows.of(columns, lines, wanted, self.place, written and self._has_decimal_commas(block.text))
        cut = None if block.is_whole else last
        messages = {line: found for line, text in uneven.items() if line != cut and (found := self._message(text))}
        if messages and wanted.messages is not None:
            rows = Rows.concatenate([rows, self._as_rows(messages)])
            rows = rows[np.argsort(rows.lines, kind="stable")]
        odd = {
            line: text
            for line, text in uneven.items()
            if line not in messages and text.strip(f"{self.delimiter} \t\x1a") and not text.startswith("#")
        }
        return rows, odd, quoted

    def _cells(self, block: _Block) -> tuple[pa.Table, dict[int, str]]:
        """The rows that are as wide as the header, and the text of the others by their lines."""
        wanted = self.wanted
        commas = self.delimiter != "," and re.search(rb"\d,\d", block.text[:10_000])
        if wanted.decimal != "," and not commas and not set(wanted.measured) & set(wanted.texts):
            with suppress(pa.ArrowInvalid):  # most blocks hold plain numbers
                return self._read(block, pa.float64())
        try:
            return self._read(block, pa.string())
        except pa.ArrowException as error:
            raise _unreadable(self.path, wanted.encoding, error) from None

    def _filled_up(self, uneven: Iterable[str], whole_rows: int) -> dict[bytes, bytes]:
        """Excel and many loggers leave off the empty cells that end a row. Gives each such line with its cells."""
        wanted, filled = self.wanted, {}
        needed = [self.positions[name] for name in wanted.measured or self.positions]
        for text in uneven if needed and self.delimiter != SPACE else ():
            cells = [cell.strip() for cell in split(text, self.delimiter)]
            if not max(needed) < len(cells) < len(self.header) or "MSG" in cells or text.startswith("#"):
                continue
            if not wanted.measured or all(_VALUE.match(cells[at]) or cells[at].lower() in MISSING for at in needed):
                filled[text.encode()] = (text + self.delimiter * (len(self.header) - len(cells))).encode()
        # Among samples, one or two such lines were cut short. With no column for messages, a minority are triggers.
        too_few = max(ODD_LINES, whole_rows) if wanted.messages == [] else ODD_LINES
        return filled if len(filled) > too_few or not wanted.numbers else {}

    def _read(self, block: _Block, numbers: pa.DataType) -> tuple[pa.Table, dict[int, str]]:
        types = {str(position): pa.dictionary(pa.int32(), pa.string()) for position in self.positions.values()}
        types |= {str(self.positions[name]): numbers for name in self.wanted.measured}
        uneven = {}

        def on_uneven_row(row: pyarrow.csv.InvalidRow) -> str:
            uneven[block.line + row.number - 1] = row.text
            return "skip"

        names = [str(position) for position in range(len(self.header))]
        table = pyarrow.csv.read_csv(
            pa.BufferReader(block.text if block.is_whole else block.text + b"\n"),
            # With threads, an uneven row would come without its number.
            pyarrow.csv.ReadOptions(column_names=names, block_size=len(block.text) + 2, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=self.delimiter, ignore_empty_lines=False, invalid_row_handler=on_uneven_row
            ),
            pyarrow.csv.ConvertOptions(column_types=types, include_columns=list(types), null_values=_NULLS),
        )
        return table, uneven

    def _has_decimal_commas(self, text: bytes) -> bool:
        """Whether `3,125` is no thousands: among semicolons, in millimetres, or beside a number such as `0,42`."""
        if self.delimiter != "\t":
            return self.delimiter == ";"
        in_mm = any(re.search(r"[\[(]mm[])]", self.header[self.positions[name]]) for name in self.wanted.numbers)
        found = re.search(rb"\t-?\d+,\d+\s" if in_mm else rb"\t-?(0,\d+|\d+,(\d\d?|\d{4,}))\s", text)
        return found is not None and not re.search(rb"\t-?\d+\.\d+\s", text[found.start() : found.end() + 10_000])

    def _message(self, line: str) -> tuple[str, str] | None:
        """The time and text of a short row that has both, as in `50199890  MSG  1  # Message: Fixation`."""
        if not self.wanted.numbers:
            return None
        cells = [cell.strip() for cell in split(line, self.delimiter)]
        at = self.positions[self.wanted.clocks[0]]
        if cells[:1] == ["MSG"]:  # then come the time, or each of the table's clocks, and the text
            at = at + 1 if at + 2 < len(cells) else 1
        if not at + 1 < len(cells) < len(self.header) or cells[-1].lower() in MISSING:
            return None
        timed = as_number(cells[at]) is not None or holds_times(pa.array([cells[at]]))
        marked = "MSG" in cells or self.wanted.messages is not None
        return (cells[at], cells[-1]) if timed and (marked or as_number(cells[-1]) is None) else None

    def _as_rows(self, messages: dict[int, tuple[str, str]]) -> Rows:
        times, texts = map(pa.array, zip(*messages.values(), strict=True))
        columns = {name: pa.nulls(len(times)) for name in self.wanted.measured}
        columns |= {self.wanted.clocks[0]: times, SHORT_ROWS: texts}
        wanted = replace(self.wanted, texts=[SHORT_ROWS], messages=None)
        return Rows.of(columns, np.array(list(messages)), wanted, self.place, self.delimiter == ";")

    def _without_samples(self, columns: dict[str, pa.Array], lines: np.ndarray, uneven: dict[int, str]) -> np.ndarray:
        """The rows that repeat the header, as exports joined end to end do; and a row of units or of remarks."""
        measured = [columns[name] for name in self.wanted.measured]
        if not measured or measured[0].type != pa.string():
            return np.zeros(len(lines), bool)
        header = self.header[self.positions[self.wanted.measured[0]]]
        repeats = pc.fill_null(pc.equal(measured[0], header), False).to_numpy(zero_copy_only=False)
        worded = ~repeats & has_no_digit(measured[0])
        if worded.any():
            worded &= ~np.logical_and.reduce([are_numbers(each).to_numpy(zero_copy_only=False) for each in measured])
            worded &= np.logical_and.reduce([has_no_digit(column) for column in measured])
        if worded.sum() > ODD_LINES:
            return repeats
        uneven |= {
            int(lines[row]): " ".join(each[int(row)].as_py() for each in measured) for row in np.flatnonzero(worded)
        }
        return repeats | worded

    def _ends_in_mid_cell(self, text: bytes) -> bool:
        """A logger that is stopped in a line's last cell leaves the start of a name, or a number's first digits."""
        lines = text[-9999:].decode(errors="replace").splitlines()[-2:]
        above, cell = (lines[at].rpartition(self.delimiter)[2] for at in (0, -1))
        names = [name for name, position in self.positions.items() if position == len(self.header) - 1]
        if set(names) & set(self.wanted.measured):
            return cell.isdecimal() and 0 < int(cell) < 0.2 * (as_number(above) or 0)
        return bool(names) and "" != cell != above and above.startswith(cell)


def open_delimited(path: Path, wanted: Wanted, threads: int = 1) -> Table:
    texts = _whole_lines(path, wanted.encoding)
    top = re.split(_BREAK, first := next(texts), maxsplit=limits.PREAMBLE_LINES)[: limits.PREAMBLE_LINES]
    found = _header(top, wanted, path)
    line, delimiter, header = found.line + 1, found.delimiter, found.names
    positions, absent = wanted.locate(header, f"{path}, line {line}")
    parser, notes = _Parser(path, wanted, delimiter, header, positions), list[str]()
    body = b"".join(re.split(_BREAK, first, maxsplit=line)[line:])
    if wanted.clocks and wanted.numbers and not body.strip():
        raise VeracityError(f"{path}: there are no samples under the header on line {line}")

    texts = chain([body], texts)
    if delimiter == SPACE:
        texts = map(single_spaced, texts)

    def blocks() -> Iterator[Rows]:
        odd, quoted, total = dict[int, str](), 0, 0
        for rows, odd_here, quoted_here in in_order(parser.parse, _numbered(texts, line + 1), threads):
            odd, quoted, total = odd | odd_here, quoted + quoted_here, total + len(rows)
            if len(odd) > max(ODD_LINES, ODD_SHARE * total) or (odd and not total):
                number, text = min(odd.items())
                raise VeracityError(
                    f"{path}, line {number}: the row has {len(split(text, delimiter))} cells, but the header "
                    f"has {len(header)}: {text[:60]!r}. Uneven rows so far: {len(odd):,}"
                )
            yield rows
        if odd:
            notes.append(f"{path.name}: lines that are cut short or odd are skipped: {listed(sorted(odd))}")
        if quoted > 0:
            notes.append(f"{path.name}: {quoted:,} line breaks are inside quotes; is a quote left open?")

    return Table(blocks(), parser.place, absent, notes)


def _whole_lines(path: Path, encoding: str) -> Iterator[bytes]:
    try:
        with pa.transcoding_input_stream(pa.input_stream(path), encoding, "utf-8") as stream:
            text = stream.read(BLOCK_BYTES)
            while more := stream.read(BLOCK_BYTES):
                if end := _end_of_rows(text):
                    yield text[:end]
                limits.refuse_above(limits.LINE_BYTES, len(text) - end, "bytes or more in one line", path)
                text = text[end:] + more
            yield text
    except (UnicodeError, pa.ArrowException, OSError) as error:
        raise _unreadable(path, encoding, error) from None


def _end_of_rows(text: bytes) -> int:
    """Just after the last line break, or one shortly before it that is outside quotes."""
    last = end = text.rfind(b"\n") + 1 or text.rfind(b"\r", 0, -1) + 1
    quotes = _count(text, b'"') - text.count(b'"', end) if b'"' in text else 0
    while quotes % 2 and end > max(last - 65536, 0):
        start = text.rfind(b"\n", 0, end - 1) + 1
        quotes, end = quotes - text.count(b'"', start, end), start
    return last if quotes % 2 or not end else end


def _count(text: bytes, letter: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(letter)))


def _numbered(texts: Iterator[bytes], line: int) -> Iterator[_Block]:
    for text in filter(None, texts):
        block = _Block(text, line)
        line += block.lines
        yield block


def _header(top: list[bytes], wanted: Wanted, path: Path) -> Header:
    lines = [line.decode(errors="replace").lstrip("\ufeff") for line in top]
    if not any(line.strip() for line in lines):
        raise VeracityError(f"{path}: the file is empty")
    if "\0" in lines[0] or "".join(lines[:5]).count("\0") > 4:
        if any(name in "".join(lines).replace("\0", "") for name in wanted.columns if len(name) > 1):
            raise _unreadable(path, wanted.encoding, UnicodeError())
        raise VeracityError(f"{path}: not a format that we read as a table. Export it as CSV, TSV, xlsx or Parquet")
    header = find_header(lines, wanted)
    needed = wanted.count_in(set(wanted.columns) - wanted.optional)
    if "\ufffd" in lines[header.line] and wanted.count_in(header.names) < needed:
        raise _unreadable(path, wanted.encoding, UnicodeError())
    return header


def _unreadable(path: Path, encoding: str, error: Exception) -> VeracityError:
    if isinstance(error, UnicodeError) or "UTF8" in str(error):
        others = listed(f"`encoding: {each}`" for each in _USUAL_ENCODINGS if each != encoding)
        return VeracityError(f"{path}: this is not {encoding} text. Give its encoding in study.yaml, such as {others}")
    return VeracityError(f"{path}: not a readable table ({error})")
