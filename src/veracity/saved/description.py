"""What a saved model says of itself: all that is needed to use its weights, and how far to trust them."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveFloat

from veracity.describe.fact import Fact
from veracity.errors import VeracityError
from veracity.models import MODELS
from veracity.models.base import Model, Weights
from veracity.models.registry import build_model
from veracity.params import Section, defaults, parse
from veracity.saved.matched_filter import RETIRED, MatchedFilter, MatchedFilterParams
from veracity.saved.older_units import SizeGroup
from veracity.signals.prepare import Preprocessing
from veracity.text import seven_digits

# Any change to what a stored description or its weights mean needs a new number, and a tested migration.
FORMAT = 4

Rounded = Annotated[float, AfterValidator(seven_digits)]


class HeldOut(Section):
    """The same procedure's score under the strict protocol."""

    accuracy: Rounded
    interval: tuple[Rounded, Rounded]
    chance: Rounded
    balanced_accuracy: Rounded | None = None  # format 1 has neither
    balanced_interval: tuple[Rounded, Rounded] | None = None
    held_out: str
    groups: int
    confound: str | None


class Scores(Section):
    """For each way in which the model may be used."""

    # Whether a trial is judged against its observer's others. Format 1 assumed, unasked, that it may be.
    comparing: Literal["never", "optional", "required", "assumed"]
    score: HeldOut  # of trials judged alone, where the model can do that
    mixed: HeldOut | None = None  # against all of the observer's trials, as in the report
    calibrated: dict[int, HeldOut] = Field(default_factory=dict)  # of the other trials, against this many


class Older(Section):
    """What a model that was first saved in an earlier format needs, to predict as it did."""

    format: Literal[1, 2]
    size_groups: list[SizeGroup]


class Description(Scores):
    format: int
    model: str
    params: dict[str, Any]  # the model's sections of params.yaml
    pruned: str
    classes: list[str] = Field(min_length=2)
    rate: PositiveFloat
    preprocessing: Preprocessing  # with all that it took from the study written down
    study: str
    simulated: bool
    signed: bool
    between_observers: bool  # whether the labels belonged to them
    mean_pupil: Annotated[Rounded, NonNegativeFloat]  # its absolute size
    trials_per_observer: float
    facts: dict[str, Fact]  # the study's, by their keys in study.yaml
    older: Older | None = None

    def fact(self, key: str) -> Any:
        """The value of one of `facts`, or None if it is not known."""
        return self.facts[key].value if key in self.facts else None

    def build_model(self) -> Model:
        if self.model == RETIRED:
            return MatchedFilter(matched_filter=parse(MatchedFilterParams, self.params.get(RETIRED), "the saved model"))
        # Any other name would be taken for an import path, and a file must not choose what code runs.
        if self.model not in MODELS:
            raise VeracityError(f"the saved model is a {self.model!r}, which this pupil-veracity does not have")
        return build_model(self.model, defaults().changed(self.params))


def scaling(model: Model, preprocessing: Preprocessing) -> str:
    """The `normalize.method` of the traces that the model reads."""
    return preprocessing.normalize.method if model.reads_scaled else "none"


def relative_weights(weights: Weights) -> list[str]:
    """The names of those that serve only to judge a trial against its observer's others."""
    return [name for name in weights if name.startswith("relative.")]
