"""New recordings in a saved model's measure and unit: converted exactly, or refused."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from veracity.describe.fact import Fact
from veracity.describe.units import (
    ARBITRARY,
    MICROMETRES,
    WIDEST_AREAS,
    WIDEST_DIAMETERS,
    exact_factor,
    in_two_units,
    units_of_lengths,
)
from veracity.errors import VeracityError
from veracity.io.eyelink import area_of_diameter, diameter_of_area
from veracity.saved.description import Description
from veracity.signals.prepare import is_cleaned
from veracity.signals.units import MEASURE, UNIT, Units, declared, multiplied, observer_sizes, observers_named
from veracity.study.study import EYES, Study

Conversion = Callable[[np.ndarray], np.ndarray]

_OF_A_CIRCLE: dict[str, Conversion] = {
    "area": lambda diameter: np.pi / 4 * np.square(diameter),
    "diameter": lambda area: np.sqrt(4 / np.pi * area),
}
_OF_AN_EYELINK: dict[str, Conversion] = {"area": area_of_diameter, "diameter": diameter_of_area}
# Times: where these models took pupils to be in another unit. Signed changes vary more among people than sizes do.
_OTHER_UNIT_IN_OLDER_MODELS = 3
_OTHER_SIGNED_UNIT = 8


def in_models_terms(description: Description, study: Study, scale_free: bool) -> Study:
    """Convert the measure and the unit that the study states, where they differ from the model's.

    For a model that is `scale_free`, only the measure matters.
    """
    measure = _measure(description.fact(MEASURE), description.fact(UNIT))
    unit = description.fact(UNIT)
    their_unit = declared(study, UNIT)
    their_measure = _measure(declared(study, MEASURE), their_unit)
    if measure and their_measure and measure != their_measure:
        study = _in_measure(description, study, measure)
    # Cleaning heeds the measure, so it must be the model's, and not one that was worked out from this folder.
    facts = {key: fact for key, fact in study.facts.items() if key != MEASURE}
    facts |= {key: fact for key, fact in description.facts.items() if key == MEASURE}
    study = replace(study, facts=facts)
    if scale_free or not unit or their_unit in (None, unit):
        return study
    if unit in MICROMETRES and their_unit in MICROMETRES:
        factor = exact_factor(their_unit, unit, measure)
        study = multiplied(study, pd.Series(factor, study.trials["observer"].unique()))
        return _converted(study, UNIT, unit, f"the sizes are converted from {their_unit} to the model's {unit}")
    if _may_be(description.facts[UNIT], their_unit):
        return study
    raise VeracityError(
        f"{study.name}: its pupil.unit is {their_unit} and the model's is {unit}, and no exact factor converts them"
    )


def require_told_units(study: Study, units: Units) -> None:
    """Cleaning tells micrometres only by the other observers' sizes, on which no prediction may depend."""
    if units == () or declared(study, UNIT) or study.fact(MEASURE) == "area":
        return
    sizes = observer_sizes(study)
    unknown = sizes[np.array(units_of_lengths(sizes.to_numpy()), str) == "um"]
    if len(unknown):
        raise VeracityError(
            f"{study.name}: {observers_named(unknown.index)}: pupils of about {unknown.median():.4g} are not in mm. "
            "If they are in micrometres, predict them apart, with `pupil: {unit: um}` in study.yaml"
        )


def check_sizes(description: Description, cleaned: Study) -> Study:
    """Refuse observers whose pupils cannot be in the model's unit, and note those who are merely far from its sizes."""
    is_stated = UNIT in cleaned.facts and cleaned.facts[UNIT].source == "stated"
    is_converted = description.preprocessing.clean.units != ()  # by cleaning, unless study.yaml states the unit
    if is_converted and not is_stated:
        return cleaned
    observers, names = pd.factorize(cleaned.trials["observer"].to_numpy())
    of_frames = observers[cleaned.owners]
    sizes = pd.Series(np.bincount(of_frames, absolute_pupil(cleaned)) / np.bincount(of_frames), names)
    ratios = sizes / description.mean_pupil
    if description.signed or description.older:
        has_negatives = np.bincount(of_frames, cleaned.channels["left"] < 0) > 0
        # Sizes are not taken for large changes.
        most = np.where(has_negatives, _OTHER_SIGNED_UNIT, _OTHER_UNIT_IN_OLDER_MODELS)
        least = 1 / (_OTHER_SIGNED_UNIT if description.signed else _OTHER_UNIT_IN_OLDER_MODELS)
        refused = (ratios > most) | (ratios < least)
        advice = ""
    else:
        is_unstated = declared(cleaned, UNIT) is None
        refused = sizes.map(lambda size: is_unstated and in_two_units(size, description.mean_pupil))
        advice = " or, if it is the same, state pupil.unit in study.yaml"
        if is_converted:
            refused = (ratios > WIDEST_AREAS) | (ratios < 1 / WIDEST_AREAS)
            advice = ", or state their own as pupil.unit in study.yaml"
    learnt = f"the model learnt from pupils of about {description.mean_pupil:.4g}"
    if refused.any():
        raise VeracityError(
            f"{cleaned.name}: {learnt}, but those of {observers_named(sizes.index[refused])} are about "
            f"{sizes[refused].median():.4g}. Convert them to the same unit{advice}"
        )
    far = (ratios > WIDEST_DIAMETERS) | (ratios < 1 / WIDEST_DIAMETERS)
    if not far.any():
        return cleaned
    note = f"{observers_named(sizes.index[far])}: pupils of about {sizes[far].median():.4g}, where {learnt}"
    return replace(cleaned, notes=(*cleaned.notes, f"{note}. Check that the unit is the same"))


def absolute_pupil(cleaned: Study) -> np.ndarray:
    """For each frame, the size of the eyes' mean."""
    return np.abs(sum(cleaned.channels[eye] for eye in EYES)) / len(EYES)


def _may_be(fact: Fact, unit: str | None) -> bool:
    """Whether the model's unit, which nothing stated, could be this one. Sizes that fit no length may be pixels."""
    if fact.source == "inferred":
        return fact.value == ARBITRARY and unit not in MICROMETRES
    return fact.source == "assumed"


def _measure(measure: str | None, unit: str | None) -> str | None:
    """A length is a diameter, unless it is said to be an area's."""
    return measure or ("diameter" if unit in MICROMETRES else None)


def _in_measure(description: Description, study: Study, measure: str) -> Study:
    other = "area" if measure == "diameter" else "diameter"
    convert = _conversions(description, study).get(measure)
    if convert is None or study.signed or is_cleaned(study):
        raise VeracityError(
            f"{study.name}: its pupil.measure is {other} and the model's is {measure}. They are converted only for "
            "sizes as they were read: in a stated unit of length, or from one EyeLink to another"
        )
    eyes = {eye: convert(np.where(study.channels[eye] > 0, study.channels[eye], np.nan)) for eye in EYES}
    study = replace(study, channels={**study.channels, **eyes})
    return _converted(study, MEASURE, measure, f"each {other} is converted to the model's {measure}")


def _conversions(description: Description, study: Study) -> dict[str, Conversion]:
    if declared(study, UNIT) in MICROMETRES:
        return _OF_A_CIRCLE
    trackers = (description.fact("tracker"), study.fact("tracker"))
    return _OF_AN_EYELINK if all("eyelink" in str(tracker).casefold() for tracker in trackers) else {}


def _converted(study: Study, key: str, value: str, note: str) -> Study:
    return replace(study, facts={**study.facts, key: Fact(value, "stated", note)}, notes=(*study.notes, note))
