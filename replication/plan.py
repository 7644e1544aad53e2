"""Check the parameters, and write down what each stage depends on: its settings and the code that it imports."""

import os
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveInt

from replication import published
from stages.imports import hash_imports
from stages.needs import needs
from stages.paths import PARAMS, PLAN, output_folder, write_json
from veracity.errors import VeracityError, plain_errors
from veracity.params import Params, Section, defaults
from veracity.schema import check_sections

_SHARED = ("seed", "cv", "run.device", "strict", "clean", "normalize")
_RONG = ("lstm", "lstm_bdr")

# Each one's function, and what it reads of the parameters and the models beyond _SHARED.
EXPERIMENTS = {
    "controls": ("rong:controls", [], ["lstm"]),
    "rong": ("rong:main_results", ["rong.histogram_epochs"], _RONG),
    "shapes": ("rong:shapes", ["rong.shapes", "rong.shape_repeats"], ["lstm"]),
    "alphas": ("rong:alphas", ["rong.alphas"], _RONG),
    "readings": ("rong:readings", [], _RONG),
    "fcnn": ("jiang_fcnn:table_and_figures", ["jiang.fcnn_folds", "prune"], ["fcnn"]),
    "deep_paper": ("jiang_lstm:paper", ["jiang.deep_splits", "prune"], ["deep_lstm"]),
    "deep_widths": ("jiang_lstm:widths", ["jiang.deep_widths", "jiang.width_splits", "prune"], ["deep_lstm"]),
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
    stages |= {"ingest": ("ingest:main", ["ingest"], []), "ledger": ("ledger:main", [], [])}
    plans = {}
    for name, (call, keys, models) in stages.items():
        plan = needs(f"replication.{call.partition(':')[0]}", params, keys, models)
        plans[name] = plan | {"call": f"replication.{call}", "code": plan["code"] | hash_imports("replication.run")}
    return plans


def _check_grids(params: Params) -> None:
    """The ledger is written last, and needs a published value for each row."""
    rong, jiang = params.typed("rong", RongGrid), params.typed("jiang", JiangGrid)
    asked = {f"{window} x {hidden}" for window, hidden in rong.shapes} | {f"{alpha:g}" for alpha in rong.alphas}
    if unknown := asked - published.SHAPES.keys() - published.ALPHAS.keys():
        raise VeracityError(f"params.yaml: Rong's tables have no shape or alpha {min(unknown)}")
    if jiang.width_splits > jiang.deep_splits:
        raise VeracityError("params.yaml: jiang.width_splits may be at most jiang.deep_splits")
    if jiang.deep_widths != "all" and published.DEEP_BALANCE not in jiang.deep_widths:
        raise VeracityError(f"params.yaml: jiang.deep_widths needs the paper's choice, {published.DEEP_BALANCE}")


if __name__ == "__main__":
    os.chdir("replication")
    with plain_errors(), output_folder(PLAN) as folder:
        for stage, planned in plan_stages(defaults().changed(Params.read(PARAMS))).items():
            write_json(folder / f"{stage}.json", planned)
