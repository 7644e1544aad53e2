"""Jiang's claims beside what we measured."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from replication import published
from replication.claims import Row, between, holds, near, ours
from veracity.study.study import Study

_BY_TEST = "chosen by test score as in the paper"


def deep_curve(results: dict[str, Any]) -> dict[str, Any]:
    """Means over the splits that every width was trained on."""
    narrower = pd.DataFrame(results["deep_widths"]["points"], dtype=float)
    splits = len(narrower) // narrower["units"].nunique()
    points = pd.concat([pd.DataFrame(results["deep_paper"]["points"][:splits]), narrower]).astype({"units": int})
    curve = points.groupby("units", sort=False, as_index=False).mean().to_dict("list")
    return {**curve, "splits": "one split" if splits == 1 else f"{splits} splits"}


def rows(results: dict[str, Any], study: Study) -> Iterator[Row]:
    fcnn, deep = results["fcnn"], results["deep_paper"] | results["deep_strict"]
    for name, printed, scores in [("FCNN", published.FCNN, fcnn), ("LSTM", published.DEEP_LSTM, deep)]:
        paper, strict = scores["paper"], scores["strict"]["accuracy"]
        note = (
            f"Each split's best epoch, {_BY_TEST}, averaged over {paper['fits']} splits. The best split reaches "
            f"{paper['highest_of_all']:.4f}, the last 100 epochs average {paper['last_100_epochs_accuracy']:.4f} "
            f"and the last epoch gives {paper['accuracy']:.4f}."
        )
        best = paper["best_epoch_accuracy"]
        yield near(f"Jiang Table 1: {name}", printed, best, strict, note)
        note = f"The published value is that of Chen et al. (2017), which we did not rerun. Best epochs, {_BY_TEST}."
        claim = f"Jiang Table 1: the {name} beats the dataset paper"
        yield holds(claim, published.DATASET_PAPER, best, strict, best > published.DATASET_PAPER, note)
    eyes = deep["paper"]["other_eye_in_training"]
    note = f"{eyes['with_other_eye']} of {eyes['test_rows']} rows."
    yield ours(
        "Jiang 2.1: test rows whose other eye is in training", eyes["with_other_eye"] / eyes["test_rows"], None, note
    )
    recorded, lengths = int(study.trials.has_left.sum() + study.trials.has_right.sum()), study.lengths
    note = f"Cleaning keeps {deep['paper']['rows']} of them."
    yield between("Jiang 2.1: rows, one for each eye", (published.EYE_ROWS,) * 2, recorded, None, note)
    for claim, count, measured in [
        ("Jiang Figure 1: frames of the shortest video", published.SHORTEST, lengths.min()),
        ("Jiang Figure 1: frames of the longest video", published.LONGEST, lengths.max()),
    ]:
        yield between(claim, (count, count), int(measured), None, "Counted in the workbooks, without the header row.")
    yield from _compression(results)


def _compression(results: dict[str, Any]) -> Iterator[Row]:
    fcnn, strict = (results["fcnn"]["sweep"][protocol]["curve"] for protocol in ("paper", "strict"))
    wide, narrow = (
        results[name]["strict"]["last_100_epochs_accuracy"] for name in ("deep_strict", "deep_strict_narrow")
    )
    for figure, name, curve, units, cost, strict_cost in [
        (7, "FCNN", fcnn, published.FCNN_BALANCE, published.FCNN_BALANCE_COST, _loss(strict, published.FCNN_BALANCE)),
        (8, "LSTM", deep_curve(results), published.DEEP_BALANCE, published.DEEP_BALANCE_COST, wide - narrow),
    ]:
        place, widest = f"Jiang Figure {figure}:", curve["units"][0]
        angles = curve["angle"][0], curve["angle"][curve["units"].index(units)]
        note = "Over the last 100 epochs. The five smallest angles average {:.1f}° before and {:.1f}° after.".format(
            *angles
        )
        note += f" The measured value is from {curve['splits']}." if "splits" in curve else ""
        yield near(
            f"{place} accuracy lost from {widest} to {units} units", cost, _loss(curve, units), strict_cost, note
        )
        balance = min(width for width in curve["units"] if _loss(curve, width) <= published.FCNN_BALANCE_COST)
        note = (
            f"The narrowest of the {len(curve['units'])} widths tried that loses no more than the "
            f"{published.FCNN_BALANCE_COST} that the paper accepts, {_BY_TEST}."
        )
        yield between(f"{place} the {name}'s balance point, in units", (units, units), balance, None, note)


def _loss(curve: dict[str, Any], units: float) -> float:
    return float(curve["accuracy"][0] - curve["accuracy"][curve["units"].index(units)])
