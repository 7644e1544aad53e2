"""Say whether the metrics of two commits or experiments differ by more than noise."""

import argparse
import json
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING

from veracity.text import markdown, markdown_table

if TYPE_CHECKING:
    from veracity.evaluation.compare import Change


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", nargs="?", default="HEAD", metavar="OLD", help="a commit or experiment (default: HEAD)")
    parser.add_argument("new", nargs="?", default="workspace", metavar="NEW", help="the same (default: workspace)")
    parser.add_argument("--json", action="store_true", help="print a list of objects instead of Markdown")


def run(options: argparse.Namespace) -> None:
    from veracity.cli.revisions import read_run
    from veracity.evaluation.compare import changed_params, compare

    old, new = read_run(options.old), read_run(options.new)
    changes = compare(old, new)
    stale = "".join(
        f"\n**No verdict. Run `dvc repro`:** in {markdown(side)}, {markdown('; '.join(each.stale))}.\n"
        for side, each in [(options.old, old), (options.new, new)]
        if each.stale
    )
    if options.json:
        sys.stderr.write(stale)
        print(json.dumps([asdict(change) for change in changes], indent=2))
        return
    if stale:
        print(stale.lstrip())
    sides = [markdown(options.old), markdown(options.new)]
    params = [[markdown(key), *map(_show, pair)] for key, pair in changed_params(old, new).items()]
    print(markdown_table(["Parameter", *sides], params) if params else "No parameter changed.", end="\n\n")
    print(markdown_table(["Metric", *sides, "Change", "95% interval", "Verdict"], map(_row, changes)))
    if old.trials_hash != new.trials_hash:
        print("\nThe two runs ingested different trials, so their accuracies cannot be compared.")
    if simulated := [side for side, each in zip(sides, (old, new), strict=True) if each.simulated]:
        print(f"\nSimulated data: {' and '.join(simulated)}.")


def _row(change: "Change") -> list[str]:
    difference = interval = ""
    if change.interval:
        low, high = change.interval
        difference = f"{change.new - change.old:+.4f}"
        interval = f"{low:+.4f} to {high:+.4f}{', paired' if change.paired else ''}"
    verdict = f"**{change.verdict}**" if change.verdict in ("better", "worse", "changed") else change.verdict or ""
    return [markdown(change.metric), _show(change.old), _show(change.new), difference, interval, verdict]


def _show(value: object) -> str:
    return "" if value is None else markdown(value if isinstance(value, str) else json.dumps(value, default=str))
