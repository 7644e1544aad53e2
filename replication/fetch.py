"""Check the anger study's checksums, and copy it to where the replication reads it.

With the copy, no user's path goes into dvc.lock.
"""

import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

STUDY = Path("replication/data/anger")
CHECKSUMS = {
    "Anger.xlsx": "0d02cb44bfcfae6ffd7493e257649bd4cdf6836963426e10b50e08beaf9673bc",
    "PDleft.xlsx": "a0f33e6b934390e39128a69bcd52a809cff2b11408846698b5db454bda59bc90",
    "PDright.xlsx": "ab4867208dbdbdda894444439d8d963f0ef55b50f25784b56de56553649fb2dc",
}


def main(folder: str) -> None:
    if not folder:
        sys.exit("error: name the anger study's folder: make replicate DATA=/path/to/anger (see docs/real-data.md)")
    source = Path(folder).expanduser()
    if (source / "anger").is_dir():
        source /= "anger"
    for name, checksum in CHECKSUMS.items():
        if not (source / name).is_file():
            sys.exit(f"error: {source / name} is missing; docs/real-data.md says where to get it")
        if hashlib.sha256((source / name).read_bytes()).hexdigest() != checksum:
            sys.exit(f"error: {source / name} is not the file that the papers used: its SHA-256 checksum differs")
    STUDY.mkdir(parents=True, exist_ok=True)
    if not source.samefile(STUDY):
        for name in CHECKSUMS:
            shutil.copyfile(source / name, STUDY / name)
    if subprocess.run(["git", "diff", "--quiet", "HEAD", "--", "params.yaml"], check=False).returncode:
        print("params.yaml has uncommitted changes, and the replication will use them.", file=sys.stderr)


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "")
