"""A block of a text table's lines. pyarrow parses them, and hands over those that are not as wide as the header."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from veracity.io import limits
from veracity.io.columns import SHORT_ROWS, Rows
from veracity.io.header import SPACE, split
from veracity.io.lines import Block, unreadable
from veracity.io.names import as_number
from veracity.io.numbers import MISSING, are_numbers, has_no_digit, holds_times
from veracity.io.wanted import Wanted

MESSAGE = "MSG"  # the cell by which SMI and PyGaze mark a row that is no sample

_NULLS = sorted({spelling for mark in MISSING for spelling in (mark, mark.upper())})
_VALUE = re.compile(r"[-+]?[.,]?\d")  # how a number or a time of day begins
_GLANCE = 10_000  # bytes in which to see how numbers are written
_CUT_SHARE = 0.2  # of the number above it. A whole number below this has lost a digit
_MOST_CUT_QUOTES = 100  # in a block, which is parsed again for each

Uneven = dict[int, str]  # the text of each such line, by its number


def parse_cells(block: Block, delimiter: str, width: int, types: dict[int, pa.DataType]) -> tuple[pa.Table, Uneven]:
    """The rows that have `width` cells, with the columns at these positions, which name them; and the other lines."""
    uneven = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven[block.line + row.number - 1] = row.text
        return "skip"

    names = [str(position) for position in range(width)]
    named_types = {str(position): kind for position, kind in types.items()}
    table = pyarrow.csv.read_csv(
        pa.BufferReader(block.text if block.is_whole else block.text + b"\n"),
        # With threads, an uneven row would come without its number.
        pyarrow.csv.ReadOptions(column_names=names, block_size=len(block.text) + 2, use_threads=False),
        pyarrow.csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False, invalid_row_handler=set_aside),
        pyarrow.csv.ConvertOptions(column_types=named_types, include_columns=list(named_types), null_values=_NULLS),
    )
    return table, uneven


def lines_of(table: pa.Table, uneven: Uneven, block: Block) -> np.ndarray:
    """The line of each row that `parse_cells` gave."""
    lines = block.line + np.arange(len(table) + len(uneven))
    return np.delete(lines, [line - block.line for line in uneven])


@dataclass(frozen=True)
class Parsed:
    rows: Rows
    odd: Uneven  # the lines that are neither a row, a message nor a remark
    quoted_breaks: int  # line breaks inside quotes


@dataclass(frozen=True)
class Parser:
    path: Path
    wanted: Wanted
    delimiter: str
    header: Sequence[str]
    positions: dict[str, int]

    def place(self, line: int, name: str) -> str:
        return f"{self.path}, line {line}, column {name!r}"

    def parse(self, block: Block) -> Parsed:
        block, table, uneven = self._mended_cells(block)
        lines = lines_of(table, uneven, block)
        parsed_lines = len(table) + len(uneven)
        last = block.line + parsed_lines - 1
        columns = {name: table[str(position)].combine_chunks() for name, position in self.positions.items()}

        skipped = self._without_samples(columns, lines, uneven)
        is_counted = self.wanted.numbers and not self.wanted.clocks
        if is_counted and len(self.header) > 1 and all(map(_has_empty_cell, columns.values())):
            skipped |= np.isin(lines, block.empty_lines())  # which would count as samples
        if not block.is_whole and last not in uneven and self._ends_in_mid_cell(block.text):
            skipped[-1] = True
            uneven[last] = block.text.splitlines()[-1].decode(errors="replace")
        if skipped.any():
            columns = {name: column.filter(~skipped) for name, column in columns.items()}
            lines = lines[~skipped]
        is_written = any(columns[name].type == pa.string() for name in self.wanted.measured)
        commas = is_written and self._has_decimal_commas(block.text)
        rows = Rows.of(columns, lines, self.wanted, self.place, commas)

        messages = {}
        odd = {}
        for line, text in uneven.items():
            is_cut = line == last and not block.is_whole
            if not is_cut and (message := self._message(text)):
                messages[line] = message
            elif not self._is_remark(text, is_cut):
                odd[line] = text
        if messages and self.wanted.messages is not None:
            rows = Rows.concatenate([rows, self._as_rows(messages)])
            rows = rows[np.argsort(rows.lines, kind="stable")]
        return Parsed(rows, odd, block.lines - parsed_lines)

    def _mended_cells(self, block: Block) -> tuple[Block, pa.Table, Uneven]:
        """A line that was cut inside quotes no longer swallows the next, and short rows have their empty cells."""
        table, uneven = self._cells(block)
        for _ in range(_MOST_CUT_QUOTES):
            if not (cut := _line_cut_in_quotes(uneven.values(), block)):
                break
            block = replace(block, text=block.text.replace(cut, b"cut\n", 1))
            table, uneven = self._cells(block)
        if filled := self._filled_up(uneven.values(), len(table)):
            if self.wanted.ragged and not block.is_whole:
                block = replace(block, text=block.text + b"\n")
            table, uneven = self._cells(block.with_lines(filled))
        return block, table, uneven

    def _cells(self, block: Block) -> tuple[pa.Table, Uneven]:
        wanted = self.wanted
        has_commas = self.delimiter != "," and re.search(rb"\d,\d", block.text[:_GLANCE])
        is_also_text = set(wanted.measured) & set(wanted.texts)
        if wanted.decimal != "," and not has_commas and not is_also_text:
            with suppress(pa.ArrowInvalid):  # most blocks hold plain numbers
                return self._cells_as(block, pa.float64())
        try:
            return self._cells_as(block, pa.string())
        except pa.ArrowException as error:
            raise unreadable(self.path, wanted.encoding, error) from None

    def _cells_as(self, block: Block, numbers: pa.DataType) -> tuple[pa.Table, Uneven]:
        types = dict.fromkeys(self.positions.values(), pa.dictionary(pa.int32(), pa.string()))
        types |= {self.positions[name]: numbers for name in self.wanted.measured}
        return parse_cells(block, self.delimiter, len(self.header), types)

    def _filled_up(self, uneven: Iterable[str], whole_rows: int) -> dict[bytes, bytes]:
        """Excel and many loggers leave off the empty cells that end a row. Gives each such line with its cells."""
        if self.delimiter == SPACE and not self.wanted.ragged:
            return {}
        filled = {}
        for text in uneven:
            cells = [cell.strip() for cell in split(text, self.delimiter)]
            if self._lacks_only_empty_cells(cells):
                padding = self.delimiter * (len(self.header) - len(cells))
                filled[text.encode()] = (text + padding).encode()
        if self.wanted.ragged or not self.wanted.numbers:
            return filled
        # Among samples, one or two such lines were cut short. With no column for messages, a minority are triggers.
        too_few = max(limits.ODD_LINES, whole_rows) if self.wanted.messages == [] else limits.ODD_LINES
        return filled if len(filled) > too_few else {}

    def _lacks_only_empty_cells(self, cells: list[str]) -> bool:
        if not 0 < len(cells) < len(self.header) or MESSAGE in cells or cells[0].startswith("#"):
            return False
        measured = [self.positions[name] for name in self.wanted.measured]
        if self.wanted.ragged:
            return len(cells) > min(measured)
        needed = measured or [at for name, at in self.positions.items() if name not in self.wanted.unneeded]
        if len(cells) <= max(needed, default=0):
            return False
        return all(_VALUE.match(cells[at]) or cells[at].lower() in MISSING for at in measured)

    def _is_remark(self, text: str, is_cut: bool) -> bool:
        """An empty line, a comment, or a message from before the first sample, to which PyGaze gives no time."""
        if text.startswith(MESSAGE + self.delimiter):
            return not is_cut
        return text.startswith("#") or not text.strip(f"{self.delimiter} \t\x1a")

    def _has_decimal_commas(self, text: bytes) -> bool:
        """Whether `3,125` is no thousands: among semicolons, in millimetres, or beside a number such as `0,42`."""
        if self.delimiter != "\t":
            return self.delimiter == ";"
        headers = [self.header[self.positions[name]] for name in self.wanted.numbers]
        in_mm = any(re.search(r"[\[(]mm[])]", header) for header in headers)
        with_comma = rb"\t-?\d+,\d+\s" if in_mm else rb"\t-?(0,\d+|\d+,(\d\d?|\d{4,}))\s"
        found = re.search(with_comma, text)
        if not found:
            return False
        return not re.search(rb"\t-?\d+\.\d+\s", text[found.start() : found.end() + _GLANCE])

    def _message(self, line: str) -> tuple[str, str] | None:
        """The time and text of a short row that has both, as in `50199890  MSG  1  # Message: Fixation`."""
        if not (self.wanted.numbers and self.wanted.clocks):
            return None
        cells = [cell.strip() for cell in split(line, self.delimiter)]
        at = self.positions[self.wanted.clocks[0]]
        if cells[:1] == [MESSAGE]:  # then come the time, or each of the table's clocks, and the text
            at = at + 1 if at + 2 < len(cells) else 1
        if not at + 1 < len(cells) < len(self.header):
            return None
        time = cells[at]
        text = cells[-1]
        is_timed = as_number(time) is not None or holds_times(pa.array([time]))
        may_be_code = MESSAGE in cells or self.wanted.messages is not None
        is_text = text.lower() not in MISSING and (may_be_code or as_number(text) is None)
        return (time, text) if is_timed and is_text else None

    def _as_rows(self, messages: dict[int, tuple[str, str]]) -> Rows:
        columns = {name: pa.nulls(len(messages)) for name in self.wanted.measured}
        columns[self.wanted.clocks[0]] = pa.array([time for time, _ in messages.values()])
        columns[SHORT_ROWS] = pa.array([text for _, text in messages.values()])
        wanted = replace(self.wanted, texts=[SHORT_ROWS], messages=None)
        return Rows.of(columns, np.array(list(messages)), wanted, self.place, self.delimiter == ";")

    def _without_samples(self, columns: dict[str, pa.Array], lines: np.ndarray, uneven: Uneven) -> np.ndarray:
        """The rows that repeat the header, as joined exports do; and rows of units or words, which join `uneven`."""
        measured = [columns[name] for name in self.wanted.measured]
        if not measured or measured[0].type != pa.string():
            return np.zeros(len(lines), bool)
        header = self.header[self.positions[self.wanted.measured[0]]]
        repeats = pc.fill_null(pc.equal(measured[0], header), False).to_numpy(zero_copy_only=False)
        worded = ~repeats & has_no_digit(measured[0])
        if self.wanted.numbers and not self.wanted.clocks:
            worded[1:] = False  # with no clock, to skip a row among the samples would move all that follow
        if worded.any():
            numbers = [are_numbers(column).to_numpy(zero_copy_only=False) for column in measured]
            worded &= ~np.logical_and.reduce(numbers)
            worded &= np.logical_and.reduce([has_no_digit(column) for column in measured])
        if worded.sum() > limits.ODD_LINES:
            return repeats
        for row in np.flatnonzero(worded).tolist():
            uneven[int(lines[row])] = " ".join(column[row].as_py() for column in measured)
        return repeats | worded

    def _ends_in_mid_cell(self, text: bytes) -> bool:
        """A logger that is stopped in a line's last cell leaves the start of a name, or a number's first digits."""
        names = {name for name, position in self.positions.items() if position == len(self.header) - 1}
        if not names or self.wanted.ragged:
            return False
        lines = text[-_GLANCE:].decode(errors="replace").splitlines()[-2:]
        above = lines[0].rpartition(self.delimiter)[2]
        cell = lines[-1].rpartition(self.delimiter)[2]
        if names & set(self.wanted.measured):
            return cell.isdecimal() and 0 < int(cell) < _CUT_SHARE * (as_number(above) or 0)
        return cell not in ("", above) and above.startswith(cell)


def _has_empty_cell(column: pa.Array) -> bool:
    cells = column.dictionary if pa.types.is_dictionary(column.type) else column
    if pa.types.is_string(cells.type):
        return pc.index(cells, "").as_py() >= 0
    return cells.null_count > 0


def _line_cut_in_quotes(uneven: Iterable[str], block: Block) -> bytes | None:
    for text in uneven:
        first, _, swallowed = text.encode().partition(b"\n")
        if swallowed and text.count('"') % 2 and first + b"\n" in block.text:
            return first + b"\n"
    return None
