"""Whether two runs differ by more than noise, from their committed metrics alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from veracity.evaluation.statistics import Estimate, mean_over_groups, unpaired_difference

FORMAT = 3  # of the committed metrics, which must stay readable from any commit


@dataclass(frozen=True)
class Run:
    params: dict[str, Any]  # by dotted key
    trials_hash: str
    simulated: bool
    accuracies: dict[str, dict[str, Any]]  # the scores of each `<protocol>.<model>`
    others: dict[str, Any]  # metrics that are not judged against noise
    stale: tuple[str, ...] = ()  # why these are not the results of the parameters and code beside them


@dataclass(frozen=True)
class Change:
    metric: str
    old: Any
    new: Any
    verdict: str | None = None
    interval: tuple[float, float] | None = None
    paired: bool | None = None


def changed_params(old: Run, new: Run) -> dict[str, tuple[Any, Any]]:
    pairs = {key: (old.params.get(key), new.params.get(key)) for key in old.params | new.params}
    return {key: pair for key, pair in pairs.items() if pair[0] != pair[1]}


def compare(old: Run, new: Run) -> list[Change]:
    metrics = sorted(new.accuracies | old.accuracies, key=lambda metric: not metric.startswith("strict."))
    current = not (old.stale or new.stale)
    comparable = current and old.trials_hash == new.trials_hash
    changes = [_judge(metric, old.accuracies.get(metric), new.accuracies.get(metric), comparable) for metric in metrics]
    for metric in new.others | old.others:
        was, now = old.others.get(metric), new.others.get(metric)
        changed = metric == "effect.verdict" and current and was and now and was != now
        changes.append(Change(metric, was, now, "changed" if changed else None))
    return sorted(changes, key=lambda change: not change.metric.startswith("effect."))


def _judge(metric: str, old: dict[str, Any] | None, new: dict[str, Any] | None, comparable: bool) -> Change:
    if old is None or new is None or not comparable:
        return Change(metric, old and old["accuracy"], new and new["accuracy"], "not comparable")
    before, after = old.get("by_stimulus", {}), new.get("by_stimulus", {})
    paired = bool(before) and before.keys() == after.keys()
    if paired:
        (was, sizes), (now, _) = (np.array([side[name] for name in before]).T for side in (before, after))
        spread = mean_over_groups(now - was, sizes)
        difference = Estimate(new["accuracy"] - old["accuracy"], spread.error, spread.freedom)
    else:
        difference = unpaired_difference(
            *(Estimate(s["accuracy"], s["standard_error"], s["groups"] - 1) for s in (new, old))
        )
    low, high = (round(bound, 4) for bound in difference.interval())
    verdict = "better" if low > 0 else "worse" if high < 0 else "within noise"
    return Change(metric, old["accuracy"], new["accuracy"], verdict, (low, high), paired)
