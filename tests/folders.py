import numpy as np
import openpyxl
import pandas as pd
import pytest
import yaml

from veracity.errors import VeracityError
from veracity.ingest.read import read_study

COLUMNS = {"observer": "ID", "trial": "Trial", "label": "Type", "time": "Time", "left": "L", "right": "R"}


class Folder:
    """Writes a study's files, and reads them back."""

    def __init__(self, path):
        self.path = path
        path.mkdir()

    def workbook(self, name, sheets):
        workbook = openpyxl.Workbook()
        workbook.remove(workbook.active)
        for title, rows in sheets.items():
            sheet = workbook.create_sheet(title)
            for row in rows:
                sheet.append(row)
        workbook.save(self.path / name)
        return self

    def settings(self, **settings):
        return self.text("study.yaml", yaml.safe_dump(settings))

    def table(self, samples=None, columns=None, **settings):
        """A column given as None is left out of study.yaml."""
        if samples is not None:
            samples.to_csv(self.path / "samples.csv", index=False)
        columns = {role: name for role, name in (COLUMNS | (columns or {})).items() if name}
        usual = {"layout": "table", "files": "samples.csv", "time_unit": "ms", "columns": columns}
        return self.settings(**usual | settings)

    def text(self, name, text, encoding="utf-8"):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_bytes(text.encode(encoding))
        return self

    def read(self, rate=60, **options):
        return read_study(self.path, rate, **options)

    def trials(self, rate=60, **options):
        """The table of trials, with each one's frames in a column for each channel."""
        study = self.read(rate, **options)
        return study.trials.assign(**{name: pd.Series(study.traces(name), dtype=object) for name in study.channels})

    def refusal(self, rate=60, **options):
        with pytest.raises(VeracityError) as caught:
            read_study(self.path, rate, **{"labelled": True} | options)
        return str(caught.value)


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "study")


@pytest.fixture
def samples():
    """Two observers by two trials by 30 samples at 60 Hz, in the order that they are read in."""
    rng = np.random.default_rng(0)
    names = [(who, trial, kind) for who in ("007", "NA") for trial, kind in (("2", "easy"), ("10", "hard"))]
    table = pd.DataFrame(np.repeat(names, 30, axis=0), columns=["ID", "Trial", "Type"])
    table["Time"] = np.tile(np.arange(30) * 1000 / 60, 4).round(2)
    table["L"], table["R"] = rng.normal(3.5, 0.2, (2, 120)).round(4)
    return table


@pytest.fixture
def assert_planted():
    """Check trials against the table of samples that they were written from."""

    def check(trials, samples):
        planted = samples.groupby(["ID", "Trial", "Type"], sort=False)
        assert trials[["observer", "trial", "label"]].to_numpy().tolist() == [list(k) for k, _ in planted]
        for trial, (_, rows) in zip(trials.itertuples(), planted, strict=True):
            np.testing.assert_array_equal(trial.left, rows["L"])
            np.testing.assert_array_equal(trial.right, rows["R"])

    return check
