"""The kernels give the same bytes on another processor, and whatever the state of their cache."""

import os
import subprocess
import sys

import numpy as np
import pytest

from veracity.nn.kernels import loader
from veracity.nn.kernels.target import FEATURES, FUSES

# Uniform draws need no libm. The last fit's inputs are so faint that it matters how denormals are treated.
FITS = """
import hashlib, sys
import numpy as np
from veracity.nn.jobs import Recipe
from veracity.nn.kernels.networks import open_compiled
from veracity.nn.kernels.target import TILE
from veracity.nn.weights import new_fcnn, new_lstm
from veracity.sequences import Sequences

rng = np.random.default_rng(0)
traces = lambda channels, longest: Sequences.of(rng.random((n, channels)) for n in rng.integers(1, longest, 75))
fits = [(new_fcnn(37, 41, 3, rng), Sequences.of_vectors(rng.random((75, 37))), Recipe("adam", 0.006, 37, 40))]
if "lstm" in sys.argv:
    fits.append((new_lstm(25, [32], 3, rng), traces(25, 9), Recipe("adam", 0.1, 64, 100)))
    fits.append((new_lstm(1, [40, 7, 20], 3, rng), traces(1, 300), Recipe("adagrad", 0.004, 8, 2, dropout=0.2)))
    faint = traces(25, 9)
    faint.values[:] *= 1e-36
    fits.append((new_lstm(25, [20], 3, rng), faint, Recipe("adam", 0.1, 64, 5)))
print(*TILE, sep="x")
for weights, inputs, recipe in fits:
    engine, orders = open_compiled(weights, inputs), rng.random((recipe.epochs, 70)).argsort(kind="stable")
    engine.start_training(rng.integers(3, size=75), recipe, rng)
    results = engine.train_epochs(orders, np.full(recipe.epochs, 70), np.arange(70, 75))
    assert np.isfinite(results[0]).all()
    arrays = [*results, engine.gradient, *engine.weights().values()]
    print(hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:16])
assert "numba" not in sys.modules
"""
# A change to the kernels' arithmetic changes these.
HASHES = ["35b84563a0738d10", "f9dc05330138ae8c", "5ed3c1590d8cfb33", "d7f4fc84d38d13e5"]
MODELS = """
import hashlib
import veracity as vr
from veracity.nn.kernels.target import CPU

study = vr.simulate({"demo.observers": 4})
params = {"cv.folds": 2, "cv.repeats": 1, "run.workers": 1, "lstm.epochs": 40, "fcnn.epochs": 40}
params["deep_lstm"] = {"epochs": 1, "hidden": 20, "paper_splits": 1, "strict_splits": 1}
print(CPU)
for model in ("lstm", "lstm_bdr", "lstm_robust", "deep_lstm", "fcnn"):
    for protocol in ("strict", "paper"):
        folds = vr.cross_validate(study, model, protocol, params, curves=True).folds
        stored = b"".join(fold.probabilities.tobytes() + fold.curves.tobytes() for fold in folds)
        print(f"{model}/{protocol}/{hashlib.sha256(stored).hexdigest()}")
"""
AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}


def fit(*networks, script=FITS, **variables):
    """What was compiled for, and a hash of each fit."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_CPU")}
    command = [sys.executable, "-c", script, *networks]
    return subprocess.check_output(command, env=environment | variables, text=True).split()


@pytest.mark.skipif(not FUSES, reason="this processor has no FMA")
@pytest.mark.parametrize("processor", [{}, AVX2] if "+avx2" in FEATURES else [{}], ids=lambda p: "AVX2" if p else "own")
def test_every_network_has_the_same_bytes_on_every_processor(processor):
    """The hashes were made with AVX-512, so a machine without it compares the two widths too."""
    tile, *hashes = fit("lstm", **processor)
    assert hashes == HASHES
    assert tile == "6x1" or not processor


@pytest.mark.skipif("+avx2" not in FEATURES or not FUSES, reason="needs an x86-64 with AVX2 and FMA")
def test_every_model_has_the_same_bytes_when_numpy_dispatches_otherwise_too():
    found = np.show_config("dicts")["SIMD Extensions"]["found"]
    _, *here = fit(script=MODELS)
    processor, *older = fit(script=MODELS, NPY_DISABLE_CPU_FEATURES=" ".join(found), **AVX2)
    assert (processor, len(here)) == ("haswell", 10)
    assert older == here


def test_a_kernel_is_compiled_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    under_a_file = str(tmp_path / "file" / "home")
    assert fit(NUMBA_CACHE_DIR="", HOME=under_a_file, XDG_CACHE_HOME=under_a_file) == fit()


def test_a_kernel_is_compiled_once_and_again_if_its_cache_is_damaged(tmp_path, monkeypatch):
    compilations = iter([b"first machine code", b"second machine code"])
    monkeypatch.setattr(loader, "_compile", lambda *_: next(compilations))
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    assert [loader._machine_code("fcnn", ()) for _ in range(2)] == [b"first machine code"] * 2
    (stored,) = tmp_path.glob("veracity/*")
    stored.write_bytes(stored.read_bytes()[:-1])
    assert [loader._machine_code("fcnn", ()) for _ in range(2)] == [b"second machine code"] * 2
