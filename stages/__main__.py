"""Run a stage: `python -m stages clean`, or `python -m stages train_cv lstm`."""

import gc
import runpy
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

from stages.paths import PLAN, output_folder, read_json
from veracity.errors import VeracityError, plain_errors


def main() -> None:
    stage = "@".join(sys.argv[1:])
    with plain_errors():
        plan = {} if stage == "plan" else _plan_of(stage)
        if "skipped" in plan:
            _skip(Path(plan["note"]), plan["skipped"])
        elif stage == "report":
            _report(plan["settings"]["data"]["dir"])
        else:
            _run_script()


def _plan_of(stage: str) -> dict[str, Any]:
    path = PLAN / f"{stage}.json"
    if not path.is_file():
        raise VeracityError(f"there is no plan for the stage {stage!r}. `dvc repro` makes one, and runs the stages")
    return dict(read_json(path))


def _skip(note: Path, reason: str) -> None:
    """DVC wants an output of every stage. The script is not even imported, which is most of a short stage's time."""
    with output_folder(note.parent) as folder:
        (folder / note.name).write_bytes(f"{reason}\n".encode())
    print(reason)


def _report(study: str) -> None:
    from stages.dvc_plots import define_plots

    with subprocess.Popen([sys.executable, "-m", "stages.run_cache"]):  # beside the report, which is the last stage
        _run_script()
        define_plots(study)


def _run_script() -> None:
    gc.set_threshold(100_000)  # or the collector looks through the modules again and again while they are imported
    # A library that is interrupted as it is imported may raise anything. Until the script has something to tidy up,
    # and enters `plain_errors` itself, Ctrl-C just ends the process.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    del sys.argv[0]
    runpy.run_module(f"stages.{sys.argv[0]}", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main()
