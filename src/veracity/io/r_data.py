"""R's saved data frames, in `.rds` and `.RData` files. rdata parses them, and runs no R."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from veracity.errors import VeracityError
from veracity.io.columns import TableFile
from veracity.io.extras import library
from veracity.io.names import key
from veracity.io.parquet import BLOCK_ROWS, typed_table
from veracity.io.wanted import Wanted
from veracity.text import listed


def open_r_data(path: Path, wanted: Wanted) -> TableFile:
    """The data frame that `wanted.sheet` names, or else the one with most of the wanted columns."""
    name, frame = _chosen(data_frames(path), wanted, path)
    where = f"{path}, data frame {name!r}" if name else str(path)

    def batches(columns: list[str], _coded: list[str]) -> Iterator[pa.RecordBatch]:
        arrays = {column: _as_arrow(frame[column], where) for column in columns}
        yield from pa.table(arrays).to_batches(BLOCK_ROWS)

    return typed_table(where, list(frame.columns), batches, wanted)


def data_frames(path: Path) -> dict[str, pd.DataFrame]:
    """A file's data frames by name, also those in a list. The one that is all of an `.rds` file is called ""."""
    rdata = library("rdata", path, "R's files", "save the table with write.csv")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of each class that it reads as a plainer one, such as a tibble
            parsed = rdata.parser.parse_data(path.read_bytes())
            frames = dict(_frames_in(rdata, parsed, ""))
    except Exception as error:  # it has no errors of its own, and a damaged file can raise any
        reason = str(error)[:100] or type(error).__name__
        raise VeracityError(f"{path}: not a readable R file ({reason}). Save the table alone, with saveRDS") from None
    if not frames:
        raise VeracityError(f"{path}: it holds no data frame. Make one with as.data.frame, and save that")
    return frames


def _frames_in(rdata: Any, parsed: Any, name: str) -> Iterator[tuple[str, pd.DataFrame]]:
    """Nothing else is converted: a workspace may hold functions and models that have no form in Python."""
    classes = rdata.conversion.DEFAULT_CLASS_MAP | {"data.frame": partial(_data_frame, rdata)}

    def convert(part: Any) -> Any:
        return rdata.conversion.convert(replace(parsed, object=part), classes, default_encoding="utf-8")

    def pairs(cell: Any) -> Iterator[tuple[str, Any]]:
        """The members of a linked list, which is how R saves a workspace, and an object's attributes."""
        while cell is not None and cell.info.type.name == "LIST":
            yield str(convert(cell.tag)), cell.value[0]
            cell = cell.value[1]

    saved = parsed.object
    members = dict(pairs(saved))
    if saved.info.type.name == "VEC":
        attributes = dict(pairs(saved.attributes))
        if "class" not in attributes:
            names = convert(attributes["names"]) if "names" in attributes else [""] * len(saved.value)
            members = {own or str(at + 1): saved.value[at] for at, own in enumerate(names)}
        elif "data.frame" in convert(attributes["class"]):
            yield name, convert(saved).rename(columns=str)
    for member, value in members.items():
        yield from _frames_in(rdata, replace(parsed, object=value), f"{name}${member}" if name else member)


def _data_frame(rdata: Any, columns: dict[str, Any], attributes: dict[str, Any]) -> pd.DataFrame:
    """A column that `scale` made is a matrix with one column. A wider matrix is left out."""
    flat = {}
    for name, column in columns.items():
        if getattr(column, "ndim", 1) == 1:
            flat[name] = column
        elif column.shape[1:] == (1,):
            flat[name] = np.asanyarray(column)[:, 0]
    return rdata.conversion.dataframe_constructor(flat, attributes)


def _chosen(frames: dict[str, pd.DataFrame], wanted: Wanted, path: Path) -> tuple[str, pd.DataFrame]:
    if wanted.sheet:
        best = [name for name in frames if key(name) == key(wanted.sheet)]
    else:
        scores = {name: wanted.count_in(frame.columns) for name, frame in frames.items()}
        best = [name for name in frames if scores[name] == max(scores.values())]
    if len(best) != 1:
        names = listed(map(repr, best or frames))
        raise VeracityError(f"{path}: it holds the data frames {names}. Choose one as `sheet` in study.yaml")
    return best[0], frames[best[0]]


def _as_arrow(column: pd.Series, where: str) -> pa.Array:
    try:
        return pa.array(column)
    except pa.ArrowException:
        raise VeracityError(f"{where}, column {column.name!r}: it holds neither numbers nor names") from None
