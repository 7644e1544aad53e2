"""What every stage does: take its settings from the plan, and report errors plainly."""

import atexit
import gc
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stages.paths import PARAMS, PLAN, read_json, write_json
from veracity.errors import plain_errors
from veracity.provenance import WHERE_TO_RUN
from veracity.text import seven_digits

if TYPE_CHECKING:
    from pydantic import BaseModel

    from veracity.params import Params, Protocol

atexit.register(gc.freeze)  # or leaving takes as long as a short stage's work


def run_stage(main: Callable[["Params"], None], name: str) -> None:
    """A stage sees only the settings that it depends on, so it cannot use one and miss its change."""
    from veracity.params import Params, defaults

    with plain_errors():
        params = Params(read_json(PLAN / f"{name}.json")["settings"])
        if "run" in params:
            current = defaults().changed(Params.read(PARAMS))
            params = params.changed({key: current.typed(key, Any) for key in WHERE_TO_RUN})
        main(params)


def prepared_protocols(params: "Params") -> list["Protocol"]:
    """The effect, the audit and the saved model need `strict` whatever is cross-validated."""
    return ["strict", "paper"] if "paper" in params["cv"]["protocols"] else ["strict"]


def write_result(path: Path, result: "BaseModel") -> None:
    write_json(path, _rounded(result.model_dump(mode="json", exclude_unset=True)))


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_rounded(each) for each in value]
    return seven_digits(value) if isinstance(value, float) else value
