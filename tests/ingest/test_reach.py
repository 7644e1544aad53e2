"""No observer goes missing because their files cannot be reached."""

import os

import pytest

from tests.helpers import needs_links

pytestmark = needs_links


@pytest.fixture
def two_folders(folder, samples):
    for name, rows in samples.groupby("ID"):
        folder.text(f"{name}/eye.csv", rows.to_csv(index=False))
    return folder


@pytest.mark.parametrize("files", ["{observer}/eye.csv", "*/*.csv", "**/*.csv"])
@pytest.mark.parametrize(
    ("link", "target", "words"),
    [
        ("c/eye.csv", "gone.csv", "a link to gone.csv, which does not exist"),
        ("c/eye.csv", "../.git/annex/objects/Xk/MD5E-s1--0.csv", "datalad get"),
        ("c", "unmounted", "a link to unmounted"),
    ],
)
def test_a_link_that_leads_nowhere_is_refused_until_it_is_left_out(two_folders, files, link, target, words):
    path = two_folders.path / link
    path.parent.mkdir(exist_ok=True)
    path.symlink_to(target)
    assert words in two_folders.table(files=files).refusal()
    assert len(two_folders.table(files=[files, "!c/*"]).read()) == 4


def test_links_that_could_not_be_recordings_do_not_matter(two_folders):
    for name in ("video.mp4", "007/video.mp4"):
        (two_folders.path / name).symlink_to("gone")
    assert len(two_folders.table(files="**/*.csv").read()) == 4


@pytest.mark.parametrize("files", ["{observer}/eye.csv", "**/*.csv"])
def test_a_folder_that_cannot_be_read_is_refused(two_folders, monkeypatch, files):
    closed = two_folders.path / "NA"
    monkeypatch.setattr(os, "access", lambda path, _: path != closed)  # an administrator may read any folder
    assert f"{closed}: this folder cannot be read" in two_folders.table(files=files).refusal()
