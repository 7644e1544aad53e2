"""What was parsed is not parsed again, and what comes from the cache is what the files would give."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from tests.ingest.test_epochs import COLUMNS, recording
from veracity.ingest import cache, recordings, workbooks


@pytest.fixture
def parses(folder, tmp_path, monkeypatch):
    """Reads with the cache, checks that against a reading without, and says whether a file was parsed."""
    calls = []
    for module, name in ((recordings, "read_file"), (workbooks, "read_sheets")):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *given, real=real: calls.append(1) or real(*given))

    def read(rate=60):
        fresh = folder.read(rate, labelled=False)
        calls.clear()
        cached = folder.read(rate, labelled=False, cache=tmp_path / "cache")
        for table in ("trials", "dropped"):
            pd.testing.assert_frame_equal(getattr(cached, table), getattr(fresh, table))
        pd.testing.assert_frame_equal(cached.samples(), fresh.samples(), check_exact=True)
        assert (cached.facts, cached.notes, cached.variables) == (fresh.facts, fresh.notes, fresh.variables)
        return bool(calls)

    return read


@pytest.fixture
def table(samples):
    return samples.assign(Load=np.repeat([1, 2, 2, 1], 30), Phase=np.where(samples["Time"] < 200, "cross", "film"))


@pytest.mark.parametrize(
    ("columns", "settings", "is_parsed_again"),
    [
        ({}, {}, False),
        ({"label": "Load"}, {}, False),
        ({"label": None, "covariates": "Load"}, {}, False),
        ({}, {"labels": {"a": "easy", "b": "hard"}}, False),
        ({}, {"keep": {"Load": "2"}}, False),
        ({}, {"exclude": {"observer": "NA", "Type": "easy"}}, False),
        ({}, {"keep": {"Phase": "film"}}, True),
        ({}, {"keep": {"R": ">0"}}, True),
        ({"right": None}, {}, True),
        ({}, {"missing": [3.5251]}, True),
        ({}, {"epochs": {"onset_ms": 100}}, True),
    ],
)
def test_only_what_bears_on_parsing_parses_again(folder, table, parses, columns, settings, is_parsed_again):
    variables = {"variables": ["Load", "Phase"]}
    folder.table(table, variables, exclude={"trial": "2"})
    assert parses()
    folder.table(None, variables | columns, **settings)
    assert parses() == is_parsed_again
    assert not parses()


def test_any_logged_variable_or_column_of_the_log_may_become_the_label(folder, parses):
    folder.table(recording(), COLUMNS, epochs={"onset": "show *"}).text("log.csv", "Kind\na\nb\n")
    assert parses()
    folder.table(None, COLUMNS | {"label": "answer"}, epochs={"onset": "show *"}, keep={"answer": "no"})
    assert not parses()
    folder.table(None, COLUMNS | {"label": "Kind"}, epochs={"onset": "show *"}, log={"file": "log.csv"})
    parses()
    folder.text("log.csv", "Kind,Mended\na,c\nb,d\n")
    folder.table(None, COLUMNS | {"label": "Mended"}, epochs={"onset": "show *"}, log={"file": "log.csv"})
    assert not parses()


def test_workbooks_are_kept_too(folder, parses):
    sheet = [["P1", "P2"], *np.random.default_rng(0).uniform(3, 4, (20, 2)).tolist()]
    layout = {"layout": "workbooks", "left": "eye.xlsx", "rate": 60}
    folder.workbook("eye.xlsx", {"a": sheet, "b": sheet}).settings(**layout)
    assert parses()
    folder.settings(**layout, labels={"x": "a", "y": "b"}, exclude={"observer": "P2"})
    assert not parses()


def test_a_changed_file_rate_or_code_is_never_served_stale(folder, samples, parses, monkeypatch):
    path = folder.table(samples).path / "samples.csv"
    parses()
    before = path.stat()
    path.write_text(path.read_text().replace(",3.", ",4."))
    if os.name != "nt":  # where Python gives no time of change but this one
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert parses()
    assert parses(30)
    monkeypatch.setattr(cache, "source_fingerprint", lambda: "other")
    assert parses(30)


def test_a_changed_file_of_events_is_not_served_stale(folder, parses):
    events = {"file": "events.csv", "time": "T", "message": "M"}
    folder.table(recording(), COLUMNS, epochs={"onset": "go"}, events=events).text("events.csv", "T,M\n100,go\n")
    parses()
    folder.text("events.csv", "T,M\n100,go\n900,go\n")
    assert parses()


def test_an_observer_with_a_broken_clock_is_refused_once_they_are_wanted(folder, samples, parses, tmp_path):
    samples.loc[70, "Time"] = 0
    folder.table(samples, exclude={"observer": "NA"})
    assert [parses(), parses()] == [True, False]
    assert "the clock of trial" in folder.table().refusal(cache=tmp_path / "cache")


@pytest.mark.parametrize("where", [0.02, 0.5, 0.9, None])
def test_a_damaged_entry_is_not_used(folder, samples, parses, tmp_path, where):
    folder.table(samples)
    parses()
    (entry,) = (tmp_path / "cache").iterdir()
    content = bytearray(entry.read_bytes())
    if where:
        content[int(where * len(content))] ^= 1
    entry.write_bytes(content if where else content[:-40])
    assert [parses(), parses()] == [True, False]


def test_runs_may_share_the_cache_and_it_stays_small(folder, samples, tmp_path):
    folder.table(samples)
    rates = [20, 30, 40, 50, 60] * 3
    with ThreadPoolExecutor(4) as pool:
        studies = list(pool.map(lambda rate: folder.read(rate, cache=tmp_path / "cache"), rates))
    for rate, study in zip(rates, studies, strict=True):
        np.testing.assert_array_equal(study.channels["left"], folder.read(rate).channels["left"])
    folder.read(70, cache=tmp_path / "cache")
    assert len(list((tmp_path / "cache").iterdir())) == cache.MOST_ENTRIES
