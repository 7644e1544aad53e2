"""A saved model on recordings that differ from its own: in who is there, the mix of classes, clock and unit."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import veracity as vr
from tests.helpers import simulated
from veracity.errors import VeracityError
from veracity.saved.fit import fit_whole_study
from veracity.simulation.kinds import Kind
from veracity.study.study import EYES, Study

FEW = {"cv.folds": 4, "cv.repeats": 1, "run.workers": 1, "strict.frames": 60}
# Observers differ in size by more than the classes do, so that comparing with the observer's other trials pays.
WITHIN = Kind("trial", "tonic", before=0.5, stimuli_named=False, absent=0)
BETWEEN = replace(WITHIN, label_belongs_to="observer", response="dilation")
DILATING = replace(WITHIN, response="dilation")


@cache
def study_of(kind, seed=1, effect=0.3):
    return simulated(kind, seed=seed, effect=effect, observers=20, videos=16, frames=160, length_leak=False)


@cache
def model_of(kind, name="stacked_lda", scaling="auto"):
    return fit_whole_study(study_of(kind, 0), FEW | {"save.model": name, "normalize.method": scaling})


def posed(model, study, **use):
    return model.predict(study, **use)["p(posed)"].to_numpy()


def accuracy(model, study, among=True, **use):
    table = model.predict(study, **use)
    return np.mean((table.predicted.to_numpy() == study.trials.label.to_numpy())[among & (table.trials > 0)])


def times(study, factor, observer="S03"):
    factors = np.where(study.trials.observer == observer, factor, 1)[study.owners]
    return replace(study, channels={eye: study.channels[eye] * factors for eye in EYES})


def as_changes(study):
    return replace(study, channels={eye: study.channels[eye] - 3.8 for eye in EYES}, signed=True)


@settings(max_examples=10)
@given(st.sets(st.integers(1, 20), min_size=1))
@pytest.mark.parametrize("use", [{}, {"mixed": True}, {"calibration": ["[TF][12]"]}], ids=str)
def test_a_probability_does_not_depend_on_the_other_observers(use, numbers):
    study = study_of(WITHIN)
    study = study[~study.trials.observer.isin(vr.clean(study, FEW).dropped.observer)]
    chosen = study.trials.observer.isin([f"S{number:02}" for number in numbers]).to_numpy()
    models = [model_of(WITHIN), model_of(WITHIN, "linear", "observer" if use else "none")]
    for model in models if chosen.any() else ():
        np.testing.assert_allclose(posed(model, study[chosen], **use), posed(model, study, **use)[chosen], atol=1e-6)


def test_patients_predicted_alone_score_as_they_do_among_the_controls():
    model, study = model_of(BETWEEN), study_of(BETWEEN)
    patients = (study.trials.label == "posed").to_numpy()
    assert model.description.comparing == "never"
    assert accuracy(model, study[patients]) == accuracy(model, study, patients) > 0.7


@pytest.mark.parametrize("kind", [WITHIN, DILATING], ids=["size", "dilation"])
def test_unasked_it_judges_each_trial_alone(kind):
    model, study = model_of(kind), study_of(kind)
    for rows in (study.trials.label == "posed").to_numpy(), [5]:
        np.testing.assert_allclose(posed(model, study[rows]), posed(model, study)[rows], atol=1e-6)


def test_each_use_quotes_the_score_that_it_has_on_new_observers():
    model, studies = model_of(WITHIN), [study_of(WITHIN, seed) for seed in (1, 2, 3)]
    scores, calibration = model.description, ["[TF][123]"]
    assert scores.mixed.accuracy == pytest.approx(vr.cross_validate(study_of(WITHIN, 0), params=FEW).accuracy)
    assert scores.mixed.accuracy > scores.score.accuracy + 0.15
    uses = [({}, scores.score), ({"mixed": True}, scores.mixed), ({"calibration": calibration}, scores.calibrated[4])]
    for use, score in uses:
        assert f"was {score.accuracy:.4f}" in model.predict(studies[0], **use).attrs["notes"][0]
        later = [accuracy(model, each, ~each.trials.trial.str.match("[TF][123]").to_numpy(), **use) for each in studies]
        assert np.mean(later) == pytest.approx(score.accuracy, abs=0.07)


def test_after_calibration_an_observer_may_see_one_class():
    model, study = model_of(WITHIN), study_of(WITHIN)
    calibration = study.trials.trial.str.match("[TF][123]").to_numpy()
    kept = calibration | (study.trials.label == "posed").to_numpy()
    assert accuracy(model, study[kept], ~calibration[kept], calibration=calibration[kept]) > 0.7


def test_where_a_mix_gains_under_a_point_the_model_needs_none():
    model = fit_whole_study(study_of(DILATING, 0, effect=1), FEW)
    assert model.description.comparing == "never"
    assert all(name.startswith("alone.") for name in model.weights)
    assert any("change nothing" in note for note in model.predict(study_of(DILATING), mixed=True).attrs["notes"])


@pytest.mark.parametrize(
    ("use", "message"),
    [
        ({}, "say so with --mixed"),
        ({"calibration": "T1"}, "needs 2 usable calibration trials .* observers S01"),
        ({"calibration": "S01/*"}, "fewer from observers S02"),
        ({"calibration": "warm-up"}, "no trial is called 'warm-up'"),
        ({"calibration": [True]}, "calibration flags 1"),
        ({"calibration": "T*"}, "of one class, not a mix"),
        ({"calibration": "*", "mixed": True}, "not both"),
    ],
)
def test_a_model_that_scales_by_observer_must_be_told_of_a_mix(use, message):
    with pytest.raises(VeracityError, match=message):
        model_of(WITHIN, "linear", "observer").predict(study_of(WITHIN), **use)


def test_what_lies_outside_the_models_window_changes_nothing():
    model, study = model_of(DILATING), study_of(DILATING)
    padded = {eye: [np.pad(trace, 40, constant_values=7) for trace in study.traces(eye)] for eye in EYES}
    longer = Study.of_traces("longer", 60, study.trials.assign(onset=study.trials.onset + 40), padded)
    np.testing.assert_array_equal(posed(model, longer), posed(model, study))
    np.testing.assert_allclose(
        posed(model, vr.clean(study, FEW)), posed(model, study)[vr.clean(study, FEW).trials.index]
    )
    with pytest.raises(VeracityError, match="start at theirs"):
        model.predict(study.crop(0, None))


@pytest.mark.parametrize("rate", [30, 20])
def test_a_slower_trackers_trials_of_the_same_duration_are_accepted(rate, tmp_path):
    model, study = model_of(DILATING), study_of(DILATING).crop(None, 60)
    samples = study.samples()[study.from_onset % (60 // rate) == 0]
    samples.to_csv(tmp_path / "samples.csv", index=False)
    columns = "{observer: observer, trial: trial, time: time_ms, left: left, right: right}"
    (tmp_path / "study.yaml").write_text(f"layout: table\nfiles: samples.csv\ntime_unit: ms\ncolumns: {columns}\n")
    for read_at in (60, rate):
        slower = model.predict(vr.read_study(tmp_path, read_at, labelled=False))
        both = slower.merge(model.predict(study), on=["observer", "trial"])
        assert slower.trials.mean() > 0.95
        assert (both["p(posed)_x"] - both["p(posed)_y"]).abs().mean() < 0.04


def test_a_trial_that_is_too_short_gets_a_row_without_probabilities():
    study = study_of(DILATING)
    traces = {eye: [study.traces(eye)[0][:70], *study.traces(eye)[1:]] for eye in EYES}
    table = model_of(DILATING).predict(Study.of_traces("cut", 60, study.trials, traces))
    assert (table.trials[0], table.predicted[0], np.isnan(table["p(posed)"][0])) == (0, "", True)
    assert "Trials with no prediction (too short): 1." in table.attrs["notes"]


def test_one_observer_in_metres_is_converted_by_name():
    model, study = model_of(DILATING), study_of(DILATING)
    table, others = model.predict(times(study, 0.001)), (study.trials.observer != "S03").to_numpy()
    assert any(note.startswith("Observer S03") for note in table.attrs["notes"])
    np.testing.assert_allclose(table["p(posed)"], posed(model, study), atol=1e-4)
    np.testing.assert_allclose(table["p(posed)"][others], posed(model, study)[others], atol=1e-9)


def test_an_observer_whose_unit_cannot_be_converted_is_refused_by_name():
    study = study_of(BETWEEN)
    with pytest.raises(VeracityError, match=r"observer S03: pupils of about .* are not in mm"):
        model_of(BETWEEN).predict(times(study, 300))
    with pytest.raises(VeracityError, match="z-scores or changes from a baseline for observers"):
        model_of(BETWEEN).predict(as_changes(study))
    signed = fit_whole_study(as_changes(study_of(DILATING, 0)), FEW)
    assert accuracy(signed, as_changes(study_of(DILATING))) > 0.7
    with pytest.raises(VeracityError, match="observer S03 are about"):
        signed.predict(times(as_changes(study_of(DILATING)), 1000))
    with pytest.raises(VeracityError, match="same unit"):
        signed.predict(study_of(DILATING))


@pytest.mark.parametrize(("effect", "doubted"), [(0, True), (0.25, False)])
def test_unequal_classes_are_doubted_only_without_an_effect(effect, doubted):
    study = study_of(replace(DILATING, turns=(0,) * 7 + (1,)), effect=effect)
    model = fit_whole_study(study, FEW)
    assert model.description.score.interval[0] < model.description.score.chance
    assert any("may mean nothing" in note for note in model.predict(study).attrs["notes"]) == doubted
