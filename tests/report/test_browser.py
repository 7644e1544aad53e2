"""Both pages in a real browser, on a study with planted faults and with names that hold HTML and Chinese."""

import re
import shutil
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import veracity as vr
from tests.helpers import simulated
from veracity.params import Params
from veracity.report import quality_page
from veracity.report.conditions import Conditions
from veracity.simulation.kinds import Kind

playwright = pytest.importorskip("playwright.sync_api")
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="there is no chromium on PATH")

LABELS = {"genuine": "真 <b>&amp;</b>", "posed": "</script><i>假</i>"}
OBSERVERS = {"S01": "<img src=x onerror=document.title=1>", "S02": "王小明", "S03": "<!--<script>"}
SPIKED, BLIND, STRAYING = 25, 3, 45  # rows of the study
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def study():
    study = simulated(Kind(before=0.3, absent=0, blinks_per_second=0), observers=5, effect=0.5)
    at_onset = study.from_onset == 0
    channels = {eye: study.channels[eye].copy() for eye in ("left", "right")}
    for values in channels.values():
        values[(study.owners == SPIKED) & (study.from_onset == 20)] = 7.5
        values[(study.owners == BLIND) & (study.from_onset > 5)] = np.nan
    channels["x"] = np.where((study.owners == STRAYING) & (study.from_onset > 30), 900.0, 500.0)
    channels["y"] = np.where(at_onset, 301.0, 300.0)
    trials = study.trials.assign(
        label=study.trials.label.map(LABELS), observer=study.trials.observer.replace(OBSERVERS)
    )
    return replace(study, name="<h1>研究", trials=trials, channels=channels)


@pytest.fixture(scope="module")
def folder(report_on, study):
    return report_on(study, {"models": [], "robustness.vary": {"clean.low_pass_hz": [4, 10]}}).root / "data/report"


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)


@contextmanager
def opened(browser, path):
    """Whatever a test does, the page loads nothing but itself and has no error."""
    page = browser.new_page(offline=True)
    faults = []
    page.on("pageerror", faults.append)
    page.on("console", faults.append)
    page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))
    page.goto(path.as_uri())
    yield page
    assert faults == []
    page.close()


@pytest.fixture
def quality(browser, folder):
    with opened(browser, folder / "quality.html") as page:
        yield page


def caption(study, row):
    trial = study.trials.iloc[row]
    return f"{trial.observer}, trial {trial.trial} ({trial.label})"


def captions(page):
    return page.locator("#trials figcaption").all_text_contents()


def test_the_report_stands_alone_with_its_tables_and_pictures_and_names_no_observer(browser, folder, tmp_path):
    alone = shutil.copy(folder / "report.html", tmp_path / "alone.html")
    with opened(browser, alone) as page:
        assert page.locator("h1").all_text_contents() == ["Report on <h1>研究"]
        assert set(LABELS.values()) <= set(page.locator("td").all_text_contents())
        assert page.locator("b, i, script, a").count() == 0
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert len(widths) == 3  # the effect, its robustness and the lengths
        assert min(widths) > 0
        assert not [name for name in (*OBSERVERS.values(), "S04") if name in page.inner_text("body")]
        page.emulate_media(media="print")
        page.set_viewport_size({"width": 657, "height": 900})  # A4 within its margins
        assert page.evaluate("document.documentElement.scrollWidth") == 657


def test_names_stay_text_on_the_quality_page(quality):
    assert set(quality.locator("#observers figcaption button").all_text_contents()) == {
        *OBSERVERS.values(),
        "S04",
        "S05",
    }
    assert set(quality.locator("#legend span").all_text_contents()) == set(LABELS.values())
    assert quality.locator("img, b, i").count() == 0
    assert quality.title() == "Quality of the recordings"


def test_the_trial_that_cleaning_changed_most_comes_first_with_its_own_samples(quality, study):
    assert captions(quality)[0] == caption(study, SPIKED)
    left = quality.evaluate(f"tracesOf(trials[{SPIKED}])[0]")
    cleaned = vr.clean(study)[pd.Index([SPIKED])]
    onset = cleaned.trials.onset.iloc[0]
    raw = study[SPIKED].crop(onset, len(left["raw"]) - onset).channels["left"]
    np.testing.assert_allclose(np.array(left["raw"], float), raw, atol=1e-4)
    np.testing.assert_allclose(left["cleaned"], cleaned.channels["left"], atol=1e-4)
    assert left["raw"][onset + 20] > 7 > left["cleaned"][onset + 20]


def test_a_dropped_trial_shows_its_samples_and_its_reason(quality, study):
    quality.select_option("#trials [name=status]", "left out")
    assert captions(quality) == [caption(study, BLIND)]
    assert quality.inner_text("#trials .reason") == "Left out: no usable eye"
    assert quality.locator("#trials .raw").first.get_attribute("d").count("M") > 20
    assert "no usable eye: 1" in quality.locator("#observers figure").first.inner_text()


def test_an_observers_curves_are_the_means_of_their_trials_and_their_name_leads_to_those(quality, study):
    cleaned = vr.clean(study)
    theirs = cleaned[(cleaned.trials.observer == "王小明") & (cleaned.trials.label == LABELS["genuine"])]
    pupil = (theirs.channels["left"] + theirs.channels["right"]).reshape(len(theirs), -1) / 2
    curve = quality.evaluate(
        "([observer, label]) => data.curves[data.observers.indexOf(observer)][data.conditions.indexOf(label)]",
        ["王小明", LABELS["genuine"]],
    )
    np.testing.assert_allclose(curve, pupil.mean(axis=0) - theirs.trials.baseline.mean(), atol=1e-4)
    quality.get_by_role("button", name="王小明").click()
    assert [text.split(",")[0] for text in captions(quality)] == ["王小明"] * 20


def test_a_rule_that_is_tried_removes_what_the_same_rule_does_in_the_pipeline(quality, study):
    for measure, limit in {"baseline_z": "1.4", "gaze_distance": "100", "kept": "0.8"}.items():
        quality.fill(f"#rules [name={measure}]", limit)
    rules = Params.load(quality.inner_text("#rules pre").encode(), "the page")
    remaining = vr.clean(study, dict(rules)).trials
    assert STRAYING not in remaining.index
    assert 0 < remaining.observer.nunique() < 5
    rows = [row.split("\t") for row in quality.locator("#rules tr").all_inner_texts()[1:]]
    assert {row[0]: int(row[-1].split()[0]) for row in rows} == remaining.label.value_counts().to_dict()
    assert quality.locator("#gaze svg").count() == 3


def test_a_study_too_large_for_the_page_keeps_the_telling_traces_and_says_so(browser, study, tmp_path, monkeypatch):
    cleaned = vr.clean(study)
    monkeypatch.setattr(quality_page, "MOST_SAMPLES", 10 * 4 * cleaned.trials.frames.iloc[0])
    path = tmp_path / "quality.html"
    text = quality_page.quality_page(study, cleaned, Conditions.of(study.trials, ["label"]), "mm")
    path.write_text(text, encoding="utf-8")
    with opened(browser, path) as page:
        assert re.search(r"traces of 10 of the 100 trials", page.inner_text("#notes"))
        assert page.locator("#trials figure svg").count() == 9
        page.select_option("#trials [name=status]", "left out")
        assert page.locator("#trials figure svg").count() == 1
