"""Cross-validate a network at every width, by each method of making it narrower."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from veracity.errors import VeracityError
from veracity.evaluation.crossval import Evaluator
from veracity.evaluation.scores import Accuracy
from veracity.evaluation.widths import WidthFits
from veracity.models.inputs import prepared
from veracity.models.network import Network
from veracity.models.registry import as_model
from veracity.nn.pruning.curves import Method, Point, PruneParams, choose
from veracity.parallel import run_all
from veracity.params import Params, Protocol, Section, parse
from veracity.study.study import Study


class Curve(Section):
    """Means over the fits, from the widest network down."""

    units: list[int]
    parameters: list[int]
    accuracy: list[float]
    train_accuracy: list[float]
    angle: list[float | None]  # the mean of the five smallest; a single unit has none


class Sweep(Section):
    """Each fit is scored at the width that it chose for itself; the size given is the median choice's."""

    units: int
    parameters: int
    bytes: int
    multiply_adds: int
    accuracy: float
    unpruned_units: int
    unpruned_parameters: int
    unpruned_accuracy: float
    curve: Curve
    unpruned_at_chance: bool  # then nothing was pruned, and the curve has the one width

    @classmethod
    def of(cls, curves: list[list[Point]], labels: list[np.ndarray], choices: list[int], at_chance: bool) -> Self:
        """For each fit: its points, its held-out labels and the index of the point that it chose."""
        sizes = list(map(len, labels))
        widths = curves[0]
        accuracies = np.array([[p.accuracy(truth) for p in each] for each, truth in zip(curves, labels, strict=True)])

        def mean(name: str) -> list[float]:
            return np.average([[getattr(point, name) for point in points] for points in curves], 0, sizes).tolist()

        curve = Curve(
            units=[point.units for point in widths],
            parameters=[point.parameters for point in widths],
            accuracy=np.average(accuracies, 0, sizes).tolist(),
            train_accuracy=mean("train_accuracy"),
            angle=[None if np.isnan(angle) else angle for angle in mean("angle")],
        )
        typical = widths[sorted(choices)[(len(choices) - 1) // 2]]
        return cls(
            units=typical.units,
            parameters=typical.parameters,
            bytes=typical.bytes,
            multiply_adds=typical.multiply_adds,
            accuracy=np.average(accuracies[range(len(choices)), choices], weights=sizes),
            unpruned_units=widths[0].units,
            unpruned_parameters=widths[0].parameters,
            unpruned_accuracy=curve.accuracy[0],
            curve=curve,
            unpruned_at_chance=at_chance,
        )


def sweep(
    study: Study,
    model: Network | str,
    protocol: Protocol = "strict",
    methods: Sequence[Method] = ("least_squares",),
    params: Mapping[str, Any] | None = None,
    *,
    even_at_chance: bool = False,
    progress: str = "",
) -> dict[Method, Sweep]:
    """A network's held-out accuracy at every width, and the width that each of `methods` chooses.

    A network that cannot be told from chance has no accuracy to keep, and is only pruned `even_at_chance`.

    >>> small = {"fcnn.hidden": 3, "fcnn.epochs": 20}
    >>> sweep(vr.simulate(), "fcnn", "paper", ["angle"], small, even_at_chance=True)["angle"].curve.units
    [3, 2, 1]
    """
    params = Params.of(params)
    methods = parse(list[Method], methods, "sweep", "methods")
    network = as_model(model, params)
    prune = params.typed("prune", PruneParams)
    if not isinstance(network, Network):
        raise VeracityError(f"{network.title} is not a network, so it has no units to prune")
    examples = network.examples(prepared(study, protocol, params), protocol)
    evaluator = Evaluator.of(params.changed({"cv.repeats": prune.repeats}))
    design = examples.design
    fits = WidthFits(evaluator, network, network.encode(examples), design, prune)
    splits = evaluator.splits(network, design, protocol)

    narrower = np.unique(np.linspace(1, network.hidden, prune.widths).round().astype(int))[-2::-1].tolist()
    widths = [network.hidden, *(narrower if "retrain" in methods else [])]
    # A stack takes the narrower networks along at little cost. Otherwise they wait to see if they are needed.
    trained = fits.train(splits, widths if network.trains_together else widths[:1], progress)
    unpruned = evaluator.collect(examples, design, protocol, [fit.fold for fit in trained[0]])
    at_chance = not Accuracy.of(unpruned).above_chance

    pruned = even_at_chance or not at_chance
    if not pruned:
        trained = trained[:1]
    elif waiting := widths[len(trained) :]:
        trained += fits.train(splits, waiting, progress)
    work = partial(fits.curves, methods, pruned)
    by_split = run_all(work, list(zip(*trained, strict=True)), evaluator.run.on_cores, progress)
    labels = [design.labels[split.test] for split in splits]
    results = {}
    for method in methods:
        curves = [each[method] for each in by_split]
        results[method] = Sweep.of(curves, labels, [choose(points, method, prune) for points in curves], at_chance)
    return results
