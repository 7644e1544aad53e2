"""What the report says of the classifiers is made from this."""

from dataclasses import dataclass
from functools import cached_property

from veracity.evaluation.audit import CONTROLS, Audit
from veracity.evaluation.results import CrossValidation
from veracity.evaluation.scores import Scores
from veracity.evaluation.splitters import StrictFolds
from veracity.evaluation.statistics import Estimate, corrected_paired_difference
from veracity.evaluation.sweep import Sweep
from veracity.evaluation.training import Training
from veracity.models import MODELS
from veracity.models.base import Model
from veracity.params import Protocol
from veracity.study.study import Study

METHOD_TITLES = {"retrain": "Retrain", "angle": "Angle", "magnitude": "Magnitude", "least_squares": "Least squares"}


@dataclass(frozen=True)
class Classifiers:
    """The last three are by protocol, `strict` first, and then by model."""

    # For the templates, so that a report with no classifiers need not import the models.
    METHOD_TITLES = METHOD_TITLES
    CONTROL_TITLES = CONTROLS

    strict: Study  # the cleaned trials
    repeats: int  # of the cross-validation
    audit: Audit
    models: dict[str, Model]
    validations: dict[Protocol, dict[str, CrossValidation]]
    trainings: dict[Protocol, dict[str, Training]]  # of the networks
    sweeps: dict[Protocol, dict[str, dict[str, Sweep]]]  # and then by method

    @property
    def classes_unequal(self) -> bool:
        """Enough for the plain accuracy to mislead: by more than a fifth of their mean size."""
        counts = self.strict.trials["label"].value_counts()
        return bool(counts.max() - counts.min() > 0.2 * counts.mean())

    @property
    def why_no_folds(self) -> str | None:
        return StrictFolds().obstacle(self.strict.design)

    @property
    def bdr_errors(self) -> dict[Protocol, dict[str, list[int]]]:
        """Under each protocol in which BDR removed trials."""
        runs = {protocol: networks.get("lstm_bdr") for protocol, networks in self.trainings.items()}
        return {protocol: run.errors for protocol, run in runs.items() if run and run.errors}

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
        folds = len(differences) / self.repeats
        return corrected_paired_difference(differences, 1 / (folds - 1))
