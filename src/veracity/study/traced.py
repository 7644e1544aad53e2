"""A user's own arrays and table, checked and laid out as a study holds them."""

from collections.abc import Collection, Iterable, Mapping

import numpy as np
import pandas as pd

from veracity.describe.signs import Signs, codes_among_signed
from veracity.errors import VeracityError
from veracity.io.names import RESERVED, tidy, variable_name
from veracity.io.recording import EYES

_TEXTS = ("observer", "stimulus", "trial", "label")
_OWN = (*_TEXTS, "block", "source", "order", "onset", "recorded", "has_left", "has_right")


def end_to_end(
    study: str, traces: Mapping[str, Iterable[np.ndarray]], trials: int
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Each trial's frames, and each channel as one array."""
    if not (isinstance(traces, Mapping) and set(traces) & set(EYES)):
        raise VeracityError(f"{study}: `traces` must map `left`, `right` or both to an array for each trial")
    arrays = {channel: _arrays(f"{study}, {channel}", each, trials) for channel, each in traces.items()}
    frames = np.max([[len(trace) for trace in each] for each in arrays.values()], axis=0).astype(np.int64)
    starts = np.cumsum(frames) - frames
    channels = {}
    for channel, each in arrays.items():
        channels[channel] = np.full(frames.sum(), np.nan)
        for start, trace in zip(starts, each, strict=True):
            channels[channel][start : start + len(trace)] = trace
        if np.isinf(channels[channel]).any():
            raise VeracityError(f"{study}, {channel}: a value is infinite. Use NaN for a lost sample")
    return frames, channels


def as_trials(
    study: str, given: pd.DataFrame, frames: np.ndarray, channels: Collection[str], known: Collection[str]
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """With the plainest values in the columns that it lacks; and its variables. The `known` ones keep their names."""
    if lacking := [name for name in known if name not in given]:
        raise VeracityError(f"{study}: `trials` has no column {lacking[0]!r}, which is named as a covariate")
    table = given.drop(columns=["first_frame", "frames"], errors="ignore").rename(columns=str)
    own = RESERVED if "repaired" in channels else _OWN  # the table of cleaned traces has more of ours
    others = [name for name in table if name not in own]
    variables = {name: name if name in known else variable_name(name, table) for name in others}
    table = table.assign(**{name: _as_variable(table[name]) for name in others}).rename(columns=variables)
    table = table.assign(**{name: _as_text(table[name]) for name in ("observer", "trial", "stimulus") if name in table})
    plainest = dict.fromkeys(_TEXTS, "") | {"onset": 0} | {f"has_{eye}": eye in channels for eye in EYES}
    table = table.assign(frames=frames, **{name: value for name, value in plainest.items() if name not in table})

    onsets = pd.to_numeric(table["onset"], errors="coerce").to_numpy(float)
    is_possible = (onsets >= 0) & (onsets <= frames) & (onsets == np.round(onsets))
    if not is_possible.all():
        row = int(is_possible.argmin())
        raise VeracityError(
            f"{study}: `onset` is {table['onset'].iloc[row]} in row {row}, but must be how many of that trial's "
            f"{frames[row]:,} frames come before time zero"
        )
    table["onset"] = onsets.astype(np.int64)
    return table if table.index.is_unique else table.reset_index(drop=True), tuple(variables.values())


def find_sign(channels: dict[str, np.ndarray]) -> bool:
    """Whether the pupils are signed, as reading would find. If so, their codes for a lost sample become NaN."""
    signed = Signs.total(Signs.of(channels[eye]) for eye in EYES).signed
    for eye in EYES if signed else ():
        channels[eye][np.isin(channels[eye], list(codes_among_signed(channels[eye])))] = np.nan
    return signed


def _arrays(place: str, traces: Iterable[np.ndarray], trials: int) -> list[np.ndarray]:
    try:
        arrays = [np.asarray(trace, float) for trace in traces]
    except (TypeError, ValueError) as error:
        raise VeracityError(f"{place}: each trial needs an array of numbers: {error}") from None
    if flat := [at for at, trace in enumerate(arrays) if trace.ndim != 1]:
        raise VeracityError(f"{place}: trace {flat[0]} has the shape {arrays[flat[0]].shape}, but must be one row")
    if len(arrays) != trials or not trials:
        raise VeracityError(f"{place}: there are {len(arrays):,} traces, and `trials` has {trials:,} rows")
    return arrays


def _as_variable(column: pd.Series) -> pd.Series:
    column = column.infer_objects()
    return column.astype(float) if column.dtype.kind in "iuf" else _as_text(column)


def _as_text(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.StringDtype):
        return column.fillna("")
    return column.astype(object).where(column.notna(), "").map(tidy).astype(str)
