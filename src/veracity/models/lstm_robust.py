"""Rong's LSTM, trained to withstand wrong labels: a successor to BDR. See docs/wrong-labels.md."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from veracity.models.lstm import Lstm
from veracity.nn.history import Removal
from veracity.nn.jobs import Job, Recipe
from veracity.nn.loop import Trained, in_stacks
from veracity.nn.rounds import RobustParams, train_in_rounds
from veracity.nn.stack import Stack
from veracity.nn.trust import judge

T = TypeVar("T")


class LstmRobust(Lstm):
    """One network judges the training labels, and a second learns from those that the first believes.

    >>> study = vr.simulate()
    >>> LstmRobust(lstm={"epochs": 5}, robust={"doubt": 0.2}).fit(study).predict(study[:3]).shape
    (3,)
    """

    title = "Robust LSTM"
    summary = "Rong's LSTM, trained in short rounds on jittered windows, without the trials whose labels it doubts"
    robust: RobustParams

    @property
    def recipe(self) -> Recipe:
        return replace(super().recipe, learning_rate=self.robust.learning_rate)

    def train_jobs(self, jobs: Sequence[Job]) -> list[Trained]:
        removals = self.doubt(jobs)
        # The judge has met the wrong labels, so the network that is kept starts afresh.
        believed = [job.without(removal.rows) for job, removal in zip(jobs, removals, strict=True)]
        return [
            (weights, replace(history, removals=[removal]))
            for (weights, history), removal in zip(self._in_stacks(train_in_rounds, believed), removals, strict=True)
        ]

    def doubt(self, jobs: Sequence[Job]) -> list[Removal]:
        """For each job, the rows to train without."""
        return self._in_stacks(judge, [replace(job, watched=None) for job in jobs])

    def _in_stacks(self, work: Callable[[Stack, RobustParams, int], list[T]], jobs: Sequence[Job]) -> list[T]:
        return in_stacks(lambda stack: work(stack, self.robust, self.lstm.epochs), jobs, self.recipe, self.device)
