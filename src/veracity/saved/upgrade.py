"""The descriptions of older saved models in today's keys, set to predict as they did."""

from collections.abc import Mapping
from typing import Any

from veracity.models.base import Weights
from veracity.saved.description import FORMAT, relative_weights
from veracity.saved.matched_filter import RETIRED


def from_format_3(stored: Mapping[str, Any]) -> dict[str, Any]:
    """It leaves a lid's slopes unless they are outliers in speed."""
    preprocessing = dict(stored["preprocessing"])
    preprocessing["clean"] = preprocessing["clean"] | {"lids": False}
    return {**stored, "format": FORMAT, "preprocessing": preprocessing}


def from_format_2(stored: Mapping[str, Any], first_format: int = 2) -> dict[str, Any]:
    """It has no facts and no rules, and treats other units in its own way."""
    preprocessing = dict(stored["preprocessing"])
    older = {"format": first_format, "size_groups": preprocessing["clean"]["units"]}
    preprocessing["clean"] = preprocessing["clean"] | {"units": []}
    preprocessing["exclude"] = {"trials": {}, "observers": {}}
    return from_format_3({**stored, "preprocessing": preprocessing, "facts": {}, "older": older})


def from_format_1(stored: Mapping[str, Any], weights: Weights) -> dict[str, Any]:
    """By way of format 2."""
    preprocessing = _preprocessing_of_format_1(stored["preprocessing"], stored["rate"])
    params = dict(stored["params"])
    compares = preprocessing["normalize"]["method"] == "observer"
    if stored["model"].startswith("lstm"):
        params["reshape"] = stored["preprocessing"]["reshape"]
    if stored["model"] == RETIRED:
        # It took its unit from the folder that it predicted, and so from whoever else was in it.
        size = stored["mean_pupil"]
        compares = bool(relative_weights(weights))
        params[RETIRED] = params[RETIRED] | {"mean_pupil": size}
        preprocessing["clean"]["units"] = [(size, size, size)]
    added = {"comparing": "assumed" if compares else "never", "signed": False, "between_observers": False}
    return from_format_2({**stored, **added, "preprocessing": preprocessing, "params": params}, first_format=1)


def _preprocessing_of_format_1(stored: Mapping[str, Any], rate: float) -> dict[str, Any]:
    """With the steps that it never had turned off."""
    old = stored["clean"]
    frame_ms = 1000 / rate
    cleaning = {
        "baseline_ms": 200,
        "max_ratio": None,
        "max_speed": 0,
        "island_ms": 0,
        # Its gaps were measured without their neighbours, and its padding was rounded to the nearest frame.
        "min_gap_ms": old["min_gap_ms"] + frame_ms,
        "padding_ms": round(old["padding_ms"] * rate / 1000) * frame_ms,
        "trend_passes": 0,
        "max_gap_ms": None,
        "low_pass_order": 1,
        "units": [],
    }
    added = {"strict": {"before": 0}, "clean": cleaning, "normalize": {"scale": 1}}
    return {section: stored[section] | keys for section, keys in added.items()}
