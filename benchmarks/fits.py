"""One fit on one core: ours beside its peers, and beside the time that its matrix products need."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_info, threadpool_limits

from benchmarks import peers
from benchmarks.common import SIZES, print_table, simulated
from veracity.evaluation.crossval import Evaluator
from veracity.models.base import Fit, Task
from veracity.models.inputs import prepared
from veracity.models.network import Network
from veracity.models.registry import build_model
from veracity.nn.jobs import Job
from veracity.nn.weights import count_multiply_adds
from veracity.params import Params
from veracity.sequences import Sequences
from veracity.study.study import Study

_SHAPES = [(15, 8), (15, 20), (15, 64), (20, 25), (25, 16), (25, 48), (30, 8), (30, 64)]  # window, width
_PLAIN, _LIMIT = "Plain PyTorch", "The products alone"


@dataclass(frozen=True)
class FirstFit:
    """A network's first fit under `paper`."""

    model: Network
    inputs: Sequences
    task: Task
    truth: np.ndarray  # the test rows' labels

    @classmethod
    def of(cls, name: str, study: Study, changes: Mapping[str, Any] | None = None) -> "FirstFit":
        params = Params.of(changes)
        model, evaluator = build_model(name, params), Evaluator.of(params)
        assert isinstance(model, Network)
        examples = model.examples(prepared(study, "paper", params), "paper")
        design = examples.design
        split = evaluator.splits(model, design, "paper")[0]
        return cls(model, model.encode(examples), evaluator.task(design, split, True), design.labels[split.test])

    @property
    def job(self) -> Job:
        return self.model.job(self.inputs, self.task, self.model.new_weights(self.inputs, self.task, self.model.hidden))

    def train(self) -> Fit:
        """As in the pipeline, where the test rows are also scored after every epoch."""
        return self.model.train(self.inputs, [self.task])[0]


@contextmanager
def one_core() -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    torch.set_num_threads(1)
    with threadpool_limits(1):
        yield
    os.sched_setaffinity(0, cores)


def race(runners: Mapping[str, Callable[[], Any]], rounds: int = 3) -> dict[str, tuple[float, Any]]:
    """Each runner's best time and its result. They take turns, so that a slow spell hits all alike."""
    best: dict[str, tuple[float, Any]] = {}
    for _ in range(rounds):
        for name, runner in runners.items():
            start = time.perf_counter()
            result = runner()
            best[name] = min(time.perf_counter() - start, best.get(name, [np.inf])[0]), result
    return best


def contest(fit: FirstFit, rivals: dict[str, Any], rounds: int = 3) -> dict[str, tuple[float, Any]]:
    """Each way's best time, and its test accuracy."""
    runners = {name: partial(rival, fit.job, fit.model.recipe) for name, rival in rivals.items()}
    ways = race(runners | {"Ours": fit.train}, rounds)
    ways["Ours"] = ways["Ours"][0], ways["Ours"][1].history.watched[-1].argmax(axis=1)
    return {name: (seconds, np.mean(answers == fit.truth)) for name, (seconds, answers) in ways.items()}


def product_limit(fit: FirstFit) -> float:
    """Seconds that an LSTM fit's products would take at the speed of a large one, in the faster BLAS at hand."""
    square, job = np.ones((1024, 1024), np.float32), fit.job
    products = {"numpy": partial(np.matmul, square, square), "torch": partial(torch.mm, *[torch.tensor(square)] * 2)}
    speed = 1024**3 / min(seconds for seconds, _ in race(products, 10).values())
    weights, steps = job.weights, job.inputs.lengths[job.rows].mean()
    forward = count_multiply_adds(weights, steps)
    # Back again for the weights and for the inputs; but the data need no gradient, and the first step has no h.
    spared = weights["layers.0.weight_ih_l0"].size * steps + 3 * weights["layers.0.weight_hh_l0"].size
    return (3 * forward - spared) * len(job.rows) * fit.model.recipe.epochs / speed


def time_fits(study: Study) -> float:
    """Prints its tables, and returns P: the seconds of one plain PyTorch fit of Rong's LSTM."""
    lstm, deep = FirstFit.of("lstm", study), FirstFit.of("deep_lstm", study, {"deep_lstm.epochs": 3})
    rivals, optional = {_PLAIN: peers.plain_lstm, "Tuned PyTorch": peers.tuned_lstm}, {}
    with one_core():
        if find_spec("jax"):
            from benchmarks.peer_jax import jax_lstm

            optional["JAX"] = jax_lstm
        contests = {
            "Rong's LSTM": contest(lstm, rivals | optional) | {_LIMIT: (product_limit(lstm), None)},
            "FCNN": contest(FirstFit.of("fcnn", study), {_PLAIN: peers.plain_fcnn}),
            "Deep LSTM, 3 epochs": contest(deep, rivals) | {_LIMIT: (product_limit(deep), None)},
        }
        print_table(
            ["Network", "Way", "Seconds", "Times plain PyTorch's speed", "Accuracy"],
            (
                [network, way, f"{seconds:.3f}", f"{ways[_PLAIN][0] / seconds:.1f}", f"{score:.2f}" if score else ""]
                for network, ways in contests.items()
                for way, (seconds, score) in ways.items()
            ),
        )
        _describe_limit(contests["Rong's LSTM"])
        times = race({"plain": lstm.train, "robust": FirstFit.of("lstm_robust", study).train})
        print(f"A fit of `lstm_robust` takes {times['robust'][0] / times['plain'][0]:.1f} times one of `lstm`.\n")
        _time_other_sizes(study)
    return contests["Rong's LSTM"][_PLAIN][0]


def _describe_limit(ways: dict[str, tuple[float, Any]]) -> None:
    """OPENBLAS_CORETYPE can hold BLAS to an older processor's kernel, which would flatter us."""
    kernels = {pool["architecture"] for pool in threadpool_info() if pool["internal_api"] == "openblas"}
    share = ways[_LIMIT][0] / ways["Ours"][0]
    print(f"Rong's LSTM runs at {share:.0%} of the products' limit. OpenBLAS's kernel: {', '.join(kernels)}.\n")


def _time_other_sizes(study: Study) -> None:
    def speed_up(window: int, width: int) -> str:
        fit = FirstFit.of("lstm", study, {"lstm.epochs": 100, "lstm.hidden": width, "reshape.window": window})
        ways = contest(fit, {_PLAIN: peers.plain_lstm}, 2)
        return f"{ways[_PLAIN][0] / ways['Ours'][0]:.1f}"

    print_table(
        ["Window × width", *(f"{a} × {b}" for a, b in _SHAPES)],
        [["Times plain PyTorch's speed", *(speed_up(*s) for s in _SHAPES)]],
    )
    fits = {name: FirstFit.of("lstm", simulated(**demo), {"lstm.epochs": 100}) for name, demo in SIZES.items()}
    times = race({name: fit.train for name, fit in fits.items()})
    print_table(
        ["", *SIZES], [["One LSTM fit, relative", *(f"{each[0] / times['Demo'][0]:.1f}" for each in times.values())]]
    )
