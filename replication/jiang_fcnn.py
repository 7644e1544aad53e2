"""Jiang's FCNN: Table 1, and Figures 5 and 7."""

from typing import Any

from replication.scoring import run_protocols, summarise
from stages.paths import STUDY
from veracity.evaluation.results import CrossValidation
from veracity.evaluation.sweep import sweep
from veracity.params import PROTOCOLS, Params, Protocol
from veracity.study.store import load_study


def table_and_figures(params: Params) -> dict[str, Any]:
    results: dict[Protocol, CrossValidation] = {}
    sweeps = {}
    for protocol in PROTOCOLS:
        folds = params["jiang"]["fcnn_folds"] if protocol == "paper" else params["cv"]["folds"]
        own = params.changed({"cv.folds": folds, "prune.repeats": params["cv"]["repeats"]})
        results |= run_protocols("fcnn", own, "fcnn", (protocol,))
        sweeps[protocol] = sweep(load_study(STUDY), "fcnn", protocol, ["retrain"], own, even_at_chance=True)["retrain"]
    return summarise(results, params["fcnn"]["epochs"]) | {"sweep": sweeps}
