"""What every stage does: read params.yaml, write its output whole or not at all, and report errors plainly."""

import json
import shutil
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from veracity.errors import VeracityError
from veracity.params import parse

DATA = Path("data")
RESULTS = DATA / "results"


class Params(dict[str, Any]):
    @classmethod
    def read(cls, path: Path = Path("params.yaml")) -> "Params":
        return cls(yaml.safe_load(path.read_bytes()))

    def typed(self, key: str, kind: Any) -> Any:
        """The value at a dotted `key`, checked and converted to `kind`."""
        value: Any = self
        for part in key.split("."):
            if not isinstance(value, dict) or part not in value:
                raise VeracityError(f"params.yaml: {key} is missing")
            value = value[part]
        return parse(kind, value, "params.yaml", key)


@contextmanager
def output_folder(folder: Path) -> Iterator[Path]:
    """A folder to write in, which becomes `folder` only if the block finishes."""
    draft = DATA / ".unfinished" / folder.name
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    yield draft
    shutil.rmtree(folder, ignore_errors=True)
    folder.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(draft, folder)


def write_json(path: Path, value: object) -> None:
    path.write_text(json.dumps(value, indent=2, allow_nan=False) + "\n", newline="\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def run_stage(main: Callable[[Params], None]) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that workers are stopped either way
    try:
        main(Params.read())
    except VeracityError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        print("Interrupted. The next run starts this stage again.", file=sys.stderr)
        sys.exit(130)
