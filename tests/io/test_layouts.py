"""Made-up EyeLink and BIDS studies, from their files to trials."""

import gzip
import json

import numpy as np
import pytest


def asc(kinds, trial_ids=True, size=1000):
    """A second of recording at 250 Hz for each kind, ten seconds apart. The pupil is `size` plus the row's number."""
    lines = []
    for number, kind in enumerate(kinds):
        at = 10_000 * (number + 1)
        lines += [f"MSG\t{at - 50} TRIALID t{number}"] * trial_ids
        lines += [
            f"START\t{at} \tRIGHT\tSAMPLES\tEVENTS",
            "SAMPLES\tGAZE\tRIGHT\tRATE\t 250.00\tTRACKING\tCR\tFILTER\t2",
        ]
        lines += [f"{at + 4 * row}\t512.0\t384.0\t{size + row}.0\t..." for row in range(250)]
        lines += [f"MSG\t{at + 412} 12 face_on", f"END\t{at + 997} \tSAMPLES\tEVENTS\tRES\t35\t35"]
        lines += [f"MSG\t{at + 1100} !V TRIAL_VAR kind {kind}"]
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize(("trial_ids", "names"), [(True, ["t0", "t1", "t2"]), (False, ["1", "2", "3"])])
def test_with_no_epochs_each_of_the_trackers_trials_is_one(folder, trial_ids, names):
    folder.text("s1.asc", asc("aba", trial_ids)).settings(layout="eyelink", files="*.asc", columns={"label": "kind"})
    study = folder.read(None)
    assert study.trials[["observer", "trial", "label"]].to_numpy().T.tolist() == [["s1"] * 3, names, list("aba")]
    assert np.array_equal(study.traces("right"), [1000 + np.arange(250)] * 3)
    assert (study.trials["has_left"].any(), set(study.channels["x"])) == (False, {512})


@pytest.mark.parametrize("trial_ids", [True, False])
def test_an_onset_needs_no_bounds_and_a_trial_ends_with_its_recording(folder, trial_ids):
    folder.text("s1_A.asc", asc("ab", trial_ids)).text("s1_B.asc", asc("ba", trial_ids, size=2000))
    settings = {"files": "{observer}_?.asc", "columns": {"label": "kind"}, "epochs": {"onset": "face_on"}}
    study = folder.settings(layout="eyelink", **settings).read(None)
    assert study.trials["trial"].tolist() == ["s1_A/1", "s1_A/2", "s1_B/1", "s1_B/2"]
    assert (study.trials["label"].tolist(), study.trials["order"].tolist()) == (list("abba"), [1, 2, 3, 4])
    assert [(trace[0], len(trace)) for trace in study.traces("right")] == [(1100, 150)] * 2 + [(2100, 150)] * 2


def test_a_copy_of_a_recording_is_refused(folder):
    folder.text("s1_A.asc", asc("ab")).text("s1_B.asc", asc("ab"))
    assert "both hold trial 't0'" in folder.settings(layout="eyelink", files="{observer}_?.asc").refusal(labelled=False)


@pytest.fixture
def bids(folder):
    """Two subjects with two runs of 6 s at 100 Hz, from -1 s. The pupil is 10 plus the time."""
    about = {"Columns": ["timestamp", "pupil_size"], "SamplingFrequency": 100, "StartTime": -1, "RecordedEye": "left"}
    folder.text("task-look_physio.json", json.dumps(about)).text("dataset_description.json", "{}")
    folder.text("participants.tsv", "participant_id\tgroup\nsub-01\tyoung\nsub-02\told\n")
    for run in (f"sub-0{who}/beh/sub-0{who}_task-look_run-{number}" for who in (1, 2) for number in (1, 2)):
        folder.text(
            f"{run}_events.tsv",
            "onset\tduration\ttrial_type\tstim\n0\t1.5\tface\tf1\n2\t0\tpress\tn/a\n3\t1\thouse\th1\n",
        )
        rows = "".join(f"{10 * row}\t{9 + row / 100}\n" for row in range(600))
        (folder.path / f"{run}_recording-eye1_physio.tsv.gz").write_bytes(gzip.compress(rows.encode()))
    return folder


def test_bids_events_are_trials_and_runs_are_blocks(bids):
    study = bids.settings(layout="bids", exclude={"trial_type": "press"}).read(None)
    assert study.trials.loc[:3, ["observer", "trial", "block", "label", "frames", "order"]].to_numpy().tolist() == [
        ["01", "run-1/1", "run-1", "face", 150, 1],
        ["01", "run-1/3", "run-1", "house", 100, 2],
        ["01", "run-2/1", "run-2", "face", 150, 3],
        ["01", "run-2/3", "run-2", "house", 100, 4],
    ]
    assert [trace[0] for trace in study.traces("left")] == [10, 13] * 4


def test_bids_takes_epochs_and_the_columns_of_its_events_and_participants(bids):
    epochs = {"onset": ["face", "house"], "window_ms": [-500, 1000]}
    study = bids.settings(layout="bids", epochs=epochs, columns={"label": "group", "stimulus": "stim"}).read(None)
    assert study.trials["label"].tolist() == ["young"] * 4 + ["old"] * 4
    assert study.trials["stimulus"].tolist() == ["f1", "h1"] * 4
    assert [(trace[0], trace[50], len(trace)) for trace in study.traces("left")] == [
        (9.5, 10, 150),
        (12.5, 13, 150),
    ] * 4


@pytest.mark.parametrize("events", [None, "", "onset\tduration\n"])
def test_a_bids_run_with_no_events_is_one_trial(bids, events):
    for path in bids.path.rglob("*_events.tsv"):
        path.unlink() if events is None else path.write_text(events)
    study = bids.settings(layout="bids", columns={"label": "group"}).read(None)
    assert study.trials[["label", "frames"]].to_numpy().tolist() == [["young", 600]] * 2 + [["old", 600]] * 2


def test_the_columns_of_events_and_participants_are_kept_unasked(bids):
    study = bids.settings(layout="bids", exclude={"trial_type": "press"}).read(None)
    assert study.trials["stim"].tolist() == ["f1", "h1"] * 4
    assert study.trials["group"].tolist() == ["young"] * 4 + ["old"] * 4
