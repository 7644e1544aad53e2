import contextlib
import json
import pkgutil
import re
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import pytest
from markdown_it import MarkdownIt

from stages.paths import PLAN, STUDY
from veracity.params import Params
from veracity.study.store import save_study

QUICK = {
    "models": ["linear"],
    "save.model": "linear",
    "audit.model": "linear",
    "audit.deals": 39,
    "cv": {"folds": 2, "repeats": 1, "protocols": ["strict"]},
    "effect.permutations": 499,
    "robustness.vary": {},
    "lstm": {"epochs": 40, "hidden": 4},
    "fcnn": {"epochs": 20, "hidden": 3},
    "run.workers": 1,
}


@dataclass
class Report:
    root: Path

    @property
    def page(self):
        return (self.root / "metrics/report.md").read_text(encoding="utf-8")

    @property
    def html(self):
        return MarkdownIt().enable(["table", "strikethrough"]).render(self.page)

    @property
    def headings(self):
        return re.findall(r"(?m)^##+ (.*)", self.page)

    def section(self, heading):
        return re.search(rf"(?ms)^##+ {heading}.*?$(.*?)(?=^##|\Z)", self.page)[1]

    def row(self, name, heading=None):
        """The other cells of the first row that starts with `name`."""
        text = self.section(heading) if heading else self.page
        return [cell.strip() for cell in re.search(rf"(?m)^\| {name} \|(.*)\|$", text)[1].split("|")]

    def metrics(self, name):
        return json.loads((self.root / f"metrics/{name}.json").read_bytes())

    def table(self, name):
        return pd.read_csv(self.root / f"plots/{name}.csv")

    def files(self, *folders):
        paths = [path for folder in folders or ("metrics", "plots") for path in (self.root / folder).rglob("*.*")]
        return {path.relative_to(self.root).as_posix(): path.read_bytes() for path in paths}


def run_stages(root, study, changes):
    """From a study that was read to its report, in this process."""
    params = Params.of(QUICK).changed(changes)
    with contextlib.chdir(root):
        for folder in (STUDY.parent, PLAN):
            folder.mkdir(parents=True, exist_ok=True)
        save_study(study, STUDY)
        (PLAN / "report.json").write_text(json.dumps({"settings": params, "made_from": {"library": "abc"}}))
        Path("params.yaml").write_text(json.dumps(params))
        classifying = ("normalize", "reshape", "audit", "prune_sweep") if params["models"] else ()
        stages = [[name] for name in ("clean", "effect", "robustness", *classifying)]
        for stage, *model in [*stages, *(["train_cv", name] for name in params["models"]), ["report"]]:
            with patch("sys.argv", [stage, *model]):
                pkgutil.resolve_name(f"stages.{stage}:main")(params)
    report = Report(root)
    # Whatever a test is about, the page's tables are whole, and it shows just the figures that there are.
    for table in re.findall(r"(?m)(?:^\|.*\n)+", report.page):
        assert len({len(re.findall(r"(?<!\\)\|", row)) for row in table.splitlines()}) == 1, table
        assert len(table.splitlines()) > 2, table
    assert "</table>\n<table>" not in report.html  # a word processor would join them
    shown = set(re.findall(r'<img src="../(.*?)"', report.html))
    assert shown == {name for name in report.files() if name.endswith(".svg")}
    return report


@pytest.fixture(scope="session")
def report_on(tmp_path_factory):
    return lambda study, changes=(): run_stages(tmp_path_factory.mktemp("report"), study, dict(changes))
