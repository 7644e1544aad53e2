"""Score the remedies for wrong training labels: `python -m benchmarks.wrong_labels`. Needs cleanlab."""

import argparse
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

import veracity as vr
from benchmarks.common import PARAMS, print_table, real, simulated
from veracity.evaluation.results import CrossValidation
from veracity.evaluation.splitters import PaperFolds
from veracity.evaluation.statistics import corrected_paired_difference
from veracity.evaluation.training import Removals
from veracity.models.base import Fit, Model, Task
from veracity.models.inputs import prepared
from veracity.models.lstm import Lstm
from veracity.models.lstm_robust import LstmRobust
from veracity.nn.history import Removal
from veracity.nn.jobs import Job
from veracity.params import Protocol
from veracity.sequences import Sequences
from veracity.study.study import Study

FLIPPED = (0.0, 0.2)
SEEDS = (101, 102)  # of the simulated studies; the method was chosen on others
EFFECTS: dict[Protocol, float] = {"strict": 0.3, "paper": 0.0}  # length is no signal, then the only one
CLEANLAB_FOLDS = 5  # CleanLearning's default
HEADER = ("Flipped", "Model", "Accuracy", "`lstm_robust` leads by", "Removed", "Precision", "Recall")


def only(task: Task, kept: np.ndarray) -> Task:
    return replace(task, rows=task.rows[kept], design=task.design.take(np.flatnonzero(kept)))


class Filtered(Lstm):
    """The plain LSTM, fitted without some of the training rows."""

    def find_wrong(self, inputs: Sequences, task: Task) -> np.ndarray:
        raise NotImplementedError

    def train(self, inputs: Sequences, tasks: Sequence[Task]) -> list[Fit]:
        fits = []
        for task in tasks:
            wrong = self.find_wrong(inputs, task)
            (fit,) = super().train(inputs, [only(task, ~wrong)])
            assert fit.history
            fit.history.removals.append(Removal(1, task.rows[wrong], np.empty(0)))
            fits.append(fit)
        return fits


class Oracle(Filtered):
    def __init__(self, truth: np.ndarray) -> None:
        super().__init__()
        self.truth = truth

    def find_wrong(self, inputs: Sequences, task: Task) -> np.ndarray:
        return task.design.labels != self.truth[task.rows]


class Cleanlab(Filtered):
    """CleanLearning's steps: stratified out-of-fold probabilities, `find_label_issues`, and a refit."""

    def find_wrong(self, inputs: Sequences, task: Task) -> np.ndarray:
        from cleanlab.filter import find_label_issues

        seed = int(task.rng("inner folds").integers(2**32))
        (folds,) = PaperFolds(CLEANLAB_FOLDS, seed=seed).assign_folds(task.design)
        probabilities = np.empty((len(folds), len(task.design.classes)))
        for fold in np.unique(folds):
            (fit,) = Lstm.train(self, inputs, [only(task, folds != fold)])
            probabilities[folds == fold] = self.apply(fit.weights, inputs, task.rows[folds == fold])
        return find_label_issues(task.design.labels, probabilities.clip(0, 1), n_jobs=1)


class Unjudged(LstmRobust):
    """The same training with nothing removed, which shows what the removal adds."""

    def doubt(self, jobs: Sequence[Job]) -> list[Removal]:
        return [Removal(1, job.rows[:0], np.empty(0)) for job in jobs]


def rivals(study: Study, flipped: float, ablation: bool) -> dict[str, Model | str]:
    models: dict[str, Model | str] = {f"`{name}`": name for name in ("lstm", "lstm_bdr", "lstm_robust")}
    if ablation:
        models["`lstm_robust`, removing nothing"] = Unjudged()
    models["cleanlab"] = Cleanlab()
    if flipped:  # otherwise the oracle is `lstm`
        models["oracle"] = Oracle(study.design.labels)
    return models


def removal_cells(results: list[CrossValidation]) -> list[str]:
    """Trials removed a fit, and the precision and recall of all the fits' removals together."""
    removals = Removals.of([fold for result in results for fold in result.folds])
    shares = [
        f"{share:.2f}" if removals.precision is not None else "" for share in (removals.precision, removals.recall)
    ]
    return [f"{removals.trials_removed_per_fit:.0f}", *shares]


def compare(studies: list[Study], protocol: Protocol, repeats: int, workers: int, ablation: bool) -> None:
    rows, studies = [], [prepared(study, protocol, PARAMS) for study in studies]
    for flipped in FLIPPED:
        params = {"cv.repeats": repeats, "cv.flip_labels": flipped, "run.workers": workers}
        results: dict[str, list[CrossValidation]] = {}
        for study in studies:
            for name, model in rivals(study, flipped, ablation).items():
                results.setdefault(name, []).append(vr.cross_validate(study, model, protocol, params))
        accuracies = {
            name: np.concatenate([result.fold_accuracies for result in each]) for name, each in results.items()
        }
        for name, each in accuracies.items():
            lead = corrected_paired_difference(accuracies["`lstm_robust`"] - each, 1 / (PARAMS["cv"]["folds"] - 1))
            shown = "" if name == "`lstm_robust`" else f"{lead.value:+.3f} ± {lead.error:.3f}"
            rows.append([f"{flipped:.0%}", name, f"{each.mean():.3f}", shown, *removal_cells(results[name])])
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
            studies = [simulated(seed=seed, effect=effect) for seed in SEEDS]
            compare(studies, protocol, 1, options.workers, ablation=True)
    if anger is not None:
        print("Anger, paper\n")
        compare([anger], "paper", options.repeats, options.workers, ablation=False)


if __name__ == "__main__":
    main()
