"""DVC does not follow imports, so dvc.yaml's lists are checked against them."""

import ast
import re

import pytest
import yaml

from benchmarks.common import ROOT
from veracity.models.registry import MODELS

STAGES = {
    name: stage.get("do", stage) | {"folder": folder}
    for folder in (ROOT, ROOT / "replication")
    for name, stage in yaml.safe_load((folder / "dvc.yaml").read_text())["stages"].items()
}


def imported_files(path, found):
    found.add(path)
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom | ast.Import):
            within = getattr(node, "module", None)
            for module in [within or "", *(f"{within}.{each.name}" if within else each.name for each in node.names)]:
                for base in (ROOT, ROOT / "src"):
                    file = base / f"{module.replace('.', '/')}.py"
                    if file.is_file() and file not in found:
                        imported_files(file, found)
    return found


def dependencies(stage):
    return [(STAGES[stage]["folder"] / each.removeprefix("${root}/")).resolve() for each in STAGES[stage]["deps"]]


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_lists_all_the_code_that_it_imports(stage):
    package, script = re.search(r"-m (\w+)\.(\w+)", STAGES[stage]["cmd"]).groups()
    files = imported_files(ROOT / package / f"{script}.py", set())
    assert ROOT / "src/veracity/sections.py" in files
    assert not [file for file in files if not any(file.is_relative_to(each) for each in dependencies(stage))]


def test_a_new_plot_colour_reruns_only_the_report():
    style = ROOT / "src/veracity/report/style.py"
    assert [stage for stage in STAGES if any(style.is_relative_to(each) for each in dependencies(stage))] == [
        "report",
        "ledger",
    ]


@pytest.mark.parametrize("name", MODELS)
def test_a_models_stage_and_the_report_depend_on_its_sections(name):
    sections = yaml.safe_load((ROOT / "stages/models" / name / "reads.yaml").read_text())["sections"]
    assert len(sections) == 2
    assert set(sections) == set(MODELS[name].model_fields) <= set(STAGES["report"]["params"])
