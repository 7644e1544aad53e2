"""Figure 8: its fits are the library's own, a kept one is never stale, and the smooth finds a planted knee."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import veracity as vr
from replication import width_fit, widths
from replication.balance import WidthCurve, balance_point
from replication.width_examples import experiments
from replication.width_fit import Experiment, Measured, code_hash, fit_widths
from replication.widths import KeptFits, spread_evenly
from tests.helpers import simulated
from veracity.parallel import RunParams
from veracity.params import defaults

SMALL = {"hidden": 3, "layers": 2, "epochs": 4, "frames": 20, "learning_rate": 0.1, "paper_splits": 2}
PARAMS = defaults().changed({"deep_lstm": SMALL, "jiang": {"width_splits": 2}, "run.workers": 1})
ALONE = RunParams(device="cpu", workers=1, scheduler=None)


@pytest.fixture(scope="module")
def study():
    return simulated(observers=5)


@pytest.fixture(scope="module")
def experiment(study):
    return experiments(study, PARAMS)[0]


@pytest.mark.parametrize("flips", [0, 0.2])
def test_a_point_is_the_fit_that_cross_validation_makes(study, flips):
    params = PARAMS.changed({"cv.flip_labels": flips})
    folds = vr.cross_validate(study, "deep_lstm", "paper", params, curves=True).folds
    for fold, experiment in zip(folds, experiments(study, params), strict=True):
        _, point = fit_widths(Experiment.from_json(experiment.as_json()), [1, 3])
        assert point.accuracy == pytest.approx(fold.curves[:, -1].mean())


def test_a_stopped_run_goes_on_from_the_fits_that_it_kept(experiment, tmp_path, monkeypatch):
    def until_the_third(experiment, stack):
        if stack == [3]:
            raise KeyboardInterrupt
        return fit_widths(experiment, stack)

    monkeypatch.setattr(widths, "fit_widths", until_the_third)
    with pytest.raises(KeyboardInterrupt):
        KeptFits(experiment, tmp_path).train_missing([1, 2, 3], ALONE)
    monkeypatch.setattr(widths, "fit_widths", lambda *_: [Measured(-1, -1)])
    fits = KeptFits(experiment, tmp_path)
    fits.train_missing([1, 2, 3], ALONE)
    np.testing.assert_equal([fits.read(width) for width in (1, 2, 3)], [*fit_widths(experiment, [1, 2]), (-1, -1)])


def test_the_least_change_to_an_experiment_keeps_its_fits_apart(experiment, tmp_path):
    values = experiment.inputs.values.copy()
    values[7] = np.nextafter(values[7], 9)
    changes = [
        {},
        {"inputs": replace(experiment.inputs, values=values)},
        {"labels": experiment.labels[::-1]},
        {"test": experiment.test[1:]},
        {"seed": (1, 0, 0)},
        {"layers": 3},
        {"recipe": replace(experiment.recipe, dropout=0.21)},
        {"probe_steps": 5},
    ]
    assert len({KeptFits(replace(experiment, **change), tmp_path).folder for change in changes}) == len(changes)


@pytest.mark.parametrize(
    ("file", "matters"),
    [
        ("kernels/lstm_cell.py", True),
        ("loop.py", True),
        ("new.py", True),
        ("bdr.py", False),
        ("stacked/device.py", False),
    ],
)
def test_the_key_follows_the_code_that_trains(tmp_path, monkeypatch, file, matters):
    before = code_hash("cpu")
    copy = shutil.copytree(Path(width_fit.nn.__file__).parent, tmp_path / "nn", ignore=lambda *_: ["__pycache__"])
    monkeypatch.setattr(width_fit.nn, "__file__", str(copy / "__init__.py"))
    with (copy / file).open("a") as edited:
        edited.write("# edited\n")
    assert (code_hash("cpu") != before) == matters


def test_the_widths_that_are_done_cover_the_range_at_any_moment():
    order = sorted(range(1, 65), key=spread_evenly)
    for done in range(1, 65):
        assert np.diff([0, *sorted(order[:done])]).max() <= 2 * 64 / done


def curve_of(*splits):
    rows = [(split, units, value, 1) for split, each in enumerate(splits) for units, value in enumerate(each, 1)]
    return WidthCurve.of(pd.DataFrame(rows, columns=["split", "units", "accuracy", "angle"]))


def test_the_smooth_finds_a_planted_knee_where_a_lucky_fit_would_mislead(monkeypatch):
    monkeypatch.setattr("replication.balance._DRAWS", 80)
    units = np.arange(1, 65)
    truth = 0.95 - 0.4 * np.exp(-units / 8)  # within 0.0182 of its end from 25 units on
    noise = np.random.default_rng(0).normal(0, 0.02, (2, 64))
    noise[:, 63] = -0.06
    curve = curve_of(*(truth + noise))
    assert curve.accuracy == pytest.approx(truth + noise.mean(axis=0))
    low, high = curve.balance_interval
    assert balance_point(units, curve.accuracy) < low <= balance_point(units, truth) == 25 <= high
    assert np.abs(curve.smooth - truth).max() < 0.03
