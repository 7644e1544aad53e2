"""Check the parameters, and write down what each stage depends on: its settings and the code that it imports."""

import os
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveInt

from replication import published
from replication.balance import FEWEST_WIDTHS
from replication.width_fit import code_hash
from stages.imports import hash_imports
from stages.needs import needs
from stages.paths import PARAMS, PLAN, output_folder, write_json
from veracity.errors import VeracityError, plain_errors
from veracity.params import Params, Section, defaults
from veracity.schema import check_sections

_SHARED = ("seed", "cv", "run.device", "strict", "clean", "exclude", "normalize")
_RONG = ("lstm", "lstm_bdr")
_WIDTH_EXAMPLES = ("jiang.width_splits", "prune.probe_steps")
_WIDTHS = ("jiang.deep_widths", "jiang.width_splits", "deep_lstm.hidden", "run.device")

# Each one's function, and what it reads of the parameters and the models beyond _SHARED.
EXPERIMENTS = {
    "controls": ("rong:controls", [], ["lstm"]),
    "rong": ("rong:main_results", ["rong.histogram_epochs"], _RONG),
    "shapes": ("rong:shapes", ["rong.shapes", "rong.shape_repeats"], ["lstm"]),
    "alphas": ("rong:alphas", ["rong.alphas"], _RONG),
    "readings": ("rong:readings", [], _RONG),
    "fcnn": ("jiang_fcnn:table_and_figures", ["jiang.fcnn_folds", "prune"], ["fcnn"]),
    "features": ("jiang_features:controls", ["jiang.fcnn_folds"], ["fcnn"]),
    "deep_paper": ("jiang_lstm:paper", ["jiang.deep_splits"], ["deep_lstm"]),
    "deep_strict": ("jiang_lstm:strict", [], ["deep_lstm"]),
    "deep_strict_narrow": ("jiang_lstm:strict_narrow", [], ["deep_lstm"]),
}


class RongGrid(Section):
    shapes: list[tuple[PositiveInt, PositiveInt]]
    shape_repeats: PositiveInt
    alphas: list[float] = Field(min_length=1)
    histogram_epochs: list[PositiveInt] = Field(min_length=1)


class JiangGrid(Section):
    fcnn_folds: int = Field(ge=2)
    deep_splits: PositiveInt
    deep_widths: Literal["all"] | Annotated[list[PositiveInt], Field(min_length=1)]
    width_splits: PositiveInt


def plan_stages(params: Params) -> dict[str, dict[str, Any]]:
    check_sections(params, [key for key in params if key not in ("rong", "jiang")])
    _check_grids(params)
    stages = {name: (call, [*_SHARED, *keys], models) for name, (call, keys, models) in EXPERIMENTS.items()}
    stages["ingest"] = ("ingest:main", ["ingest"], [])
    stages["width_examples"] = ("width_examples:main", [*_SHARED, *_WIDTH_EXAMPLES], ["deep_lstm"])
    stages["ledger"] = ("ledger:main", [], [])
    plans = {}
    for name, (call, keys, models) in stages.items():
        plan = needs(f"replication.{call.partition(':')[0]}", params, keys, models)
        plans[name] = plan | {"call": f"replication.{call}", "code": plan["code"] | hash_imports("replication.run")}
    plans["widths"] = _plan_widths(params)
    return plans


def _plan_widths(params: Params) -> dict[str, Any]:
    """An hour's work. The rest of its settings reach it in the examples, so most of the library is no dependency."""
    settings = Params().changed({key: params.typed(key, Any) for key in _WIDTHS})
    code = {"replication.width_fit": code_hash(params["run"]["device"])}
    code["replication.widths"] = hash_imports("replication.widths")["replication.widths"]
    return {"settings": settings, "code": code, "call": "replication.widths:main"}


def _check_grids(params: Params) -> None:
    """The ledger is written last, and needs a published value for each row."""
    rong, jiang = params.typed("rong", RongGrid), params.typed("jiang", JiangGrid)
    asked = {f"{window} x {hidden}" for window, hidden in rong.shapes} | {f"{alpha:g}" for alpha in rong.alphas}
    if unknown := asked - published.SHAPES.keys() - published.ALPHAS.keys():
        raise VeracityError(f"params.yaml: Rong's tables have no shape or alpha {min(unknown)}")
    if jiang.deep_widths == "all":
        return
    widths = set(jiang.deep_widths)
    if len(widths) < max(FEWEST_WIDTHS, len(jiang.deep_widths)):
        raise VeracityError(f"params.yaml: jiang.deep_widths needs {FEWEST_WIDTHS} widths or more, each once")
    if published.DEEP_BALANCE not in widths or max(widths) != params["deep_lstm"]["hidden"]:
        raise VeracityError(
            f"params.yaml: jiang.deep_widths needs the paper's choice, {published.DEEP_BALANCE}, "
            "and deep_lstm.hidden as its largest"
        )


if __name__ == "__main__":
    os.chdir("replication")
    with plain_errors(), output_folder(PLAN) as folder:
        for stage, planned in plan_stages(defaults().changed(Params.read(PARAMS))).items():
            write_json(folder / f"{stage}.json", planned)
