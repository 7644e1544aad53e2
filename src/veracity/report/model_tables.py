"""The report's tables of scores, removals and pruning, each as blocks of Markdown."""

from veracity.report.finding import PLURALS, percent, with_interval
from veracity.report.metrics import versus_lstm
from veracity.report.results import Results
from veracity.report.training_figures import METHOD_TITLES
from veracity.text import markdown_table


def score_blocks(results: Results, protocol: str) -> list[str]:
    models = results.scores(protocol)
    if not models:
        return []
    panel = any("panel_accuracy" in scores for scores in models.values())
    header = [
        f"`{protocol}`",
        "Accuracy (95% interval)",
        "Deviation over repeats",
        "Balanced",
        "AUC",
        *["Panel"] * panel,
    ]
    rows = [
        [
            results.title(name),
            with_interval(scores),
            percent(scores["deviation"]),
            percent(scores["balanced_accuracy"]),
            "" if scores["auc"] is None else f"{scores['auc']:.3f}",
            *[percent(scores.get("panel_accuracy"))] * panel,
        ]
        for name, scores in models.items()
    ]
    first = next(iter(models.values()))
    notes = [f"Whole {PLURALS[first['held_out']]} were held out."] if protocol == "strict" else []
    if panel and protocol == "strict":
        notes.append(
            "The panel judges each stimulus by the mean of all its observers' probabilities. With one verdict a "
            "stimulus it is much noisier than the accuracy, and the p-value is not its."
        )
    if protocol == "paper":
        notes.append("These scores are for comparison with the literature; read them beside length alone.")
        if "fcnn" in models and results.study.features is not None:
            notes.append("The FCNN reads the study's own feature table here.")
    for name, scores in models.items():
        if eyes := scores.get("other_eye_in_training"):
            notes.append(
                f"For {results.title(name)} each eye is a row, and {eyes['with_other_eye']} of its {eyes['test_rows']} "
                "test rows have their other eye in training."
            )
    return [markdown_table(header, rows), " ".join(notes)]


def removal_blocks(results: Results) -> list[str]:
    flips = bool(float(results.params["cv"]["flip_labels"]))
    rows = []
    for protocol in results.protocols:
        for name, scores in results.scores(protocol).items():
            if name.startswith("lstm_"):
                removal, paired = scores.get("removal", {}), versus_lstm(results, name, protocol)
                points = paired and [100 * value for value in (paired["difference"], *paired["interval"])]
                rows.append(
                    [
                        f"{results.title(name)}, `{protocol}`",
                        _fits_and_epoch(
                            removal.get("fits_with_removal", 0), scores["fits"], removal.get("first_epoch")
                        ),
                        f"{removal.get('trials_removed_per_fit', 0):.1f}",
                        _fits_and_epoch(removal.get("fits_halted", 0), scores["fits"], removal.get("halt_epoch")),
                        "{:+.1f} ({:+.1f} to {:+.1f}), p = {:.2g}".format(*points, paired["p_value"])
                        if paired and points
                        else "",
                        *[percent(removal.get("precision")), percent(removal.get("recall"))] * flips,
                    ]
                )
    header = ["", "Fits in which it fired", "Trials removed a fit", "Fits that halted", "Points over the plain LSTM"]
    note = "Epochs are medians. The difference is paired by fold, with Nadeau and Bengio's 95% interval and test."
    return ["### Removing outliers", markdown_table(header + ["Precision", "Recall"] * flips, rows), note] * bool(rows)


def _fits_and_epoch(count: int, fits: int, epoch: float | None) -> str:
    return f"{count} of {fits}" + (f", at epoch {epoch:.0f}" if epoch else "")


def pruning_blocks(results: Results) -> list[str]:
    rows, at_chance = [], {}
    for protocol, models in results.pruning.items():
        for name, sweeps in models.items():
            for method, sweep in sweeps.items():
                sizes = [f"{sweep[key]:,} of {sweep[f'unpruned_{key}']:,}" for key in ("units", "parameters")]
                costs = [f"{sweep[key]:,}" for key in ("bytes", "multiply_adds")]
                accuracies = [percent(sweep[key]) for key in ("accuracy", "unpruned_accuracy")]
                rows.append(
                    [f"{results.title(name)}, `{protocol}`", METHOD_TITLES[method], *sizes, *costs, *accuracies]
                )
                at_chance[f"the {results.title(name)} under `{protocol}`"] = sweep["unpruned_at_chance"]
    prune = results.params["prune"]
    notes = [
        "Each fit chose its width from its training trials: the narrowest within "
        f"{100 * float(prune['tolerance']):g} points of the unpruned training accuracy or, by angle, the first with "
        f"no two units within {prune['angle']}° of the same or opposite. Sizes are the median choice's. "
        "Retraining is scored, as by Jiang, over the last 100 epochs."
    ]
    if "paper" in results.protocols:
        notes.append(f"Under `paper`, length alone scores {results.length_only['accuracy']:.1%}.")
    if names := [name for name, flag in at_chance.items() if flag]:
        notes.append(
            f"**Unpruned, {' and '.join(names)} cannot be told from chance**, so there is no accuracy there to keep."
        )
    header = ["", "Method", "Units", "Parameters", "Bytes", "Multiply-adds", "Accuracy", "Unpruned"]
    return ["## Pruning", markdown_table(header, rows), " ".join(notes)] * bool(rows)
