"""The pipeline's stages, run from the project's root as `python -m stages.<name>`."""

import sys
from pathlib import Path

# `dvc exp run --temp` runs a copy of the project, which must use its own library and not the installed one.
sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "src"))
