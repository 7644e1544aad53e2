"""Whether two runs differ by more than noise, from their committed metrics alone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from veracity.evaluation.statistics import Estimate, mean_over_groups, unpaired_difference

FORMAT = 3  # of the committed metrics, which must stay readable from any commit
NOT_COMPARABLE = "not comparable"
UNCHANGED = "unchanged"
CHANGED = "changed"
_FINDING = ("verdict", "p_value", "windows", "size", "interval", "unit", "confounds", "robustness")
_SIZES = ("size", "interval")
# If one of these differs, the same contrast is of something else.
_MEASURE = ("unit", "measured", "zero", "where", "onset")

Scores = dict[str, Any]  # of one model under one protocol, as in metrics/<model>.json
Term = dict[str, Any]  # as in metrics/effect.json


@dataclass(frozen=True)
class Run:
    """What one commit, experiment or workspace holds. With no arguments, one that has no results yet."""

    params: dict[str, Any] = field(default_factory=dict)  # by dotted key
    trials_hash: str | None = None
    simulated: bool = False
    accuracies: dict[str, Scores] = field(default_factory=dict)  # by `<protocol>.<model>`
    others: dict[str, Any] = field(default_factory=dict)  # metrics that are not judged against noise
    stale: tuple[str, ...] = ()  # why these are not the results of the parameters and code beside them
    questions: dict[str, dict[str, Term]] = field(default_factory=dict)  # by `effect` or `questions.<name>`, and term
    settings: dict[str, Any] = field(default_factory=dict)  # the project's study.yaml, by dotted key
    commands: dict[str, str] = field(default_factory=dict)  # by stage
    made_from: dict[str, Any] = field(default_factory=dict)  # hashes of the library, the recordings and more


@dataclass(frozen=True)
class Change:
    metric: str
    old: Any
    new: Any
    verdict: str | None = None
    interval: tuple[float, float] | None = None  # of new minus old
    paired: bool | None = None


def differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, tuple[Any, Any]]:
    """The old and the new value of each key that has changed; None where one side lacks it."""
    pairs = {key: (old.get(key), new.get(key)) for key in {**old, **new}}
    return {key: (was, now) for key, (was, now) in pairs.items() if was != now}


def compare(old: Run, new: Run) -> list[Change]:
    """Set two runs' metrics side by side, and judge those that can be.

    Returns
    -------
    list of Change
        Each question's terms; then the balanced accuracies, `strict` first; then who was scored, if that changed; and
        the other metrics.
    """
    current = not (old.stale or new.stale)
    changes: list[Change] = []
    for question in new.questions | old.questions:
        changes += _compare_terms(question, old.questions.get(question, {}), new.questions.get(question, {}), current)
    models = sorted(new.accuracies | old.accuracies, key=lambda metric: not metric.startswith("strict."))
    comparable = current and old.trials_hash == new.trials_hash
    changes += [_judge(model, old.accuracies.get(model), new.accuracies.get(model), comparable) for model in models]
    changes += _changes_in_who_was_scored(models, old, new, current)
    return changes + [Change(name, old.others.get(name), new.others.get(name)) for name in new.others | old.others]


def _compare_terms(question: str, old: dict[str, Term], new: dict[str, Term], current: bool) -> Iterator[Change]:
    for name in new | old:
        prefix = question if len(new | old) == 1 else f"{question}.{name}"
        was = old.get(name, {})
        now = new.get(name, {})
        old_contrast, new_contrast = _contrasts(was, now)
        if was and now and old_contrast != new_contrast:
            yield from _term_rows(prefix, was, {}, current, suffix=f" ({old_contrast})")
            yield from _term_rows(prefix, {}, now, current, suffix=f" ({new_contrast})")
        else:
            yield from _term_rows(prefix, was, now, current)


def _contrasts(old: Term, new: Term) -> list[str | None]:
    """`1 minus 0` is another contrast once study.yaml takes the label from another column."""
    if _differing(old, new, ["labelled_by"]):
        return [f"{term['contrast']}, by {term['labelled_by']}" for term in (old, new)]
    return [term.get("contrast") for term in (old, new)]


def _differing(old: Term, new: Term, keys: Sequence[str]) -> list[str]:
    """Of those that both runs have: an older format, or a study.yaml outside git, does not tell."""
    return [key for key in keys if key in old and key in new and old[key] != new[key]]


def _term_rows(prefix: str, old: Term, new: Term, current: bool, suffix: str = "") -> Iterator[Change]:
    """One of the two terms may be empty."""
    other_measure = _differing(old, new, _MEASURE)
    for key in dict.fromkeys(_FINDING if suffix else ("contrast", *_FINDING, *other_measure)):
        was = old.get(key)
        now = new.get(key)
        verdict = None
        if key == "verdict":
            verdict = _term_verdict(old, new) if old and new and current else NOT_COMPARABLE
        if key in _SIZES and other_measure:
            yield Change(f"{prefix}.{key} (old measure)", was, None, NOT_COMPARABLE)
            yield Change(f"{prefix}.{key} (new measure)", None, now, NOT_COMPARABLE)
        elif key != "robustness" or was or now:
            yield Change(f"{prefix}.{key}{suffix}", was, now, verdict)


def _term_verdict(old: Term, new: Term) -> str | None:
    if old["verdict"] != new["verdict"]:
        return CHANGED
    return UNCHANGED if all(old.get(key) == new.get(key) for key in _FINDING) else None


def _judge(metric: str, old: Scores | None, new: Scores | None, comparable: bool) -> Change:
    """By balanced accuracy: a model that names the commonest class is otherwise right as often as that class is."""
    was = old["balanced_accuracy"] if old else None
    now = new["balanced_accuracy"] if new else None
    if old is None or new is None or not comparable or old["classes"] != new["classes"]:
        return Change(metric, was, now, NOT_COMPARABLE)
    if all(old[key] == new[key] for key in old.keys() & new.keys()):  # a later format has more keys
        return Change(metric, was, now, UNCHANGED)
    paired = _paired_difference(old, new)
    difference = paired or unpaired_difference(_balanced_accuracy(new), _balanced_accuracy(old))
    low, high = (round(bound, 4) for bound in difference.interval())
    verdict = "better" if low > 0 else "worse" if high < 0 else "within noise"
    return Change(metric, was, now, verdict, (low, high), paired is not None)


def _paired_difference(old: Scores, new: Scores) -> Estimate | None:
    """Over the stimuli, if both runs have a score for each of the same ones."""
    balanced = "balanced_by_stimulus" in old and "balanced_by_stimulus" in new
    key = "balanced_by_stimulus" if balanced else "by_stimulus"
    before = old.get(key, {})
    after = new.get(key, {})
    if not before or before.keys() != after.keys():
        return None
    old_scores, old_weights = np.array([before[name] for name in before]).T
    new_scores, new_weights = np.array([after[name] for name in before]).T
    weights = old_weights / old_weights.sum() + new_weights / new_weights.sum()
    spread = mean_over_groups(new_scores - old_scores, weights)
    widening = 1 if balanced else max(_largest_weight(old), _largest_weight(new))
    return Estimate(new["balanced_accuracy"] - old["balanced_accuracy"], spread.error * widening, spread.df)


def _balanced_accuracy(scores: Scores) -> Estimate:
    error = scores.get("balanced_standard_error")
    if error is None:
        error = scores["standard_error"] * _largest_weight(scores)
    return Estimate(scores["balanced_accuracy"], error, scores["groups"] - 1)


def _largest_weight(scores: Scores) -> float:
    """How much more a trial of the rarest class counts in the balanced accuracy than in the plain one.

    Before format 3 only the plain accuracy's errors were stored, and they are widened by this.
    """
    counts = np.sum(scores["confusion"], axis=1)
    return float(counts.mean() / counts[counts > 0].min())


def _changes_in_who_was_scored(models: list[str], old: Run, new: Run, current: bool) -> Iterator[Change]:
    """Once a protocol, and again for a model that has rows of its own."""
    shown: dict[str, list[tuple[str, str]]] = {}
    for model in models:
        was = old.accuracies.get(model)
        now = new.accuracies.get(model)
        if not (was and now):
            continue
        pair = _who_was_scored(was), _who_was_scored(now)
        hashes = {was.get("scored_hash"), now.get("scored_hash")} - {None}
        protocol = model.partition(".")[0]
        earlier = shown.setdefault(protocol, [])
        if (_rows_by_class(was) != _rows_by_class(now) or len(hashes) > 1) and pair not in earlier:
            yield Change(f"{model if earlier else protocol}.scored", *pair, CHANGED if current else None)
            earlier.append(pair)


def _who_was_scored(scores: Scores) -> str:
    classes = ", ".join(f"{count:,} {name}" for name, count in _rows_by_class(scores).items())
    observers = scores.get("observers")
    return f"{classes}, of {observers:,} observers" if observers else classes


def _rows_by_class(scores: Scores) -> dict[str, int]:
    if scores.get("rows_by_class"):
        return dict(scores["rows_by_class"])
    predictions = np.sum(scores["confusion"], axis=1)  # each row's, over all the repeats
    rows = np.rint(scores["rows"] * predictions / predictions.sum())
    return dict(zip(scores["classes"], rows.astype(int).tolist(), strict=True))
