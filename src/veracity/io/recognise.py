"""A first look at a file that nothing describes: what kind it is and, if it is a table, how it begins."""

import codecs
import gzip
import re
import zlib
from dataclasses import replace
from pathlib import Path

import pandas as pd

from veracity.io import limits
from veracity.io.bids_files import SAMPLES
from veracity.io.eyelink_edf import SIGNATURE
from veracity.io.header import DELIMITERS, NUMBER, SPACE, Header, split
from veracity.io.names import tidy

_TEXT = (".csv", ".tsv", ".txt", ".xls", ".dat", ".tab", ".gazedata")
_HEAD_BYTES, _PREVIEW_BYTES, _PREVIEW_ROWS = 2**17, 2**24, 200_000
_LINE_END = re.compile(r"\r*\n|\r")
_ASC_LINE = re.compile(rb"^(\*\* |MSG\s|START\s|[\d.]+\t +[-\d.]+\t)", re.MULTILINE)

_AS_TABLE = "Save the samples as CSV or Parquet, a row a sample"
_FROM_TOBII = "In Tobii Pro Lab or Studio, use Data Export to write TSV files with the pupil diameters"
_OLD_EXCEL, _EEG = "old Excel", "EEG"
# By suffix: what it is, and what to export instead.
_UNREAD = {
    (".idf",): ("SMI's binary recordings", "Export the samples and messages as text, with BeGaze or IDF Converter"),
    (".edat", ".edat2", ".edat3", ".emrg2", ".emrg3"): (
        "E-Prime's behavioural files, with no pupil samples",
        "Use the .gazedata or GazeData.txt files that E-Prime writes beside them",
    ),
    (".mat",): ("MATLAB's files", f"{_AS_TABLE}, for example with writetable"),
    (".hdf5", ".h5"): ("HDF5 files, as PsychoPy's ioHub writes", _AS_TABLE),
    (".project", ".plof", ".nas", ".nax", ".rec", ".ttgp", ".g3"): ("files of a Tobii project", _FROM_TOBII),
    (".pldata",): ("Pupil Core's raw recordings", "Export them in Pupil Player, which writes pupil_positions.csv"),
    (".raw",): (
        "raw recordings, as Neon writes",
        "Download Timeseries Data from Pupil Cloud, or export in Neon Player",
    ),
    (".prj",): ("files of a Gazepoint project", "Export in Gazepoint Analysis, which writes *_all_gaze.csv"),
    (".evs",): ("Data Viewer's sessions", "Use the EDF files, or export a sample report"),
    (".xdf",): ("Lab Streaming Layer's recordings", _AS_TABLE),
    (".rds", ".rda", ".rdata"): ("R's files", f"{_AS_TABLE}, for example with write.csv"),
    (".pkl", ".pickle", ".npy", ".npz", ".fif", ".sav", ".feather"): ("another program's saved data", _AS_TABLE),
    (".zip", ".7z", ".rar", ".tar", ".tgz", ".lzma", ".xz", ".bz2"): ("archives", "Unpack them first"),
    (_OLD_EXCEL,): ("Excel's format of before 2007", "Save them as .xlsx or CSV"),
    (_EEG,): ("in the European Data Format, for EEG, and not EyeLink's EDF", "Export the pupil channel as a table"),
}


def suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def kind_of(path: Path) -> str:
    """`eyelink`, `bids`, `table`, or else what `unread` knows the file by."""
    ending = suffix(path)
    if ending == ".edf":
        return "eyelink" if _head(path, 64).startswith(SIGNATURE) else _EEG
    if ending == ".asc":
        return "eyelink" if _ASC_LINE.search(_head(path, 2**12)) else "table"
    if ending == ".xls" and _head(path, 4) == b"\xd0\xcf\x11\xe0":
        return _OLD_EXCEL
    if path.name.endswith(SAMPLES) and not re.match(rb'(\xef\xbb\xbf)?"?[A-Za-z]{2}', _head(path, 8)):
        return "bids"
    return "table" if ending in (*_TEXT, ".xlsx", ".parquet") else ending


def unread(kind: str) -> tuple[str, str] | None:
    return next((known for kinds, known in _UNREAD.items() if kind in kinds), None)


def headers(path: Path) -> list[Header]:
    """The lines near the top that have several cells, none of them a number."""
    if suffix(path) in (".xlsx", ".parquet"):
        rows = [Header(line, tuple(map(tidy, row))) for line, row in enumerate(_rows(path, limits.PREAMBLE_LINES))]
    else:
        text, encoding = _text(_head(path, _HEAD_BYTES))
        lines = _LINE_END.split(text, limits.PREAMBLE_LINES)[: limits.PREAMBLE_LINES]
        rows = [header for line in range(len(lines)) if (header := _header(lines, line, encoding))]
    return [row for row in rows if not any(map(NUMBER.fullmatch, row.names))]


def _header(lines: list[str], line: int, encoding: str) -> Header | None:
    """Words with spaces between them, or after a `#`, are a remark unless a row of numbers as wide follows."""
    delimiter = max(SPACE + DELIMITERS, key=lambda each: lines[line].count(each) if each != SPACE else 0)
    first = split(lines[line][:200], delimiter)[:3]
    if len(first) < 2 or any(NUMBER.fullmatch(cell.strip()) for cell in first):
        return None
    header = Header.at(lines, line, delimiter, encoding)
    if delimiter == SPACE or lines[line].startswith("#"):
        below = split("".join(lines[line + 1 : line + 2]), delimiter)
        if len(below) != len(header.names) or not any(map(NUMBER.fullmatch, below)):
            return None
    return replace(header, names=tuple(tidy(name).lstrip("# ") for name in header.names))


def preview(path: Path, header: Header) -> pd.DataFrame:
    """The first rows under the header, as text. Of columns with one name, the first is kept."""
    if header.delimiter:
        data = _head(path, _PREVIEW_BYTES)
        lines = _LINE_END.split(_text(data)[0])[header.line + 1 : -1 if len(data) == _PREVIEW_BYTES else None]
        rows = [split(line, header.delimiter) for line in lines[:_PREVIEW_ROWS] if line]
    else:
        rows = [list(map(tidy, row)) for row in _rows(path, _PREVIEW_ROWS // 10)[header.line + 1 :]]
    width = len(header.names)
    table = pd.DataFrame([(row + [""] * (width - len(row)))[:width] for row in rows], None, header.names, object)
    return table.loc[:, ~pd.Index(header.names).duplicated()]


def _head(path: Path, size: int) -> bytes:
    """Nothing, if the file is packed and cannot be unpacked."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            return file.read(size)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        return b""


def _text(data: bytes) -> tuple[str, str]:
    """The text, and an encoding to propose for it."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace"), "utf-16"
    try:
        return codecs.getincrementaldecoder("utf-8-sig")().decode(data), "utf-8"
    except UnicodeError:
        return data.decode("cp1252", "replace"), "cp1252"


def _rows(path: Path, most: int) -> list[list[object]]:
    """The first rows of a Parquet file or of a workbook's first sheet, header and all. None, if it is damaged."""
    import pyarrow as pa
    import pyarrow.parquet as pq
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if suffix(path) == ".xlsx":
            sheet = CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False)
            return list(map(list, sheet.to_python(nrows=most)))
        with pq.ParquetFile(path) as file:
            batch = next(file.iter_batches(most), None)
            rows = [] if batch is None else batch.to_pandas().astype(str).fillna("").to_numpy().tolist()
            return [list(file.schema_arrow.names), *rows]
    except (CalamineError, pa.ArrowException):
        return []
