"""Each protocol's folds, as scikit-learn splitters that are driven by a table of trials."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from veracity.errors import VeracityError
from veracity.params import Params, Protocol
from veracity.study.design import Design, Level


class TooFewGroups(VeracityError):
    pass


@dataclass(frozen=True)
class StrictFolds:
    """Whole sources or stimuli are held out where labels belong to them, and whole observers otherwise.

    Classes are balanced across the folds, of which there are fewer than `n_splits` if a class has too few groups.
    Give a study or its `trials` as `X` or, when `X` is an array of your own features, as `groups`.

    Parameters
    ----------
    n_splits
        The folds in a repeat; by default `cv.folds`.
    n_repeats
        How often the groups are shared out anew.
    seed
        Of that sharing.

    >>> study = vr.simulate()
    >>> train, test = next(vr.StrictFolds(5).split(study))
    >>> set(study[train].trials.stimulus) & set(study[test].trials.stimulus)
    set()
    """

    n_splits: int = field(default_factory=lambda: Params.of()["cv"]["folds"])
    n_repeats: int = 1
    seed: int = 0

    def held_out(self, design: Design) -> Level:
        return design.held_out

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The positions of each split's training and test trials."""
        for folds in self.assign_folds(_design(X, y, groups)):
            for fold in range(folds.max() + 1):
                yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        if X is None and groups is None:
            return self.n_splits * self.n_repeats
        return sum(int(folds.max()) + 1 for folds in self.assign_folds(_design(X, y, groups)))

    def obstacle(self, design: Design) -> str | None:
        """Why there can be no folds."""
        level = self.held_out(design)
        groups_per_class = np.count_nonzero(design.class_counts(level), axis=0)
        if groups_per_class.min() >= 2:
            return None
        advice = " If the stimuli are only the conditions, leave stimulus out of study.yaml."
        return (
            f"class {str(design.classes[groups_per_class.argmin()])!r} has only one {level}, so none can be "
            f"held out and still leave the class to learn from.{advice if level == 'stimulus' else ''}"
        )

    def assign_folds(self, design: Design) -> Iterator[np.ndarray]:
        """For each repeat, every trial's fold."""
        if self.n_splits < 2:
            raise ValueError(f"n_splits is {self.n_splits}, but it should be at least 2")
        if reason := self.obstacle(design):
            raise TooFewGroups(reason)
        level = self.held_out(design)
        groups = design.groups(level)
        counts = design.class_counts(level)
        groups_per_class = np.count_nonzero(counts, axis=0)
        folds = min(self.n_splits, groups_per_class.min())
        # Groups are sorted by their make-up, the rarest class first, and go to the folds in turn. So each fold gets
        # a like share of every class.
        shares = counts / counts.sum(axis=1, keepdims=True)
        rarest_last = np.argsort(-groups_per_class, kind="stable")  # lexsort's last key counts most
        make_up = shares[:, rarest_last].T
        for repeat in range(self.n_repeats):
            ties = np.random.default_rng([self.seed, repeat, *b"folds"]).permutation(len(counts))
            order = np.lexsort([ties, *make_up])
            fold_of_group = np.empty(len(counts), int)
            fold_of_group[order] = np.arange(len(counts)) % folds
            yield fold_of_group[groups]


class PaperFolds(StrictFolds):
    """Stratified random rows, as in the papers. They let a model recognise a stimulus that it trained on.

    Parameters
    ----------
    n_splits, n_repeats, seed
        As for `StrictFolds`.

    >>> vr.PaperFolds(10, n_repeats=2).get_n_splits(vr.simulate())
    20
    """

    def held_out(self, design: Design) -> Level:
        return "trial"


SPLITTERS: dict[Protocol, type[StrictFolds]] = {"strict": StrictFolds, "paper": PaperFolds}


def _design(X: Any, y: Any, groups: Any) -> Design:
    source = X if groups is None else groups
    trials = getattr(source, "trials", source)
    if "observer" not in getattr(trials, "columns", ()):
        raise ValueError("these folds need to know who saw what: give a study, or its `trials`, as X or as `groups`")
    return Design.of(trials if y is None else trials.assign(label=np.asarray(y)))
