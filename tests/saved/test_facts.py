"""A saved model keeps its study's facts: new files are read by them, and converted to them or refused."""

import io
import shutil
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import veracity as vr
from tests.helpers import simulated
from tests.saved.test_saved_model import SMALL, STORED
from veracity.cli.main import main
from veracity.describe.fact import Fact
from veracity.errors import VeracityError
from veracity.saved.fit import fit_whole_study
from veracity.simulation.kinds import Kind
from veracity.study.study import EYES

STUDY = simulated(Kind(before=0.5), observers=4, videos=6, frames=60)
SETTINGS = "layout: table\nfiles: '*.csv'\ntime_unit: ms\n"
SETTINGS += "columns: {observer: observer, trial: trial, time: time_ms, left: left, right: right}\n"
EYELINK = {"unit": "arbitrary", "tracker": "EyeLink 1000"}
FORMS = {
    "mm": (lambda mm: mm, {"unit": "mm"}),
    "um": (lambda mm: 1000 * mm, {"unit": "um"}),
    "square m": (lambda mm: np.pi * (mm / 2000) ** 2, {"unit": "m", "measure": "area"}),
    "m called mm": (lambda mm: mm / 1000, {"unit": "mm"}),
    "px": (lambda mm: 6 * mm, {"unit": "px"}),
    "unstated px": (lambda mm: 6 * mm, {}),
    "unstated area": (lambda mm: 100 * mm**2, {}),
    "area": (lambda mm: 100 * mm**2, {"unit": "arbitrary", "measure": "area"}),
    "EyeLink area": (lambda mm: 100 * mm**2, EYELINK | {"measure": "area"}),
    # SR Research's relation: its diameter is 256 times the radius of a circle with that area.
    "EyeLink diameter": (lambda mm: 256 * np.sqrt(100 * mm**2 / np.pi), EYELINK | {"measure": "diameter"}),
}


def recorded_as(form):
    convert, stated = FORMS[form]
    facts = {key if key == "tracker" else f"pupil.{key}": Fact(value, "stated") for key, value in stated.items()}
    return replace(STUDY, channels={eye: convert(STUDY.channels[eye]) for eye in EYES}, facts=facts)


@cache
def model_of(form):
    return fit_whole_study(recorded_as(form), SMALL | {"save.model": "linear"})


def written(study, folder, name="samples"):
    folder.mkdir(exist_ok=True)
    study.samples().to_csv(folder / f"{name}.csv", index=False)
    (folder / "study.yaml").write_text(SETTINGS)
    return folder


def predicted(capsys, *arguments):
    main(["predict", *map(str, arguments)])
    return pd.read_csv(io.StringIO(capsys.readouterr().out))


@pytest.mark.parametrize(
    ("learnt", "given"),
    [
        ("mm", "um"),
        ("um", "mm"),
        ("mm", "square m"),
        ("square m", "mm"),
        ("unstated px", "px"),
        ("EyeLink area", "EyeLink diameter"),
        ("EyeLink diameter", "EyeLink area"),
    ],
)
def test_the_same_pupils_in_another_unit_or_measure_get_the_same_probabilities(learnt, given):
    model = model_of(learnt)
    pd.testing.assert_frame_equal(model.predict(recorded_as(given)), model.predict(recorded_as(learnt)), atol=1e-4)


@pytest.mark.parametrize(
    ("learnt", "given", "message"),
    [
        ("mm", "px", "pupil.unit is px and the model's is mm"),
        ("mm", "m called mm", "state their own as pupil.unit"),
        ("mm", "unstated px", "are not in mm"),
        ("mm", "unstated area", "are not in mm"),
        ("mm", "EyeLink area", "pupil.measure is area and the model's is diameter"),
        ("area", "EyeLink diameter", "pupil.measure is diameter and the model's is area"),
        ("unstated px", "mm", "pupil.unit is mm and the model's is arbitrary"),
        ("px", "unstated area", "Convert them to the same unit"),
    ],
)
def test_what_has_no_exact_conversion_is_refused(learnt, given, message):
    with pytest.raises(VeracityError, match=message):
        model_of(learnt).predict(recorded_as(given))


def test_sizes_that_are_refused_alone_are_refused_among_others():
    is_first = (STUDY.trials.observer == STUDY.trials.observer.iloc[0]).to_numpy()
    factors = np.where(is_first, 1000, 1)[STUDY.owners]
    mixed = replace(STUDY, channels={eye: STUDY.channels[eye] * factors for eye in EYES}, facts={})
    for study in (mixed, mixed[is_first]):
        with pytest.raises(VeracityError, match="are not in mm"):
            model_of("mm").predict(study)


def test_the_facts_come_back_from_the_file(tmp_path):
    model_of("EyeLink area").save(tmp_path / "model")
    assert vr.load_model(tmp_path / "model").description == model_of("EyeLink area").description


@pytest.mark.parametrize("signed", [False, True])
def test_one_trial_is_read_alike_alone_and_among_files_of_another_kind(signed, tmp_path):
    """Alone, a trial that stays above zero looks like sizes. The others' clock runs on, unlike the model's."""
    study = replace(STUDY, channels={eye: STUDY.channels[eye] - 4 * signed for eye in EYES})
    training = vr.read_study(written(study, tmp_path / "training"))
    labels = study.trials.set_index(["observer", "trial"]).label
    training = replace(training, trials=training.trials.drop(columns="label").join(labels, on=["observer", "trial"]))
    model = fit_whole_study(training, SMALL | {"save.model": "linear"})
    assert model.description.signed == signed

    one = training[0]
    if signed:
        one = replace(one, channels={eye: np.abs(one.channels[eye]).round(1) for eye in EYES})
    folder = written(one, tmp_path / "new")
    alone = model.read_study(folder)
    others = study[study.trials.observer != one.trials.observer.iloc[0]]
    samples = others.samples()
    samples.assign(time_ms=samples.time_ms + 10_000 * (1 + others.owners)).to_csv(folder / "others.csv", index=False)
    together = model.read_study(folder)
    among = together[together.trials.observer == one.trials.observer.iloc[0]]
    for each in (alone, among):
        assert each.signed == signed
        assert each.trials.onset.tolist() == one.trials.onset.tolist()
        np.testing.assert_allclose(each.channels["left"], one.channels["left"], atol=1e-9)


def test_study_yaml_may_lie_elsewhere_or_be_the_projects(tmp_path, capsys, monkeypatch):
    model = STORED / "format_3" / "linear.safetensors"
    expected = predicted(capsys, model, STORED / "study")
    folder = shutil.copytree(STORED / "study", tmp_path / "new")
    (folder / "study.yaml").rename(tmp_path / "study.yaml")
    pd.testing.assert_frame_equal(predicted(capsys, model, folder, "--study", tmp_path / "study.yaml"), expected)

    (tmp_path / "stages").mkdir()
    (tmp_path / "params.yaml").write_text("data: {study: study.yaml}")
    monkeypatch.chdir(tmp_path)
    pd.testing.assert_frame_equal(predicted(capsys, model, folder), expected)
    (tmp_path / "study.yaml").write_text("layout: nonsense")
    pd.testing.assert_frame_equal(predicted(capsys, model, STORED / "study"), expected)


def test_no_rule_of_exclusion_keeps_a_new_trial_from_its_prediction():
    rules = {"exclude.trials": {"rt": "<150", "baseline_z": ">1.5"}}
    model = fit_whole_study(replace(STUDY, trials=STUDY.trials.assign(rt=300)), SMALL | rules)
    assert model.predict(STUDY).query("level == 'trial'").trials.sum() == len(vr.clean(STUDY))
