"""The tables for R and JASP: a row a trial, and a row an observer. Never committed."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from veracity.params import Params
from veracity.report.conditions import Conditions
from veracity.signals.losses import is_lost
from veracity.signals.prepare import Preprocessing
from veracity.signals.quality import trial_quality
from veracity.stats.responses import Responses, measure
from veracity.stats.selection import is_left_out
from veracity.stats.settings import MAIN, questions_of
from veracity.stats.variables import is_known
from veracity.study.study import Study
from veracity.text import seven_digits

_ROLES = ("stimulus", "label", "source", "block", "order")
_OF_THE_TRIAL = ("kept", "reason", "baseline")
_QUALITY = ("missing", "repaired", "baseline_z", "gaze_distance")
_OF_THE_PERIOD = ("mean", "peak", "latency_ms", "trough", "trough_ms")
_MAY_CHANGE_THE_CUT = ("where", "lock", "period_ms", "window_ms", "baseline_window_ms")


def trial_table(study: Study, params: Mapping[str, Any] | None = None) -> pd.DataFrame:
    """Every trial, kept or not, with what the test measures of it.

    Parameters
    ----------
    study : Study
        As it was read.
    params : mapping, optional
        Changes to params.yaml, such as `{"effect.window_ms": [500, 1500]}`.

    Returns
    -------
    DataFrame
        A row a trial, with these columns. What could not be measured is NaN.

        observer, trial, ...    its names and its variables
        kept, reason            whether it is usable for the main question, `where` aside, and why not
        baseline                the size in the main question's baseline
        mean, peak, latency_ms  over the main question's period, with its baseline and lock: the mean, the largest
                                value, and the time of that
        trough, trough_ms       the same for the smallest value
        missing, repaired, baseline_z, gaze_distance    its quality, as the rules of `exclude` judge it
        mean_<question>         the mean in the question's `window_ms`, or else its period, if the question uses it

    Examples
    --------
    >>> table = vr.trial_table(vr.simulate())
    >>> table.groupby("label").mean_effect.mean().idxmax()
    'genuine'
    """
    params = Params.of(params)
    return tabulate_trials(study, Preprocessing.of(params).cleaned(study, "strict"), params)


def tabulate_trials(study: Study, cleaned: Study, params: Params) -> pd.DataFrame:
    """`trial_table`, where the study has been `cleaned` already."""
    measures = _measures(study, cleaned, params)
    names = _describing(study)
    renamed = {name: _column_of(name, list(questions_of(params))) for name in names}
    # A study that was cleaned before has the trials that cleaning lost among its dropped ones.
    lost_before = is_lost(study.dropped["reason"])
    given = _stacked(study.trials, study.dropped[lost_before])[names].rename(columns=renamed)
    table = given.sort_index().join(measures)
    never_given = study.dropped[~lost_before]
    unmeasured = never_given.reindex(columns=names).rename(columns=renamed)
    unmeasured = unmeasured.assign(kept=False, reason=never_given["reason"].to_numpy())
    return _stacked(table, unmeasured).reset_index(drop=True)


def means_table(trials: pd.DataFrame, factors: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """Each observer's mean in each condition, as a repeated-measures ANOVA wants them.

    Parameters
    ----------
    trials : DataFrame
        From `trial_table`.
    factors : mapping
        By question, the variables that make its conditions.

    Returns
    -------
    DataFrame
        A row an observer. A factor that no observer has two levels of is a column, such as a group. The other factors
        give a column for each combination, which for any question but the main one starts with the question's name.
    """
    columns: dict[str, pd.Series] = {}
    for question, variables in factors.items():
        names = [_column_of(variable, list(factors)) for variable in variables]
        used = trials.dropna(subset=f"mean_{question}")
        for name in names:
            used = used[is_known(used[name])]
        observers = used.groupby("observer")
        between = [name for name in names if (observers[name].nunique() <= 1).all()]
        columns |= {name: observers[name].first().combine_first(columns.get(name, pd.Series())) for name in between}
        within = Conditions.of(used, [name for name in names if name not in between])
        means = used.groupby(["observer", within.classify(used)])[f"mean_{question}"].mean().unstack()
        for condition in within.names:
            title = condition if within.factors else "mean"
            columns[title if question == MAIN else f"{question}: {title}"] = means[condition].map(seven_digits)
    return pd.DataFrame(columns).rename_axis("observer").reset_index()


def _column_of(variable: str, questions: Sequence[str]) -> str:
    """A variable that is called as one of the measures makes way for it."""
    measures = (*_OF_THE_PERIOD, *_OF_THE_TRIAL, *_QUALITY, *(f"mean_{question}" for question in questions))
    return f"{variable}_var" if variable in measures else variable


def _measures(study: Study, cleaned: Study, params: Params) -> pd.DataFrame:
    """For each trial that came to cleaning, the columns from `kept` on."""
    known: dict[str, pd.DataFrame] = {}

    def measured(question: Params) -> pd.DataFrame:
        key = str([question[MAIN][setting] for setting in (*_MAY_CHANGE_THE_CUT, "baseline")])
        if key not in known:
            has_own_cut = any(question[MAIN][setting] for setting in _MAY_CHANGE_THE_CUT)
            known[key] = _outcomes(measure(study if has_own_cut else cleaned, question))
        return known[key]

    def of_all_trials(question: Params) -> pd.DataFrame:
        """Its own trials may have a cut of their own. The others are measured as if it had no `where`."""
        own = measured(question)
        others = measured(question.changed({"effect.where": {}})).drop(own.index, errors="ignore")
        return _stacked(own, others).sort_index()

    tested = of_all_trials(params)
    table = pd.DataFrame({"kept": tested["reason"] == "", "reason": tested["reason"]})
    table["baseline"] = tested["baseline"]
    over_the_period = of_all_trials(params.changed({"effect.window_ms": None}))
    table = table.join(over_the_period[list(_OF_THE_PERIOD)].reindex(table.index[table["kept"]]))
    table = table.join(tested[list(_QUALITY)])
    for name, question in questions_of(params).items():
        table[f"mean_{name}"] = measured(question)["mean"]
    return table


def _outcomes(responses: Responses) -> pd.DataFrame:
    """A row for each trial that a question would have used, with the `reason` if it does not."""
    dropped = responses.study.dropped["reason"]
    outcomes = _stacked(_summaries(responses).assign(reason=""), dropped[is_left_out(dropped)].to_frame())
    quality = trial_quality(responses.study)[["baseline", *_QUALITY]].map(seven_digits)
    outcomes["baseline"] = outcomes["baseline"].fillna(quality["baseline"])
    return outcomes.join(quality[list(_QUALITY)])


def _summaries(responses: Responses) -> pd.DataFrame:
    columns = {"baseline": responses.baselines} | dict.fromkeys(_OF_THE_PERIOD, np.nan)
    traces = responses.traces[:, responses.period]
    times_ms = responses.times_ms[responses.period]
    if len(times_ms):  # trials may end with their baseline
        columns["mean"] = responses.mean(responses.period)
        columns["peak"] = traces.max(axis=1)
        columns["latency_ms"] = times_ms[traces.argmax(axis=1)]
        columns["trough"] = traces.min(axis=1)
        columns["trough_ms"] = times_ms[traces.argmin(axis=1)]
    return pd.DataFrame(columns, responses.trials.index).map(seven_digits)


def _stacked(table: pd.DataFrame, more: pd.DataFrame) -> pd.DataFrame:
    """An empty table would change the columns' types."""
    return pd.concat([table, more]) if len(more) else table


def _describing(study: Study) -> list[str]:
    """The columns that say what a trial was, but not those that the study leaves empty."""
    roles = [role for role in _ROLES if role in study.trials and is_known(study.trials[role]).any()]
    return list(dict.fromkeys(["observer", "trial", *roles, *study.variables, *study.covariates]))
