"""Time the reading of EyeLink files beside pymovements, MNE and eyelinkio: `python -m benchmarks.eyelink`.

The peers are not dependencies: `pip install pymovements mne eyelinkio`. With VERACITY_DATA set, the real ASC files are
timed too.
"""

import argparse
import gzip
import os
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np

from veracity.io.eyelink import read_eyelink
from veracity.text import markdown_table

SAMPLES_A_TRIAL = 4000
HEADER = """\
** DATE: Tue Jan  1 10:00:00 2030
** TYPE: EDF_FILE BINARY EVENT SAMPLE TAGGED
** VERSION: EYELINK II 1
** SOURCE: EYELINK CL
** EYELINK II CL v5.12 May 12 2017
**

MSG\t900000 DISPLAY_COORDS 0 0 1023 767
"""
TRIAL = """\
MSG\t{start} TRIALID {trial}
MSG\t{start} RECCFG CR 1000 2 1 R
MSG\t{start} GAZE_COORDS 0.00 0.00 1023.00 767.00
START\t{start} \tRIGHT\tSAMPLES\tEVENTS
PRESCALER\t1
VPRESCALER\t1
PUPIL\tAREA
EVENTS\tGAZE\tRIGHT\tRATE\t1000.00\tTRACKING\tCR\tFILTER\t2
SAMPLES\tGAZE\tRIGHT\tRATE\t1000.00\tTRACKING\tCR\tFILTER\t2
MSG\t{start} !MODE RECORD CR 1000 2 1 R
{samples}END\t{end} \tSAMPLES\tEVENTS\tRES\t  35.17\t  35.14
MSG\t{end} !V TRIAL_VAR condition {condition}
"""


def write_asc(path: Path, trials: int) -> None:
    """Made-up trials of 4 s at 1,000 Hz."""
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        file.write(HEADER)
        for trial in range(trials):
            start = 1_000_000 + trial * (SAMPLES_A_TRIAL + 500)
            values = rng.normal([512, 384, 1100], 5, (SAMPLES_A_TRIAL, 3)).tolist()
            lines = (f"{start + i}\t{x:7.1f}\t{y:7.1f}\t{size:7.1f}\t...\n" for i, (x, y, size) in enumerate(values))
            end, condition = start + SAMPLES_A_TRIAL, "ab"[trial % 2]
            file.write(TRIAL.format(start=start, end=end, trial=trial, samples="".join(lines), condition=condition))


def seconds(read: Callable[[Path], object], path: Path, repeats: int) -> float | None:
    """The least CPU time, or None if the reader fails on the file."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        try:
            read(path)
        except Exception:
            return None
        times.append(time.process_time() - start)
    return min(times)


def compare(name: str, paths: list[Path], peers: dict[str, Callable[[Path], object]], repeats: int) -> list[list[str]]:
    """A row for each peer. Both sides are timed on the files that the peer can read."""
    samples = {path: len(read_eyelink(path).time) for path in paths}
    ours = {path: seconds(read_eyelink, path, repeats) or np.nan for path in paths}
    rows = []
    for peer, read in peers.items():
        theirs = {path: taken for path in paths if (taken := seconds(read, path, repeats))}
        row = [name, peer, f"{len(theirs)} of {len(paths)}", "", "", ""]
        if theirs:
            count, own, other = (sum(each[path] for path in theirs) for each in (samples, ours, theirs))
            row[3:] = f"{count / other:,.0f}", f"{count / own:,.0f}", f"{other / own:.1f}"
        rows.append(row)
    return rows


def main() -> None:
    import eyelinkio
    import mne
    import pymovements

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200, help="in the made-up file")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    peers = {
        f"pymovements {pymovements.__version__}": lambda path: pymovements.gaze.from_asc(path),
        f"MNE {mne.__version__}": lambda path: mne.io.read_raw_eyelink(path, verbose="error"),
    }
    with tempfile.TemporaryDirectory() as temporary:
        made_up = Path(temporary) / "made-up.asc"
        write_asc(made_up, options.trials)
        rows = compare(f"ASC, {options.trials * SAMPLES_A_TRIAL:,} made-up samples", [made_up], peers, options.repeats)
        if "VERACITY_DATA" in os.environ:
            packed = sorted(Path(os.environ["VERACITY_DATA"]).glob("exports/eyelink-asc/*.asc.gz"))
            real = [Path(temporary) / path.stem for path in packed]
            for source, path in zip(packed, real, strict=True):
                path.write_bytes(gzip.decompress(source.read_bytes()))
            rows += compare("ASC, real", real, peers, options.repeats)
    bundled = sorted(Path(eyelinkio.__file__).parent.glob("tests/data/*.edf"))
    rows += compare("EDF, real", bundled, {f"eyelinkio {eyelinkio.__version__}": eyelinkio.read_edf}, options.repeats)
    header = ["Files", "Peer", "It reads", "Its samples a second", "Ours", "Times as fast"]
    print(markdown_table(header, rows))


if __name__ == "__main__":
    main()
