"""What every model is: a scikit-learn classifier of trials, set by sections of params.yaml."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Self, get_type_hints

import numpy as np

from veracity.errors import VeracityError
from veracity.params import Params, Protocol, Section, defaults
from veracity.sequences import Sequences
from veracity.study.design import Design

if TYPE_CHECKING:
    from veracity.nn.history import History
    from veracity.study.study import Study

Weights = dict[str, np.ndarray]


@dataclass(frozen=True)
class Task:
    """One fit. It holds no label but the training rows', some of which may have been flipped on purpose."""

    rows: np.ndarray  # the training rows of the inputs; in a permutation test, some may come more than once
    design: Design  # of those rows alone
    seed: tuple[int, ...]
    watched: np.ndarray | None = None  # rows that a network predicts after each epoch, for the learning curves
    kept: bool = True  # whether the fit may be applied to other inputs than those it was trained among

    def rng(self, purpose: str) -> np.random.Generator:
        """The same stream for every model that asks, so that models compare pair by pair."""
        return np.random.default_rng([*self.seed, *purpose.encode()])


@dataclass(frozen=True)
class Fit:
    weights: Weights
    history: "History | None" = None


class Model(ABC):
    """A subclass annotates the sections of params.yaml that it reads, and writes `encode`, `train` and `apply`.

    `X` is a `Study`, which is prepared as under `strict` unless it is already, or a (trials, frames) array of
    traces that are ready. A section's values are set as a nested estimator's are:

    >>> from sklearn.model_selection import cross_val_score
    >>> from veracity.models import Linear
    >>> study = vr.clean(vr.simulate())
    >>> model = Linear(linear={"bins": 8}).set_params(linear__penalty=3)
    >>> cross_val_score(model, study, study.trials.label, cv=vr.StrictFolds(5)).shape
    (5,)

    This follows scikit-learn's interface without its base class, whose import would double a command's time.
    """

    title: str
    summary: str  # ends the sentence "`name` is ..." in the report
    reads_scaled: ClassVar[bool] = True  # false if it reads the cleaned eyes, so that `normalize` has no effect on it
    can_be_saved: ClassVar[bool] = True  # whether its weights are plain arrays

    def __init__(self, *, seed: int = 0, device: str = "cpu", **sections: Section | Mapping[str, Any]) -> None:
        self.seed = seed
        self.device = device
        if unknown := sections.keys() - self.sections().keys():
            raise TypeError(f"{type(self).__name__} has no section {unknown.pop()}, only {', '.join(self.sections())}")
        for name, kind in self.sections().items():
            given = sections.get(name, {})
            section = given if isinstance(given, kind) else defaults().changed({name: given}).typed(name, kind)
            setattr(self, name, section)

    @classmethod
    def of(cls, params: Params) -> Self:
        """Set by its sections of `params`."""
        sections = {name: params.typed(name, kind) for name, kind in cls.sections().items()}
        return cls(seed=params.typed("seed", int), device=params.typed("run.device", str), **sections)

    @classmethod
    @cache
    def sections(cls) -> dict[str, type[Section]]:
        hints = get_type_hints(cls).items()
        return {name: kind for name, kind in hints if isinstance(kind, type) and issubclass(kind, Section)}

    def examples(self, study: "Study", protocol: Protocol) -> "Study":
        """The rows that the model is trained and tested on: the prepared trials, unless its paper did otherwise."""
        return study

    @abstractmethod
    def encode(self, examples: "Study") -> Sequences:
        """An input for each row. This runs once for all the folds, so it may use no label and learn nothing."""

    @abstractmethod
    def train(self, inputs: Sequences, tasks: Sequence[Task]) -> list[Fit]:
        """A fit for each task. None depends on which others it is trained with."""

    @abstractmethod
    def apply(self, weights: Weights, inputs: Sequences, rows: np.ndarray) -> np.ndarray:
        """(rows, classes) probabilities."""

    def apply_each(self, fits: Sequence[Fit], inputs: Sequences, rows: Sequence[np.ndarray]) -> list[np.ndarray]:
        return [self.apply(fit.weights, inputs, each) for fit, each in zip(fits, rows, strict=True)]

    @property
    def trains_together(self) -> bool:
        """Whether it is quicker to hand `train` many tasks at once than to spread them singly over workers."""
        return False

    def own_splits(self, protocol: Protocol) -> tuple[int | None, int] | None:
        """For a model too slow for them all: its number of folds, if not cv.folds, and how many splits to run."""
        return None

    def fit(self, X: Any, y: Any = None) -> Self:
        """`y` defaults to the study's labels. Trials that cleaning drops are not learnt from."""
        from sklearn.utils.multiclass import check_classification_targets
        from sklearn.utils.validation import check_consistent_length, column_or_1d

        from veracity.models.inputs import as_study, prepare_for_fit

        study = as_study(X)
        labels = column_or_1d(study.trials["label"] if y is None else y, warn=True)
        check_consistent_length(study, labels)
        check_classification_targets(labels)
        self.preprocessing_, prepared = prepare_for_fit(study)
        self.n_features_in_ = int(prepared.lengths[0]) if np.ptp(prepared.lengths) == 0 else None  # frames
        self.classes_, codes = np.unique(labels[prepared.trials.index], return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("training needs two classes or more, and these trials have one class")
        design = Design(self.classes_, codes, prepared.design.codes)
        task = Task(np.arange(len(prepared)), design, (self.seed, 0, 0))
        self.weights_ = self.train(self.encode(prepared), [task])[0].weights
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """(trials, classes). A trial that cleaning drops gets the same probability for every class."""
        from veracity.models.inputs import as_study, prepare_for_predict

        if not hasattr(self, "weights_"):
            from sklearn.exceptions import NotFittedError

            raise NotFittedError(f"fit this {type(self).__name__} before it predicts")
        study = as_study(X)
        prepared = prepare_for_predict(study, self.preprocessing_)
        if (frames := self.n_features_in_) and (other := prepared.lengths[prepared.lengths != frames]).size:
            raise ValueError(
                f"X has {other[0]} features, but {type(self).__name__} is expecting {frames} features as input: "
                "the frames of a trial"
            )
        probabilities = np.full((len(study), len(self.classes_)), 1 / len(self.classes_))
        if len(prepared):
            rows = np.arange(len(prepared))
            probabilities[prepared.trials.index] = self.apply(self.weights_, self.encode(prepared), rows)
        return probabilities

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def score(self, X: Any, y: Any = None) -> float:
        return float(np.mean(self.predict(X) == np.asarray(X.trials["label"] if y is None else y)))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        sections = {name: getattr(self, name) for name in self.sections()}
        nested = {f"{name}__{key}": value for name, section in sections.items() for key, value in section if deep}
        return {"seed": self.seed, "device": self.device} | sections | nested

    def set_params(self, **values: Any) -> Self:
        current = {name: each.model_dump() if name in self.sections() else each for name, each in self._settings}
        changed = Params(current).changed({key.replace("__", "."): value for key, value in values.items()})
        try:
            vars(self).update(type(self)(**changed)._settings)
        except (TypeError, VeracityError) as error:
            raise ValueError(str(error).removeprefix("params.yaml: ")) from None
        return self

    @property
    def _settings(self) -> list[tuple[str, Any]]:
        return list(self.get_params(deep=False).items())

    def __repr__(self) -> str:
        usual = type(self)().get_params()
        changed = {name: value for name, value in self._settings if value != usual[name]}
        for name in changed.keys() & self.sections().keys():
            changed[name] = {key: each for key, each in changed[name] if each != usual[f"{name}__{key}"]}
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in changed.items())})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags

        return Tags("classifier", TargetTags(required=False), classifier_tags=ClassifierTags())


def softmax(scores: np.ndarray) -> np.ndarray:
    """(rows, classes). NumPy is slow along so short an axis, so the classes are put first."""
    by_class = np.ascontiguousarray(scores.T)
    odds = np.exp(by_class - by_class.max(axis=0))
    return (odds / odds.sum(axis=0)).T
