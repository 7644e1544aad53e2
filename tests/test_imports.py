"""Imports follow the order in which data moves, and never run in a circle. Those inside functions count."""

import ast
from graphlib import TopologicalSorter

from tests.helpers import ROOT

# A package may import those before it. The modules at the top of the library come before them all.
ORDER = [
    *("io", "describe", "study", "ingest", "simulation", "signals", "stats"),
    *("nn", "models", "evaluation", "saved", "report", "api", "cli"),
]
LIBRARY = ROOT / "src" / "veracity"
SOURCES = {
    ".".join(path.relative_to(LIBRARY).with_suffix("").parts).removesuffix(".__init__"): path
    for path in LIBRARY.rglob("*.py")
    if path != LIBRARY / "__init__.py"  # it only hands out the public names
}


def imported_by(path):
    names = set()
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            for alias in node.names:
                whole = f"{node.module}.{alias.name}"
                names.add(whole if whole.removeprefix("veracity.") in SOURCES else node.module)
    return {name.removeprefix("veracity.") for name in names if name.startswith("veracity.")}


IMPORTS = {module: imported_by(path) for module, path in SOURCES.items()}


def package_of(module):
    return module.partition(".")[0]


def rank(module):
    return ORDER.index(package_of(module)) if package_of(module) in ORDER else -1


def test_no_module_imports_from_a_later_package():
    assert "study.study" in IMPORTS["ingest.read"]
    pairs = [(module, other) for module, others in IMPORTS.items() for other in others]
    assert [f"{module} imports {other}" for module, other in pairs if rank(other) > rank(module)] == []


def test_no_modules_import_each_other_in_a_circle():
    TopologicalSorter(IMPORTS).prepare()  # raises, and names the circle


def test_no_packages_import_each_other_in_a_circle():
    packages = {}
    for module, others in IMPORTS.items():
        packages.setdefault(package_of(module), set()).update(
            {package_of(each) for each in others} - {package_of(module)}
        )
    TopologicalSorter(packages).prepare()
