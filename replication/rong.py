"""The experiments behind Rong's tables and figures."""

from itertools import product
from typing import Any

import numpy as np

from replication import published
from replication.bench import Bench, summarise
from veracity.evaluation.audit import run_controls
from veracity.evaluation.crossval import Outcome
from veracity.evaluation.histories import count_errors, learning_curves
from veracity.evaluation.scores import fold_accuracies
from veracity.models.base import Task
from veracity.models.lstm import Lstm
from veracity.signals.repair import CleanParams, repair
from veracity.training.loop import Decision


def controls(bench: Bench) -> dict[str, Any]:
    """The audit, with all the repeats."""
    procedure, lstm = bench.procedure(), bench.model("lstm")
    assert isinstance(lstm, Lstm)
    return run_controls(procedure, procedure.cv.repeats, lstm, bench.dataset("paper"), bench.dataset("strict"))


def shapes(bench: Bench) -> dict[str, Any]:
    """Table 2."""
    procedure, results = bench.procedure(repeats=bench.grid["rong"]["shape_repeats"]), {}
    for window, hidden in bench.grid["rong"]["shapes"]:
        name, model = f"{window} x {hidden}", bench.model("lstm", lstm={"hidden": hidden})
        outcomes = bench.both_protocols(model, name, procedure, reshape={"window": window})
        by_epoch = learning_curves(outcomes["paper"], model.recipe.epochs)["test_accuracy"]
        results[name] = summarise(outcomes) | {
            "tuned_accuracy": max(by_epoch),
            "tuned_epoch": int(np.argmax(by_epoch)) + 1,
        }
    return results


def alphas(bench: Bench) -> dict[str, Any]:
    """Table 3."""
    return {
        f"{alpha:g}": summarise(bench.both_protocols(bench.model("lstm_bdr", bdr={"alpha": alpha}), f"alpha {alpha:g}"))
        for alpha in bench.grid["rong"]["alphas"]
    }


def readings(bench: Bench) -> dict[str, Any]:
    """BDR under each reading of what the paper leaves open."""
    results = {}
    for reading in product(("cross_entropy", "absolute"), ("variance", "deviation"), ("every_epoch", "at_removal")):
        name = ", ".join(reading).replace("_", " ")
        model = bench.model("lstm_bdr", bdr=dict(zip(("error", "spread", "halt_check"), reading, strict=True)))
        results[name] = summarise(bench.both_protocols(model, name))
    return results


def main_results(bench: Bench) -> dict[str, Any]:
    """Tables 1, 4 and 5, Figures 2 and 3, and the gain from min-max."""
    lstm = bench.model("lstm")
    plain, bdr = bench.both_protocols(lstm, "lstm"), bench.both_protocols(bench.model("lstm_bdr"), "lstm_bdr")
    return {
        "table_1": _table_1_error(bench),
        "lstm": summarise(plain),
        "lstm_bdr": summarise(bdr),
        "unscaled": summarise(bench.both_protocols(lstm, "unscaled", normalize={"method": "none"})),
        "effects": {protocol: _effects_of_bdr(plain[protocol], bdr[protocol]) for protocol in plain},
        "histograms": _histograms(bench),
    }


def _table_1_error(bench: Bench) -> float:
    before, after = np.array(published.TABLE_1)
    repaired, _ = repair(before, bench.study.rate, bench.params.typed("clean", CleanParams))
    return float(np.abs(repaired - after).max())


def _effects_of_bdr(plain: Outcome, bdr: Outcome) -> dict[str, Any]:
    """The share of the paired fits that BDR helps, hurts or leaves alone, and the first fit of each kind."""
    signs, effects = np.sign(fold_accuracies(bdr) - fold_accuracies(plain)), {}
    for effect, sign in {"helps": 1, "hurts": -1, "does neither": 0}.items():
        fits = np.flatnonzero(signs == sign)
        effects[effect] = {
            "share": len(fits) / len(signs),
            "example": _example(plain, bdr, fits[0]) if len(fits) else None,
        }
    return effects


def _example(plain: Outcome, bdr: Outcome, fit: int) -> dict[str, Any]:
    without, with_bdr = plain.fits[fit].history, bdr.fits[fit].history
    assert without and with_bdr
    epochs = [removal.epoch for removal in with_bdr.removals]
    return {"lstm": without.curves.tolist(), "lstm_bdr": with_bdr.curves.tolist(), "removals": epochs}


class Watched(Lstm):
    """The plain LSTM, with its training errors noted at `epochs` as removals of nothing."""

    epochs: list[int]

    def curator(self, task: Task) -> "Watched":
        return self

    def after_epoch(self, epoch: int, errors: np.ndarray, labels: np.ndarray) -> Decision:
        return Decision(np.zeros(len(errors), bool) if epoch in self.epochs else None)


def _histograms(bench: Bench) -> dict[int, list[int]]:
    epochs = bench.grid["rong"]["histogram_epochs"]
    model = Watched(lstm=bench.params["lstm"] | {"epochs": max(epochs)}, epochs=epochs)
    outcome = bench.procedure().cross_validate(model, model.examples(bench.dataset("paper"), "paper"), "paper")
    noted = [removal for fit in outcome.fits if fit.history for removal in fit.history.removals]
    return {
        epoch: count_errors(np.concatenate([each.errors for each in noted if each.epoch == epoch])) for epoch in epochs
    }
