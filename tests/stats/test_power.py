import argparse

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import veracity as vr
from tests.helpers import simulated
from veracity.cli import power as command
from veracity.parallel import RunParams
from veracity.stats.power import Plan
from veracity.study.study import Study

WINDOW = {"effect.window_ms": [200, 400], "effect.baseline": "none"}
ALWAYS = (0, 1000)


def flat(observers, trials, *, by_observer=0.0, by_stimulus=None, other=0.0, effect=0.0, levels=2, seed=0):
    """Flat traces with noise of deviation 1. `load` varies by observer and stimulus, and `side` by `other`."""
    rng = np.random.default_rng(seed)
    observer, trial = np.indices((observers, trials)).reshape(2, -1)
    table = pd.DataFrame({"observer": observer.astype(str), "trial": trial.astype(str)})
    table["load"] = np.array(list("abc"))[(trial + observer) % levels]
    table["side"] = np.where(trial // levels % 2, "left", "right")
    table["group"] = np.where(observer % 2, "old", "young")
    table["dose"] = (trial + observer) % 2 * 3.0
    own = rng.normal(effect, by_observer, observers)[observer]
    if by_stimulus is not None:
        table["stimulus"] = table["trial"]
        own += rng.normal(0, by_stimulus, trials)[trial]
    sizes = own * np.where(table["load"] == "a", 0.5, -0.5) + rng.normal(size=len(table))
    sizes += rng.normal(0, other, observers)[observer] * np.where(table["side"] == "left", 0.5, -0.5)
    traces = {"left": np.repeat(sizes[:, None], 30, axis=1)}
    return Study.of_traces("flat", 60, table, traces, variables=("load", "side", "group", "dose"), signed=True)


def plan_of(pilot, formula="load", effect=0.5, **rest):
    return Plan.of(pilot, WINDOW | {"effect.formula": formula}, effect=effect, window_ms=ALWAYS, **rest)


def t_tests_power(effect, variance, df):
    return stats.nct.sf(stats.t.ppf(0.975, df), df, effect / np.sqrt(variance))


def run(arguments):
    parser = argparse.ArgumentParser()
    command.add_arguments(parser)
    command.run(parser.parse_args(arguments.split()))


@pytest.fixture(scope="module")
def large():
    return flat(400, 12, by_observer=0.6, effect=3)


@pytest.mark.parametrize(
    ("formula", "term", "effect", "sizes", "variance", "df"),
    [
        ("load", None, 0.5, (10, 20), (0.36 + 4 / 20) / 10, 9),
        ("load", None, -0.1, (200, 200), (0.36 + 4 / 200) / 200, 199),
        ("dose", None, 0.5 / 3, (10, 20), (0.36 + 4 / 20) / 10 / 9, 9),
        ("group + load", "group", 0.3, (16, 12), 4 / 12 / 16, 14),
        ("load * group", "group:load", 1, (16, 8), 4 * (0.36 + 4 / 8) / 16, 14),
    ],
)
def test_in_a_fixed_window_the_power_is_the_t_tests(large, formula, term, effect, sizes, variance, df):
    forecast = plan_of(large, formula, effect, term=term, studies=400).forecast(sizes)
    assert forecast.power == pytest.approx(t_tests_power(abs(effect), variance, df), abs=0.07)


def test_each_source_of_variation_is_counted_once():
    pilots = (flat(24, 24, by_observer=0.8, by_stimulus=0.6, seed=seed) for seed in range(12))
    parts = np.mean([plan_of(pilot).variation.parts((10, 50))[:, 0] for pilot in pilots], axis=0)
    assert parts == pytest.approx([0.64 / 10, 0.36 / 50, 4 / 500], rel=0.25)


def test_stimuli_are_not_counted_again_where_observers_saw_different_ones():
    parts = []
    for seed in range(10):
        pilot = flat(60, 120, by_observer=2, by_stimulus=6, seed=seed)
        observer, stimulus = (pilot.trials[name].astype(int) for name in ("observer", "stimulus"))
        parts.append(plan_of(pilot[(stimulus - 2 * observer) % 120 < 12]).variation.parts((60, 120)).sum())
    assert np.mean(parts) == pytest.approx(4 / 60 + 36 / 120 + 4 / 720, rel=0.2)


def test_observers_differences_in_another_term_are_not_taken_for_noise():
    parts = plan_of(flat(200, 8, by_observer=1, other=5), "load + side").variation.parts((10, 40))[:, 0]
    assert parts == pytest.approx([1 / 10, 4 / 400], rel=0.3)


def test_the_pilots_own_effect_plays_no_part():
    without, with_one = (plan_of(flat(12, 8, effect=effect), studies=50).forecast((8, 12)) for effect in (0, 2))
    assert with_one.power == pytest.approx(without.power, abs=0.02)


def test_over_time_the_forecast_is_what_the_real_test_finds():
    studies = (simulated(effect=0.13, observers=8, videos=12, frames=80, seed=seed) for seed in range(1, 51))
    params = {"effect.permutations": 199, "strict.frames": 40}
    found = np.mean([vr.find_effect(study, params).p_value < 0.05 for study in studies])
    pilot = simulated(effect=0.13, observers=30, videos=80, frames=80)
    assert Plan.of(pilot, params, effect=0.13).forecast((8, 12)).power == pytest.approx(found, abs=0.15)


def test_the_range_holds_the_truth_and_narrows_with_the_pilot(large):
    truth = t_tests_power(0.5, (0.36 + 4 / 20) / 10, 9)
    small = [plan_of(flat(6, 8, by_observer=0.6, seed=seed), studies=40).forecast((10, 20)) for seed in range(30)]
    assert sum(each.low <= truth <= each.high for each in small) >= 23
    sure = plan_of(large).forecast((10, 20))
    assert 3 * (sure.high - sure.low) < np.median([each.high - each.low for each in small]) < 0.8


def test_the_size_that_is_needed_is_the_t_tests_on_any_number_of_workers(large):
    plan = plan_of(large, studies=150)
    one, two = (plan.table([6, 24], [20], 0.8, RunParams(device="cpu", workers=n, scheduler=None)) for n in (1, 2))
    assert one == two
    assert one[0].needed is None  # no number of trials makes up for observers who differ
    assert t_tests_power(0.5, (0.36 + 4 / one[1].needed) / 24, 23) == pytest.approx(0.8, abs=0.06)


def test_three_levels_cost_what_allowing_for_three_contrasts_costs():
    forecast = plan_of(flat(200, 12, levels=3), studies=900).forecast((20, 12))
    variance = 2 / 4 / 20
    critical = stats.studentized_range.ppf(0.95, 3, 19) / np.sqrt(2)
    assert forecast.power == pytest.approx(stats.nct.sf(critical, 19, 0.5 / np.sqrt(variance)), abs=0.08)


def test_a_pilot_needs_enough_observers():
    with pytest.raises(vr.VeracityError, match="too small to be a pilot"):
        plan_of(flat(2, 8))


def test_the_command_prints_a_row_for_each_number_of_observers(monkeypatch, capsys):
    monkeypatch.setattr(command, "_SIMULATED_PILOT", {})
    run("--effect 0.3 --observers 10 --stimuli 40")
    lines = capsys.readouterr().out.splitlines()
    assert lines[2] == "| Observers | 40 stimuli | For 80% |"
    assert lines[4].startswith("| 10 | 100% | ")
    assert "simulated" in lines[-1]


@pytest.mark.parametrize(
    "arguments",
    [
        "--effect 0",
        "--effect nan",
        "--effect 30",
        "--effect 0.1 --power 80",
        "--effect 0.1 --observers 1",
        "--effect 0.1 --trials 1000000",
        "--effect 0.1 --window 900 300",
        "pilot --effect 0.1 --labels trial",
        "pilot --effect 0.1 --question absent",
    ],
)
def test_the_command_refuses_what_makes_no_sense(arguments):
    with pytest.raises(vr.VeracityError, match="--"):
        run(arguments)


@pytest.fixture
def project(monkeypatch, tmp_path):
    """Gives what `read_study` was called with."""
    calls = []

    def read_study(folder, rate, settings):
        calls.append((folder.name, settings and settings.name))
        return flat(8, 6, levels=3)

    monkeypatch.setattr(vr, "read_study", read_study)
    monkeypatch.chdir(tmp_path)
    for folder in ("stages", "own", "other"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "study.yaml").touch()
    (tmp_path / "params.yaml").write_text(
        "{data: {dir: own, study: mine.yaml}, strict: {frames: 24}, effect: {formula: side, baseline: none},"
        " questions: {loads: {formula: load * side, window_ms: [200, 300]}}}"
    )
    return calls


def test_a_pilot_is_read_and_cut_as_the_project_says(project, capsys):
    for folder in ("own", "other", "undescribed"):
        run(f"{folder} --effect 9 --observers 8 --trials 4")
    assert project == [("own", "mine.yaml"), ("other", None), ("undescribed", "mine.yaml")]
    assert "Trials last 400 ms" in capsys.readouterr().out


def test_a_question_of_the_project_says_what_is_planted_and_what_its_pilot_cannot_show(project, capsys):
    run("--question loads --effect 90 --observers 8 --trials 4 6")
    printed = capsys.readouterr().out
    assert project == [("own", "mine.yaml")]
    assert "| 8 | - | " in printed  # four trials cannot hold six conditions
    assert "| 6 trials each |\n\n" in printed  # nor are fewer than six said to be enough
    assert "the mean from 200 to 300 ms" in printed
    assert "“a” minus “b”, with all other levels midway" in printed
    assert "understates" in printed


def test_a_mistyped_term_is_named(project):
    with pytest.raises(vr.VeracityError, match=r"no term 'laod'\. It has load, group, load:group"):
        run("own --formula load*group --term laod --effect 1")
