"""Which labels to believe, by the verdicts of a network that is kept from learning them by heart."""

import numpy as np

from veracity.training.bdr import spare_each_class
from veracity.training.engine import open_engine
from veracity.training.rounds import Rounds


def judge(rounds: Rounds, epochs: int) -> np.ndarray:
    """(rows, classes) probabilities, smoothed over the rounds. A doubted row is shown less, and can recover."""
    params, labels = rounds.params, rounds.labels[rounds.rows]
    chances, verdicts = np.ones(len(labels)), np.empty(0)
    for length in rounds.lengths(epochs):
        weights, _ = rounds.run(length, chances)
        latest = np.exp(open_engine(weights, rounds.inputs, rounds.device).predict(rounds.rows), dtype=float)
        verdicts = params.memory * verdicts + (1 - params.memory) * latest if verdicts.size else latest
        chances = trust(verdicts, labels, params.doubt)
    return verdicts


def trust(verdicts: np.ndarray, labels: np.ndarray, doubt: float) -> np.ndarray:
    """The posterior that each label is right, if a share `doubt` was replaced by another class at random."""
    agreed = verdicts[np.arange(len(labels)), labels]
    right, wrong = agreed * (1 - doubt), (1 - agreed) * doubt / (verdicts.shape[1] - 1)
    return right / (right + wrong)


def find_wrong(verdicts: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which rows another class explains better, and every row's cross-entropy."""
    errors = -np.log(verdicts[np.arange(len(labels)), labels].clip(np.finfo(float).tiny))
    return spare_each_class(verdicts.argmax(axis=1) != labels, errors, labels), errors
