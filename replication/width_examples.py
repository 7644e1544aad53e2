"""Prepare Figure 8's examples. This is quick, and the fits are made again only if the bytes that it writes change."""

from replication.width_fit import Experiment
from stages.paths import DATA, STUDY, output_folder
from veracity.evaluation.crossval import Evaluator
from veracity.models.deep_lstm import DeepLstm
from veracity.models.inputs import prepared
from veracity.params import Params
from veracity.study.store import load_study
from veracity.study.study import Study


def main(params: Params) -> None:
    with output_folder(DATA / "width_examples") as folder:
        for number, experiment in enumerate(experiments(load_study(STUDY), params), 1):
            (folder / f"{number}.json").write_text(experiment.as_json(), "ascii")


def experiments(study: Study, params: Params) -> list[Experiment]:
    """One for each of the first `jiang.width_splits` splits of Table 1."""
    model = DeepLstm.of(params.changed({"deep_lstm.paper_splits": params["jiang"]["width_splits"]}))
    evaluator = Evaluator.of(params)
    examples = model.examples(prepared(study, "paper", params), "paper")
    design = examples.design
    inputs = model.encode(examples)
    result = []
    for split in evaluator.splits(model, design, "paper"):
        task = evaluator.task(design, split)
        labels = design.labels.copy()
        labels[task.rows] = task.design.labels  # cv.flip_labels may have made some wrong
        experiment = Experiment(
            inputs=inputs,
            labels=labels,
            test=split.test,
            seed=task.seed,
            classes=len(design.classes),
            layers=model.deep_lstm.layers,
            recipe=model.recipe,
            probe_steps=params["prune"]["probe_steps"],
            device=model.device,
        )
        result.append(experiment)
    return result
