"""The examples in the docstrings, and the page that does an analysis from Python, are run as they stand."""

import doctest
import re
from importlib import import_module

import pytest

import veracity as vr
from tests.helpers import ROOT

MODULES = sorted(
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__")
    for path in (ROOT / "src/veracity").rglob("*.py")
    if ">>> " in path.read_text(encoding="utf-8")
)


@pytest.mark.parametrize("module", MODULES)
def test_a_modules_examples(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = doctest.testmod(import_module(module), extraglobs={"vr": vr}, optionflags=doctest.ELLIPSIS)
    assert results.attempted
    assert not results.failed


@pytest.mark.parametrize("name", sorted(set(vr.__all__) - {"VeracityError"}))
def test_every_public_name_has_an_example(name):
    assert ">>> " in getattr(vr, name).__doc__


def test_the_page_on_python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page, names = (ROOT / "docs/python.md").read_text(encoding="utf-8"), {}
    for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(block, names)
    assert names["effect"].verdict == "effect"
    assert list(names["crossed"].terms) == ["label", "group", "label:group"]
    assert names["mine"].variables == ("rt",)
    assert names["scores"].interval[0] > names["scores"].chance
    assert (tmp_path / "effect.svg").stat().st_size
