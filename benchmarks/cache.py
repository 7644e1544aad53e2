"""Time reading a laboratory's study with no cache, into one, and from it with another filter.

python -m benchmarks.cache
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.common import print_table
from benchmarks.ingest import in_new_process, measure, write_study
from veracity.ingest.read import read_study


def read(folder: Path, cache: Path | None) -> None:
    read_study(folder, 60, cache=cache)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--observers", type=int, default=40)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "study")
        cache = Path(scratch, "cache")
        folder.mkdir()
        in_new_process(write_study, folder, "samples.csv", options.observers)
        timings = {"No cache": in_new_process(measure, read, folder, None)}
        timings["Into the cache"] = in_new_process(measure, read, folder, cache)
        with (folder / "study.yaml").open("a", encoding="utf-8") as settings:
            settings.write("exclude: {observer: P0}\n")
        timings["From it, with another filter"] = in_new_process(measure, read, folder, cache)
        megabytes = sum(path.stat().st_size for path in cache.iterdir()) / 1e6
    rows = [
        [name, f"{wall:.1f} s", f"{cpu:.1f} s", f"{memory:.2f} GB"] for name, (wall, cpu, memory) in timings.items()
    ]
    print_table(["Reading", "Time", "CPU time", "Peak memory"], rows)
    print(f"The cache holds {megabytes:.0f} MB.")


if __name__ == "__main__":
    main()
