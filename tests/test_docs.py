import inspect
import re

import pytest

import veracity as vr
from docs import reference
from tests.helpers import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "metrics/report.md", *sorted(ROOT.glob("docs/*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_within_the_project_leads_somewhere():
    pattern = re.compile(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)")
    links = [(page, *link) for page in PAGES for link in pattern.findall(page.read_text(encoding="utf-8"))]
    assert len(links) > len(PAGES)
    broken = []
    for page, name, anchor in links:
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{page.name}: {name}#{anchor}")
    assert not broken, "\n".join(broken)


def test_the_reference_is_that_of_the_docstrings():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), "run: python -m docs.reference"


FUNCTIONS = {name: getattr(vr, name) for name in vr.__all__ if name not in ("Study", "VeracityError")}
METHODS = {name: method for kind in reference.WITH_METHODS.values() for name, method in reference.methods(kind)}


@pytest.mark.parametrize("public", [*FUNCTIONS.values(), *METHODS.values()], ids=lambda public: public.__qualname__)
def test_the_reference_explains_every_parameter_and_what_is_returned(public):
    text = "\n".join(reference.description(public))
    explained = re.findall(r"\w+", " ".join(re.findall(r"^- `(.+?)`:", text, re.MULTILINE)))
    signature = inspect.signature(public)
    assert explained == [name for name in signature.parameters if name != "self"]
    assert ("**Returns:**" in text) == (signature.return_annotation is not None)
