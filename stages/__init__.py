"""The pipeline's stages, run from the project's root as `python -m stages <name>`."""

import sys
from pathlib import Path

# `dvc exp run --temp` runs a copy of a clone, which must use its own library and not the installed one.
sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "src"))

from veracity.location import PIPELINE

# A project made by `veracity init` has only this file, and runs the installed release's scripts.
__path__.append(str(PIPELINE / "stages"))
