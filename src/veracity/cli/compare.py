"""Say whether the metrics of two commits or experiments differ by more than noise."""

import argparse
import json
import sys
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING

from veracity.text import markdown, markdown_table

if TYPE_CHECKING:
    from veracity.evaluation.compare import Change, Run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", nargs="?", default="HEAD", metavar="OLD", help="a commit or experiment (default: HEAD)")
    parser.add_argument("new", nargs="?", default="workspace", metavar="NEW", help="the same (default: workspace)")
    parser.add_argument("--json", action="store_true", help="print a list of objects instead of Markdown")
    parser.add_argument("--check", action="store_true", help="fail if the results of NEW are stale")


def run(options: argparse.Namespace) -> None:
    from veracity.cli.revisions import read_run
    from veracity.evaluation.compare import compare

    old = read_run(options.old, under_review=False)
    new = read_run(options.new, under_review=True)
    changes = compare(old, new)
    names = markdown(options.old), markdown(options.new)
    warnings = list(_warnings(old, new, names))
    if options.json:
        sys.stderr.writelines(f"{warning}\n" for warning in warnings)
        print(json.dumps([asdict(change) for change in changes], indent=2))
    else:
        metrics = markdown_table(["Metric", *names, "Change", "95% interval", "Verdict"], map(_row, changes))
        page = "\n\n".join([*warnings, *_inputs(old, new, names), metrics, *_footnotes(old, new, names)])
        sys.stdout.buffer.write(f"{page}\n".encode())  # Markdown is UTF-8, whatever the console's code page
    if options.check and new.stale:
        sys.exit(f"error: the results in {options.new} are stale: {'; '.join(new.stale)}")


def _warnings(old: "Run", new: "Run", names: tuple[str, str]) -> Iterator[str]:
    if old.trials_hash is None:
        yield f"There are no results in {names[0]}, so these are the first."
    for name, side in zip(names, (old, new), strict=True):
        if side.stale:
            yield f"**No verdict. Run `dvc repro`:** in {name}, {markdown('; '.join(side.stale))}."


def _inputs(old: "Run", new: "Run", names: tuple[str, str]) -> Iterator[str]:
    """All that the two runs were given differently."""
    from veracity.evaluation.compare import differences

    if not old.params:
        return
    commands = {stage: pair for stage, pair in differences(old.commands, new.commands).items() if all(pair)}
    tables = {
        "Parameter": differences(old.params, new.params),
        "study.yaml": differences(old.settings, new.settings),
        "Command of the stage": commands,
    }
    if not any(tables.values()):
        yield "No parameter changed."
    for heading, changed in tables.items():
        if changed:
            rows = [[markdown(key), _show(was), _show(now)] for key, (was, now) in changed.items()]
            yield markdown_table([heading, *names], rows)
    hashes = differences(old.made_from, new.made_from)
    for key, sentence in (
        ("recordings", "The files in the study's folder differ."),
        ("library", "The code of pupil-veracity differs."),
        ("classifiers", "The code of your own classifiers differs."),
        ("requirements", "The requirements differ."),
    ):
        if key in hashes and all(hashes[key]):
            yield sentence


def _footnotes(old: "Run", new: "Run", names: tuple[str, str]) -> Iterator[str]:
    if old.accuracies or new.accuracies:
        yield "A model's score is its balanced accuracy, in which each class counts the same."
    if old.accuracies and new.accuracies and old.trials_hash != new.trials_hash:
        yield "The two runs ingested different trials, so their accuracies cannot be compared."
    if simulated := [name for name, side in zip(names, (old, new), strict=True) if side.simulated]:
        yield f"Simulated data: {' and '.join(simulated)}."


def _row(change: "Change") -> list[str]:
    difference = interval = ""
    if change.interval:
        low, high = change.interval
        difference = f"{change.new - change.old:+.4f}"
        interval = f"{low:+.4f} to {high:+.4f}{', paired' if change.paired else ''}"
    verdict = f"**{change.verdict}**" if change.verdict in ("better", "worse", "changed") else change.verdict or ""
    return [markdown(change.metric), _show_metric(change.old), _show_metric(change.new), difference, interval, verdict]


def _show_metric(value: object) -> str:
    match value:
        case []:
            return "none"
        case [{"start_ms": _}, *_] if isinstance(value, list):
            return ", ".join(f"{window['start_ms']:,.0f} to {window['end_ms']:,.0f} ms" for window in value)
        case [float() | int() as low, float() | int() as high]:
            return f"{low:.4g} to {high:.4g}"
        case list():
            return markdown(", ".join(map(str, value)))
        case float():
            return f"{value:.4g}"
    return _show(value)


def _show(value: object) -> str:
    if value is None:
        return ""
    return markdown(value if isinstance(value, str) else json.dumps(value, default=str, ensure_ascii=False))
