"""Parquet files, a block of rows at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from veracity.errors import VeracityError
from veracity.io.columns import Rows, Table, Wanted

BLOCK_ROWS = 1 << 18


def open_parquet(path: Path, wanted: Wanted) -> Table:
    with _readable(path):
        header = pq.read_schema(path).names
    positions, absent = wanted.locate(header, path)
    stored = {name: header[position] for name, position in positions.items()}

    def place(line: int, name: str) -> str:
        return f"{path}, row {line}, column {name!r}"

    def blocks() -> Iterator[Rows]:
        coded, line = [stored[name] for name in stored if name not in wanted.measured], 1
        with (
            _readable(path),
            pq.ParquetFile(path, read_dictionary=coded, buffer_size=1 << 20, pre_buffer=False) as file,
        ):
            for batch in file.iter_batches(BLOCK_ROWS, columns=sorted(set(stored.values())), use_threads=False):
                columns = {name: batch[stored[name]] for name in stored}
                yield Rows.of(columns, np.arange(line, line + len(batch)), wanted, place)
                line += len(batch)

    return Table(blocks(), place, absent)


@contextmanager
def _readable(path: Path) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, KeyError) as error:
        raise VeracityError(f"{path}: not a readable Parquet file ({error})") from None
