"""The verdict on designs that mislead simpler tests, planted in real and in simulated trials.

`python -m benchmarks.planted`
"""

import argparse
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

import veracity as vr
from benchmarks.common import add_study_options, over_studies, print_table
from benchmarks.noise import BEFORE, REAL, SIMULATED, TIME, Planted, lasting, passing
from veracity.params import Params
from veracity.simulation.simulate import RATE
from veracity.stats.responses import measure

ALWAYS = np.ones(len(TIME))
NO_EFFECT, EFFECT = {}, {}


def design(table, title, **effect):
    """Enter a way of planting under its title, with the settings of `effect` that its question needs."""

    def enter(plant):
        table[title] = (plant, {f"effect.{key}": value for key, value in effect.items()})
        return plant

    return enter


def in_two_groups(planted):
    planted.trials["label"] = np.where(planted.trials["observer"] % 2, "a", "b")


@design(NO_EFFECT, "Everyone gets ABBA, no block is named, and the response habituates by 0.3 mm")
def abba(source, rng):
    planted = Planted.of(source, rng)
    planted.trials["label"] = planted.by("order", np.repeat(list("abba"), 10))
    planted.add(0.3 * np.exp(-3 * planted.trials["order"] / 40), lasting())
    return planted


@design(NO_EFFECT, "An event 0.6 s before the onset precedes 75% of one class and 25% of the other")
def earlier_event(source, rng):
    planted = Planted.of(source, rng)
    planted.add(0.3 * (rng.random(800) < np.where(planted.first, 0.75, 0.25)), passing(TIME + 0.6))
    return planted


@design(NO_EFFECT, "A fifth of one class is lost, all weak responses")
def weak_lost(source, rng):
    planted = Planted.of(source, rng)
    response = planted.pupil[:, TIME > 0.5].mean(axis=1) - planted.pupil[:, :BEFORE].mean(axis=1)
    is_weak = pd.Series(response).groupby(planted.trials["observer"]).rank(pct=True) <= 0.5
    planted.pupil[planted.first & is_weak & (rng.random(800) < 0.4)] = np.nan
    return planted


@design(NO_EFFECT, "Each stimulus is in both classes, with its own effect (SD 0.1 mm)")
def stimulus_effects(source, rng):
    planted = Planted.of(source, rng)
    planted.trials["stimulus"] = (
        planted.trials.sample(frac=1, random_state=rng).groupby(["observer", "label"]).cumcount()
    )
    planted.add(planted.by("stimulus", rng.normal(0, 0.1, 20)) * planted.first, lasting())
    return planted


@design(NO_EFFECT, "One class is larger by 0.045 mm throughout, baseline included")
def offset(source, rng):
    planted = Planted.of(source, rng)
    planted.add(0.045 * planted.first, ALWAYS)
    return planted


@design(NO_EFFECT, "Both groups constrict by 25%, and one has pupils 0.5 mm smaller", baseline="divide")
def proportional(source, rng):
    planted = Planted.of(source, rng)
    in_two_groups(planted)
    sizes = planted.by("observer", rng.normal(4, 0.3, 20)) - 0.5 * planted.first
    planted.pupil *= np.outer(sizes / 4, 1 - 0.25 * lasting())
    return planted


@design(NO_EFFECT, "Two groups' areas lie near 500 and 3,500, with equal responses")
def far_apart(source, rng):
    planted = Planted.of(source, rng)
    in_two_groups(planted)
    planted.pupil = 100 * (planted.pupil - 4) + 40 * lasting()
    planted.add(np.where(planted.first, 500, 3500), ALWAYS)
    return planted


@design(EFFECT, "0.1 mm with load, which also slows the response and so lengthens the trial")
def load_and_time(source, rng):
    planted = Planted.of(source, rng)
    planted.trials["rt"] = rng.normal(1700 + 400 * planted.first, 100).clip(max=2500)
    planted.lengths = BEFORE + (planted.trials["rt"] * RATE / 1000).to_numpy(int)
    planted.add_effect(0.1, lasting(), rng)
    return planted


@design(EFFECT, "A light reflex of 0.3 mm, beside a harmless 15 pixels of gaze")
def light_reflex(source, rng):
    planted = Planted.of(source, rng)
    planted.gaze = np.outer(rng.normal(15 * planted.first, 4), lasting(latency=0.1)) + rng.normal(500, 3, (800, 1))
    planted.add_effect(-0.3, lasting(), rng)
    return planted


@design(EFFECT, "A baseline raised by 0.2 mm, with a response 0.1 mm smaller")
def raised_baseline(source, rng):
    planted = Planted.of(source, rng)
    planted.add(0.2 * planted.first, ALWAYS)
    planted.add_effect(-0.1, lasting(), rng)
    return planted


@design(EFFECT, "Pupils 0.5 mm larger throughout", baseline="none")
def larger_throughout(source, rng):
    planted = Planted.of(source, rng)
    planted.add_effect(0.5, ALWAYS, rng)
    return planted


@design(EFFECT, "0.2 mm that begins after the cut", period_ms=[1200, 2500])
def after_the_cut(source, rng):
    planted = Planted.of(source, rng)
    planted.lengths = np.where(rng.random(800) < 0.15, BEFORE + RATE, len(TIME))
    planted.add_effect(0.2, lasting(latency=1.2), rng)
    return planted


@design(EFFECT, "0.15 mm at a trial a second, where one class never follows itself", formula="label + previous(label)")
def overlapping(source, rng):
    planted = Planted.of(source, rng)
    rare = np.zeros((20, 42), bool)
    for trial in range(2, 42):
        rare[:, trial] = ~rare[:, trial - 1] & (rng.random(20) < 0.4)
    planted.trials["label"] = np.where(rare[:, 2:].ravel(), "a", "b")
    planted.lengths = np.full(800, BEFORE + RATE)
    planted.add_effect(0.15, passing(), rng, spread=0)
    for back in (1, 2):
        planted.add(0.15 * rare[:, 2 - back : -back].ravel(), passing(TIME + back))
    return planted


@design(EFFECT, "0.08 mm in four observers with 100 trials and sixteen with 12")
def unequal_counts(source, rng):
    planted = Planted.of(source, rng, (100,) * 4 + (12,) * 16)
    planted.add_effect(0.08, lasting(), rng, spread=0.5)
    return planted


def t_test(study, params):
    """On each observer's means over the second half of what is tested."""
    responses = measure(study, Params.of(params))
    start, stop = responses.period.start, responses.period.stop
    scores = pd.Series(responses.mean(slice((start + stop) // 2, stop)), responses.trials.index)
    means = scores.groupby([responses.trials["observer"], responses.trials["label"]]).mean().unstack()
    if means.isna().any(axis=1).all():
        return stats.ttest_ind(means["a"].dropna(), means["b"].dropna()).pvalue
    return stats.ttest_1samp((means["a"] - means["b"]).dropna(), 0).pvalue


def judge(plant, params, sources, seed):
    planted = plant(sources[seed % len(sources)], np.random.default_rng(seed))
    study = planted.study()
    if "effect.period_ms" not in params:
        study = vr.clean(study)
    effect = vr.find_effect(study, params | {"seed": seed})
    start, stop = (BEFORE + round(ms * RATE / 1000) for ms in effect.size_window_ms)
    truth = planted.truth[start:stop].mean()
    return {
        "effect": effect.verdict == "effect",
        "confounded": effect.verdict == "confounded",
        "t test": t_test(study, params) < 0.05,
        "covers": effect.interval[0] <= truth <= effect.interval[1],
    }


def print_rates(title, designs, measures, options):
    rows = []
    for name, (plant, params) in designs.items():
        if options.only.lower() in name.lower():
            given = params | {"effect.permutations": options.draws}
            rates = [over_studies(partial(judge, plant, given, each), name, options) for each in (REAL, [SIMULATED])]
            setting = ", ".join(f"`{key.removeprefix('effect.')}: {value}`" for key, value in params.items())
            cells = [" / ".join(f"{each[measure].mean():.1%}" for each in rates) for measure in measures]
            rows.append([f"{name} ({setting})" if setting else name, *cells])
    print_table([f"{title}: real / simulated trials", *measures.values()], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["none", "effect"], help="none, effect")
    add_study_options(parser)
    options = parser.parse_args()
    if "none" in options.parts:
        measures = {"effect": "`effect`", "confounded": "`confounded`", "t test": "t test"}
        print_rates("No effect", NO_EFFECT, measures, options)
    if "effect" in options.parts:
        measures = {"effect": "`effect`", "t test": "t test", "covers": "Interval covers"}
        print_rates("An effect", EFFECT, measures, options)


if __name__ == "__main__":
    main()
