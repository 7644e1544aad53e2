import argparse

import numpy as np
import pytest
from scipy import stats

import veracity as vr
from tests.helpers import simulated
from veracity.cli import power as command
from veracity.evaluation.effect.power import Pilot
from veracity.simulation.kinds import Kind


def run(arguments):
    parser = argparse.ArgumentParser()
    command.add_arguments(parser)
    command.run(parser.parse_args(arguments.split()))


def test_with_one_window_the_power_is_the_noncentral_t_tests():
    study, params = simulated(Kind("trial", own_effect=0.1, absent=0)), {"effect.window_ms": [700, 900]}
    pilot, effect = Pilot.of(study, params), vr.find_effect(study, params)
    error = np.diff(effect.overall_interval)[0] / 2 / stats.t.ppf(0.975, 19)
    expected = stats.nct.sf(stats.t.ppf(0.975, 9), 9, 0.1 / error / np.sqrt(2))
    assert pilot.power(pilot.dilation(0.1, (0, 2000)), 10, 20) == pytest.approx(expected, abs=0.03)


def test_the_predicted_power_is_what_the_real_test_has():
    pilot = Pilot.of(simulated(effect=0.1, observers=30, videos=80))
    studies = (simulated(effect=0.1, observers=8, videos=14, seed=seed) for seed in range(1, 61))
    found = np.mean([vr.find_effect(study, {"effect.permutations": 199}).verdict == "effect" for study in studies])
    assert pilot.power(pilot.dilation(0.1), 8, 14) == pytest.approx(found, abs=0.15)
    needed = pilot.needs(pilot.dilation(0.1), 8, 0.8)
    assert pilot.power(pilot.dilation(0.1), 8, needed - 2) < 0.8 <= pilot.power(pilot.dilation(0.1), 8, needed)


def test_no_number_of_trials_makes_up_for_observers_who_differ():
    pilot = Pilot.of(simulated(Kind("trial", own_effect=0.2)))
    assert pilot.sizes == ("observers", "trials each")
    assert pilot.needs(pilot.dilation(0.1), 6, 0.8) is None


def test_the_command_prints_a_row_for_each_number_of_observers(capsys):
    run("--effect 0.3 --observers 10 20 --stimuli 40")
    lines = capsys.readouterr().out.splitlines()
    assert lines[2] == "| Observers | 40 stimuli | For 80% |"
    assert [line.split(" | ")[:2] for line in lines[4:6]] == [["| 10", "100%"], ["| 20", "100%"]]
    assert "simulated" in lines[-1]


@pytest.mark.parametrize(
    "arguments", ["--effect 0", "--effect nan", "--effect 30", "--effect 0.1 --power 80", "--effect 0.1 --observers 1"]
)
def test_the_command_refuses_what_makes_no_sense(arguments):
    with pytest.raises(vr.VeracityError, match="--"):
        run(arguments)


def test_a_pilot_with_one_trial_a_class_is_said_to_understate_the_power(monkeypatch, capsys):
    study = simulated(Kind("trial", stimuli_named=False, absent=0), observers=8)
    for pilot, warned in [(study, False), (study[study.trials.groupby(["observer", "label"]).head(1).index], True)]:
        monkeypatch.setattr(vr, "read_study", lambda *_, pilot=pilot, **__: pilot)
        run("pilot --effect 0.1 --observers 10 --stimuli 20")
        assert ("understates" in capsys.readouterr().out) == warned


def test_a_pilot_needs_enough_observers():
    with pytest.raises(vr.VeracityError, match="too small to be a pilot"):
        Pilot.of(simulated(observers=2))


def test_a_pilot_is_cleaned_as_the_project_cleans_it(monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(vr, "read_study", lambda *_, **__: simulated(observers=8))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "stages").mkdir()
    (tmp_path / "params.yaml").write_text("strict: {frames: 36}")
    run("pilot --effect 0.1 --observers 10 --stimuli 20")
    assert "Trials last 600 ms" in capsys.readouterr().out
