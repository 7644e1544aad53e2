"""Settings that are given with a study that is cleaned already: each is heeded or refused, and none is ignored."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from veracity.errors import VeracityError
from veracity.signals.cut import StrictParams, lengths_from_onset
from veracity.signals.exclude import ExcludeParams, reasons_by_variables, with_measured_rules
from veracity.signals.losses import TOO_SHORT
from veracity.signals.repair import CleanParams
from veracity.signals.settings import Cleaning, Extent, Record
from veracity.signals.units import in_one_unit, observer_sizes
from veracity.study.study import Study


def conform(study: Study, extent: Extent, asked: Cleaning, is_given: Callable[[str], bool]) -> Study:
    """Bring a cleaned study to the settings that are `asked` for, where that needs no raw sample.

    So it can be cut shorter, converted to another unit, and put to rules if it had none. A setting for which
    `is_given` is false, by its dotted key, is only a default, and the study's own stands.
    """
    done = Record.of(study)
    if done is None:  # made by hand, as from an array
        return study
    if (extent == "paper") != (done.extent == "paper"):
        protocol = "paper" if done.extent == "paper" else "strict"
        raise _refusal(study, f"under the {protocol} protocol, which is not the one that is asked for")
    _check_repair(study, done.clean, asked.clean.under("paper" if extent == "paper" else "strict"), is_given)

    changes: dict[str, Any] = {}
    if extent != "paper" and asked.exclude != done.exclude and (asked.exclude.rules or is_given("exclude")):
        study = _with_rules(study, done.exclude, asked.exclude)
        changes["exclude"] = asked.exclude
    if extent == "strict":
        study, strict = _cut_again(study, done, asked.strict)
        changes |= {"extent": extent, "strict": strict}
    if asked.clean.units != done.clean.units and (asked.clean.units != "auto" or is_given("clean.units")):
        if asked.clean.units == () and "unit_factor" in study.trials and is_given("clean.units"):
            raise _refusal(study, "with some observers converted to another unit, but clean.units is []")
        study, _ = in_one_unit(study, observer_sizes(study), asked.clean.units)
        changes["clean"] = done.clean.model_copy(update={"units": asked.clean.units})
    return replace(study, cleaning=done.model_copy(update=changes).model_dump(mode="json"))


def _check_repair(study: Study, done: CleanParams, asked: CleanParams, is_given: Callable[[str], bool]) -> None:
    for name, value in asked:
        used = getattr(done, name)
        if name != "units" and value != used and is_given(f"clean.{name}"):
            raise _refusal(study, f"with clean.{name} {used}, so it cannot be given {value}")


def _with_rules(study: Study, done: ExcludeParams, asked: ExcludeParams) -> Study:
    if done.rules:
        raise _refusal(study, "under other rules of `exclude`")
    if any(rule.is_of_kept for rule in asked.rules):
        raise _refusal(study, "and exclude.observers.kept counts the trials that were lost")
    reasons = with_measured_rules(reasons_by_variables(study, asked), study, asked)
    return study.drop(reasons != "", reasons[reasons != ""])


def _cut_again(study: Study, done: Record, asked: StrictParams) -> tuple[Study, StrictParams]:
    lengths = lengths_from_onset(study)
    if done.extent == "strict":
        numbers = {name: value for name, value in asked if value != "auto"}
        for name, value in numbers.items():
            if value > getattr(done.strict, name):
                raise _refusal(study, f"and cut to strict.{name} {getattr(done.strict, name)}, so it has not {value}")
        asked = done.strict.model_copy(update=numbers)
        if asked == done.strict:
            return study, asked
    strict = asked.fixed_for(study)
    before = int(strict.before)
    frames = int(strict.frames)
    short = (lengths < frames) | (study.trials["onset"].to_numpy() < before)
    return study.drop(short, TOO_SHORT).crop(before, frames), strict


def _refusal(study: Study, how: str) -> VeracityError:
    return VeracityError(f"{study.name}: it is cleaned already, {how}. Give the study as it was read")
