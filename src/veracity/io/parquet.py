"""Parquet files, a block of rows at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa

from veracity.errors import VeracityError
from veracity.io.columns import Rows, Table, TableFile
from veracity.io.wanted import Wanted

BLOCK_ROWS = 1 << 18

# From the names of the columns to read, and of those among them that hold names.
Batches = Callable[[list[str], list[str]], Iterable[pa.RecordBatch]]


def open_parquet(path: Path, wanted: Wanted) -> TableFile:
    """Only the columns that are read are unpacked."""
    import pyarrow.parquet as pq  # slow to import

    with _readable(path):
        names = pq.read_schema(path).names

    def batches(columns: list[str], coded: list[str]) -> Iterator[pa.RecordBatch]:
        with (
            _readable(path),
            pq.ParquetFile(path, read_dictionary=coded, buffer_size=1 << 20, pre_buffer=False) as file,
        ):
            yield from file.iter_batches(BLOCK_ROWS, columns=columns, use_threads=False)

    return typed_table(str(path), names, batches, wanted)


def typed_table(where: str, names: Sequence[str], batches: Batches, wanted: Wanted) -> TableFile:
    """A table that is stored by columns, each with a name and a type. `wanted.header` renames them."""
    if wanted.header and len(wanted.header) != len(names):
        raise VeracityError(f"{where}: it has {len(names)} columns, but `header` names {len(wanted.header)}")

    def place(line: int, name: str) -> str:
        return f"{where}, row {line}, column {name!r}"

    def blocks(wanted: Wanted, positions: dict[str, int]) -> Iterator[Rows]:
        stored = {name: names[position] for name, position in positions.items()}
        coded = [stored[name] for name in stored.keys() - set(wanted.measured)]
        line = 1
        for batch in batches(sorted(set(stored.values())), coded):
            columns = {name: batch[stored[name]] for name in stored}
            yield Rows.of(columns, np.arange(line, line + len(batch)), wanted, place)
            line += len(batch)

    return TableFile(wanted.header or names, where, lambda wanted, positions: Table(blocks(wanted, positions), place))


@contextmanager
def _readable(path: Path) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, KeyError) as error:
        raise VeracityError(f"{path}: not a readable Parquet file ({error})") from None
