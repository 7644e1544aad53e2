import shutil

import pytest

from veracity.cli.drafting import draft_study_yaml


@pytest.fixture
def drafted(folder):
    def draft(source=None):
        """The draft for the test's folder, into which the recordings in `source` are copied."""
        if source:
            skipped = shutil.ignore_patterns("study.yaml")
            shutil.copytree(source, folder.path, ignore=skipped, dirs_exist_ok=True, copy_function=shutil.copyfile)
            folder.path.chmod(0o755)
        text = draft_study_yaml(folder.path)
        assert text.isascii()
        assert str(folder.path.parent) not in text
        return text

    return draft


@pytest.fixture
def follow(folder, drafted):
    def read(source=None):
        """The draft, and the study that it gives unedited."""
        text = drafted(source)
        return text, folder.text("study.yaml", text).read(None, labelled=False)

    return read
