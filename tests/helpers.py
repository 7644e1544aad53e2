"""Small studies for the tests, made through the library."""

from pathlib import Path

import numpy as np
import pandas as pd

import veracity as vr
from veracity.study.design import Design

ROOT = Path(__file__).resolve().parent.parent


def simulated(kind=None, **demo):
    return vr.simulate({"demo": demo}, kind)


def crossed(observers, stimuli, label):
    """A design in which every observer sees every stimulus, labelled by `label(observer, stimulus)`."""
    observer, stimulus = np.indices((observers, stimuli)).reshape(2, -1)
    return Design.of(pd.DataFrame({"observer": observer, "stimulus": stimulus, "label": label(observer, stimulus)}))
