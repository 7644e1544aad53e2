"""Everything that the report is made from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from veracity.evaluation.audit import Audit
from veracity.evaluation.effect.result import Effect
from veracity.evaluation.results import CrossValidation
from veracity.evaluation.scores import FEWEST_OBSERVERS, Scores
from veracity.evaluation.splitters import StrictFolds
from veracity.evaluation.statistics import Estimate, corrected_paired_difference
from veracity.evaluation.sweep import Sweep
from veracity.evaluation.training import Training
from veracity.models import MODELS
from veracity.models.base import Model
from veracity.params import Params, Protocol
from veracity.report.quality import quality
from veracity.signals.cut import lengths_from_onset
from veracity.study.study import Study

METHOD_TITLES = {"retrain": "Retrain", "angle": "Angle", "magnitude": "Magnitude", "least_squares": "Least squares"}
_SIZES = ("size", "overall_size", "percent", "peak", "interval", "overall_interval", "percent_interval")


@dataclass(frozen=True)
class Results:
    """The last three are by protocol, `strict` first, and then by model."""

    params: Params
    made_from: dict[str, Any]  # hashes of the parameters and the code
    study: Study  # as it was read
    cleaned: dict[Protocol, Study]
    effect: Effect
    audit: Audit
    models: dict[str, Model]
    validations: dict[Protocol, dict[str, CrossValidation]]
    trainings: dict[Protocol, dict[str, Training]]  # of the networks
    sweeps: dict[Protocol, dict[str, dict[str, Sweep]]]  # and then by method

    @property
    def frames(self) -> int:
        """How many `strict` keeps from each onset."""
        first = self.cleaned["strict"].trials.iloc[0]
        return int(first["frames"] - first["onset"])

    @property
    def lengths_vary(self) -> bool:
        """By more than the frame that a clock's rounding may cost."""
        return bool(np.ptp(lengths_from_onset(self.study)) > 1)

    @property
    def classes_unequal(self) -> bool:
        """Enough for the plain accuracy to mislead: by more than a fifth of their mean size."""
        counts = self.cleaned["strict"].trials["label"].value_counts()
        return bool(counts.max() - counts.min() > 0.2 * counts.mean())

    @property
    def why_no_folds(self) -> str | None:
        return StrictFolds().obstacle(self.cleaned["strict"].design)

    @property
    def bdr_errors(self) -> dict[Protocol, dict[str, list[int]]]:
        """Under each protocol in which BDR removed trials."""
        runs = {protocol: networks.get("lstm_bdr") for protocol, networks in self.trainings.items()}
        return {protocol: run.errors for protocol, run in runs.items() if run and run.errors}

    @cached_property
    def public_effect(self) -> Effect:
        """Without the curves and sizes that rest on too few observers to go into git."""
        effect, curves = self.effect, self.effect.curves
        observers = self.cleaned["strict"].trials.groupby("label")["observer"].nunique()
        thin = set(observers.index[observers < FEWEST_OBSERVERS])
        on_few = not thin.isdisjoint(effect.classes or ())
        if curves:
            shown = {
                part: {name: line for name, line in getattr(curves, part).items() if name not in thin}
                for part in ("means", "bands")
            }
            curves = None if on_few else curves.model_copy(update=shown)
        # A difference that can be tested rests on two observers a class at least, and is the finding.
        sizes = (*_SIZES, "observers_showing") if on_few and effect.p_value is None else ()
        return effect.model_copy(update=dict.fromkeys(sizes) | {"curves": curves})

    @property
    def curves_withheld(self) -> bool:
        return self.public_effect.curves != self.effect.curves

    @property
    def length_only(self) -> Scores | None:
        """There whenever the paper protocol is."""
        return self.audit.controls.scores["length_only"] if self.audit.controls else None

    @cached_property
    def scores(self) -> dict[Protocol, dict[str, Scores]]:
        """The paper protocol never goes without the length baseline."""
        scores = {key: {name: Scores.of(each[name]) for name in each} for key, each in self.validations.items()}
        if self.length_only:
            scores["paper"]["length_only"] = self.length_only
        return scores

    @cached_property
    def quality(self) -> dict[Protocol, dict[str, Any]]:
        return {protocol: quality(cleaned) for protocol, cleaned in self.cleaned.items()}

    def swept(self, at_chance: bool) -> list[tuple[Protocol, str, dict[str, Sweep]]]:
        """The networks that were pruned, or those that were not because they are `at_chance`."""
        return [
            (protocol, name, methods)
            for protocol, networks in self.sweeps.items()
            for name, methods in networks.items()
            if methods and any(sweep.unpruned_at_chance for sweep in methods.values()) == at_chance
        ]

    def title(self, name: str) -> str:
        return "Length alone" if name == "length_only" else self.models[name].title

    def versus_lstm(self, name: str, protocol: Protocol) -> Estimate | None:
        """For the LSTM's variants, which share its folds, initial weights and batches."""
        results = self.validations[protocol]
        if not (name in MODELS and name.startswith("lstm_") and "lstm" in results):
            return None
        differences = results[name].fold_accuracies - results["lstm"].fold_accuracies
        folds = len(differences) / self.params["cv"]["repeats"]
        return corrected_paired_difference(differences, 1 / (folds - 1))
