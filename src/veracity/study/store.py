"""A study as one Parquet file: a row a trial, with a column of lists for each channel."""

import hashlib
import json
from collections.abc import Collection, Iterator, Mapping
from dataclasses import fields
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from veracity.describe.fact import Fact
from veracity.sequences import ranges
from veracity.study.study import EYES, FRAMES_AT_ONCE, NAMES, Study

_KEY = b"veracity"
_TABLES = ("dropped", "features")
_USUAL_COLUMNS = 16  # a table with more is written in shorter batches
_ROW = "row"  # the table's index: a trial's row in the study as it was read


def save_study(study: Study, path: Path, channels: Mapping[str, Any] | None = None) -> None:
    """`channels` stand in for the study's own. They are only sliced, a few whole trials at a time."""
    channels = channels or study.channels
    columns = {_ROW: pa.array(study.trials.index.to_numpy(np.int64))}
    columns |= {name: pa.array(column) for name, column in study.trials.items()}
    about = {each.name: getattr(study, each.name) for each in fields(study) if each.name != "trials"}
    about |= {name: None if about[name] is None else about[name].to_dict("tight") for name in _TABLES}
    metadata = {_KEY: json.dumps(about | {"channels": list(channels)})}
    offsets = study.offsets

    def table(rows: slice, frames: slice) -> pa.Table:
        starts = offsets[rows.start : rows.stop + 1] - frames.start
        lists = {name: pa.LargeListArray.from_arrays(starts, values[frames]) for name, values in channels.items()}
        return pa.table({name: column[rows] for name, column in columns.items()} | lists, metadata=metadata)

    _write((table(*batch) for batch in _batches(offsets)), path, list(NAMES))


def load_study(path: Path, channels: Collection[str] | None = None, dtype: type | None = None) -> Study:
    """With only the named `channels`, if any are given, and in their stored precision unless `dtype` is."""
    with pq.ParquetFile(path) as file:
        about = json.loads(file.schema_arrow.metadata[_KEY])
        stored = about.pop("channels")
        table = file.read([name for name in file.schema_arrow.names if name not in stored])
        trials = table.to_pandas().set_index(_ROW).rename_axis(None)
        names = [name for name in stored if channels is None or name in channels]
        arrays = {name: _read_channel(file, name, trials["frames"].sum(), dtype) for name in names}
    about |= {name: about[name] and pd.DataFrame.from_dict(about[name], "tight") for name in _TABLES}
    about |= {name: tuple(value) for name, value in about.items() if isinstance(value, list)}
    about["facts"] = {key: Fact(*fact) for key, fact in about["facts"].items()}
    return Study(trials=trials, channels=arrays, **about)


def hash_trials(study: Study) -> str:
    """Equal for two studies when their trials and feature tables are."""
    names = study.trials[list(NAMES)].to_numpy().tolist()
    digest = hashlib.sha256(json.dumps(names).encode())
    offsets = study.offsets
    for eye in EYES:
        for rows, frames in _batches(offsets):
            # Single precision hides the last digit, in which processors may differ. A bar ends each trial.
            samples = np.nan_to_num(study.channels[eye][frames]).astype("<f4").view("u1")
            digest.update(np.insert(samples, 4 * (offsets[1:][rows] - frames.start), ord("|")).tobytes())
    if study.trials["onset"].any():
        digest.update(study.trials["onset"].to_numpy("<i8").tobytes())
    if study.features is not None:
        digest.update(study.features.to_csv(index=False, lineterminator="\n").encode())
    return digest.hexdigest()


def save_samples(study: Study, path: Path) -> None:
    """One tidy table, for R and the like: a row a frame, with all that is known of its trial.

    An eye that was not recorded is empty, whatever cleaning put in its place, and has no column if it never was.
    """
    own = [name for name in (*NAMES, "source", "block", "order", "baseline") if name in study.trials]
    described = list(dict.fromkeys([*own, *study.covariates, *study.variables]))
    trials = pa.Table.from_pandas(study.trials[described], preserve_index=False)
    channels = [name for name in study.channels if name not in EYES or study.trials[f"has_{name}"].any()]

    def table(rows: slice, frames: slice) -> pa.Table:
        part = study.trials.iloc[rows]
        lengths = part["frames"].to_numpy(np.int64)
        owners = np.repeat(np.arange(len(part), dtype=np.int32), lengths)
        columns = {}
        for name, column in zip(described, trials[rows].columns, strict=True):
            is_text = pa.types.is_string(column.type) or pa.types.is_large_string(column.type)
            # As codes, a name is not copied for each of its frames.
            columns[name] = (column.dictionary_encode() if is_text else column).take(owners)
        columns["time_ms"] = pa.array(ranges(-part["onset"].to_numpy(), lengths) * 1000 / study.rate)
        for name in channels:
            values = study.channels[name][frames]
            if name in EYES:
                values = np.where(part[f"has_{name}"].to_numpy(bool)[owners], values, np.nan)
            columns[name] = pa.array(values, from_pandas=True)
        return pa.table(columns)

    at_once = max(FRAMES_AT_ONCE * _USUAL_COLUMNS // max(len(described), _USUAL_COLUMNS), 1)
    _write((table(*batch) for batch in _batches(study.offsets, at_once)), path, [*described, "time_ms"])


def _batches(offsets: np.ndarray, at_once: int | None = None) -> Iterator[tuple[slice, slice]]:
    """A few whole trials at a time: their rows, and their frames."""
    cuts = np.flatnonzero(np.diff(offsets[:-1] // (at_once or FRAMES_AT_ONCE))) + 1
    for first, stop in pairwise([0, *cuts.tolist(), len(offsets) - 1]):
        yield slice(first, stop), slice(offsets[first], offsets[stop])


def _write(tables: Iterator[pa.Table], path: Path, repeating: list[str]) -> None:
    first = next(tables)
    with pq.ParquetWriter(path, first.schema, use_dictionary=repeating, write_statistics=False) as file:
        for table in chain([first], tables):
            file.write_table(table)


def _read_channel(file: pq.ParquetFile, name: str, frames: int, dtype: type | None) -> np.ndarray:
    """A row group at a time: Arrow would hold the whole column twice."""
    stored = file.schema_arrow.field(name).type.value_type.to_pandas_dtype()
    values = np.empty(frames, dtype or stored)
    start = 0
    for group in range(file.num_row_groups):
        part = file.read_row_group(group, [name])[name].combine_chunks().flatten()
        values[start : start + len(part)] = part.to_numpy()
        start += len(part)
    return values
