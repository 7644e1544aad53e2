"""What every model is: typed sections of params.yaml, a choice of inputs, and a way to fit them."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from veracity.networks.weights import Weights
from veracity.sections import Section
from veracity.signals.dataset import Dataset, Examples, ProtocolName
from veracity.signals.sequences import Sequences
from veracity.training.loop import History


@dataclass(frozen=True)
class Task:
    """One fit. Some of the training rows' labels in `examples` may have been flipped."""

    examples: Examples
    train: np.ndarray
    test: np.ndarray
    seed: tuple[int, ...]
    device: str
    curves: bool = False  # score the test rows after each epoch, for the learning curves

    def rng(self, purpose: str) -> np.random.Generator:
        """The same stream for every model that asks, so that models compare pair by pair."""
        return np.random.default_rng([*self.seed, *purpose.encode()])


@dataclass(frozen=True)
class Fit:
    weights: Weights
    history: History | None = None


class Model(Section):
    """Its fields are the sections of params.yaml that it reads."""

    title: ClassVar[str]
    summary: ClassVar[str]  # ends the sentence "`name` is ..." in the report; may hold {window}
    reads_scaled: ClassVar[bool] = True  # false if it scales the cleaned traces itself, whatever `normalize` says
    worth_workers: ClassVar[bool] = True  # false if a hundred fits take less time than starting a process

    @abstractmethod
    def examples(self, dataset: Dataset, protocol: ProtocolName) -> Examples:
        """The model's rows and inputs. No label may be used here."""

    @abstractmethod
    def fit(self, task: Task) -> Fit: ...

    @abstractmethod
    def predict(self, weights: Weights, inputs: Sequences, rows: np.ndarray, device: str) -> np.ndarray:
        """(rows, classes) probabilities."""

    def scales_per_observer(self, weights: Weights) -> bool:
        """Whether, apart from `normalize`, it judges a trial against the same observer's others."""
        return False

    def own_splits(self, protocol: ProtocolName) -> tuple[int | None, int] | None:
        """For a model too slow for them all: its number of folds, if not cv.folds, and how many splits to run."""
        return None


def softmax(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
