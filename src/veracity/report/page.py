"""metrics/report.md."""

from collections.abc import Collection
from typing import Any

from veracity.evaluation.audit import CONTROLS
from veracity.report.finding import finding, percent
from veracity.report.methods import methods
from veracity.report.model_tables import pruning_blocks, removal_blocks, score_blocks
from veracity.report.results import Results
from veracity.text import markdown, markdown_table

_STIMULI_SHOWN = 40


def page(results: Results, figures: Collection[str]) -> str:
    """`figures` names the images that there are in plots/."""

    def image(name: str, description: str) -> str:
        return f"![{description}](../plots/{name}.png)" * (name in figures)

    skipped = [(name, each["skipped"]) for name, each in results.audit["controls"].items() if "skipped" in each]
    blocks = [
        f"# Report on {markdown(results.study.name)}",
        "> **Simulated data.** No person was measured, and nothing here is a finding about pupils."
        * results.study.simulated,
        finding(results),
        "## What the published procedure measures",
        results.audit["explanation"],
        image("audit", "Accuracy from the paper protocol, through the controls, to the strict protocol"),
        "\n".join(f"- Skipped “{CONTROLS[name]}”: {markdown(reason)}." for name, reason in skipped),
        "## The data",
        *_quality(results),
        image("lengths", "Trial lengths by class"),
        image("responses", "Mean response by class"),
        "## The models",
        image("accuracy", "Accuracy by model and protocol"),
        *(block for protocol in results.protocols for block in score_blocks(results, protocol)),
        image("learning_curves", "Learning curves"),
        *removal_blocks(results),
        image("errors", "Histograms of the training errors when BDR removes trials"),
        *pruning_blocks(results),
        image("pruning", "Accuracy and angles against width"),
        "## Methods",
        methods(results),
    ]
    return "\n\n".join(block for block in blocks if block) + "\n"


def _quality(results: Results) -> list[str]:
    trials = results.study.trials
    stimuli = trials.stimulus[trials.stimulus != ""].nunique()
    header = [
        "",
        "Trials",
        "Dropped: too short",
        "Dropped: no usable eye",
        "Single eyes dropped",
        "Missing",
        "Repaired",
    ]

    def row(name: str, tally: dict[str, Any]) -> list[object]:
        counts = [tally[key] for key in ("trials", "too_short", "no_usable_eye", "eyes_dropped")]
        return [name, *counts, percent(tally["missing"]), percent(tally["repaired"])]

    blocks = [
        f"{len(trials):,} trials of {trials.observer.nunique():,} observers"
        f"{f' and {stimuli:,} stimuli' * bool(stimuli)}. "
        "Missing and repaired are shares of the samples. Quality by observer, and traces before and after cleaning, "
        "are in `data/report`, outside git."
    ]
    for protocol in results.protocols:
        found = results.quality[protocol]
        part = {"strict": "Within the strict cut", "paper": "Whole trials"}[protocol]
        rows = [row("All", found["all"]), *(row(f"{eye.title()} eye", each) for eye, each in found["by_eye"].items())]
        rows += [row(f"Class “{markdown(label)}”", each) for label, each in found["by_class"].items()]
        blocks.append(markdown_table([part, *header[1:]], rows))
        if ranked := sorted(found["by_stimulus"].items(), key=lambda item: -(item[1]["missing"] or 0))[:_STIMULI_SHOWN]:
            table = markdown_table(["Stimulus", *header[1:]], [row(markdown(name), each) for name, each in ranked])
            blocks.append(f"<details><summary>By stimulus, the most missing first</summary>\n\n{table}\n\n</details>")
    return blocks
