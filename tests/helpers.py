"""Small studies for the tests, made through the library."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy._core._multiarray_umath import __cpu_dispatch__, __cpu_features__

import veracity as vr
from veracity.study.design import Design

needs_links = pytest.mark.skipif(os.name == "nt", reason="links need a privilege on Windows")
ROOT = Path(__file__).resolve().parent.parent


def simulated(kind=None, **demo):
    return vr.simulate({"demo": demo}, kind)


def crossed(observers, stimuli, label):
    """A design in which every observer sees every stimulus, labelled by `label(observer, stimulus)`."""
    observer, stimulus = np.indices((observers, stimuli)).reshape(2, -1)
    return Design.of(pd.DataFrame({"observer": observer, "stimulus": stimulus, "label": label(observer, stimulus)}))


def another_processor():
    """Variables for other vectors in the kernels and in NumPy, and for an older BLAS kernel.

    A machine that sets OPENBLAS_CORETYPE itself does so for a reason, and keeps it.
    """
    dispatched = [name for name in __cpu_dispatch__ if __cpu_features__[name]]
    variables = {"NUMBA_CPU_NAME": "generic", "NPY_DISABLE_CPU_FEATURES": " ".join(dispatched)}
    if __cpu_features__["AVX512F"]:
        wide = " ".join(name for name in dispatched if "AVX512" in name or name == "X86_V4")
        variables = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma", "NPY_DISABLE_CPU_FEATURES": wide}
    if __cpu_features__["AVX2"] and "OPENBLAS_CORETYPE" not in os.environ:
        variables["OPENBLAS_CORETYPE"] = "Sandybridge"
    return variables
