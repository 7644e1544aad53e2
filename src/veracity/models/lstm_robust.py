"""Rong's LSTM, trained to withstand wrong labels: a successor to BDR. See docs/wrong-labels.md."""

from math import ceil

import numpy as np

from veracity.models.base import Fit, Task
from veracity.models.lstm import Lstm
from veracity.networks.weights import Weights
from veracity.training.loop import History, Removal
from veracity.training.rounds import RobustParams, Rounds, average, count_averaged
from veracity.training.trust import find_wrong, judge


class LstmRobust(Lstm):
    title = "Robust LSTM"
    summary = "Rong's LSTM, trained in short rounds on jittered windows, without the trials whose labels it doubts"
    robust: RobustParams

    def fit(self, task: Task) -> Fit:
        verdicts = judge(self._rounds(task, task.train, "judging"), ceil(self.robust.judging * self.lstm.epochs))
        wrong, errors = find_wrong(verdicts, task.examples.design.labels[task.train])
        # The judge has met the wrong labels, so the network that is kept starts afresh.
        weights, curves = self.train_on(task, task.train[~wrong])
        return Fit(weights, History(curves, [Removal(1, task.train[wrong], errors)]))

    def train_on(self, task: Task, rows: np.ndarray) -> tuple[Weights, np.ndarray]:
        """Believing every label of `rows`. Returns the last rounds' mean weights, and the learning curves."""
        rounds = self._rounds(task, rows, "batches")
        always, watched = np.ones(len(rounds.rows)), task.test if task.curves else None
        results = [rounds.run(length, always, watched) for length in rounds.lengths(self.lstm.epochs)]
        last = results[-count_averaged(len(results), self.robust.averaged) :]
        return average([weights for weights, _ in last]), np.concatenate([curves for _, curves in results])

    def _rounds(self, task: Task, rows: np.ndarray, purpose: str) -> Rounds:
        inputs, labels, weights = task.examples.inputs, task.examples.design.labels, self.new_weights(task)
        return Rounds(self.robust, self.recipe, weights, inputs, labels, rows, task.device, task.rng(purpose))
