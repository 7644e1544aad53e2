"""The experiments behind Jiang's table and figures."""

from dataclasses import asdict
from functools import partial
from typing import Any

from replication.bench import Bench, summarise
from veracity.evaluation.crossval import Outcome, Procedure, Split, Tested, fit_or_explain
from veracity.evaluation.histories import learning_curves, watched_accuracies
from veracity.models.network import Network
from veracity.parallel import run_all
from veracity.pruning.curves import PruneParams, retrained_point
from veracity.pruning.sweep import Sweep
from veracity.signals.dataset import PROTOCOLS, Examples


def fcnn(bench: Bench) -> dict[str, Any]:
    """Table 1's FCNN, and Figures 5 and 7."""
    model, outcomes, sweeps = bench.model("fcnn"), {}, {}
    for protocol in PROTOCOLS:
        procedure = bench.procedure(**{"folds": bench.grid["jiang"]["fcnn_folds"]} if protocol == "paper" else {})
        examples = model.examples(bench.dataset(protocol), protocol)
        outcomes[protocol] = procedure.cross_validate(model, examples, protocol, f"fcnn, {protocol}", curves=True)
        prune = PruneParams(**bench.params["prune"] | {"repeats": procedure.cv.repeats})
        sweeps[protocol] = Sweep(procedure, "fcnn", model, examples, ["retrain"], prune).run(protocol)["retrain"]
    return summarise(outcomes) | _training(outcomes["paper"], model) | {"sweep": sweeps}


def deep_paper(bench: Bench) -> dict[str, Any]:
    """Table 1's LSTM, and Figure 6."""
    model = bench.model("deep_lstm", deep_lstm={"paper_splits": bench.grid["jiang"]["deep_splits"]})
    examples, tested, points = _deep_fits(bench, [model], None)
    outcome = Outcome(examples.design, "trial", tested)
    return summarise({"paper": outcome}) | _training(outcome, model) | {"first_split": points[0]}


def deep_widths(bench: Bench) -> dict[str, Any]:
    """Figure 8's narrower networks."""
    models = [bench.model("deep_lstm", deep_lstm={"hidden": width}) for width in bench.grid["jiang"]["deep_widths"]]
    return {"points": _deep_fits(bench, models, 1)[2]}


def deep_strict(bench: Bench, narrow: bool = False) -> dict[str, Any]:
    model = bench.model("deep_lstm", deep_lstm={"hidden": bench.grid["jiang"]["deep_widths"][0]} if narrow else {})
    examples = model.examples(bench.dataset("strict"), "strict")
    return summarise({"strict": bench.procedure().cross_validate(model, examples, "strict", "deep_lstm, strict", True)})


def _training(outcome: Outcome, model: Network) -> dict[str, Any]:
    highest = max(watched_accuracies(fit.history).max() for fit in outcome.fits if fit.history)
    return {"curves": learning_curves(outcome, model.recipe.epochs), "highest_of_all": float(highest)}


def _deep_fits(bench: Bench, models: list[Network], splits: int | None) -> tuple[Examples, list[Tested], list[Any]]:
    procedure, examples = bench.procedure(), models[0].examples(bench.dataset("paper"), "paper")
    jobs = [(model, split) for model in models for split in procedure.splits(model, examples.design, "paper")[:splits]]
    work = partial(_fit_and_measure, procedure, examples, bench.params.typed("prune", PruneParams))
    tested, points = zip(*run_all(work, jobs, procedure.run, "deep_lstm, paper"), strict=True)
    return examples, list(tested), list(points)


def _fit_and_measure(
    procedure: Procedure, examples: Examples, prune: PruneParams, job: tuple[Network, Split]
) -> tuple[Tested, dict[str, Any]]:
    model, split = job
    task = procedure.task(examples, split, curves=True)
    fit = fit_or_explain(model, task)
    return Tested.of(model, fit, task, examples, split), asdict(retrained_point(model, fit, task, prune))
