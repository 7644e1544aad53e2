"""What a pupil does stays, and what a lid does goes."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

import veracity as vr
from benchmarks import planted_reflexes as planted
from tests.signals.studies import holed, mean_eye, stating, steady, steps, study_of
from veracity.signals.losses import NO_EYE

FRAMES = np.arange(210)
either_measure = pytest.mark.parametrize("power", [1, 2], ids=["diameter", "area"])


def reflex(depth, start=42, lag=13):
    since = (FRAMES - start).clip(0) / lag
    return 70 * (1 - depth * (1 - (1 + since) * np.exp(-since))) * np.random.default_rng(0).normal(1, 3e-4, len(FRAMES))


def blinked(trace, shuts, frames=12):
    """The trace with a blink, and the frames within 150 ms of it."""
    seen = np.maximum((shuts - FRAMES) / 3, (FRAMES - shuts - frames) / 6).clip(0, 1)
    return trace * seen, ndimage.binary_dilation(seen < 1, iterations=9)


def cleaned(*traces, **facts):
    return steps().cleaned(stating(study_of(*traces), **facts), "strict")


@either_measure
@given(st.floats(0.2, 0.55), st.integers(20, 150))
def test_a_constriction_stays_wherever_a_blink_falls(power, depth, shuts):
    truth = reflex(depth) ** power
    trace, near_blink = blinked(truth, shuts)
    np.testing.assert_allclose(mean_eye(cleaned(trace))[0][~near_blink], truth[~near_blink], rtol=0.05)


def test_an_area_may_shrink_to_under_a_sixth_of_its_observers_usual_size():
    truth = reflex(0.65, lag=18) ** 2
    study = cleaned(truth, steady(210, 4900), steady(210, 4900))
    np.testing.assert_allclose(mean_eye(study)[0], truth, rtol=0.02)


def test_only_a_known_area_may_be_that_small_throughout():
    traces = [steady(60, 4900), steady(60, 4900), steady(60, 600)]
    assert cleaned(*traces).dropped.reason.tolist() == [NO_EYE]
    assert len(cleaned(*traces, measure="area")) == 3


@pytest.mark.parametrize("gap", [6, 24])
@pytest.mark.parametrize("dropouts", [[], [(95, 97), (105, 107)]], ids=["whole", "in three"])
def test_a_drooping_lid_between_two_blinks_is_removed(gap, dropouts):
    trace = steady(240, 4)
    trace[90:112] *= 0.4
    study = steps(max_gap_ms=None).cleaned(
        study_of(holed(trace, (90 - gap, 90), *dropouts, (112, 112 + gap))), "strict"
    )
    np.testing.assert_allclose(mean_eye(study), 4, atol=0.03)


@pytest.mark.parametrize("seed", range(5))
def test_a_lids_slopes_go_with_the_blink_however_noisy_the_tracker(seed):
    noisy = 40 * (1 + np.random.default_rng(seed).normal(0, 0.025, len(FRAMES)))
    seen = np.interp(FRAMES, [90, 97, 110, 119], [1, 0, 0, 1])
    study = study_of(np.where(seen > 0, noisy * seen, np.nan))
    assert mean_eye(vr.clean(study)).min() > 36
    assert mean_eye(vr.clean(study, {"clean.lids": False})).min() < 32


def test_a_dip_at_a_pupils_pace_is_removed_because_it_does_not_last():
    dip = np.interp(FRAMES, [100, 106, 112], [1, 0.72, 1])
    np.testing.assert_allclose(mean_eye(cleaned(steady(210, 40) * dip)), 40, rtol=0.01)


@pytest.mark.parametrize("measure", [None, "area", "diameter"])
def test_no_clean_stretch_of_real_light_reflexes_moves_by_a_twentieth(real_studies, measure):
    """Clean is 100 ms from any lost sample, and from any dip of 8% that is over within a quarter of a second."""
    columns = {"observer": "observer", "trial": "trial", "time": "time_ms", "left": "pupil"}
    settings = {"layout": "table", "files": "samples.parquet", "time_unit": "ms", "columns": columns}
    study = vr.read_study(real_studies / "light-steps", settings=settings)
    areas = study.channels["left"].reshape(180, -1)
    lids = np.isnan(areas) | (ndimage.grey_closing(np.nan_to_num(areas), (1, 15)) > 1.08 * areas)
    clean = ~ndimage.binary_dilation(lids, np.ones((1, 13)))
    assert clean.mean() > 0.8
    for power in {None: (1, 0.5), "area": (1,), "diameter": (0.5,)}[measure]:
        sizes = replace(study, channels={name: values**power for name, values in study.channels.items()})
        repaired = mean_eye(vr.clean(stating(sizes, measure=measure) if measure else sizes))
        np.testing.assert_allclose(repaired[clean], areas[clean] ** power, rtol=0.05)


@pytest.mark.parametrize(("name", "measure"), [("cueing", "area"), ("memory", "diameter"), ("smiles", "diameter")])
@either_measure
def test_what_is_planted_in_real_traces_is_told_apart(real_studies, name, measure, power):
    diameters = planted.undisturbed(vr.read_study(real_studies / name), measure)
    rng = np.random.default_rng(1)
    lit = (diameters * planted.reflexes(rng, len(diameters))) ** power
    moved, _ = planted.faults(lit, planted.blinks(rng, len(lit), droop=False), None)
    _, dips = planted.faults(diameters**power, planted.blinks(rng, len(lit), droop=True), None)
    assert max(moved, dips) < 0.025
