"""The report's opening: what the numbers say, in words."""

from typing import Any

from veracity.evaluation.permutation import SIGNIFICANCE
from veracity.report.results import Results
from veracity.text import markdown

PLURALS = {"stimulus": "stimuli", "observer": "observers", "trial": "trials"}


def above_chance(scores: dict[str, Any]) -> bool:
    return bool(scores["interval"][0] > scores["chance"])


def percent(value: float | None) -> str:
    return "" if value is None else f"{value:.1%}"


def with_interval(scores: dict[str, Any]) -> str:
    return "{:.1%} ({:.1%} to {:.1%})".format(scores["accuracy"], *scores["interval"])


def finding(results: Results) -> str:
    """It rests on `audit.model`, which is named beforehand: the best of several models would flatter."""
    test = results.audit["permutation"]
    if "skipped" in test:
        return f"**This study's design allows no verdict:** {markdown(test['skipped']).rstrip('.')}."
    model = test["model"]
    scores = results.models.get(model, {}).get("strict", {}).get("scores", test["real"])
    *others, last = (f"“{markdown(name)}”" for name in sorted(set(results.study.trials.label)))
    classes = f"{others[0]} from {last}" if len(others) == 1 else f"{', '.join(others)} and {last} apart"
    material = f"held-out {PLURALS[scores['held_out']]}"
    significant, clear = test["p_value"] < SIGNIFICANCE, above_chance(scores)
    claim = f"{'simulated ' * results.study.simulated}pupils tell {classes} on {material}"
    rivals = _others_above_chance(results, model)
    if significant and clear:
        verdict = f"In this study, {claim}."
    elif significant or (clear and test["can_be_significant"]):
        verdict = f"There is weak evidence that {claim}."
    elif rivals:
        verdict = f"The models disagree on whether {claim}."
    else:
        verdict = f"This study does not show that {claim}."
    low, high = scores["interval"]
    text = (
        f"**{verdict}** Under `strict`, with every trial cut to the same length, `{model}` scores "
        f"{scores['accuracy']:.1%} (95% interval {low:.1%} to {high:.1%}) where chance is {scores['chance']:.1%}. "
        f"Against {test['deals']:,} deals of the labels {test['dealt']}, p = {test['p_value']:.2g}."
    )
    if rivals and not (significant and clear):
        text += (
            f" The 95% interval is above chance for {', '.join(rivals)}. With {len(results.models)} models tried that "
            f"may be luck: test one with `audit.model`, and multiply its p-value by {len(results.models)}."
        )
    if not test["can_be_significant"]:
        few_deals = 1 / (1 + test["deals"]) >= SIGNIFICANCE
        cause = "`audit.deals` is too small" if few_deals else "this design has too few groups"
        text += f" No result could ever reach p < {SIGNIFICANCE}, since {cause}: "
        text += f"the least possible is {test['smallest_p_value']:.2g}."
    if flipped := float(results.params["cv"]["flip_labels"]):
        text += f" {flipped:.0%} of the training labels were flipped on purpose."
    return text


def _others_above_chance(results: Results, judged: str) -> list[str]:
    models = results.scores("strict") if "strict" in results.protocols else {}
    return [
        f"`{name}` at {with_interval(scores)}"
        for name, scores in models.items()
        if name != judged and above_chance(scores)
    ]
