import os

import pytest

from stages.paths import PRIVATE, output_folder
from veracity.errors import VeracityError


def write_table(text):
    with output_folder(PRIVATE) as draft:
        (draft / "trials.csv").write_text(text)


def refuse(path, **_):
    raise PermissionError(13, "in use", path)


def test_a_table_that_is_open_in_another_program_is_named_and_never_passes_for_the_new_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table("old")
    with (PRIVATE / "trials.csv").open(), monkeypatch.context() as patch:
        if os.name != "nt":  # only Windows refuses to delete an open file
            patch.setattr(os, "unlink", refuse)
        with pytest.raises(VeracityError, match=r"trials\.csv cannot be replaced"):
            write_table("new")
    assert [path.name for path in PRIVATE.iterdir()] == ["trials.csv"]
    write_table("new")
    assert (PRIVATE / "trials.csv").read_text() == "new"
