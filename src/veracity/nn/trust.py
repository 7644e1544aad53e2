"""Which labels to believe, by the verdicts of a network that is kept from learning them by heart."""

from math import ceil

import numpy as np

from veracity.nn.history import Removal
from veracity.nn.loop import spare_each_class
from veracity.nn.rounds import RobustParams, Rounds
from veracity.nn.stack import Stack


def judge(stack: Stack, params: RobustParams, epochs: int) -> list[Removal]:
    """For each fit, the rows whose labels look wrong. A doubted row is shown less, and can recover."""
    rounds = Rounds(stack, params, ceil(params.judging * epochs), "judging")
    chances, verdicts = np.ones(stack.labels.shape), np.empty(0)
    for length in rounds.lengths:
        stack.engine.start(rounds.run(length, chances), rounds.rngs)
        latest = np.exp(stack.engine.predict(), dtype=float)
        verdicts = params.memory * verdicts + (1 - params.memory) * latest if verdicts.size else latest
        chances = trust(verdicts, stack.labels, params.doubt)
    wrong, errors = find_wrong(verdicts, stack.labels, stack.real)
    return [
        Removal(1, job.rows[np.flatnonzero(wrong[fit])], errors[fit, : len(job.rows)])
        for fit, job in enumerate(stack.jobs)
    ]


def trust(verdicts: np.ndarray, labels: np.ndarray, doubt: float) -> np.ndarray:
    """The posterior that each label is right, if a share `doubt` was replaced by another class at random."""
    agreed = _of_label(verdicts, labels)
    right, wrong = agreed * (1 - doubt), (1 - agreed) * doubt / (verdicts.shape[2] - 1)
    return right / (right + wrong)


def find_wrong(verdicts: np.ndarray, labels: np.ndarray, real: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which rows another class explains better, and every row's cross-entropy."""
    errors = -np.log(_of_label(verdicts, labels).clip(np.finfo(float).tiny))
    return spare_each_class(real & (verdicts.argmax(axis=2) != labels), errors, labels, real), errors


def _of_label(verdicts: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(fits, rows, classes) probabilities -> (fits, rows)."""
    return np.take_along_axis(verdicts, labels[:, :, None], axis=2)[:, :, 0]
