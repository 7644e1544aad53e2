"""One fit on one core: ours beside its peers, and beside the time that its matrix products need."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from benchmarks import peers
from benchmarks.common import PARAMS, SIZES, prepared, print_table, procedure, simulated
from veracity.models.base import Task
from veracity.models.network import Network
from veracity.models.registry import build_model
from veracity.networks.weights import count_multiply_adds
from veracity.signals.dataset import Examples
from veracity.study.study import Study

_SHAPES = [(15, 8), (15, 20), (15, 64), (20, 25), (25, 16), (25, 48), (30, 8), (30, 64)]  # window, width


@contextmanager
def one_core() -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    torch.set_num_threads(1)
    with threadpool_limits(1):
        yield
    os.sched_setaffinity(0, cores)


def race(runners: dict[str, Callable[[], Any]], rounds: int = 3) -> dict[str, tuple[float, Any]]:
    """Each runner's best time and its result. They take turns, so that a slow spell hits all alike."""
    best: dict[str, tuple[float, Any]] = {}
    for _ in range(rounds):
        for name, runner in runners.items():
            start = time.perf_counter()
            result = runner()
            best[name] = min(time.perf_counter() - start, best.get(name, [np.inf])[0]), result
    return best


def contest(model: Network, study: Study, rivals: dict[str, Any], rounds: int = 3, **changes: Any) -> dict[str, Any]:
    """Ours runs as in the pipeline, where it also scores the test rows after every epoch."""
    task = first_task(model, study, **changes)
    weights = model.new_weights(task)
    fed = replace(task, examples=Examples(task.examples.design, model.feed(weights, task.examples.inputs)))
    runners = {name: partial(rival, fed, weights, model.recipe) for name, rival in rivals.items()}
    return race(runners | {"Ours": lambda: model.fit(task).history.curves[-1, -1]}, rounds)


def first_task(model: Network, study: Study, **changes: Any) -> Task:
    examples, cv = model.examples(prepared(study, "paper", **changes), "paper"), procedure()
    return cv.task(examples, cv.splits(model, examples.design, "paper")[0], curves=True)


def product_limit(model: Network, study: Study) -> float:
    """Seconds that an LSTM fit's products would take at the speed of a large product on this core."""
    task, square = first_task(model, study), np.ones((1024, 1024), np.float32)
    speed = 1024**3 / race({"": lambda: square @ square}, 10)[""][0]
    weights, steps = model.new_weights(task), task.examples.inputs.lengths[task.train].mean()
    forward = count_multiply_adds(weights, steps)
    # Back again for the weights and for the inputs; but the data need no gradient, and the first step has no h.
    spared = weights["layers.0.weight_ih_l0"].size * steps + 3 * weights["layers.0.weight_hh_l0"].size
    return (3 * forward - spared) * len(task.train) * model.recipe.epochs / speed


def time_fits(study: Study) -> float:
    """Prints its tables, and returns P: the seconds of one plain PyTorch fit of Rong's LSTM."""
    lstm, rivals = build_model("lstm", PARAMS), {"Plain PyTorch": peers.plain_lstm, "Tuned PyTorch": peers.tuned_lstm}
    deep = build_model("deep_lstm", PARAMS).changed("deep_lstm", epochs=3)
    with one_core():
        optional = {}
        if find_spec("jax"):
            from benchmarks.peer_jax import jax_lstm

            optional["JAX"] = jax_lstm
        contests = {
            "Rong's LSTM": contest(lstm, study, rivals | optional)
            | {"The products alone": (product_limit(lstm, study), None)},
            "FCNN": contest(build_model("fcnn", PARAMS), study, {"Plain PyTorch": peers.plain_fcnn}),
            "Deep LSTM, 3 epochs": contest(deep, study, rivals)
            | {"The products alone": (product_limit(deep, study), None)},
        }
        print_table(
            ["Network", "Way", "Seconds", "Times plain PyTorch's speed", "Accuracy"],
            (
                [
                    network,
                    way,
                    f"{seconds:.3f}",
                    f"{ways['Plain PyTorch'][0] / seconds:.1f}",
                    f"{accuracy:.2f}" if accuracy else "",
                ]
                for network, ways in contests.items()
                for way, (seconds, accuracy) in ways.items()
            ),
        )
        _time_robust(lstm, study)
        _time_other_sizes(lstm.changed("lstm", epochs=100), study)
    return contests["Rong's LSTM"]["Plain PyTorch"][0]


def _time_robust(lstm: Network, study: Study) -> None:
    task = first_task(lstm, study)
    times = race({name: partial(build_model(name, PARAMS).fit, task) for name in ("lstm", "lstm_robust")})
    print(f"A fit of `lstm_robust` takes {times['lstm_robust'][0] / times['lstm'][0]:.1f} times one of `lstm`.\n")


def _time_other_sizes(lstm: Network, study: Study) -> None:
    def speed_up(window: int, width: int) -> str:
        ways = contest(
            lstm.changed("lstm", hidden=width), study, {"Plain": peers.plain_lstm}, 2, reshape={"window": window}
        )
        return f"{ways['Plain'][0] / ways['Ours'][0]:.1f}"

    print_table(
        ["Window × width", *(f"{a} × {b}" for a, b in _SHAPES)],
        [["Times plain PyTorch's speed", *(speed_up(*s) for s in _SHAPES)]],
    )
    tasks = {name: first_task(lstm, simulated(**demo)) for name, demo in SIZES.items()}
    times = race({name: partial(lstm.fit, task) for name, task in tasks.items()})
    print_table(
        ["", *SIZES], [["One LSTM fit, relative", *(f"{each[0] / times['Demo'][0]:.1f}" for each in times.values())]]
    )
