"""Score the remedies for wrong training labels: `python -m benchmarks.wrong_labels`. Needs cleanlab."""

import argparse
from dataclasses import replace

import numpy as np

from benchmarks.common import PARAMS, prepared, print_table, procedure, real, simulated
from veracity.evaluation.crossval import Outcome
from veracity.evaluation.histories import removed_rows
from veracity.evaluation.scores import fold_accuracies
from veracity.evaluation.splits import deal_folds
from veracity.evaluation.statistics import corrected_paired_difference
from veracity.models.base import Fit, Model, Task
from veracity.models.lstm import Lstm
from veracity.models.lstm_robust import LstmRobust
from veracity.models.registry import build_model
from veracity.signals.dataset import Dataset, ProtocolName
from veracity.training.loop import History, Removal

FLIPPED = (0.0, 0.2)
SEEDS = (101, 102)  # of the simulated studies; the method was chosen on others
EFFECTS: dict[ProtocolName, float] = {"strict": 0.3, "paper": 0.0}  # length is no signal, then the only one
CLEANLAB_FOLDS = 5  # CleanLearning's default
HEADER = ("Flipped", "Model", "Accuracy", "`lstm_robust` leads by", "Removed", "Precision", "Recall")


class Filtered(Lstm):
    """The plain LSTM, fitted without some of the training rows."""

    def fit_without(self, task: Task, wrong: np.ndarray) -> Fit:
        fit = Lstm.fit(self, replace(task, train=task.train[~wrong]))
        assert fit.history
        return Fit(fit.weights, History(fit.history.curves, [Removal(1, task.train[wrong], np.empty(0))]))


class Oracle(Filtered):
    truth: list[int]

    def fit(self, task: Task) -> Fit:
        return self.fit_without(task, (task.examples.design.labels != self.truth)[task.train])


class Cleanlab(Filtered):
    """CleanLearning's steps: stratified out-of-fold probabilities, `find_label_issues`, and a refit."""

    def fit(self, task: Task) -> Fit:
        from cleanlab.filter import find_label_issues

        design = task.examples.design.take(task.train)
        folds = deal_folds(design, "trial", CLEANLAB_FOLDS, task.rng("inner folds"))
        probabilities = np.empty((len(design), len(design.classes)))
        for fold in np.unique(folds):
            held = folds == fold
            weights = Lstm.fit(self, replace(task, train=task.train[~held])).weights
            probabilities[held] = self.predict(weights, task.examples.inputs, task.train[held], task.device)
        return self.fit_without(task, find_label_issues(design.labels, probabilities.clip(0, 1), n_jobs=1))


class Unjudged(LstmRobust):
    """The same training with nothing removed, which shows what the removal adds."""

    def fit(self, task: Task) -> Fit:
        weights, curves = self.train_on(task, task.train)
        return Fit(weights, History(curves))


def rivals(dataset: Dataset, flipped: float, ablation: bool) -> dict[str, Model]:
    models = {f"`{name}`": build_model(name, PARAMS) for name in ("lstm", "lstm_bdr", "lstm_robust")}
    if ablation:
        models["`lstm_robust`, removing nothing"] = Unjudged(lstm=PARAMS["lstm"], robust=PARAMS["robust"])
    models["cleanlab"] = Cleanlab(lstm=PARAMS["lstm"])
    if flipped:  # otherwise the oracle is `lstm`
        models["oracle"] = Oracle(lstm=PARAMS["lstm"], truth=dataset.design.labels.tolist())
    return models


def removal_cells(outcomes: list[Outcome]) -> list[str]:
    """Trials removed a fit, and the precision and recall of all the fits' removals together."""
    pairs = [(removed_rows(fit.history), fit.flipped) for outcome in outcomes for fit in outcome.fits if fit.history]
    caught = sum(np.isin(rows, flips).sum() for rows, flips in pairs)
    removed, flipped = (sum(map(len, each)) for each in zip(*pairs, strict=True))
    shares = [f"{caught / total:.2f}" if removed and flipped else "" for total in (removed, flipped)]
    return [f"{removed / len(pairs):.0f}", *shares]


def compare(datasets: list[Dataset], protocol: ProtocolName, repeats: int, workers: int, ablation: bool) -> None:
    rows = []
    for flipped in FLIPPED:
        run = procedure(workers, repeats=repeats, flip_labels=flipped)
        outcomes: dict[str, list[Outcome]] = {}
        for dataset in datasets:
            for name, model in rivals(dataset, flipped, ablation).items():
                outcome = run.cross_validate(model, model.examples(dataset, protocol), protocol)
                outcomes.setdefault(name, []).append(outcome)
        accuracies = {name: np.concatenate([*map(fold_accuracies, each)]) for name, each in outcomes.items()}
        for name, each in accuracies.items():
            lead = corrected_paired_difference(accuracies["`lstm_robust`"] - each, 1 / (run.cv.folds - 1))
            shown = "" if name == "`lstm_robust`" else f"{lead.value:+.3f} ± {lead.error:.3f}"
            rows.append([f"{flipped:.0%}", name, f"{each.mean():.3f}", shown, *removal_cells(outcomes[name])])
    print_table(HEADER, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="of the anger study's cross-validation")
    parser.add_argument("--workers", type=int, default=0, help="processes; 0 is one a core")
    parser.add_argument("--only", choices=("simulated", "anger"))
    options = parser.parse_args()
    anger = None if options.only == "simulated" else real("anger")
    if options.only != "anger":
        for protocol, effect in EFFECTS.items():
            print(f"Simulated, {protocol}, demo.effect {effect}\n")
            datasets = [prepared(simulated(seed=seed, effect=effect), protocol) for seed in SEEDS]
            compare(datasets, protocol, 1, options.workers, ablation=True)
    if anger is not None:
        print("Anger, paper\n")
        compare([prepared(anger, "paper")], "paper", options.repeats, options.workers, ablation=False)


if __name__ == "__main__":
    main()
