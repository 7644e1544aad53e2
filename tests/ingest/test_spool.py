import tempfile
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import veracity as vr
from veracity.ingest import spool
from veracity.ingest.read import open_study
from veracity.study import store


@pytest.fixture(autouse=True)
def everything_is_large(monkeypatch, tmp_path):
    monkeypatch.setattr(spool, "_WORTH_A_FILE", 0)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def write_blocks(folder, observers, trials, frames):
    """Two files, whose trials alternate in the study. Every seventh starts late. Returns the left eye's frames."""
    rng = np.random.default_rng(0)
    index = pd.MultiIndex.from_product([range(observers), range(trials), range(frames)], names=["ID", "Trial", "Time"])
    table = pd.DataFrame(rng.uniform(3, 4, (len(index), 2)).round(3), index, ["L", "R"]).reset_index()
    late = (table.Trial % 7 == 3) & (table.Time < 4)
    kept = table.assign(Time=table.Time * 20, Type=table.Trial % 2)[~late]
    for block in (0, 1):
        kept[kept.Type == block].to_csv(folder.path / f"{block}.csv", index=False)
    folder.table(files="*.csv")
    return table.L.mask(late).to_numpy()


@pytest.mark.parametrize("at_once", [1, 70, 10**6])
def test_the_stored_frames_are_the_files_however_many_are_written_at_once(folder, tmp_path, monkeypatch, at_once):
    monkeypatch.setattr(store, "FRAMES_AT_ONCE", at_once)
    planted = write_blocks(folder, 3, 8, 30)
    with open_study(folder.path, 50, None) as (study, channels):
        store.save_study(study, tmp_path / "trials.parquet", channels)
    stored = store.load_study(tmp_path / "trials.parquet")
    store.save_samples(stored, tmp_path / "samples.parquet")
    tidy = pd.read_parquet(tmp_path / "samples.parquet")
    for frames in (stored.channels["left"], folder.read(50).channels["left"], tidy.left):
        np.testing.assert_array_equal(frames, planted)
    assert tidy.trial.tolist() == np.tile(np.repeat(np.arange(8), 30), 3).astype(str).tolist()
    hashed = store.hash_trials(stored)
    monkeypatch.setattr(store, "FRAMES_AT_ONCE", 10**9)
    assert store.hash_trials(stored) == hashed


def test_no_frames_are_left_on_disk_after_reading_or_refusing(folder, tmp_path):
    write_blocks(folder, 2, 4, 30)
    folder.read(50)
    with pytest.raises(vr.VeracityError):
        folder.text("2.csv", "ID\n1\n").read(50)
    assert list(tmp_path.iterdir()) == [folder.path]


def test_storing_a_study_never_holds_a_whole_channel(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(store, "FRAMES_AT_ONCE", 10_000)
    write_blocks(folder, 20, 4, 200)
    folder.read()  # so that no import is counted
    tracemalloc.start()
    with open_study(folder.path, 4000, None) as (study, channels):
        store.save_study(study, tmp_path / "trials.parquet", channels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * study.lengths.sum()
