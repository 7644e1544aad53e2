"""Bring observers to one unit, by an exact factor or not at all. A group whose pupils are larger is never rescaled."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from typing import Literal

import numpy as np
import pandas as pd

from veracity.describe.fact import Fact
from veracity.describe.units import (
    ARBITRARY,
    MICROMETRES,
    WIDEST_DIAMETERS,
    exact_factor,
    groups_by_unit,
    in_two_units,
    infer_unit,
    units_of_lengths,
)
from veracity.errors import VeracityError
from veracity.signals.blocks import Block, medians
from veracity.study.study import EYES, Study
from veracity.text import listed

Units = Literal["auto", "mm", "m", "um"] | tuple[()]  # the values of `clean.units`
UNIT, MEASURE = "pupil.unit", "pupil.measure"


def observer_sizes(study: Study) -> pd.Series:
    """Each observer's usual pupil size: the median of their traces' medians. A signed study has none."""
    sizes = np.full((len(EYES), len(study)), np.nan)
    for side, eye in enumerate(() if study.signed else EYES):
        if not study.trials[f"has_{eye}"].any():
            continue
        for block in Block.all_of(study.offsets):
            traces = block.take(study.channels[eye])
            sizes[side, block.rows] = medians(traces, ~(traces > 0))[:, 0]
    observers = np.tile(study.trials["observer"].to_numpy(), len(EYES))
    return pd.Series(sizes.ravel()).groupby(observers).median().dropna()


def declared(study: Study, key: str) -> str | None:
    """A fact's value if study.yaml or the files state it, and None if it was only worked out."""
    fact = study.facts.get(key)
    return fact.value if fact and fact.source in ("stated", "file") else None


def in_one_unit(study: Study, sizes: pd.Series, wanted: Units) -> tuple[Study, pd.Series]:
    """Convert the observers who are in another unit, and name them in the notes.

    Parameters
    ----------
    study : as it was read, or cleaned.
    sizes : `observer_sizes`, of the observers who count.
    wanted : a unit, `auto` for that of most observers, or `()` to leave all as they are.

    Returns
    -------
    The study, and the factor by which each of those observers was multiplied.
    """
    factors = pd.Series(1.0, sizes.index)
    if wanted == () or not len(sizes):
        return study, factors
    stated = declared(study, UNIT)
    own = study.facts[UNIT] if stated else infer_unit(sizes.to_numpy(), measure=study.fact(MEASURE))
    unit = str(own.value if wanted == "auto" else wanted)
    if unit in MICROMETRES:
        factors = _factors(study, sizes, unit)
    elif not stated:
        _refuse_several_units(study, sizes)

    fact = own if unit == own.value else Fact(unit, "stated", "cleaning converted the sizes to it")
    notes = _notes(sizes, factors, unit, stated is not None)
    study = replace(study, facts={**study.facts, UNIT: fact}, notes=tuple(dict.fromkeys([*study.notes, *notes])))
    return multiplied(study, factors), factors


def multiplied(study: Study, factors: pd.Series) -> Study:
    """With the pupils of each observer in `factors` multiplied by theirs, which the column `unit_factor` records."""
    of_trials = factors.reindex(study.trials["observer"], fill_value=1).to_numpy()
    if (of_trials == 1).all():
        return study
    of_frames = np.repeat(of_trials, study.lengths)
    eyes = {eye: study.channels[eye] * of_frames for eye in EYES}
    columns = {"unit_factor": study.trials.get("unit_factor", 1) * of_trials}
    if "repaired" in study.channels:
        columns |= {name: study.trials[name] * of_trials for name in ("baseline", "noise")}
    return replace(study, trials=study.trials.assign(**columns), channels={**study.channels, **eyes})


def observers_named(names: Iterable[str]) -> str:
    """Such as "observers ann, bob"."""
    names = sorted(set(names))
    return f"observer{'s' * (len(names) > 1)} {listed(names)}"


def _factors(study: Study, sizes: pd.Series, target: str) -> pd.Series:
    stated = declared(study, UNIT)
    measure = study.fact(MEASURE)
    units = pd.Series(stated or ARBITRARY, sizes.index)
    is_obeyed = stated is not None and study.facts[UNIT].source == "stated"
    if measure != "area" and stated in (None, *MICROMETRES) and not is_obeyed:
        # One file in metres among others in millimetres shows itself, whatever the others' headers say.
        by_size = pd.Series(units_of_lengths(sizes.to_numpy()), sizes.index)
        units = by_size.where(by_size != ARBITRARY, units)
    unknown = ~units.isin(MICROMETRES)
    if stated and unknown.any():
        raise VeracityError(f"{study.name}: its pupil.unit is {stated}, which no exact factor converts to {target}")
    if unknown.any():
        raise _question(study, sizes[unknown], f"are not in {target}")
    return units.map(lambda unit: exact_factor(unit, target, measure))


def _refuse_several_units(study: Study, sizes: pd.Series) -> None:
    usual, *others = groups_by_unit(sizes.to_numpy(), study.fact(MEASURE))
    if others:
        strangers = np.concatenate([group.members for group in others])
        theirs = f"seem to be in another unit than the others', of about {_extremes(sizes.iloc[usual.members])}"
        raise _question(study, sizes.iloc[strangers], theirs)


def _question(study: Study, sizes: pd.Series, problem: str) -> VeracityError:
    return VeracityError(
        f"{study.name}: {observers_named(sizes.index)}: pupils of about {_extremes(sizes)} {problem}, and no exact "
        "factor is known. Convert their files to the same unit and measure, or leave them out. If all the files have "
        "one unit, state it in study.yaml, as in `pupil: {unit: arbitrary}` (or mm, m, um, px)"
    )


def _notes(sizes: pd.Series, factors: pd.Series, unit: str, stated: bool) -> list[str]:
    notes = []
    for factor, theirs in sizes[factors != 1].groupby(factors):
        notes.append(
            f"{observers_named(theirs.index)}: pupils of about {_extremes(theirs)} are in another unit, so cleaning "
            f"multiplies them by {factor:g} to give {unit}. If they are no diameters, leave them out"
        )
    ordered = (sizes * factors).sort_values()
    steps = np.flatnonzero(
        [high > WIDEST_DIAMETERS * low or in_two_units(low, high) for low, high in pairwise(ordered)]
    )
    # Only a stated metric unit makes the sizes comparable enough for such a step to be worth a word.
    if len(steps) and (unit in MICROMETRES or not stated):
        larger = ordered.iloc[steps[0] + 1 :]
        notes.append(
            f"{observers_named(larger.index)}: pupils of about {_extremes(larger)} are far larger than the others', "
            "and are left as they are. If their unit differs, `effect.baseline: divide` does not depend on it"
        )
    return notes


def _extremes(sizes: pd.Series) -> str:
    return " to ".join(dict.fromkeys([f"{sizes.min():.4g}", f"{sizes.max():.4g}"]))
