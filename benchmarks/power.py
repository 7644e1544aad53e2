"""How many videos and observers a study needs to detect a weak dilation: `python -m benchmarks.power`."""

import argparse
from dataclasses import replace
from itertools import product

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.common import PARAMS, prepared, print_table, procedure, simulated
from benchmarks.strict_accuracy import NUISANCES, OURS
from veracity.evaluation.permutation import SIGNIFICANCE, deal_labels
from veracity.evaluation.scores import estimate_accuracy
from veracity.models.base import Model
from veracity.models.registry import build_model
from veracity.sequences import Sequences
from veracity.signals.dataset import Dataset, Examples
from veracity.study.simulate import Kind


def part_of(dataset: Dataset, videos: int, observers: int) -> Dataset:
    """A smaller study, of the first `videos` and `observers`; the simulator's videos alternate in class."""
    design = dataset.design
    in_order = design.stimuli[np.sort(np.unique(design.stimuli, return_index=True)[1])]
    rows = np.flatnonzero(np.isin(design.stimuli, in_order[:videos]) & (design.observers < observers))
    # The matched filter reads no other traces.
    cleaned, repaired = (Sequences.of(each[int(row)] for row in rows) for each in (dataset.cleaned, dataset.repaired))
    return replace(dataset, design=design.take(rows), cleaned=cleaned, repaired=repaired)


def accuracies(model: Model, dataset: Dataset, deals: int, seed: int) -> list[float]:
    """With the true labels, and then with each deal of them."""
    examples, rng = model.examples(dataset, "strict"), np.random.default_rng(seed)
    designs = [examples.design, *(deal_labels(examples.design, "stimulus", rng) for _ in range(deals))]
    steps = procedure(1, seed, repeats=1)
    outcomes = [steps.cross_validate(model, Examples(design, examples.inputs), "strict") for design in designs]
    return [estimate_accuracy(outcome).value for outcome in outcomes]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--effect", type=float, required=True, help="the dilation, in mm")
    parser.add_argument("--videos", type=int, nargs="+", default=[20, 40, 80, 160])
    parser.add_argument("--observers", type=int, nargs="+", default=[10, 20, 40])
    parser.add_argument("--frames", type=int, default=60)
    parser.add_argument("--studies", type=int, default=50, help="of each size")
    parser.add_argument("--deals", type=int, default=3, help="of each study; pooled, they give the critical accuracy")
    options = parser.parse_args()
    model, sizes = build_model(OURS, PARAMS), list(product(options.videos, options.observers))
    largest = {"videos": max(options.videos), "observers": max(options.observers), "frames": 2 * options.frames}

    scores = np.empty((options.studies, len(sizes), 1 + options.deals))
    with threadpool_limits(1):
        for seed in range(options.studies):
            study = simulated(Kind(**NUISANCES), seed=seed, effect=options.effect, **largest)
            dataset = prepared(study, "strict", strict={"frames": options.frames}, normalize={"method": "none"})
            scores[seed] = [accuracies(model, part_of(dataset, *size), options.deals, seed) for size in sizes]

    true, critical = scores[..., 0], np.quantile(scores[..., 1:], 1 - SIGNIFICANCE, axis=(0, 2))
    cells = list(map("{:.2f} ({:.3f})".format, (true > critical).mean(axis=0), true.mean(axis=0)))
    rows = np.reshape(cells, (len(options.videos), -1))
    print(f"Power at p < {SIGNIFICANCE} (mean accuracy), for {options.effect} mm\n")
    header = ["Videos", *(f"{count} observers" for count in options.observers)]
    print_table(header, [[videos, *row] for videos, row in zip(options.videos, rows, strict=True)])


if __name__ == "__main__":
    main()
