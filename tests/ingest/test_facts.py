"""What study.yaml states is obeyed, and the rest is worked out once and shown."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import veracity as vr
from tests.ingest.test_epochs import restarting
from tests.ingest.test_values import ARRIVALS, SIGNED, WALK, trials_of
from veracity.describe.fact import Fact

CASES = Path(__file__).parents[1] / "cases"
SIZES = (WALK + 4).round(4)


def known(study):
    return {key: (fact.value, fact.source) for key, fact in study.facts.items()}


def test_what_is_left_out_is_worked_out_with_evidence_that_names_nobody(folder, samples):
    samples.loc[:4, "L"] = -1
    study = folder.table(samples).read()
    assert known(study) == {
        "pupil.measure": ("diameter", "inferred"),
        "pupil.unit": ("mm", "inferred"),
        "pupil.signed": (False, "inferred"),
        "missing": ([-1], "inferred"),
        "timestamps": ("exact", "inferred"),
        "clock": ("trial", "inferred"),
        "order": ("trial numbers", "assumed"),
    }
    assert "2.1% of the samples" in study.facts["missing"].evidence
    assert all(fact.evidence and "007" not in fact.evidence for fact in study.facts.values())


def test_a_stated_sign_and_stated_codes_are_obeyed(folder):
    pupils = SIZES.copy()
    pupils[:, 10:20], pupils[:, 30:40], pupils[:, 50:60] = 0, -1, 99.9
    table = trials_of(pupils)
    study = folder.table(table, missing=99.9).read(None)
    assert_array_equal(study.traces("left"), np.where((pupils > 0) & (pupils < 99), pupils, np.nan))
    study = folder.table(pupil={"signed": True}, missing=[-1]).read(None)
    assert_array_equal(study.traces("left"), np.where(pupils == -1, np.nan, pupils))
    assert known(study)["missing"] == ([-1], "stated")
    scores = SIGNED["z-scores"]
    study = folder.table(trials_of(scores), pupil={"signed": False}).read(None)
    assert_array_equal(study.traces("left"), np.where(scores > 0, scores, np.nan))


def test_a_code_that_one_observer_shows_is_missing_in_another_who_has_it_once(folder):
    pupils = SIGNED["z-scores"].copy()
    pupils[0, 50:90] = pupils[7, 100] = -1
    study = folder.table(trials_of(pupils)).read(100)
    assert_array_equal(study.traces("left"), np.where(pupils == -1, np.nan, pupils))


def test_one_observers_z_scores_among_sizes_are_asked_about_unless_left_out(folder):
    table = trials_of(np.vstack([SIZES[:7], [WALK[0] - WALK[0].mean()]])).assign(ID=lambda rows: rows["Trial"])
    assert "`pupil: {signed: true}`" in folder.table(table).refusal()
    assert not folder.table(exclude={"observer": "7"}).read().signed


def test_a_stated_clock_is_obeyed(folder):
    table = restarting([-0.2, -0.2])
    assert folder.table(table).trials(100)["onset"].tolist() == [20, 20]
    assert folder.table(clock="session").trials(100)["onset"].tolist() == [0, 0]
    assert folder.table(epochs={"origin_ms": 300}).trials(100)["onset"].tolist() == [50, 50]


def test_two_kinds_of_clock_in_one_folder_move_nobodys_values(folder):
    running = restarting([0] * 6).assign(ID="b", Time=lambda rows: rows["Time"] + rows["Trial"] * 2000 + 7)
    tables = [restarting([-0.2, -0.2, 0.1]), running]
    alone = [folder.table(table).read().samples() for table in tables]
    together = folder.table(pd.concat(tables)).read()
    pd.testing.assert_frame_equal(together.samples(), pd.concat(alone, ignore_index=True))
    assert "1 of 2 observers" in together.facts["clock"].evidence


@pytest.mark.parametrize("epochs", [{}, {"window_ms": [0, 900]}])
def test_a_file_a_trial_gives_what_one_table_does(folder, epochs):
    table = restarting([0, 0.2, 0])
    whole = folder.table(table, epochs=epochs).read()
    for number, rows in table.groupby("Trial"):
        folder.text(f"t{number}.csv", rows.to_csv(index=False))
    assert_allclose(folder.table(files="t?.csv", epochs=epochs).read().channels["left"], whole.channels["left"])


def test_a_saved_models_facts_stand_in_for_the_other_files(folder):
    one = restarting([0.1]).assign(L=lambda rows: rows["L"].mask(rows.index == 40, 0) / 50)
    fallbacks = {"clock": Fact("trial", "inferred"), "pupil.signed": Fact(True, "inferred")}
    alone = folder.table(one).read(100, fallbacks=fallbacks, labelled=False)
    assert (alone.signed, alone.lengths.tolist()) == (True, [100])
    others = [restarting([0.7]).assign(ID=name) for name in "bcd"]
    among = folder.table(pd.concat([one, *others])).read(100, fallbacks=fallbacks, labelled=False)
    assert_array_equal(among.traces("left")[0], alone.channels["left"])


def test_z_scores_are_not_passed_off_as_sizes_to_a_model_of_sizes(folder):
    assert folder.table(trials_of(SIGNED["z-scores"])).read(fallbacks={"pupil.signed": Fact(False, "stated")}).signed


def test_timestamps_that_are_stated_exact_are_not_moved(folder):
    table = trials_of(SIZES, ARRIVALS["delays"] + np.arange(300) / 1000)
    assert known(folder.table(table).read())["timestamps"] == ("arrival", "inferred")
    assert np.isnan(folder.table(timestamps="exact").read(100).channels["left"]).any()
    assert_array_equal(folder.table(timestamps="arrival").read(100).traces("left"), SIZES)


@pytest.mark.parametrize("rate", [30, 60, 120])
def test_a_stretch_that_was_logged_more_slowly_is_no_gap_but_a_gap_beside_it_is(folder, rate):
    seconds = np.concatenate([np.arange(240) / 120, 2 + np.arange(30) / 30, 3.5 + np.arange(240) / 120])
    table = pd.DataFrame({"ID": "a", "Trial": 1, "Type": "x", "Time": seconds * 1000, "L": 3 + seconds, "R": np.nan})
    samples = folder.table(table).read(rate).samples()
    lost = samples["time_ms"][samples["left"].isna()]
    assert (lost.min(), lost.max()) == (pytest.approx(2990, abs=20), pytest.approx(3480, abs=20))
    seen = samples.dropna(subset="left")
    assert_allclose(seen["left"], 3 + seen["time_ms"] / 1000, atol=0.02)


def test_a_webcams_uneven_rate_loses_nothing_once_it_is_stated_but_a_long_gap_does(folder):
    steps = np.random.default_rng(0).choice([0.02, 0.033, 0.033, 0.045, 0.07, 0.1], 200)
    steps[100] = 0.5
    seconds = steps.cumsum() - steps[0]
    table = pd.DataFrame({"ID": "a", "Trial": 1, "Type": "x", "Time": seconds * 1000, "L": 3 + seconds, "R": np.nan})
    assert folder.table(table).read().samples()["left"].isna().sum() > 100
    samples = folder.table(table, timestamps="uneven").read().samples()
    lost = samples["time_ms"][samples["left"].isna()] / 1000
    assert (lost.min(), lost.max()) == pytest.approx(seconds[99:101], abs=0.03)
    seen = samples.dropna(subset="left")
    assert_allclose(seen["left"], 3 + seen["time_ms"] / 1000, atol=0.02)


@pytest.mark.parametrize("stimuli", [["2", "10"], ["pear", "fig"]])
def test_item_numbers_are_not_taken_for_the_order(folder, samples, stimuli):
    study = folder.table(samples.assign(Item=np.tile(np.repeat(stimuli, 30), 2)), {"stimulus": "Item"}).read()
    assert "order" not in study.trials
    assert "the stimuli's" in study.facts["order"].evidence
    shuffled = samples.assign(Item=np.repeat([*stimuli, *stimuli[::-1]], 30))
    assert folder.table(shuffled, {"stimulus": "Item"}).trials()["order"].tolist() == [2, 10, 2, 10]


def test_units_that_the_files_state_are_converted_exactly_or_refused(folder, samples):
    def write(unit, factor):
        first = samples[:60].rename(columns={"L": "L [mm]"})
        second = samples[60:].assign(L=samples["L"] * factor).rename(columns={"L": f"L [{unit}]"})
        folder.text("a.csv", first.to_csv(index=False)).text("b.csv", second.to_csv(index=False))
        return folder.table(None, {"right": None}, files="?.csv")

    study = write("m", 0.001).read()
    assert_allclose(study.channels["left"], samples["L"])
    assert known(study)["pupil.unit"] == ("mm", "file")
    assert "b.csv gives the pupil in px" in write("px", 12).refusal()


def test_areas_and_diameters_are_brought_to_one_measure():
    study = vr.read_study(CASES / "eyelink-area-and-diameter")
    growth = [np.nanmax(trace) / np.nanmin(trace) for trace in study.traces("left")]
    assert growth == pytest.approx([1.1] * len(study), abs=0.005)
    assert known(study)["pupil.measure"] == ("diameter", "file")
    assert any("areas" in note for note in study.notes)
    assert known(vr.read_study(CASES / "eyelink-area-percent"))["pupil.measure"] == ("area", "file")


def test_groups_that_differ_only_in_the_measure_do_not_differ():
    study = vr.read_study(CASES / "eyelink-mixed-groups")
    measures = {"size": [], "growth": []}
    for trace in study.traces("left"):
        measures["size"].append(np.nanmean(trace))
        measures["growth"].append(np.nanmax(trace) / np.nanmin(trace) - 1)
    means = pd.DataFrame(measures).groupby(study.trials["label"]).mean()
    assert_allclose(means.iloc[0], means.iloc[1], rtol=0.15)


def test_an_eye_that_was_not_being_tracked_is_not_missing(folder, samples):
    samples.loc[:29, "R"] = samples.loc[30:59, "L"] = np.nan  # one eye at a time
    samples.loc[60:89, "R"] = 0  # both eyes, of which one is lost for a trial
    trials = folder.table(samples).trials()
    assert trials["has_left"].tolist() == [True, False, True, True]
    assert trials["has_right"].tolist() == [False, True, True, True]


def test_an_eye_that_holds_few_numbers_keeps_them_where_the_codes_are_stated(folder):
    pupils = np.zeros_like(SIZES)
    pupils[:, 10:] = -1 - (np.arange(len(pupils)) % 2)[:, None]
    study = folder.table(trials_of(pupils), pupil={"signed": True}, missing=[]).read(None)
    assert_array_equal(study.traces("left"), pupils)


def test_areas_in_two_units_are_converted_by_the_square_of_the_factor(folder, samples):
    for name, unit, factor in (("007", "mm2", 1), ("NA", "um2", 1e6)):
        own = samples[samples["ID"] == name]
        folder.text(f"{name}.csv", own.assign(**{f"Area [{unit}]": own["L"] * factor}).to_csv(index=False))
    study = folder.table(None, {"left": "Area", "right": None}, files="*.csv").read()
    assert_allclose(study.channels["left"], samples["L"])


def test_an_offset_is_in_the_unit_of_the_events_header(folder):
    time = np.arange(100) * 20
    table = pd.DataFrame({"ID": "a", "Time [ms]": time, "L": 3 + time / 1000})
    folder.text("events.csv", "At [ms],What\n3900,go\n").text("samples.csv", table.to_csv(index=False))
    events = {"file": "events.csv", "time": "At", "message": "What", "offset": -3500}
    columns = {"observer": "ID", "time": "Time", "left": "L"}
    folder.settings(layout="table", files="samples.csv", columns=columns, events=events, epochs={"onset": "go"})
    assert folder.read(50).channels["left"][0] == pytest.approx(3.4)


def test_lost_rows_that_are_stated_to_be_late_are_noted(folder):
    def is_noted(table):
        return any("its delays add up" in note for note in folder.table(table, timestamps="arrival").read().notes)

    even = trials_of(SIZES, np.arange(300) * 10.0)
    assert is_noted(even[np.random.default_rng(0).random(len(even)) < 0.6])
    assert not is_noted(even)
    assert not is_noted(trials_of(SIZES, ARRIVALS["delays"]))
