"""Name the installed release in a project, so that colleagues and the workflow install the same code."""

import base64
import hashlib
import io
import json
import re
import zipfile
from importlib.metadata import distribution

from veracity import __version__
from veracity.location import LIBRARY, PIPELINE
from veracity.provenance import REQUIREMENTS

# What a project gets as it is. pyproject.toml puts these into a wheel, with the stages.
PIPELINE_FILES = (
    "dvc.yaml",
    "params.yaml",
    "stages/__init__.py",
    ".gitignore",
    ".gitattributes",
    ".dvcignore",
    ".dvc/config",
    ".dvc/.gitignore",
)


def release_files() -> dict[str, bytes]:
    """requirements.txt and, unless the release came from a URL that others can reach too, its wheel.

    It is never named by its name alone: on a package index that may be a stranger's.
    """
    origin = json.loads(distribution("pupil-veracity").read_text("direct_url.json") or "{}")
    url = origin.get("url", "file:")
    about = f"# This project uses pupil-veracity {__version__}. `veracity upgrade` keeps the next line in step.\n"
    if url.startswith("file:"):
        wheel = f"wheels/pupil_veracity-{__version__}-py3-none-any.whl"
        return {REQUIREMENTS: f"{about}./{wheel}\n".encode(), wheel: _wheel()}
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    return {REQUIREMENTS: f"{about}pupil-veracity @ {url}\n".encode()}


def _wheel() -> bytes:
    """Packed from the installed files, since the wheel or the clone that they came from may be gone."""
    about = f"pupil_veracity-{__version__}.dist-info"
    installed = distribution("pupil-veracity")
    headers = (installed.read_text("METADATA") or "").partition("\n\n")[0]
    files = _library_files() | {
        # An editable installation keeps the version that it had when it was made.
        f"{about}/METADATA": re.sub("(?m)^Version: .*", f"Version: {__version__}", f"{headers}\n").encode(),
        f"{about}/entry_points.txt": (installed.read_text("entry_points.txt") or "").encode(),
        f"{about}/WHEEL": b"Wheel-Version: 1.0\nGenerator: veracity\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    record = "".join(f"{name},sha256={_digest(content)},{len(content)}\n" for name, content in files.items())
    files[f"{about}/RECORD"] = f"{record}{about}/RECORD,,\n".encode()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)  # dated 1980, so that the same code gives the same bytes
            entry.create_system = 3  # Unix, as on every system
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _library_files() -> dict[str, bytes]:
    paths = {f"veracity/{path.relative_to(LIBRARY).as_posix()}": path for path in LIBRARY.rglob("*")}
    pipeline = [*(PIPELINE / name for name in PIPELINE_FILES), *PIPELINE.glob("stages/*.py")]
    paths |= {f"veracity/pipeline/{path.relative_to(PIPELINE).as_posix()}": path for path in pipeline}
    return {
        name: paths[name].read_bytes() for name in sorted(paths) if paths[name].is_file() and "__pycache__" not in name
    }


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
