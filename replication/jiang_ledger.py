"""Jiang's claims beside what we measured."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from replication import published
from replication.balance import WidthCurve, balance_point
from replication.claims import Row, between, holds, near, ours
from veracity.study.study import Study

_BY_TEST = "chosen by test score as in the paper"
_COSTS_LITTLE = f"loses no more than the {published.FCNN_BALANCE_COST} that the paper accepts, {_BY_TEST}"


def rows(results: dict[str, Any], study: Study, widths: WidthCurve) -> Iterator[Row]:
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
    yield from _fcnn_widths(results)
    yield from _deep_widths(results, widths)
    yield from _features(results["features"])


def _fcnn_widths(results: dict[str, Any]) -> Iterator[Row]:
    paper = pd.DataFrame(results["fcnn"]["sweep"]["paper"]["curve"]).set_index("units")
    strict = pd.DataFrame(results["fcnn"]["sweep"]["strict"]["curve"]).set_index("units")
    units = published.FCNN_BALANCE
    claim = f"Jiang Figure 7: accuracy lost from {paper.index.max()} to {units} units"
    losses = _loss(paper["accuracy"], units), _loss(strict["accuracy"], units)
    yield near(claim, published.FCNN_BALANCE_COST, *losses, _angles_note(paper["angle"], units))
    balance = balance_point(paper.index.to_numpy(), paper["accuracy"].to_numpy())
    note = f"The narrowest of the {len(paper)} widths tried that {_COSTS_LITTLE}."
    yield between("Jiang Figure 7: the FCNN's balance point, in units", (units, units), balance, None, note)


def _deep_widths(results: dict[str, Any], curve: WidthCurve) -> Iterator[Row]:
    units = published.DEEP_BALANCE
    cost = published.DEEP_BALANCE_COST
    table = pd.DataFrame({"accuracy": curve.accuracy, "smooth": curve.smooth, "angle": curve.angle}, curve.units)
    wide = results["deep_strict"]["strict"]["last_100_epochs_accuracy"]
    narrow = results["deep_strict_narrow"]["strict"]["last_100_epochs_accuracy"]
    claim = f"Jiang Figure 8: accuracy lost from {curve.units.max()} to {units} units"
    note = f"{_angles_note(table['angle'], units)} The measured value is from {curve.on_splits}."
    yield near(claim, cost, _loss(table["accuracy"], units), wide - narrow, note)
    note = f"Single widths scatter about the smooth with a standard deviation of {curve.scatter:.4f}."
    yield near(f"{claim}, on the smooth", cost, _loss(table["smooth"], units), None, note)
    low, high = curve.balance_interval
    note = (
        f"The narrowest of the {len(table)} widths tried whose smooth {_COSTS_LITTLE}. "
        f"95% interval {low} to {high}, for the noise of training on {curve.on_splits}."
    )
    yield between("Jiang Figure 8: the LSTM's balance point, in units", (units, units), curve.balance, None, note)


def _features(results: dict[str, Any]) -> Iterator[Row]:
    for name, scores in results["scores"].items():
        low, high = scores["interval"]
        note = (
            f"Each split's best epoch, {_BY_TEST}, averaged over {scores['fits']} splits. "
            f"The last epoch gives {scores['accuracy']:.4f}, with a 95% interval of {low:.4f} to {high:.4f}."
        )
        yield ours(f"Control: the FCNN with {name}", scores["best_epoch_accuracy"], None, note)
    for name, relation in results["features"].items():
        share = relation["between_videos"]
        note = f"Spearman's, of the videos' means. {share:.0%} of its variance lies between videos."
        yield ours(f"Control: correlation of {name} with the video's length", relation["with_length"], None, note)


def _loss(accuracy: pd.Series, units: int) -> float:
    """Against the widest network. `accuracy` is indexed by the width."""
    return float(accuracy[accuracy.index.max()] - accuracy[units])


def _angles_note(angle: pd.Series, units: int) -> str:
    change = f"{angle[angle.index.max()]:.1f}° before and {angle[units]:.1f}° after"
    return f"Over the last 100 epochs. The five smallest angles average {change}."
