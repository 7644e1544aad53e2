"""How often the verdict is right on simulated designs, beside a t test and MNE: `python -m benchmarks.verdicts`."""

import argparse
import time
from dataclasses import dataclass, field, replace
from functools import partial

import mne
import numpy as np
import pandas as pd
from scipy import stats

import veracity as vr
from benchmarks.common import add_study_options, cleaned_real, over_studies, print_table, real, with_variables
from veracity.params import Params
from veracity.simulation.simulate import RATE, DemoParams, Kind, simulate, true_difference

MNE_PERMUTATIONS = 1000  # enough for its power; the timing uses as many as we do


@dataclass(frozen=True)
class Row:
    name: str
    observers: int
    videos: int
    kind: Kind = field(default_factory=Kind)
    effect: float = 0
    frames: int = 120

    def demo(self, seed):
        sizes = {"observers": self.observers, "videos": self.videos, "frames": self.frames}
        return DemoParams(seed=seed, effect=self.effect, length_leak=self.kind.label_belongs_to != "trial", **sizes)


WITHIN = partial(Kind, "trial")
REAL_BLOCKS = Row("Real traces (`cueing`), a random label for each block of 16", 17, 256)
NO_EFFECT = [
    Row("Independent stimuli in random order", 20, 20, Kind(order="random")),
    Row("Each observer's effect has its own sign (SD 0.15 mm)", 12, 40, WITHIN(own_effect=0.15)),
    Row("The same, with labels on stimuli", 8, 60, Kind(own_effect=0.15)),
    Row("Observers and stimuli vary alike (SD 0.07 mm)", 12, 20, Kind(own_effect=0.07)),
    Row("Eight actors with three clips each, one class an actor", 12, 24, Kind("source", clips=3, source_effect=0.1)),
    Row("Shared stimuli that are not named", 20, 20, Kind(stimuli_named=False)),
    Row("One class first; the pupil tires and habituates", 20, 20, WITHIN(order="by class", common=0.3, fatigue=0.3)),
    Row("A random label for each block of 16", 8, 64, Kind("block", order="random", block=16, block_effect=0.1)),
    REAL_BLOCKS,
    Row("One group of observers on a noisier tracker", 20, 20, Kind("observer", noisier=4)),
    Row("Only the blink rate differs", 20, 20, WITHIN(blinkier=4, common=0.3)),
    Row("Only the gaze differs, by 10°", 20, 20, WITHIN(glance=10, before=0.3)),
    Row("Only the gaze differs, by 2°", 20, 20, WITHIN(glance=2, before=0.3)),
    Row("One class of stimuli is darker, by 1.5 deviations", 20, 20, Kind(light=0.1, darker=1.5)),
    Row("One class starts 0.1 mm larger", 20, 20, WITHIN("tonic", before=0.3), 0.1),
    Row("Classes of 20 and 80 in a hundred", 12, 20, Kind(turns=(0, 1, 1, 1, 1))),
    Row("Three classes, a third of the trials absent", 12, 30, Kind(turns=(0, 1, 2), absent=0.33)),
    Row("Four observers", 4, 40, WITHIN(own_effect=0.05)),
]
EFFECT = [
    Row("Both classes dilate, by 0.40 and 0.55 mm", 20, 20, Kind(common=0.4), 0.15),
    Row("0.6 mm, far above the noise", 12, 16, Kind(), 0.6),
    Row("0.08 mm, 40 stimuli", 20, 40, Kind(), 0.08),
    Row("0.08 mm, 30 stimuli", 20, 30, Kind(), 0.08),
    Row("0.06 mm within 10 observers", 10, 20, WITHIN(), 0.06),
    Row("0.15 mm, classes of 20 and 80 in a hundred", 12, 40, Kind(turns=(0, 1, 1, 1, 1)), 0.15),
    Row("0.15 mm, each actor gives a clip of each class", 20, 20, Kind(clips=2, source_effect=0.05), 0.15),
    Row("0.15 mm, one trial of 400 stops early", 20, 20, Kind(aborted=1, absent=0), 0.15),
    Row("0.05 mm between two groups of 12 observers", 24, 12, Kind("observer"), 0.05),
    Row("0.1 mm within 5 observers", 5, 20, WITHIN(), 0.1),
    Row("0.06 mm that passes within a second, in trials of 3 s", 12, 20, WITHIN("transient", before=0.3), 0.06, 360),
    Row(
        "0.06 mm beside harmless differences in length, noise and blinks",
        *(20, 20, WITHIN(longer=0.5, noisier=2, blinkier=2, order="random", glance=0), 0.06),
    ),
    Row(
        "0.06 mm in two blocks of random order, while the pupil tires by 1 mm",
        *(12, 20, Kind("block", order="random", block=10, fatigue=1, before=0.3), 0.06),
    ),
]


ONE_FACTOR = ("cueing", "sums", "luminance", "arithmetic", "faces", "memory", "shopping", "anger", "smiles")
REAL_QUESTIONS = [
    *((name, {}) for name in ONE_FACTOR),
    ("glare-field", {"formula": "pattern * place", "window_ms": [0, 4000]}),
    ("glare-field", {"formula": "pattern", "where": {"place": "Center"}, "window_ms": [0, 4000]}),
    ("flash-lag", {"formula": "field * lag_ms", "lock": "rt_ms"}),
    ("flash-lag", {"formula": "rt_ms", "window_ms": [2500, 3500]}),
    ("light-steps", {"formula": "step", "baseline": "none", "window_ms": [1250, 3000]}),
    ("physics", {"formula": "condition * scene", "baseline": "none", "window_ms": [0, 4000]}),
]


def study_of(row, seed):
    if row != REAL_BLOCKS:
        return vr.clean(simulate(row.demo(seed), row.kind))
    trials = cleaned_real("cueing").trials
    blocks = trials.groupby("observer").cumcount() // 16
    labels = np.random.default_rng(seed).choice(["a", "b"], (row.observers, blocks.max() + 1))
    named = trials.assign(block=blocks.astype(str), label=labels[pd.factorize(trials["observer"])[0], blocks])
    return replace(cleaned_real("cueing"), trials=named)


def peers_input(study, kind):
    """What the field tests: mean baseline-corrected traces from the onset on, paired or as a sample for each class."""
    trials = study.trials
    traces = ((study.channels["left"] + study.channels["right"]) / 2).reshape(len(study), -1)
    traces = pd.DataFrame(traces[:, trials["onset"].iloc[0] :] - trials[["baseline"]].to_numpy())
    level = study.design.label_level
    unit = "source" if kind.clips else "stimulus" if level == "stimulus" else "observer"
    means = traces.groupby([trials["label"].to_numpy(), trials[unit].to_numpy()]).mean()
    first, second = (means.loc[name] for name in study.design.classes[:2])
    return [first.to_numpy(), second.to_numpy()] if level == unit else [(first - second).dropna().to_numpy()]


def t_test(samples, start):
    means = [sample[:, start:].mean(axis=1) for sample in samples]
    return (stats.ttest_ind(*means) if len(means) == 2 else stats.ttest_1samp(means[0], 0)).pvalue


def cluster_test(samples, permutations, seed):
    settings = {"n_permutations": permutations, "rng": seed, "verbose": "error"}
    if len(samples) == 2:
        return mne.stats.permutation_cluster_test(samples, **settings)[2].min(initial=1)
    return mne.stats.permutation_cluster_1samp_test(samples[0], **settings)[2].min(initial=1)


def judge(row, options, seed):
    study = study_of(row, seed)
    params = {"effect.permutations": options.draws, "seed": seed}
    effect, samples = vr.find_effect(study, params), peers_input(study, row.kind)
    window, baseline = (
        true_difference(row.demo(seed), row.kind, np.arange(*(round(ms * RATE / 1000) for ms in span)) / RATE)
        for span in (effect.size_window_ms, effect.baseline_ms)
    )
    truth = window.mean() - np.median(baseline)
    found = {
        "effect": effect.verdict == "effect",
        "confounded": effect.verdict == "confounded",
        "whole": t_test(samples, 0) < 0.05,
        "late": t_test(samples, samples[0].shape[1] // 2) < 0.05,
        "covers": effect.interval[0] <= truth <= effect.interval[1],
        "size": effect.size,
        "truth": truth,
    }
    if row in EFFECT:
        found["covariate"] = vr.find_effect(study, params | {"effect.baseline": "covariate"}).verdict == "effect"
        found["cluster"] = np.nan if options.no_mne else cluster_test(samples, MNE_PERMUTATIONS, seed) < 0.05
    return found


def rates(rows, options):
    """A row a design."""
    found = {
        f"{row.name} ({row.observers} × {row.videos})": over_studies(partial(judge, row, options), row.name, options)
        for row in rows
        if options.only.lower() in row.name.lower()
    }
    return pd.DataFrame({name: results.mean() for name, results in found.items()}).T


def real_studies():
    rows = []
    for name, question in REAL_QUESTIONS:
        effect = vr.find_effect(with_variables(name) if question else real(name), {"effect": question})
        own = [window for window in effect.windows if window.contrast == effect.contrast]
        windows = "; ".join(f"{window.start_ms:,.0f} to {window.end_ms:,.0f}" for window in own)
        size = f"{effect.size:.3g} {effect.unit}" if question or effect.percent is None else f"{effect.percent:z.1f}%"
        asked = "".join(f", `{key}: {value}`".replace("'", "") for key, value in question.items())
        finding = [effect.verdict, f"{effect.p_value:.2g}", windows, f"{effect.contrast}: {size}"]
        rows.append([f"`{name}`{asked}", *finding, ", ".join(effect.confounds)])
    print_table(["Study", "Verdict", "p", "Windows, ms", "Size", "Confounds"], rows)


def timings():
    permutations, rows = Params.of()["effect"]["permutations"], []
    for name, study in (
        ("Demo", vr.clean(vr.simulate())),
        ("`cueing`", cleaned_real("cueing")),
        ("`sums`", vr.clean(real("sums"))),
    ):
        samples = peers_input(study, Kind())
        ours, theirs = (
            min(_seconds(work) for _ in range(3))
            for work in (partial(vr.find_effect, study), partial(cluster_test, samples, permutations, 0))
        )
        rows.append([name, f"{ours:.3f}", f"{theirs:.3f}", f"{ours / theirs:.2f}"])
    print_table([f"CPU seconds, {permutations:,} permutations", "`find_effect`", "MNE", "Ratio"], rows)


def _seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["none", "effect", "real", "time"], help="none, effect, real, time")
    parser.add_argument("--no-mne", action="store_true")
    add_study_options(parser)
    options, share = parser.parse_args(), "{:.1%}".format
    if "none" in options.parts:
        table = rates(NO_EFFECT, options)[["effect", "confounded", "late"]]
        print_table(["No effect", "`effect`", "`confounded`", "t test"], table.map(share).itertuples())
    if "effect" in options.parts:
        table = rates(EFFECT, options)
        table["t"], table["bias"] = table[["whole", "late"]].max(axis=1), table["size"] / table["truth"] - 1
        table.loc["Mean"] = table.mean()
        header = [
            "An effect",
            "By default",
            "With `covariate`",
            "t test",
            "Cluster test",
            "Interval covers",
            "Bias of the size",
        ]
        print_table(
            header,
            table[["effect", "covariate", "t", "cluster", "covers", "bias"]]
            .map(share)
            .replace("nan%", "–")
            .itertuples(),
        )
    if "real" in options.parts:
        real_studies()
    if "time" in options.parts:
        timings()


if __name__ == "__main__":
    main()
