"""Which messages to draft as the trials' onsets and ends, and which to offer as events."""

import math
import re

import numpy as np

from veracity.describe.draft import Draft
from veracity.describe.messages import TRIGGER, Sent, delays

_MOST_CLASSES = 6
_MOST_EVENTS = 4
_ALIKE = 0.1  # two durations that differ by a smaller share are the same
_MILLISECOND = 0.001
_ONSET = re.compile("onset|synctime|first.?frame", re.IGNORECASE)
_OPPOSITES = (("start", "stop"), ("start", "end"), ("begin", "end"), ("onset", "offset"))


def mark_trials(draft: Draft, sent: Sent) -> np.ndarray | None:
    """Draft the onset of a continuous recording, which only messages divide. Gives the trials' starts, if any."""
    recurring = {pattern: times for pattern, times in sent.items() if len(times) > 1}
    if classes := _sharing_a_turn(recurring) or _alternating(recurring):
        starts = _set_classes(draft, sent, classes)
        _set_end(draft, sent, starts)
        return starts
    for first, starts in recurring.items():
        is_followed = any(delays(times, starts) is not None for other, times in sent.items() if other != first)
        if is_followed or len(sent) == 1:
            onset = _named_onset(sent, starts) or first
            draft.set("epochs.onset", onset, "of the messages that recur, the likeliest. Is it the stimulus's?")
            _set_end(draft, sent, starts)
            return starts
    for first, starts in sent.items():
        if end := _opposite(sent, first):
            draft.set("epochs.onset", _any_number(first), "does the stimulus start here?")
            draft.set("epochs.end", _any_number(end))
            return starts
    return None


def choose_onset(draft: Draft, sent: Sent, starts: np.ndarray) -> None:
    """Draft the onset within trials that the files mark already, if one message plainly is it. Else ask."""
    if onset := _named_onset(sent, starts):
        draft.set("epochs.onset", onset)
    elif triggers := _only_triggers(sent, starts):
        _set_classes(draft, sent, triggers)
    else:
        draft.ask("epochs.onset")


def offer_events(draft: Draft, sent: Sent, starts: np.ndarray) -> None:
    """Of the messages that every trial has, those whose time varies most, as that of a response does."""
    spreads = {}
    for pattern, times in sent.items():
        late = delays(times, starts)
        if late is not None and np.ptp(late) > _MILLISECOND and pattern != draft.get("epochs.onset"):
            spreads[pattern] = late.std()
    likeliest = sorted(spreads, key=lambda pattern: -spreads[pattern])[:_MOST_EVENTS]
    remark = "a variable, in ms from the onset, for a formula or for `effect.lock`"
    for pattern in spreads:
        if pattern in likeliest:
            draft.ask(f"epochs.events.{_variable_name(pattern)}", remark, pattern)
            remark = ""


def _named_onset(sent: Sent, starts: np.ndarray) -> str | None:
    """The one message in each trial that calls itself the onset, if there is just one."""
    named = [pattern for pattern in sent if _ONSET.search(pattern)]
    onsets = [pattern for pattern in named if delays(sent[pattern], starts) is not None]
    return onsets[0] if len(onsets) == 1 else None


def _only_triggers(sent: Sent, starts: np.ndarray) -> list[str]:
    """The codes on EyeLink's port, if each trial has one, and no message but the one that starts it."""
    triggers = [pattern for pattern in sent if pattern.startswith(TRIGGER)]
    others = [pattern for pattern in sent if pattern not in triggers and not np.array_equal(sent[pattern], starts)]
    if others or not 0 < len(triggers) <= _MOST_CLASSES:
        return []
    return triggers if delays(_times_of(sent, triggers), starts) is not None else []


def _sharing_a_turn(sent: Sent) -> list[str]:
    """If messages come in a cycle, as `cross, circle, cross, square`: the first few that share a place in it."""
    times = _times_of(sent, list(sent))
    places = {pattern: np.searchsorted(times, sent[pattern]) for pattern in sent}
    steps = [int(step) for each in places.values() for step in np.diff(each)]
    cycle = math.gcd(*steps)
    if cycle < 2:
        return []
    for turn in range(cycle):
        sharing = [pattern for pattern in sent if places[pattern][0] % cycle == turn]
        are_together = (np.diff(_times_of(sent, sharing)) == 0).any()
        if 1 < len(sharing) <= _MOST_CLASSES and not are_together:
            return sharing
    return []


def _alternating(sent: Sent) -> list[str]:
    """Two messages that take turns at an even pace are two conditions, as the phases of a trial differ in length."""
    if len(sent) != 2:
        return []
    first, second = sent
    if delays(sent[second], sent[first]) is None or _opposite(sent, first):
        return []
    durations = np.diff(_times_of(sent, [first, second]))
    of_first = np.median(durations[0::2])
    of_second = np.median(durations[1::2])
    return [first, second] if math.isclose(of_first, of_second, rel_tol=_ALIKE) else []


def _set_classes(draft: Draft, sent: Sent, classes: list[str]) -> np.ndarray:
    draft.set("epochs.onset", classes, "each trial has one of these. Does the stimulus start there?")
    if len(classes) > 1:
        first_words = {re.sub("(?<=[ _]).*", "", pattern) for pattern in classes}
        shared = first_words.pop() if len(first_words) == 1 else ""
        labels = {pattern.removeprefix(shared).strip(" _*") or pattern: pattern for pattern in classes}
        draft.set("labels", labels, "are these your conditions?")
    return _times_of(sent, classes)


def _set_end(draft: Draft, sent: Sent, starts: np.ndarray) -> None:
    """The last message of a trial that ends what another began."""
    ends = {}
    for end in filter(None, (_opposite(sent, first) for first in sent)):
        late = delays(sent[end], starts)
        if late is not None:
            ends[end] = np.median(late)
    onset = draft.get("epochs.onset")
    onset_delays = delays(sent[onset], starts) if isinstance(onset, str) else None
    onset_delay = 0 if onset_delays is None else np.median(onset_delays)
    last = max(ends, key=lambda end: ends[end], default=None)
    if last and ends[last] > onset_delay:
        draft.set("epochs.end", last)


def _opposite(sent: Sent, first: str) -> str | None:
    """The message that ends what this one starts, such as STOP_TEXT after START_TEXT."""
    name = _any_number(first).casefold()
    endings = [name.replace(start, stop) for start, stop in _OPPOSITES if start in name]
    return next((pattern for pattern in sent if _any_number(pattern).casefold() in endings), None)


def _any_number(pattern: str) -> str:
    return re.sub(r"\d+", "*", pattern)


def _times_of(sent: Sent, patterns: list[str]) -> np.ndarray:
    return np.sort(np.concatenate([[], *(sent[pattern] for pattern in patterns)]))


def _variable_name(pattern: str) -> str:
    """One that a formula takes without quotes."""
    words = re.findall("[a-z0-9]+", pattern.casefold())
    if not words or words[0][0].isdigit():
        words.insert(0, "event")
    return "_".join([*words, "ms"])
