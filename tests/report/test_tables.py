"""The tables for R and JASP, against the cleaned traces and the test itself."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

import veracity as vr
from tests.helpers import simulated
from veracity.report.tables import means_table, trial_table
from veracity.simulation.kinds import Kind

WINDOW = {"effect.window_ms": [500, 900], "effect.random": ["observer"], "effect.permutations": 99}
BLIND, UNWANTED = 7, 2


@pytest.fixture(scope="module")
def study():
    study = simulated(Kind("trial", before=0.3, absent=0), observers=6, effect=0.4)
    trials = study.trials.assign(
        rt=np.arange(len(study)) * 10.0,
        group=np.where(study.trials.observer < "S04", "young", "old"),
        peak=1,
    )
    return replace(study, trials=trials, variables=("rt", "group", "peak"))


@pytest.fixture(scope="module")
def damaged(study):
    channels = {eye: np.where(study.owners == BLIND, np.nan, values) for eye, values in study.channels.items()}
    return replace(study, channels=channels).drop(np.arange(len(study)) == UNWANTED, "not kept")


def test_every_trial_is_there_once_with_its_variables_and_why_it_was_left_out(damaged):
    table = trial_table(damaged, {"exclude.trials": {"rt": ">1175"}}).set_index("rt").sort_index()
    assert table.index.tolist() == list(range(0, 1200, 10))
    assert table.reason[~table.kept].to_dict() == {
        10 * UNWANTED: "not kept",
        10 * BLIND: "no usable eye",
        1180: "rule: rt >1175",
        1190: "rule: rt >1175",
    }
    assert table["mean"].notna().equals(table.kept)
    assert table.missing[10 * BLIND] == 1
    assert set(table.peak_var) == {1}


def test_a_study_that_was_cleaned_before_gives_the_same_table(damaged):
    first, second = (trial_table(each).sort_values("rt", ignore_index=True) for each in (damaged, vr.clean(damaged)))
    pd.testing.assert_frame_equal(first, second, check_dtype=False)


def test_the_measures_are_those_of_the_cleaned_samples(study):
    params = {"effect.period_ms": [300, 800], "strict.frames": 55}
    table = trial_table(study, params).set_index(["observer", "trial"])
    samples = vr.clean(study, params).samples()
    for name, trial in list(samples.groupby(["observer", "trial"]))[::17]:
        eyes = trial.set_index(trial.time_ms.round(6))[["left", "right"]]
        baseline = eyes.loc[-200:-1].median().mean()
        change = eyes.loc[300:799].mean(axis="columns") - baseline
        expected = [baseline, change.mean(), change.max(), change.idxmax(), change.min(), change.idxmin()]
        measured = table.loc[name, ["baseline", "mean", "peak", "latency_ms", "trough", "trough_ms"]]
        assert measured.tolist() == pytest.approx(expected, rel=1e-6, abs=1e-6)


def test_a_paired_t_test_on_the_means_is_the_verdicts_test(study):
    effect = vr.find_effect(study, WINDOW)
    means = means_table(trial_table(study, WINDOW), {"effect": ["label"]})
    assert (means.genuine - means.posed).mean() == pytest.approx(effect.size, rel=1e-5)
    assert ttest_rel(means.genuine, means.posed).statistic == pytest.approx(effect.t, rel=1e-5)


def test_each_question_has_its_own_column_with_its_own_trials_and_baseline(study):
    asked = {"old": {"where": {"group": "old"}, "baseline": "none"}}
    table = trial_table(study, WINDOW | {"questions": asked, "strict.frames": 60})
    assert table.mean_old.notna().equals(table.kept & (table.group == "old"))
    assert (table.mean_old - table.mean_effect - table.baseline).abs().max() < 1e-5
    means = means_table(table, {"effect": ["label", "group"], "old": []})
    assert list(means) == ["observer", "group", "genuine", "posed", "old: mean"]
    assert means.group.tolist() == ["young"] * 3 + ["old"] * 3
    assert means["old: mean"].isna().tolist() == [True] * 3 + [False] * 3


def test_a_factor_that_is_called_as_a_measure_still_makes_the_conditions(study):
    table = trial_table(replace(study, trials=study.trials.assign(peak=study.trials.label)))
    pd.testing.assert_frame_equal(means_table(table, {"effect": ["peak"]}), means_table(table, {"effect": ["label"]}))


def test_the_columns_of_labels_that_are_numbers_go_by_their_value():
    trials = pd.DataFrame({"observer": "a", "label": ["10", "9", ""], "mean_effect": [1.0, 2.0, 3.0]})
    assert means_table(trials, {"effect": ["label"]}).to_dict("split")["data"] == [["a", 2.0, 1.0]]


def test_a_trial_that_the_question_cannot_use_is_not_kept_and_says_why(study):
    pressed = np.select([study.trials.index == 3, study.trials.index == 5], [np.nan, 9000], 400.0)
    locked = {"effect.lock": "rt", "effect.period_ms": [-100, 300]}
    table = trial_table(replace(study, trials=study.trials.assign(rt=pressed)), locked)
    assert table.reason[[3, 5]].tolist() == ["no value of rt", "too short"]
    assert table.mean_effect.notna().equals(table.kept)
    assert table.latency_ms.agg(["min", "max"]).round().tolist() == [-100, 283]


def test_the_table_and_the_quality_page_follow_a_question_whose_trials_last_longer(report_on, study):
    is_old = (study.trials.group == "old").to_numpy()
    late = (study.owners == study.trials.index[is_old][0]) & (study.from_onset > 45)
    gaze = {"x": np.where(late, 900.0, 500.0), "y": np.full(len(late), 300.0)}
    study = replace(study, channels=study.channels | gaze).crop(18, np.where(is_old, 55, 30))
    question = {"where": {"group": "old"}, "baseline": "divide", "random": ["observer"], "permutations": 99}
    report = report_on(study, {"models": [], "effect": question, "exclude.trials": {"gaze_distance": ">100"}})
    table = pd.read_csv(report.root / "data/report/trials.csv")
    old = table[table.group == "old"]
    assert old.kept.sum() == report.metrics("effect")["trials"]
    assert old[["kept", "gaze_distance"]].iloc[0].tolist() == [False, 400]
    assert table.kept[table.group == "young"].mean() > 0.9
    np.testing.assert_array_equal(old["mean"], old.mean_effect)
    page = (report.root / "data/report/quality.html").read_text("utf-8")
    assert f"kept {old.kept.sum()} of {len(old)} trials" in page
    assert f"not shown here: {len(study) - len(old)} trials" in page
    assert "of the baseline" not in page
    assert "Size as a proportion of the baseline" in report.page


def test_the_files_keep_names_as_text_and_metres_to_their_digits(report_on, study):
    names = {"S01": "007", "S02": "2020-01-02", "S03": "=1+1", "S04": "王", "S05": "1e3", "S06": "-4"}
    trials = study.trials.assign(observer=study.trials.observer.map(names))
    in_metres = replace(study, trials=trials, channels={eye: study.channels[eye] / 1000 for eye in ("left", "right")})
    files = report_on(in_metres, {"models": []}).files("data/report")
    for name in ("trials", "means", "observers"):
        content = files[f"data/report/{name}.csv"]
        assert b'"007",' in content
        observers = pd.read_csv(io.BytesIO(content), dtype={"observer": str}).observer
        assert set(observers) == {"007", "2020-01-02", "'=1+1", "王", "1e3", "-4"}
    written = pd.read_csv(io.BytesIO(files["data/report/trials.csv"]))
    np.testing.assert_allclose(written["mean"], trial_table(in_metres)["mean"], rtol=1e-9)
