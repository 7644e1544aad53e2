import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from veracity.signals.dataset import Design

settings.register_profile("seeded", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_studies():
    if not os.environ.get("VERACITY_DATA"):
        pytest.skip("set VERACITY_DATA to the folder that holds the real studies (docs/real-data.md)")
    return Path(os.environ["VERACITY_DATA"]).resolve()


@pytest.fixture(scope="session")
def crossed():
    """A design in which every observer sees every stimulus, labelled by `label(observer, stimulus)`."""

    def design(observers, stimuli, label):
        observer, stimulus = np.indices((observers, stimuli)).reshape(2, -1)
        labels = label(observer, stimulus)
        classes, names = np.arange(labels.max() + 1).astype(str), np.arange(stimuli).astype(str)
        return Design(classes, labels, observer, stimulus, np.arange(len(labels)), names)

    return design
