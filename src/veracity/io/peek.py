"""A look at the top of a table, through the parsers that read it whole."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa

from veracity.errors import VeracityError
from veracity.io.delimited import under_header
from veracity.io.delimited_rows import lines_of, parse_cells
from veracity.io.header import Header, split
from veracity.io.layouts import Tables
from veracity.io.lines import unreadable, whole_lines
from veracity.io.names import tidy
from veracity.io.r_data import data_frames
from veracity.io.recording import Recording
from veracity.io.sources import Samples
from veracity.io.spreadsheet import first_rows
from veracity.io.table import R_DATA, SPREADSHEETS

_BYTES = 2**22  # at a time
_BLOCKS = 4


def peek(path: Path, header: Header, most_rows: int = 200_000) -> pd.DataFrame:
    """The first rows of a table, as text.

    Parameters
    ----------
    path : a table in any format.
    header : its header. Of columns with one name, the first is kept.
    most_rows : fewer come back if they take over 16 MB of text.

    Returns
    -------
    The rows, numbered from 0. A short one, such as a message, is filled up with "", and a long one is cut.
    """
    if header.delimiter:
        table = pd.concat([pd.DataFrame(columns=range(len(header.names))), *_text_blocks(path, header, most_rows)])
    else:
        rows = top_rows(path, header.line + 1 + most_rows)[header.line + 1 :]
        table = pd.DataFrame([list(map(tidy, row)) for row in rows])
    table = table.head(most_rows).reindex(columns=range(len(header.names)))
    table = table.astype(object).fillna("").reset_index(drop=True)
    table.columns = pd.Index(header.names)
    return table.loc[:, ~table.columns.duplicated()]


def top_rows(path: Path, most: int) -> list[list[object]]:
    """The first rows, header and all, of a workbook's first sheet, a Parquet file or R's longest data frame.

    There are none if a workbook or a Parquet file is damaged.
    """
    if path.suffix.lower() in SPREADSHEETS:
        return first_rows(path, most)
    if path.suffix.lower() in R_DATA:
        frame = max(data_frames(path).values(), key=len).head(most)
    else:
        import pyarrow.parquet as pq  # slow to import

        try:
            with pq.ParquetFile(path) as file:
                batches = islice(file.iter_batches(most), 1)
                frame = pa.Table.from_batches(batches, file.schema_arrow).to_pandas(ignore_metadata=True)
        except pa.ArrowException:
            return []
    return [list(frame.columns), *frame.astype(str).fillna("").to_numpy().tolist()]


def first_recording(path: Path, layout: Tables) -> Recording:
    """What the reader makes of about the first 16 MB of a table, with all their observers in one recording."""
    samples = Samples.open(path, layout, threads=1)
    rows = list(filter(len, islice(samples.table.blocks, _BLOCKS)))
    if not rows:
        raise VeracityError(f"{path}: there are no samples under the header")
    return samples.recording(rows)


def _text_blocks(path: Path, header: Header, most_rows: int) -> Iterator[pd.DataFrame]:
    width = len(header.names)
    blocks = under_header(whole_lines(path, header.encoding, _BYTES), header)
    for block in islice(blocks, _BLOCKS):
        try:
            table, uneven = parse_cells(block, header.delimiter, width, dict.fromkeys(range(width), pa.string()))
        except pa.ArrowException as error:
            raise unreadable(path, header.encoding, error) from None
        even = table.to_pandas().set_axis(range(width), axis=1).set_axis(lines_of(table, uneven, block))
        even = even.apply(lambda column: column.str.strip())
        others = {line: split(text, header.delimiter)[:width] for line, text in uneven.items()}
        rows = pd.concat([even, pd.DataFrame.from_dict(others, orient="index")]).sort_index().fillna("")
        yield rows[(rows != "").any(axis=1)]
        most_rows -= len(rows)
        if most_rows <= 0:
            return
