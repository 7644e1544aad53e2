"""Do pupils tell two kinds of trial apart? From a tracker's own files to a verdict.

>>> import veracity as vr
>>> study = vr.simulate()  # or vr.read_study("/my/study")
>>> vr.find_effect(study).verdict
'effect'
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from veracity.api import clean, simulate
    from veracity.errors import VeracityError
    from veracity.evaluation.crossval import cross_validate
    from veracity.evaluation.splitters import PaperFolds, StrictFolds
    from veracity.ingest.read import read_study
    from veracity.report.tables import trial_table
    from veracity.saved.file import load_model
    from veracity.stats.effect import design_matrix, find_effect
    from veracity.stats.robustness import check_robustness
    from veracity.study.study import Study

__version__ = "0.3.0"
__all__ = [
    "PaperFolds",
    "StrictFolds",
    "Study",
    "VeracityError",
    "check_robustness",
    "clean",
    "cross_validate",
    "design_matrix",
    "find_effect",
    "load_model",
    "read_study",
    "simulate",
    "trial_table",
]

# Each name is imported when it is first used, so that a command or a stage loads only what it needs.
_HOMES = {
    "read_study": "ingest.read",
    "simulate": "api",
    "clean": "api",
    "find_effect": "stats.effect",
    "design_matrix": "stats.effect",
    "check_robustness": "stats.robustness",
    "trial_table": "report.tables",
    "cross_validate": "evaluation.crossval",
    "load_model": "saved.file",
    "Study": "study.study",
    "StrictFolds": "evaluation.splitters",
    "PaperFolds": "evaluation.splitters",
    "VeracityError": "errors",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(f"veracity.{_HOMES[name]}:{name}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
