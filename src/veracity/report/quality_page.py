"""quality.html: every observer and trial, to decide on exclusions by. Never committed."""

import base64
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from veracity.report.conditions import Conditions
from veracity.report.style import looks
from veracity.report.templating import html_template
from veracity.signals.quality import trial_quality
from veracity.study.study import EYES, Study

MOST_SAMPLES = 12_000_000  # of single trials' traces: 32 MB of the page, which a browser opens in about a second
_CURVE_POINTS = 100  # in a mean curve, at most
_STEPS = 2**16 - 2  # from a trial's least sample to its greatest: a sample takes two bytes, and zero is none
_DASHES = {"-": "none", "--": "5 3", "-.": "6 2 1 2", ":": "1.5 2"}
_GAZE = ("x", "y")


def quality_page(study: Study, cleaned: Study, conditions: Conditions, unit: str, not_asked_about: int = 0) -> str:
    """One page that needs no server and no network.

    Parameters
    ----------
    study : Study
        As it was read.
    cleaned : Study
        The same under the strict protocol, with its gaze if it has any.
    conditions : Conditions
        Of the trials of `study`.
    unit : str
        The pupil's, for the axes.
    not_asked_about : int
        How many more trials there are, outside `effect.where`.

    Returns
    -------
    str
        The HTML.
    """
    first = cleaned.trials.iloc[0]
    from_onset = np.arange(first["frames"]) - first["onset"]
    time_ms = from_onset * 1000 / study.rate
    thinned = slice(None, None, ceil(len(time_ms) / _CURVE_POINTS))
    eyes = [eye for eye in EYES if study.trials[f"has_{eye}"].any()]

    trials = trial_quality(cleaned).reindex(study.trials.index)
    trials["trial"] = study.trials["trial"]
    trials["observer"] = pd.Categorical(study.trials["observer"])
    trials["condition"] = conditions.classify(study.trials)
    trials["reason"] = pd.Categorical(trials["reason"])

    pupil = (_by_trial(cleaned, "left") + _by_trial(cleaned, "right")) / 2
    changes = pupil.sub(cleaned.trials["baseline"], axis="index").iloc[:, thinned]
    gaze_curves = {}
    for axis, positions in _gaze(cleaned).items():
        trials[axis] = positions.mean(axis="columns")
        by_observer = _mean_curves(positions.iloc[:, thinned], trials)
        gaze_curves[axis] = _listed(by_observer.groupby("condition", observed=False).mean())

    traces = _traces(study, cleaned, eyes, from_onset)
    trials["moved"] = _moved(traces)
    if not study.signed:
        trials["moved"] /= trials["baseline"]
    traced = _worth_seeing(trials)[: MOST_SAMPLES // traces[0].size]
    packed, scales = _packed(traces[traced])
    trials = trials.join(scales.set_axis(trials.index[traced]))

    observers = trials["observer"].cat.categories.tolist()
    curves = _mean_curves(changes, trials).to_numpy().reshape(len(observers), len(conditions.names), -1)
    data = {
        "unit": unit,
        "signed": study.signed,
        "eyes": eyes,
        "observers": observers,
        "reasons": trials["reason"].cat.categories.tolist(),
        "conditions": conditions.names,
        "looks": [{"stroke": colour, "stroke-dasharray": _DASHES[line]} for colour, line in looks(conditions.cells)],
        "time_ms": _listed(time_ms),
        "curve_ms": _listed(time_ms[thinned]),
        "curves": _listed(curves),  # by observer and condition
        "gaze": gaze_curves or None,  # by axis and condition
        "trials": {name: _column(values) for name, values in trials.drop(columns="kept").items()},
        "slot_length": len(packed[0]) if packed else 0,
    }
    return html_template("quality.html.j2").render(
        study=study,
        cleaned=cleaned,
        factors=conditions.factors,
        not_asked_about=not_asked_about,
        data=data,
        traced=len(packed),
        traces="".join(packed),
    )


def _by_trial(cleaned: Study, channel: str) -> pd.DataFrame:
    """A row a trial, and a column a frame."""
    return pd.DataFrame(cleaned.channels[channel].reshape(len(cleaned), -1), cleaned.trials.index)


def _gaze(cleaned: Study) -> dict[str, pd.DataFrame]:
    """Not where the pupil was lost: around a blink, a tracker reports a gaze that never was."""
    recorded = [axis for axis in _GAZE if axis in cleaned.channels and np.isfinite(cleaned.channels[axis]).any()]
    return {axis: _by_trial(cleaned, axis).where(_by_trial(cleaned, "repaired") == 0) for axis in recorded}


def _mean_curves(curves: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    """A row for each observer in each condition, empty where no trial was kept."""
    groups = [trials.loc[curves.index, name] for name in ("observer", "condition")]
    return curves.astype(float).groupby(groups, observed=False).mean()


def _traces(study: Study, cleaned: Study, eyes: list[str], from_onset: np.ndarray) -> np.ndarray:
    """(trials, eyes, raw and cleaned, frames), with NaN where there is no sample."""
    frames = study.trials["onset"].to_numpy()[:, None] + from_onset
    within_trial = (frames >= 0) & (frames < study.lengths[:, None])
    frames += study.offsets[:-1, None]
    traces = np.full((len(study), len(eyes), 2, len(from_onset)), np.nan, np.float32)
    kept = study.trials.index.get_indexer(cleaned.trials.index)
    for side, eye in enumerate(eyes):
        raw = study.channels[eye].take(frames, mode="clip")
        is_sample = within_trial & np.isfinite(raw) & (study.signed | (raw > 0))
        traces[:, side, 0] = np.where(is_sample, raw, np.nan)
        # Where an eye was unusable, its channel holds the other's trace.
        used = cleaned.trials[f"{eye}_used"].to_numpy(bool)
        traces[kept[used], side, 1] = _by_trial(cleaned, eye)[used]
    if "unit_factor" in cleaned.trials:
        factors = cleaned.trials.groupby("observer")["unit_factor"].first()
        traces[:, :, 0] *= factors.reindex(study.trials["observer"], fill_value=1).to_numpy()[:, None, None]
    return traces


def _moved(traces: np.ndarray) -> np.ndarray:
    """For each trial, the root mean square of the distance from its raw samples to its cleaned ones."""
    distances = (traces[:, :, 1] - traces[:, :, 0]).reshape(len(traces), -1)
    squares = pd.DataFrame(np.square(distances, dtype=float))
    return np.sqrt(squares.mean(axis="columns").to_numpy())


def _worth_seeing(trials: pd.DataFrame) -> np.ndarray:
    """The trials' positions: kept ones from the most changed down, in turns with those that were dropped."""
    places = trials.groupby("kept")["moved"].rank(method="first", ascending=False, na_option="bottom")
    return np.argsort(places.to_numpy(), kind="stable")


def _packed(traces: np.ndarray) -> tuple[list[str], pd.DataFrame]:
    """Each trial's traces as text of one length, and its `slot` among them, with the `low` and `step` to unpack it."""
    samples = traces.reshape(len(traces), np.prod(traces.shape[1:]))
    low = np.fmin.reduce(samples, axis=1)
    high = np.fmax.reduce(samples, axis=1)
    step = np.where(high > low, (high - low) / _STEPS, 1)
    levels = np.rint((samples - low[:, None]) / step[:, None]) + 1
    levels = np.nan_to_num(levels, copy=False).astype("<u2")
    texts = [base64.b64encode(row.tobytes()).decode() for row in levels]
    return texts, pd.DataFrame({"slot": range(len(texts)), "low": low, "step": step})


def _column(values: pd.Series) -> list[Any]:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return values.cat.codes.tolist()
    return _listed(values, digits=7) if pd.api.types.is_numeric_dtype(values) else values.tolist()


def _listed(values: Any, digits: int = 5) -> list[Any]:
    """As nested lists for JSON: to so many significant digits, and None for what is not finite."""
    numbers = np.asarray(values, float)
    rounded = [float(f"{number:.{digits}g}") for number in numbers.ravel().tolist()]
    return np.where(np.isfinite(numbers), np.reshape(rounded, numbers.shape), np.array(None)).tolist()
