"""The study's files come from a folder or from a pinned commit, here of a repository on this disk."""

import hashlib
import subprocess

import pytest

from replication.fetch import SOURCES, Source, fetch
from tests.helpers import ROOT
from veracity.errors import VeracityError

PINNED = b"PK\r\n\x00 as the papers had it\n"


@pytest.fixture
def source(tmp_path, monkeypatch):
    """A repository whose file has changed since the pinned commit."""
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    repository = tmp_path / "an upload"
    repository.mkdir()

    def git(*arguments):
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.org", *arguments]
        return subprocess.run(command, cwd=repository, check=True, capture_output=True, text=True).stdout.strip()

    git("init")
    git("config", "uploadpack.allowFilter", "true")  # as on GitHub, so that the file is fetched on its own
    for content in (PINNED, b"edited later"):
        (repository / "left.xlsx").write_bytes(content)
        git("add", ".")
        git("commit", "-m", "upload")
    return Source(repository.as_posix(), git("rev-parse", "HEAD~"), hashlib.sha256(PINNED).hexdigest())


def test_the_pinned_version_is_fetched_once_and_again_only_if_damaged(source, tmp_path):
    study = tmp_path / "study"
    fetch("", study, {"left.xlsx": source})
    assert (study / "left.xlsx").read_bytes() == PINNED
    fetch("", study, {"left.xlsx": source._replace(repository=(tmp_path / "gone").as_posix())})
    (study / "left.xlsx").write_bytes(PINNED[:3])
    fetch("", study, {"left.xlsx": source})
    assert (study / "left.xlsx").read_bytes() == PINNED


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("left.xlsx", {"sha256": "0" * 64}, "checksum differs"),
        ("left.xlsx", {"commit": "1" * 40}, "could not be fetched.*DATA="),
        ("right.xlsx", {}, "right.xlsx could not be fetched"),
    ],
)
def test_nothing_is_kept_but_the_pinned_file(source, tmp_path, name, change, message):
    with pytest.raises(VeracityError, match=message):
        fetch("", tmp_path / "study", {name: source._replace(**change)})
    assert not (tmp_path / "study").exists()


def test_a_named_folder_is_checked_and_nothing_is_fetched_in_its_place(source, tmp_path):
    folder, study = tmp_path / "studies" / "anger", tmp_path / "study"
    folder.mkdir(parents=True)
    with pytest.raises(VeracityError, match="is missing"):
        fetch(str(folder), study, {"left.xlsx": source})
    (folder / "left.xlsx").write_bytes(b"another export")
    with pytest.raises(VeracityError, match="checksum differs"):
        fetch(str(folder), study, {"left.xlsx": source})
    (folder / "left.xlsx").write_bytes(PINNED)
    fetch(str(folder.parent), study, {"left.xlsx": source})
    assert (study / "left.xlsx").read_bytes() == PINNED


def test_the_docs_name_the_same_sources():
    page = (ROOT / "docs/real-data.md").read_text("utf-8")
    assert all(part in page for source in SOURCES.values() for part in source)
