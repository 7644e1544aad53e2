"""What kind of file this is, by its name and its first bytes, and what to export in place of one that is not read."""

import re
from pathlib import Path

from veracity.describe.headers import TEXT, head, suffix
from veracity.io.bids_files import SAMPLES
from veracity.io.eyelink import is_eyelink
from veracity.io.table import R_DATA

_TABLES = (*TEXT, ".xlsx", ".parquet", *R_DATA)
_GLASSES = ("gazedata", "livedata.json")
_HEADER_LINE = re.compile(rb'(\xef\xbb\xbf)?"?[A-Za-z]{2}')
_IOHUB_GROUP = b"data_collection"
_OLD_EXCEL_SIGNATURE = b"\xd0\xcf\x11\xe0"

_AS_TABLE = "Save the samples as CSV or Parquet, a row a sample"
_FROM_TOBII = "In Tobii Pro Lab or Studio, use Data Export to write TSV files with the pupil diameters"
_OLD_EXCEL = "old Excel"
_EEG = "EEG"
# By suffix: what it is, and what to export instead.
_UNREAD = {
    (".idf",): ("SMI's binary recordings", "Export the samples and messages as text, with BeGaze or IDF Converter"),
    (".edat", ".edat2", ".edat3", ".emrg2", ".emrg3"): (
        "E-Prime's behavioural files, with no pupil samples",
        "Use the .gazedata or GazeData.txt files that E-Prime writes beside them",
    ),
    (".mat",): ("MATLAB's files", f"{_AS_TABLE}, for example with writetable"),
    (".hdf5", ".h5"): ("HDF5 files but those of PsychoPy's ioHub", f"{_AS_TABLE}, and the messages as CSV beside them"),
    (".project", ".plof", ".nas", ".nax", ".rec", ".ttgp", ".g3"): ("files of a Tobii project", _FROM_TOBII),
    (".pldata",): ("Pupil Core's raw recordings", "Export them in Pupil Player, which writes pupil_positions.csv"),
    (".raw",): (
        "raw recordings, as Neon writes",
        "Download Timeseries Data from Pupil Cloud, or export in Neon Player",
    ),
    (".prj",): ("files of a Gazepoint project", "Export in Gazepoint Analysis, which writes *_all_gaze.csv"),
    (".evs",): ("Data Viewer's sessions", "Use the EDF files, or export a sample report"),
    (".xdf",): ("Lab Streaming Layer's recordings", _AS_TABLE),
    (".pkl", ".pickle", ".npy", ".npz", ".fif", ".sav", ".feather"): ("another program's saved data", _AS_TABLE),
    (".zip", ".7z", ".rar", ".tar", ".tgz", ".lzma", ".xz", ".bz2"): ("archives", "Unpack them first"),
    (_OLD_EXCEL,): ("Excel's format of before 2007", "Save them as .xlsx or CSV"),
    (_EEG,): ("in the European Data Format, for EEG, and not EyeLink's EDF", "Export the pupil channel as a table"),
}


def kind_of(path: Path) -> str:
    """The `layout` that reads the file, or else what `why_unread` knows it by."""
    ending = suffix(path)
    if is_eyelink(path):
        return "eyelink"
    if ending == ".edf":
        return _EEG
    if ending == ".xls" and head(path, 4) == _OLD_EXCEL_SIGNATURE:
        return _OLD_EXCEL
    if ending == ".hdf5" and _IOHUB_GROUP in head(path, 2**16):
        return "iohub"
    if path.name.removesuffix(".gz").endswith(_GLASSES) and ending != ".gazedata":
        return "glasses"
    if path.name.endswith(SAMPLES) and not _HEADER_LINE.match(head(path, 8)):
        return "bids"
    return "table" if ending in _TABLES else ending


def why_unread(kind: str) -> tuple[str, str] | None:
    """What such files are, and what to do about it, if that is known."""
    return next((known for kinds, known in _UNREAD.items() if kind in kinds), None)
