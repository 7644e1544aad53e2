"""The files that a project is made of, for `init` to lay out and `upgrade` to renew."""

import io
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from veracity.cli.release import PIPELINE_FILES, release_files
from veracity.location import PIPELINE, PLOT_DEFINITIONS

WORKFLOW = ".github/workflows/compare.yml"


def project_files() -> dict[str, bytes]:
    """By their paths in a project that is set for the demo."""
    files = {name: (PIPELINE / name).read_bytes() for name in PIPELINE_FILES}
    files[WORKFLOW] = Path(__file__).with_name("compare.yml").read_bytes()
    files[PLOT_DEFINITIONS.as_posix()] = b"plots: []\n"  # an experiment keeps its changes only if git tracks it
    return files | release_files()


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """All are written before any is put in place, so that a full disk leaves no half of a project."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as drafts:
        for number, content in enumerate(files.values()):
            Path(drafts, str(number)).write_bytes(content)
        for number, name in enumerate(files):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            Path(drafts, str(number)).replace(folder / name)


def load_with_comments(content: bytes) -> Any:
    return _yaml().load(content)


def dump_with_comments(tree: Any) -> bytes:
    text = io.BytesIO()
    _yaml().dump(tree, text)
    return text.getvalue()


def _yaml() -> YAML:
    yaml = YAML()
    yaml.width = 4096
    yaml.preserve_quotes = True
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.representer.add_representer(type(None), lambda out, _: out.represent_scalar("tag:yaml.org,2002:null", "null"))
    return yaml
