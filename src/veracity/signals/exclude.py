"""Leave out trials and observers by the rules in params.yaml. Each rule gives a reason of its own."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from veracity.errors import VeracityError
from veracity.io.names import RESERVED, as_number, key, matches, tidy
from veracity.params import Section
from veracity.signals.patterns import Pattern, Patterns
from veracity.study.study import NAMES, Study
from veracity.text import listed

MEASURES = ("missing", "baseline", "baseline_z", "gaze_distance")  # what cleaning measures of each trial
KEPT = "kept"  # the share of an observer's trials that remain
REASON_STARTS = {"trials": "rule: ", "observers": "observer rule: "}

_FULL_NAME = "observer/trial"
_SHARES = ("missing", KEPT)
_OURS = RESERVED - {*NAMES, "block", "source", "order"}  # the columns that say nothing of the design
_SPELLINGS = {True: ("true", "yes", "on", "1"), False: ("false", "no", "off", "0")}  # YAML reads the words as flags
_MOST_LISTED = 100
_DIGITS = 12  # of an observer's mean, so that the mean of equal values is that value


class Rule(NamedTuple):
    """Whatever fits one of the `patterns` is left out."""

    level: Literal["trials", "observers"]
    name: str
    patterns: list[Pattern]

    @property
    def is_measured(self) -> bool:
        """Whether it can be judged only after cleaning."""
        return key(self.name) in MEASURES or self.is_of_kept

    @property
    def is_of_kept(self) -> bool:
        return self.level == "observers" and key(self.name) == KEPT

    @property
    def names_people(self) -> bool:
        return key(self.name) in ("observer", _FULL_NAME)

    @property
    def reason(self) -> str:
        """For `dropped`. Reasons go into the report, so none names an observer."""
        shown = "listed by name" if self.names_people else f"{self.name} {' or '.join(map(spelled, self.patterns))}"
        return REASON_STARTS[self.level] + shown


class ExcludeParams(Section):
    trials: dict[str, Patterns]
    observers: dict[str, Patterns]

    @classmethod
    def of(cls, rules: Sequence[Rule]) -> Self:
        trials = {rule.name: rule.patterns for rule in rules if rule.level == "trials"}
        observers = {rule.name: rule.patterns for rule in rules if rule.level == "observers"}
        return cls(trials=trials, observers=observers)

    @property
    def rules(self) -> list[Rule]:
        """In the order in which they apply: by variables, then by measures, and by the share that is kept last."""
        rules = [Rule("trials", name, patterns) for name, patterns in self.trials.items()]
        rules += [Rule("observers", name, patterns) for name, patterns in self.observers.items()]
        return sorted(rules, key=lambda rule: (rule.is_measured, rule.is_of_kept))

    @model_validator(mode="after")
    def _measures_have_bounds(self) -> Self:
        for rule in self.rules:
            for pattern in rule.patterns if rule.is_measured else ():
                _check_bound(rule, pattern)
        return self


NO_RULES = ExcludeParams.of([])


def spelled(pattern: Pattern) -> str:
    """As params.yaml would have it."""
    if pattern is None:
        return "null"
    return _SPELLINGS[pattern][0] if isinstance(pattern, bool) else tidy(pattern)


def fits(values: pd.Series, patterns: Sequence[Pattern]) -> np.ndarray:
    """Which of the `values` fit a pattern: a value, a glob, a bound such as `<150`, a flag, or None for no value."""
    texts = [text for pattern in patterns for text in _spellings(pattern)]
    codes, distinct = pd.factorize(values)
    fitting = [any(matches(text, texts) for text in _spellings(value)) for value in distinct.tolist()]
    # A missing value has the code -1.
    return np.array([*fitting, None in patterns], bool)[codes]


def reasons_by_variables(study: Study, params: ExcludeParams) -> np.ndarray:
    """For each trial, the reason of the first rule that leaves it out whatever its pupil did, or ""."""
    reasons = np.full(len(study), "", object)
    for rule in params.rules:
        if rule.is_measured:
            continue
        values = _variable(rule, study)
        if pd.api.types.is_numeric_dtype(values):
            _check_numbers(rule)
        reasons[(reasons == "") & _breaks(rule, study, values)] = rule.reason
    return reasons


def with_measured_rules(reasons: np.ndarray, study: Study, params: ExcludeParams) -> np.ndarray:
    """The `reasons` so far, and those of the rules about the `MEASURES` in the study's table and about `kept`."""
    reasons = reasons.copy()
    for rule in params.rules:
        if not rule.is_measured:
            continue
        name = key(rule.name)
        values = pd.Series(reasons == "") if rule.is_of_kept else study.trials[name]
        if name == "gaze_distance" and values.isna().all() and (reasons == "").any():
            raise VeracityError(
                f"params.yaml: exclude.{rule.level}.{rule.name} needs the gaze, but {study.name} has none. "
                "Name its columns in study.yaml, as columns.x and columns.y"
            )
        reasons[(reasons == "") & _breaks(rule, study, values)] = rule.reason
    return reasons


def unmatched_names(study: Study, params: ExcludeParams) -> Iterator[str]:
    """A note for each name in a rule that no trial has, since it may be mistyped."""
    for rule in params.rules:
        if rule.is_measured:
            continue
        values = _variable(rule, study)
        if pd.api.types.is_numeric_dtype(values):
            continue
        for pattern in rule.patterns:
            if not fits(values, [pattern]).any():
                known = listed(sorted(values.dropna().astype(str).unique()))
                yield f"exclude.{rule.level}.{rule.name}: {spelled(pattern)} fits nothing. There are {known}"


def _breaks(rule: Rule, study: Study, values: pd.Series) -> np.ndarray:
    """For each trial. An observer is judged by the mean of a number, and by any of their trials for a name."""
    if rule.level == "trials":
        return fits(values, rule.patterns)
    observers = study.trials["observer"].to_numpy()
    if pd.api.types.is_numeric_dtype(values):
        means = values.astype(float).groupby(observers).transform("mean")
        return fits(means.round(_DIGITS), rule.patterns)
    return pd.Series(fits(values, rule.patterns)).groupby(observers).transform("any").to_numpy(bool)


def _variable(rule: Rule, study: Study) -> pd.Series:
    trials = study.trials
    if key(rule.name) == _FULL_NAME:
        return trials["observer"].astype(str) + "/" + trials["trial"].astype(str)
    known = [name for name in trials.columns if name not in _OURS]
    same = [name for name in known if key(name) == key(rule.name)]
    if not same:
        measured = (*MEASURES, KEPT) if rule.level == "observers" else MEASURES
        guess = "".join(f" Is it {name}?" for name in get_close_matches(rule.name, [*measured, *known], 1))
        raise VeracityError(
            f"params.yaml: exclude.{rule.level}.{rule.name} is not known.{guess} "
            f"Cleaning measures {', '.join(measured)}, and {study.name} has {listed(known, _MOST_LISTED)}. "
            "A table's other columns need columns.variables in study.yaml"
        )
    return trials[rule.name if rule.name in same else same[0]]


def _spellings(value: object) -> tuple[str, ...]:
    """A table's True and FALSE are flags too, though they are read as text."""
    is_flag = key(value) in ("true", "false")
    return _SPELLINGS[key(value) == "true"] if is_flag else (tidy(value),)


def _limit(pattern: Pattern) -> float | None:
    """The number in a bound such as `<=300`."""
    text = key(spelled(pattern))
    return as_number(text[1:].removeprefix("=")) if text.startswith(("<", ">")) else None


def _check_numbers(rule: Rule) -> None:
    for pattern in rule.patterns:
        if not isinstance(pattern, str) or key(pattern) in (*_SPELLINGS[True], *_SPELLINGS[False]):
            continue
        is_glob = any(sign in pattern for sign in "*?[")
        if not is_glob and as_number(key(pattern)) is None and _limit(pattern) is None:
            raise VeracityError(
                f"params.yaml: exclude.{rule.level}.{rule.name} holds numbers, and {pattern} is neither a number nor a "
                'bound. Give each bound on its own, as in ["<150", ">=2000"]'
            )


def _check_bound(rule: Rule, pattern: Pattern) -> None:
    """A measure hardly ever equals a number, so such a rule would leave out nothing, and say nothing."""
    limit = _limit(pattern)
    if limit is None:
        example = '"<0.5"' if rule.is_of_kept else '">0.3"'
        raise ValueError(f"{rule.level}.{rule.name} is {spelled(pattern)}, but should be a bound such as {example}")
    if key(rule.name) in _SHARES and not 0 <= limit <= 1:
        raise ValueError(f"{rule.level}.{rule.name} is {spelled(pattern)}, but it is a share, from 0 to 1")
