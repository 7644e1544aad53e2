"""Real exports and real studies, against what is known of them."""

import lzma
import shutil
import tarfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from veracity.ingest.read import read_study


@pytest.fixture
def export(real_studies, folder):
    def read(name, rate=None, layout="table", **settings):
        shutil.copytree(real_studies / "exports" / name, folder.path, dirs_exist_ok=True, copy_function=shutil.copyfile)
        folder.path.chmod(0o755)
        return folder.settings(layout=layout, **settings).read(rate, labelled=False)

    return read


def lost(study):
    return np.isnan([study.channels["left"], study.channels["right"]]).mean()


def test_data_viewer(export):
    columns = {"observer": "RECORDING_SESSION_LABEL", "trial": "TRIAL_INDEX", "time": "TIMESTAMP", "stimulus": "item"}
    columns |= {"left": "LEFT_PUPIL_SIZE", "right": "RIGHT_PUPIL_SIZE", "right_valid": "RIGHT_IN_BLINK"}
    settings = {
        "files": "*.csv.gz",
        "time_unit": "ms",
        "columns": columns | {"message": "SAMPLE_MESSAGE"},
        "valid": "0",
    }
    study = export("data-viewer", **settings)
    assert (study.lengths.tolist(), study.rate) == ([626] * 75, 250)
    assert not study.trials["has_left"].any()
    assert sum(np.isnan(trace).any() for trace in study.traces("right")) == 53
    cut = export("data-viewer", **settings, epochs={"onset": "PLAY_target", "window_ms": [-500, 2004]})
    assert (cut.trials["onset"] == 125).all()
    assert_array_equal(cut.channels["right"], study.channels["right"])


def test_imotions(export):
    columns = {"trial": "Scene active", "time": "Timestamp", "left": "ET_PupilLeft", "right": "ET_PupilRight"}
    study = export("imotions", files="???_{observer}.csv.gz", time_unit="ms", columns=columns)
    assert (len(study), study.rate) == (6, pytest.approx(150, rel=0.02))
    assert (study.lengths.sum(), lost(study)) == (pytest.approx(25_797, rel=0.003), pytest.approx(0.069, abs=0.002))


def test_gazepoint(export):
    columns = {"trial": "MEDIA_NAME", "time": "TIME", "left": "LPMM", "right": "RPMM"}
    columns |= {"left_valid": "LPMMV", "right_valid": "RPMMV"}
    both = export("gazepoint", files="{observer}_all_gaze.csv.gz", time_unit="s", columns=columns)
    assert both.trials["observer"].tolist() == ["test", "User 1"]
    study = export(
        "gazepoint", files="{observer}_all_gaze.csv.gz", time_unit="s", columns=columns, keep={"observer": "test"}
    )
    assert (study.lengths[0], lost(study)) == (pytest.approx(971, abs=4), pytest.approx(0.121, abs=0.002))
    assert np.nanmean([study.channels["left"], study.channels["right"]]) == pytest.approx(4.443, abs=0.002)


def test_e_prime(export):
    columns = {"observer": "Subject", "trial": "TrialId", "label": "Target", "time": "TETTime"}
    columns |= {"left": "DiameterPupilLeftEye", "right": "DiameterPupilRightEye"}
    study = export("e-prime", files="Coartic_Block{block}_*", time_unit="ms", columns=columns)
    assert study.trials.groupby(["observer", "block"]).size().to_dict() == {("001", "1"): 24, ("001", "2"): 24}
    assert (study.rate, study.signed, study.trials["order"].tolist()) == (60, False, list(range(1, 49)))


def test_smi(export):
    columns = {"time": "Time", "left": "L Pupil Diameter", "right": "R Pupil Diameter"}
    settings = {"files": "{observer} Samples.txt.gz", "time_unit": "us", "columns": columns}
    study = export("smi", **settings, epochs={"onset": "StartTracking.bmp"})
    assert (len(study), study.rate) == (6, 250)
    assert study.lengths.sum() == pytest.approx(8567, rel=0.01)
    tones = export("smi", **settings, epochs={"start": "StartTracking*", "onset": "Tone 1", "end": "Buffer"})
    assert tones.trials["onset"].between(503, 508).all()


def test_eyelink_files_need_no_epochs(export):
    study = export("eyelink-asc", 60, "eyelink", files="*.asc.gz")
    counts = study.trials["observer"].value_counts()
    assert (len(counts), set(counts.drop("memory"))) == (12, {4})
    assert not study.trials["onset"].any()


def test_edf_files_give_the_published_trials(real_studies, folder):
    pytest.importorskip("eyelinkio")
    with (
        lzma.open(real_studies / "exports/eyelink-edf/P91600A.edf.tar.lzma") as packed,
        tarfile.open(None, "r|", packed) as tar,
    ):
        tar.extractall(folder.path, filter="data")
    text = """
layout: eyelink
files: "P916{observer}?.edf"
epochs: {onset: "start_phase cue", start: "start_trial*", end: "stop_trial", window_ms: [-200, 2500]}
columns: {label: [cueSide, brightSide]}
labels: {bright: [left/left, right/right], dark: [left/right, right/left]}
keep: {practice: "no", soa: "2445"}
exclude: {observer: ["07"]}
"""
    study = folder.text("study.yaml", text).read(50)
    assert (len(study), len(study.dropped), (study.trials["label"] == "bright").sum()) == (128, 160, 64)
    assert (set(study.trials["onset"]), set(study.lengths)) == ({10}, {135})
    published = read_study(real_studies / "cueing", 50)[:128]
    assert study.trials["label"].tolist() == published.trials["label"].tolist()
    eye = "left" if study.trials["has_left"].all() else "right"
    assert np.nanmedian(np.abs(study.channels[eye] / published.channels["left"] - 1)) < 0.002


@pytest.mark.parametrize(("name", "trials", "rate"), [("sums", 336, 60), ("luminance", 869, 100)])
def test_signed_studies_keep_every_value(real_studies, name, trials, rate):
    study = read_study(real_studies / name, None)
    table = pd.read_parquet(real_studies / name / "samples.parquet").sort_values(["observer", "trial", "time"])
    assert (len(study), study.rate, study.signed) == (trials, rate, True)
    assert_array_equal(study.channels["left"], table["pupil"])
    assert_allclose(study.samples()["time_ms"], table["time"], atol=0.01)
