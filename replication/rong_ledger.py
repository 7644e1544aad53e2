"""Rong's claims beside what we measured."""

from collections.abc import Iterator
from typing import Any

from replication import published
from replication.claims import LEEWAY, Row, between, holds, near, ours
from veracity.evaluation.audit import CONTROLS


def rows(results: dict[str, Any]) -> Iterator[Row]:
    yield from _headline(results["rong"], results["controls"])
    yield from _settings(results)
    yield from _bdr(results["rong"])
    for reading, scores in results["readings"].items():
        yield _accuracy(f"Rong Table 3: BDR read as {reading}", published.BDR, scores, _bdr_note(scores["paper"]))


def _accuracy(claim: str, printed: tuple[float, float], scores: dict[str, Any], note: str = "") -> Row:
    paper, strict = scores["paper"], scores["strict"]
    spread = f"Deviation over repeats {paper['deviation'] or 0:.4f}, published {printed[1]:.4f}."
    return near(claim, printed[0], paper["accuracy"], strict["accuracy"], f"{spread} {note}".strip(), printed[1])


def _difference(first: dict[str, Any], second: dict[str, Any]) -> tuple[float, float]:
    paper, strict = (first[protocol]["accuracy"] - second[protocol]["accuracy"] for protocol in ("paper", "strict"))
    return paper, strict


def _headline(rong: dict[str, Any], controls: dict[str, Any]) -> Iterator[Row]:
    lstm = rong["lstm"]
    paper, strict = lstm["paper"]["accuracy"], lstm["strict"]["accuracy"]
    interval = "The strict 95% interval is {:.4f} to {:.4f}.".format(*lstm["strict"]["interval"])
    yield _accuracy("Rong Tables 4 and 5: LSTM", published.LSTM, lstm, interval)
    yield _accuracy("Rong Table 4: LSTM with BDR", published.BDR, rong["lstm_bdr"], "Published value from Table 3.")
    for name, control in controls.items():
        if name not in ("paper", "strict"):
            note = "95% interval {:.4f} to {:.4f}.".format(*control["interval"])
            yield ours(f"Control: {CONTROLS[name]}", control["accuracy"], None, note)
    quoted = "The published value is that of {}, which we did not rerun; ours are the LSTM's."
    for claim, value, source in [
        ("Rong Table 4: the LSTM beats verbal responses", published.VERBAL, "Chen et al. (2017)"),
        ("Rong Table 5: the LSTM beats the Misaka network", published.MISAKA, "Qin et al. (2018)"),
    ]:
        yield holds(claim, value, paper, strict, paper > value, quoted.format(source))
    claim = "Rong Table 5: the LSTM nearly reaches the dataset paper"
    yield near(claim, published.DATASET_PAPER, paper, strict, quoted.format("Chen et al. (2017)"))


def _settings(results: dict[str, Any]) -> Iterator[Row]:
    rong = results["rong"]
    note = "The printed window, repaired on its own."
    yield between("Rong Table 1: largest error of the repaired window", (0, 1e-4), rong["table_1"], None, note)
    note = f"Unscaled, the LSTM scores {rong['unscaled']['paper']['accuracy']:.4f}. Strict scales by a baseline."
    gain = _difference(rong["lstm"], rong["unscaled"])
    yield between("Rong 2.2.2: gain from min-max", published.MINMAX_GAIN, *gain, note, LEEWAY)
    for shape, scores in results["shapes"].items():
        printed, deviation = published.SHAPES[shape]
        by_epoch = scores["paper"]["curves"]["test_accuracy"]
        note = (
            f"Epoch {by_epoch.index(max(by_epoch)) + 1}, chosen by its test score as in the paper. "
            f"The last epoch gives {scores['paper']['accuracy']:.4f}."
        )
        claim = f"Rong Table 2: window x units {shape}"
        yield near(claim, printed, max(by_epoch), scores["strict"]["accuracy"], note, deviation)
    alphas = results["alphas"]
    for alpha, scores in alphas.items():
        yield _accuracy(f"Rong Table 3: alpha {alpha}", published.ALPHAS[alpha], scores)
    accuracies = {alpha: scores["paper"]["accuracy"] for alpha, scores in alphas.items()}
    best, printed_best = (
        max(accuracies, key=accuracies.__getitem__),
        max(published.ALPHAS, key=published.ALPHAS.__getitem__),
    )
    note = f"Chosen by test score, as in the paper. All lie within {accuracies[best] - min(accuracies.values()):.4f}."
    yield holds("Rong Table 3: the best alpha", float(printed_best), float(best), None, best == printed_best, note)


def _bdr(rong: dict[str, Any]) -> Iterator[Row]:
    lstm, bdr = rong["lstm"], rong["lstm_bdr"]
    yield near("Rong Table 4: accuracy lost to BDR", published.BDR_COST, *_difference(lstm, bdr), "Paired fits.")
    ratio = {p: (bdr[p]["deviation"] or 0) / (lstm[p]["deviation"] or 1) for p in ("paper", "strict")}
    note = "The deviation over repeats with BDR, over that without."
    printed = published.BDR[1] / published.LSTM[1]
    yield holds("Rong Table 4: BDR is less stable", printed, ratio["paper"], ratio["strict"], ratio["paper"] > 1, note)
    paper, strict = (bdr[protocol]["removal"] or {} for protocol in ("paper", "strict"))
    for claim, bounds, key, count in [
        ("Rong Figure 2: the epoch at which BDR starts", published.BDR_STARTS, "first_epoch", "fits_with_removal"),
        ("Rong 3.3: the epoch at which BDR halts", published.BDR_HALTS, "halt_epoch", "fits_halted"),
    ]:
        note = f"The median over the {paper.get(count, 0)} of {bdr['paper']['fits']} fits in which it did."
        yield between(claim, bounds, paper.get(key), strict.get(key), note)
    shares = {p: {effect: each["share"] for effect, each in rong["effects"][p].items()} for p in ("paper", "strict")}
    ranked = sorted(shares["paper"].values(), reverse=True)
    for rank, (effect, printed_rank) in enumerate(
        {"hurts": "most often", "helps": "less often", "does neither": "rarely"}.items()
    ):
        claim, share = f"Rong Figure 3: share of fits in which BDR {effect}", shares["paper"][effect]
        note = "By the last epoch's test accuracy on the same fold. The verdict is on the order of the three."
        yield holds(claim, printed_rank, share, shares["strict"][effect], share == ranked[rank], note)


def _bdr_note(scores: dict[str, Any]) -> str:
    removal = scores["removal"] or {}
    halting = f" at epoch {removal['halt_epoch']:.0f}" if removal.get("halt_epoch") else ""
    return (
        f"Removes {removal.get('trials_removed_per_fit', 0):.0f} trials a fit; "
        f"{removal.get('fits_halted', 0)} of {scores['fits']} fits halt{halting}."
    )
