"""The experiments behind Rong's tables and figures."""

from itertools import product
from typing import Any

import numpy as np

from replication import published
from replication.scoring import run_protocols, summarise
from stages.paths import STUDY
from veracity.evaluation.audit import run_controls
from veracity.evaluation.crossval import cross_validate
from veracity.evaluation.results import CrossValidation
from veracity.evaluation.training import count_errors
from veracity.models.inputs import prepared
from veracity.models.lstm import Lstm
from veracity.nn.loop import Decision
from veracity.params import Params
from veracity.signals.repair import CleanParams, repair
from veracity.study.store import load_study


def controls(params: Params) -> dict[str, Any]:
    """The audit's, with all the repeats."""
    study = load_study(STUDY)
    whole, cut = prepared(study, "paper", params), prepared(study, "strict", params)
    return run_controls(whole, cut, params, params["cv"]["repeats"]).scores


def shapes(params: Params) -> dict[str, Any]:
    """Table 2."""
    params, results = params.changed({"cv.repeats": params["rong"]["shape_repeats"]}), {}
    for window, hidden in params["rong"]["shapes"]:
        name = f"{window} x {hidden}"
        results[name] = _scores("lstm", params.changed({"reshape.window": window, "lstm.hidden": hidden}), name)
    return results


def alphas(params: Params) -> dict[str, Any]:
    """Table 3."""
    return {
        f"{alpha:g}": _scores("lstm_bdr", params.changed({"bdr.alpha": alpha}), f"alpha {alpha:g}")
        for alpha in params["rong"]["alphas"]
    }


def readings(params: Params) -> dict[str, Any]:
    """BDR under each reading of what the paper leaves open."""
    results = {}
    for reading in product(("cross_entropy", "absolute"), ("variance", "deviation"), ("every_epoch", "at_removal")):
        name = ", ".join(reading).replace("_", " ")
        bdr = dict(zip(("error", "spread", "halt_check"), reading, strict=True))
        results[name] = _scores("lstm_bdr", params.changed({"bdr": bdr}), name)
    return results


def main_results(params: Params) -> dict[str, Any]:
    """Tables 1, 4 and 5, Figures 2 and 3, and the gain from min-max."""
    plain, bdr = (run_protocols(name, params, name) for name in ("lstm", "lstm_bdr"))
    return {
        "table_1": _table_1_error(params),
        "lstm": summarise(plain, params["lstm"]["epochs"]),
        "lstm_bdr": summarise(bdr, params["lstm"]["epochs"]),
        "unscaled": _scores("lstm", params.changed({"normalize.method": "none"}), "unscaled"),
        "effects": {protocol: _effects_of_bdr(plain[protocol], bdr[protocol]) for protocol in plain},
        "histograms": _histograms(params),
    }


def _scores(model: str, params: Params, label: str) -> dict[str, Any]:
    return summarise(run_protocols(model, params, label), params["lstm"]["epochs"])


def _table_1_error(params: Params) -> float:
    before, after = np.array(published.TABLE_1)[:, None]
    cleaning = params.typed("clean", CleanParams).under("paper")
    return float(np.abs(repair(before, before == 0, load_study(STUDY).rate, cleaning)[0] - after).max())


def _effects_of_bdr(plain: CrossValidation, bdr: CrossValidation) -> dict[str, Any]:
    """The share of the paired fits that BDR helps, hurts or leaves alone, and the first fit of each kind."""
    signs, effects = np.sign(bdr.fold_accuracies - plain.fold_accuracies), {}
    for effect, sign in {"helps": 1, "hurts": -1, "does neither": 0}.items():
        fits = np.flatnonzero(signs == sign)
        effects[effect] = {
            "share": len(fits) / len(signs),
            "example": _example(plain, bdr, fits[0]) if len(fits) else None,
        }
    return effects


def _example(plain: CrossValidation, bdr: CrossValidation, fit: int) -> dict[str, Any]:
    without, with_bdr = plain.folds[fit], bdr.folds[fit]
    assert without.curves is not None and with_bdr.curves is not None
    epochs = [removal.epoch for removal in with_bdr.removals]
    return {"lstm": without.curves.tolist(), "lstm_bdr": with_bdr.curves.tolist(), "removals": epochs}


class Watched(Lstm):
    """The plain LSTM, with its training errors noted at some epochs as removals of nothing."""

    noted: list[int]

    def curator(self) -> "Watched":
        return self

    def after_epoch(self, epoch: int, errors: np.ndarray, labels: np.ndarray, kept: np.ndarray) -> Decision:
        return Decision(judged=np.full(len(kept), epoch in self.noted), remove=np.zeros_like(kept))


def _histograms(params: Params) -> dict[int, list[int]]:
    epochs = params["rong"]["histogram_epochs"]
    model = Watched.of(params.changed({"lstm.epochs": max(epochs)}))
    model.noted = epochs
    noted = [each for fold in cross_validate(load_study(STUDY), model, "paper", params).folds for each in fold.removals]
    return {
        epoch: count_errors(np.concatenate([each.errors for each in noted if each.epoch == epoch])) for epoch in epochs
    }
