"""The baseline that sees how long a trial is, and nothing of the pupil."""

from sklearn.tree import DecisionTreeClassifier

from veracity.models.classifier import Classifier
from veracity.sequences import Sequences
from veracity.study.study import Study


class LengthOnly(Classifier):
    """A fully grown decision tree on one number: it answers as the nearest length that it has seen."""

    def __init__(self) -> None:
        super().__init__(DecisionTreeClassifier(), "Length alone")

    def encode(self, examples: Study) -> Sequences:
        return Sequences.of_vectors(examples.lengths[:, None])
