"""Does `veracity power` forecast what `find_effect` then finds? On simulated studies, whose truth is known."""

import argparse
import time
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

import veracity as vr
from benchmarks.common import PARAMS, print_table, simulated
from veracity.parallel import RunParams, run_all
from veracity.simulation.kinds import Kind
from veracity.simulation.simulate import DILATION_RISE, RATE, rise
from veracity.stats.power import RANGE, Forecast, Plan
from veracity.study.study import EYES, Study

SIZES = (16, 16)  # observers; and stimuli, or trials each
SMALL_PILOT, LARGE_PILOT = (6, 12), (100, 80)
_NO_STIMULI = Kind("trial", stimuli_named=False, video_effect=0)
_CLEAREST_MS = (750, 1000)  # the trial's last quarter
_OWN_EFFECT = 0.04  # the deviation of each observer's, in mm


@dataclass(frozen=True)
class Design:
    kind: Kind
    formula: str
    term: str
    effect: float

    @property
    def params(self) -> dict[str, object]:
        return {"effect.formula": self.formula, "effect.permutations": 999, "strict.frames": 60}

    def study(self, sizes: tuple[int, int], effect: float, seed: int) -> Study:
        """With the `effect` in the term, and around it each observer's own."""
        study = simulated(self.kind, seed=seed, effect=0, observers=sizes[0], videos=sizes[1])
        rng = np.random.default_rng([seed, *b"planted"])
        observers = study.trials["observer"].str[1:].astype(int).to_numpy() - 1
        trials = study.trials.assign(group=np.where(observers % 2, "old", "young"), dose=rng.normal(size=len(study)))
        codes = {
            "label": np.where(trials["label"] == "genuine", 0.5, -0.5),
            "group": np.where(trials["group"] == "old", 0.5, -0.5),
            "dose": trials["dose"].to_numpy(),
        }
        pattern = np.prod([codes[name] for name in self.term.split(":")], axis=0)
        sizes_each = pattern * rng.normal(effect, _OWN_EFFECT, sizes[0])[observers]
        planted = sizes_each[study.owners] * rise(study.from_onset / study.rate, DILATION_RISE)
        channels = {eye: study.channels[eye] + planted for eye in EYES}
        return replace(study, trials=trials, channels=channels, variables=("group", "dose"))

    def is_found(self, seed: int) -> bool:
        term = vr.find_effect(self.study(SIZES, self.effect, seed), self.params).terms[self.term]
        return any(window.sign > 0 for window in term.windows)

    def size_when_cleaned(self) -> float:
        """Lines over blinks and the baseline take some of what is planted, and `--effect` is a size as reported."""
        params = self.params | {"effect.window_ms": _CLEAREST_MS}
        studies = (self.study(LARGE_PILOT, effect, seed=0) for effect in (self.effect, 0))
        with_it, without = (vr.find_effect(study, params).terms[self.term].size for study in studies)
        times = np.arange(*_CLEAREST_MS, 1000 / RATE) / 1000
        return (with_it - without) / rise(times, DILATION_RISE).mean()

    def forecast(self, size: float, pilot_sizes: tuple[int, int], studies: int, seed: int) -> Forecast | None:
        """The pilot has another effect, which should not matter."""
        pilot = self.study(pilot_sizes, -2 * self.effect, seed)
        params = self.params | {"seed": seed}
        return Plan.of(pilot, params, effect=size, term=self.term, studies=studies).forecast(SIZES)


DESIGNS = {
    "Within observers": Design(_NO_STIMULI, "label", "label", 0.06),
    "Between observers": Design(_NO_STIMULI, "group", "group", 0.06),
    "Stimuli crossed with observers": Design(Kind(), "label", "label", 0.12),
    "A slope": Design(_NO_STIMULI, "dose + label", "dose", 0.04),
    "Within × between": Design(_NO_STIMULI, "label * group", "label:group", 0.11),
}


def measure(name: str, studies: int, pilots: int) -> list[str]:
    design = DESIGNS[name]
    spread = partial(run_all, run=PARAMS.typed("run", RunParams), label="")
    truth = np.mean(spread(design.is_found, range(studies)))
    size = design.size_when_cleaned()
    large = design.forecast(size, LARGE_PILOT, 400, studies)
    assert large
    seeds = range(studies + 1, studies + 1 + pilots)
    small = [each for each in spread(partial(design.forecast, size, SMALL_PILOT, 60), seeds) if each]
    return [
        name,
        f"{truth:.0%}",
        f"{large.power:.0%} ({100 * large.low:.0f} to {100 * large.high:.0f})",
        "{:.0%} ({:.0%} to {:.0%})".format(*np.median([[each.power, each.low, each.high] for each in small], axis=0)),
        f"{sum(each.low <= truth <= each.high for each in small)} of {len(small)}",
    ]


def seconds_for_the_table() -> float:
    """Of one core, for the command's default sizes."""
    start = time.process_time()
    one_core = PARAMS.changed({"run.workers": 1}).typed("run", RunParams)
    Plan.of(simulated(), effect=0.08).table([10, 20, 40, 80], [20, 40, 80, 160], 0.8, one_core)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200)
    parser.add_argument("--pilots", type=int, default=40)
    options = parser.parse_args()
    header = [
        "Simulated term",
        "Found",
        "From a large pilot",
        "From the median small one",
        f"Its {RANGE:.0%} range holds",
    ]
    print_table(header, (measure(name, options.studies, options.pilots) for name in DESIGNS))
    print(f"The default table takes {seconds_for_the_table():.1f} s of one core.")


if __name__ == "__main__":
    main()
