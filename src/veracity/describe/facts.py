"""What a study's numbers mean: as study.yaml states, else as the files say, else as all their values together show."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from veracity.describe.fact import Fact, Source
from veracity.describe.signs import Signs, codes_among_signed, holds_only_codes
from veracity.describe.units import MICROMETRES, exact_factor, infer_unit
from veracity.errors import VeracityError
from veracity.text import listed


@dataclass(frozen=True)
class Evidence:
    """What one recording shows."""

    said: dict[str, Any]  # what its file says of itself
    signs: Signs
    suspects: tuple[float, ...] = ()  # numbers that seem to be codes in some eye, if it was read as signed
    codes: tuple[float, ...] = ()  # those of them that do in every eye
    far_codes: tuple[float, ...] = ()  # those that lie far from all values
    timestamps: str | None = None  # None if it is too short to tell
    size: float = np.nan  # of its usual pupil, as it was read


@dataclass(frozen=True)
class Reading:
    """How one recording's numbers become pupil values."""

    signed: bool
    codes: tuple[float, ...] = ()  # besides zero and below, which are no sizes
    measure: str | None = None  # to convert to
    factor: float = 1


@dataclass(frozen=True)
class Given:
    """The facts that study.yaml states, and those of a saved model, which stand in for the folder's other files."""

    stated: Mapping[str, Any] = field(default_factory=dict)
    fallbacks: Mapping[str, Fact] = field(default_factory=dict)

    def known(self, key: str, said: Sequence[Mapping[str, Any]]) -> Fact | None:
        """The fact, unless it has to be worked out. `said` is what each recording's file says."""
        if key in self.stated:
            return Fact(self.stated[key], "stated")
        values = [each[key] for each in said if key in each]
        if values and all(value == values[0] for value in values):
            return Fact(values[0], "file", f"{_of(len(values), len(said))} say so")
        saved = self.fallbacks.get(key)
        is_habit = key in ("clock", "timestamps")
        return saved if is_habit and saved and saved.source == "stated" else None

    def read_alone(
        self, pupils: Sequence[np.ndarray], said: dict[str, Any], told: Reading | None
    ) -> tuple[Evidence, Reading, list[list[float]]]:
        """What a recording's eyes show; how to read them, as `told` or as they suggest; and each one's codes."""
        stated_codes = self._stated_codes
        if stated_codes:
            pupils = [pupil[~np.isin(pupil, stated_codes)] for pupil in pupils]
        signs = Signs.total(map(Signs.of, pupils))
        reading = told or Reading(self._signed([Evidence(said, signs)]).value)
        looks_for_codes = reading.signed and stated_codes is None
        own = [codes_among_signed(pupil) if looks_for_codes else {} for pupil in pupils]
        of_any_eye = sorted({code for codes in own for code in codes})
        of_seen_eyes = [codes for codes, pupil in zip(own, pupils, strict=True) if not np.isnan(pupil).all()]
        evidence = Evidence(
            said,
            signs,
            codes=tuple(code for code in of_any_eye if all(code in codes for codes in of_seen_eyes)),
            far_codes=tuple(code for code in of_any_eye if any(codes.get(code) for codes in own)),
            suspects=tuple(of_any_eye),
        )
        reading = replace(reading, codes=self._codes(evidence, reading.codes, signed=reading.signed))
        codes_by_eye = []
        for pupil, codes in zip(pupils, own, strict=True):
            is_unrecorded = looks_for_codes and holds_only_codes(pupil)
            codes_by_eye.append([*reading.codes, *(np.unique(pupil) if is_unrecorded else codes)])
        return evidence, reading, codes_by_eye

    def work_out(
        self, recordings: Sequence[Evidence], files: Sequence[str], observers: Sequence[str]
    ) -> tuple[dict[str, Fact], list[Reading]]:
        """The study's facts but for its clock and order, and how each recording must be read.

        Each recording comes with the name of its file, for errors, and of its observer.
        """
        said = [each.said for each in recordings]
        signed = self._signed(recordings)
        if signed.source == "inferred" and "pupil.signed" not in self.fallbacks:
            _ask_if_mixed(recordings, observers)
        missing = self._missing(recordings, signed=signed.value)
        measure = self._measure(said, files)
        unit = self._unit(said, files) or _inferred_unit(recordings, observers, signed.value, measure)
        if measure is None and unit.value in MICROMETRES:
            measure = Fact("diameter", "inferred", "the unit is a length")
        facts = {
            "pupil.measure": measure,
            "pupil.unit": unit,
            "pupil.signed": signed,
            "missing": missing,
            "timestamps": self.known("timestamps", said) or _timestamps(recordings),
            "tracker": self.known("tracker", said) or _trackers(said),
        }

        shared = () if "missing" in self.fallbacks else tuple(missing.value)
        readings = []
        mixes_measures = len(_distinct("pupil.measure", said)) > 1
        mixes_units = len(_distinct("pupil.unit", said)) > 1
        for each in recordings:
            to_measure = None
            if mixes_measures and measure and each.said.get("pupil.measure", measure.value) != measure.value:
                to_measure = measure.value
            factor = 1.0
            if mixes_units and "pupil.unit" in each.said:
                factor = exact_factor(each.said["pupil.unit"], unit.value, measure.value if measure else None)
            codes = self._codes(each, shared, signed=signed.value)
            readings.append(Reading(signed.value, codes, to_measure, factor))
        return {key: fact for key, fact in facts.items() if fact}, readings

    @property
    def _stated_codes(self) -> list[float] | None:
        """By this study.yaml, or by the one that the saved model was trained with."""
        saved = self.fallbacks.get("missing")
        return self.stated.get("missing", saved.value if saved and saved.source == "stated" else None)

    def _signed(self, recordings: Sequence[Evidence]) -> Fact:
        if known := self.known("pupil.signed", [each.said for each in recordings]):
            return known
        total = Signs.total(each.signs for each in recordings)
        saved = self.fallbacks.get("pupil.signed")
        # Z-scores are not passed off as sizes because a model expects those: it has to refuse them.
        if saved and (saved.value or not any(each.signs.clearly_signed for each in recordings)):
            return saved
        evidence = f"{min(total.share, 1):.1%} of the values are negative, or pass through zero, and are no code"
        return Fact(total.signed or bool(saved), "inferred", evidence)

    def _missing(self, recordings: Sequence[Evidence], *, signed: bool) -> Fact:
        if "missing" in self.stated:
            return Fact(_as_typed(self.stated["missing"]), "stated")
        if "missing" in self.fallbacks:
            return self.fallbacks["missing"]
        return _codes_of_signed(recordings) if signed else _codes_of_sizes(recordings)

    def _codes(self, recording: Evidence, shared: Sequence[float], *, signed: bool) -> tuple[float, ...]:
        codes = self._stated_codes
        if codes is None:
            saved = self.fallbacks["missing"].value if "missing" in self.fallbacks else ()
            codes = [*shared, *saved, *([*recording.codes, *recording.far_codes] if signed else ())]
        return tuple(sorted({float(code) for code in codes if signed or code > 0}))

    def _measure(self, said: Sequence[Mapping[str, Any]], files: Sequence[str]) -> Fact | None:
        counts = _distinct("pupil.measure", said)
        if len(counts) < 2:
            return self.known("pupil.measure", said)
        if set(_distinct("pupil.unit", said)) - {"arbitrary"}:
            raise VeracityError(f"{_who_says('pupil.measure', said, files)}. Export them all as one measure")
        evidence = (
            f"{_of(counts['area'], len(said))} give areas and the others diameters, converted by SR Research's relation"
        )
        if "pupil.measure" in self.stated:
            return Fact(self.stated["pupil.measure"], "stated", evidence)
        return Fact("diameter", "file", evidence)

    def _unit(self, said: Sequence[Mapping[str, Any]], files: Sequence[str]) -> Fact | None:
        counts = _distinct("pupil.unit", said)
        if len(counts) < 2:
            return self.known("pupil.unit", said)
        unit = self.stated.get("pupil.unit", "mm")
        if not {unit, *counts} <= set(MICROMETRES):
            raise VeracityError(
                f"{_who_says('pupil.unit', said, files)}, and no exact factor brings them to one unit. "
                "Export them in one, or leave some out with `exclude`"
            )
        source: Source = "stated" if "pupil.unit" in self.stated else "file"
        return Fact(unit, source, f"the files give {' and '.join(sorted(counts))}, which are converted exactly")


def conflicts(facts: Mapping[str, Fact], recordings: Sequence[Evidence]) -> list[str]:
    """Notes on a measure or unit in which the files differ from each other, or from study.yaml."""
    notes = []
    for key in ("pupil.measure", "pupil.unit"):
        said = list(_distinct(key, [each.said for each in recordings]))
        if len(said) > 1:
            notes.append(f"{key}: {facts[key].evidence}. All are now in {facts[key].value}")
        elif said and said != [facts[key].value]:
            notes.append(f"study.yaml: {key} is {facts[key].value}, though the files say {said[0]}")
    return notes


def _codes_of_sizes(recordings: Sequence[Evidence]) -> Fact:
    total = Signs.total(each.signs for each in recordings)
    if not total.repeated:
        return Fact([], "inferred", "no number of zero or below repeats")
    coded = sum(count for _, count in total.repeated)
    share = coded / (coded + total.values)
    codes = sorted((code for code, _ in total.repeated), reverse=True)
    return Fact(_as_typed(codes), "inferred", f"{share:.1%} of the samples; no size is zero or below")


def _codes_of_signed(recordings: Sequence[Evidence]) -> Fact:
    """A number that piles up in a few recordings may be a value in the rest, so it is not made the study's."""
    counts = Counter(code for each in recordings for code in each.suspects)
    codes = {code for code, count in counts.items() if 4 * count >= len(recordings)}
    codes.update(*(each.far_codes for each in recordings))
    which = "they lie" if codes else "no number lies"
    evidence = f"{which} far from the other values, or interrupt{'' if codes else 's'} many traces"
    if rare := sum(not codes.issuperset(each.suspects) for each in recordings):
        evidence += f"; in {_of(rare, len(recordings))} others repeat, and are missing there unless this is stated"
    return Fact(_as_typed(sorted(codes, reverse=True)), "inferred", evidence)


def _ask_if_mixed(recordings: Sequence[Evidence], observers: Sequence[str]) -> None:
    """Either answer would lose or invent values where a few recordings are signed and the rest look like sizes."""
    signed = [name for name, each in zip(observers, recordings, strict=True) if each.signs.clearly_signed]
    sizes = sum(each.signs.values > 0 and not each.signs.negative for each in recordings)
    if signed and sizes > 2 * (len(recordings) - sizes):
        raise VeracityError(
            f"the pupils of {listed(dict.fromkeys(signed))} are often negative, but most observers' never are. State "
            "`pupil: {signed: true}` in study.yaml if all are z-scores or changes from a baseline, or "
            "`pupil: {signed: false}` if all are sizes, and zero and below are lost samples"
        )


def _inferred_unit(
    recordings: Sequence[Evidence], observers: Sequence[str], signed: bool, measure: Fact | None
) -> Fact:
    sizes: dict[str, list[float]] = {}
    for name, each in zip(observers, recordings, strict=True):
        if not np.isnan(each.size):
            sizes.setdefault(name, []).append(each.size)
    medians = np.array([np.median(own) for own in sizes.values()])
    return infer_unit(medians, signed=signed, measure=measure.value if measure else None)


def _timestamps(recordings: Sequence[Evidence]) -> Fact:
    counts = Counter(each.timestamps for each in recordings if each.timestamps)
    if not counts:
        return Fact("exact", "assumed", "the recordings are too short to tell")
    jittering = _of(counts["arrival"], counts.total())
    if not counts["arrival"]:
        return Fact("exact", "inferred", "no recording's samples come in bursts")
    kind = "arrival" if counts["arrival"] >= counts["exact"] else "exact"
    return Fact(kind, "inferred", f"the samples of {jittering} come in bursts, and those are spaced evenly")


def _trackers(said: Sequence[Mapping[str, Any]]) -> Fact | None:
    names = sorted(_distinct("tracker", said))
    return Fact(" and ".join(names), "file", "the files name several") if names else None


def _distinct(key: str, said: Sequence[Mapping[str, Any]]) -> Counter[str]:
    return Counter(each[key] for each in said if key in each)


def _who_says(key: str, said: Sequence[Mapping[str, Any]], files: Sequence[str]) -> str:
    examples: dict[str, str] = {}
    for file, each in zip(files, said, strict=True):
        if key in each:
            examples.setdefault(each[key], file)
    return " but ".join(f"{file} gives the pupil in {value}" for value, file in examples.items())


def _of(some: int, recordings: int) -> str:
    return f"{some:,} of {recordings:,} recordings"


def _as_typed(codes: Sequence[float]) -> list[float]:
    return [int(code) if float(code).is_integer() else code for code in codes]
