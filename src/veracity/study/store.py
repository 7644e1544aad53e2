"""A study as one Parquet file: a row a trial, with a column of lists for each channel."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from veracity.study.study import EYES, NAMES, Study

_KEY = b"veracity"
_TABLES = ("dropped", "features")
_ROW = "row"  # the table's index: a trial's row in the study as it was read


def save_study(study: Study, path: Path) -> None:
    columns = {_ROW: pa.array(study.trials.index.to_numpy(np.int64))}
    columns |= {name: pa.array(column) for name, column in study.trials.items()}
    columns |= {name: pa.LargeListArray.from_arrays(study.offsets, values) for name, values in study.channels.items()}
    about = {each.name: getattr(study, each.name) for each in fields(study) if each.name != "trials"}
    about |= {name: None if about[name] is None else about[name].to_dict("tight") for name in _TABLES}
    metadata = {_KEY: json.dumps(about | {"channels": list(study.channels)})}
    pq.write_table(pa.table(columns, metadata=metadata), path, use_dictionary=list(NAMES), write_statistics=False)


def load_study(path: Path, channels: Collection[str] | None = None) -> Study:
    """With only the named `channels`, if any are given."""
    with pq.ParquetFile(path) as file:
        about = json.loads(file.schema_arrow.metadata[_KEY])
        stored = about.pop("channels")
        names = [name for name in stored if channels is None or name in channels]
        table = file.read([name for name in file.schema_arrow.names if name in names or name not in stored])
    arrays = {name: table[name].combine_chunks().flatten().to_numpy() for name in names}
    trials = table.drop_columns(names).to_pandas().set_index(_ROW).rename_axis(None)
    about |= {name: about[name] and pd.DataFrame.from_dict(about[name], "tight") for name in _TABLES}
    about |= {name: tuple(value) for name, value in about.items() if isinstance(value, list)}
    return Study(trials=trials, channels=arrays, **about)


def hash_trials(study: Study) -> str:
    """Equal for two studies when their trials and feature tables are."""
    digest = hashlib.sha256(json.dumps(study.trials[list(NAMES)].to_numpy().tolist()).encode())
    for eye in EYES:
        # Single precision hides the last digit, in which processors may differ. A bar ends each trial.
        samples = np.nan_to_num(study.channels[eye]).astype("<f4").view("u1")
        digest.update(np.insert(samples, 4 * study.offsets[1:], ord("|")).tobytes())
    if study.trials["onset"].any():
        digest.update(study.trials["onset"].to_numpy("<i8").tobytes())
    if study.features is not None:
        digest.update(study.features.to_csv(index=False, lineterminator="\n").encode())
    return digest.hexdigest()


def save_samples(study: Study, path: Path) -> None:
    """One tidy table, for R and the like: a row a frame, with all that is known of its trial."""
    described = [name for name in (*NAMES, "source", "block", "order", "baseline") if name in study.trials]
    trials = pa.Table.from_pandas(study.trials[[*described, *study.covariates]], preserve_index=False)
    # As codes, a name is not copied for each of its frames.
    columns = {
        name: (column.dictionary_encode() if name in NAMES else column).take(study.owners)
        for name, column in zip(trials.column_names, trials.columns, strict=True)
    }
    frames = {"time_ms": study.from_onset * 1000 / study.rate, **study.channels}
    columns |= {name: pa.array(values, from_pandas=True) for name, values in frames.items()}
    pq.write_table(pa.table(columns), path, use_dictionary=[*trials.column_names, "time_ms"], write_statistics=False)
