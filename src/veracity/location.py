"""Where this installation keeps the pipeline's own files: params.yaml, dvc.yaml and the stages."""

from pathlib import Path

LIBRARY = Path(__file__).resolve().parent
# A wheel gets them as it is built (see pyproject.toml); a clone has them at its root.
PIPELINE = LIBRARY / "pipeline" if (LIBRARY / "pipeline").is_dir() else LIBRARY.parent.parent

PLOT_DEFINITIONS = Path(".plots/dvc.yaml")  # in a project. DVC does not look for it in plots/, which is an output
